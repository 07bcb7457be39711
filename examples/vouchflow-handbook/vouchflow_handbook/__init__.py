"""Searches a company handbook, so that a workflow can cite it like any web page."""

import re

from vouchflow.sdk import (
    Call,
    Price,
    Provider,
    ProviderError,
    SearchInput,
    SearchOutput,
    SearchResult,
    Setting,
    define_provider,
)

PAGES = {
    "leave": "Everyone has thirty days of paid leave a year. Ask for leave two weeks ahead.",
    "expenses": "Send receipts for travel and other expenses within a month.",
    "travel": "Take the train for any travel of under five hours.",
}


def words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.lower()))


class Handbook(Provider):
    async def search(self, request: SearchInput, call: Call) -> SearchOutput:
        if request.days:
            raise ProviderError(
                "invalid_input", "The handbook's pages have no dates, so `days` cannot be used."
            )
        scores = {name: len(words(request.query) & words(text)) for name, text in PAGES.items()}
        found = sorted((name for name in PAGES if scores[name]), key=lambda name: -scores[name])
        return SearchOutput(results=[self.result(name) for name in found[: request.count]])

    def result(self, name: str) -> SearchResult:
        return SearchResult(
            title=name.title(),
            url=f"{self.settings['siteUrl'].rstrip('/')}/{name}",
            snippet=PAGES[name][: int(self.settings["snippetLength"])],
        )

    async def probe(self) -> str:
        return f"The handbook has {len(PAGES)} pages."


provider = define_provider(
    name="handbook",
    title="Company handbook",
    description="Searches the company handbook.",
    capabilities=["web.search"],
    settings={
        "siteUrl": Setting(
            env="HANDBOOK_SITE_URL", required=True, description="Where its pages are published."
        ),
        "snippetLength": Setting(type="number", default=200, description="Characters in each snippet."),
    },
    price=Price(),
    create=Handbook,
)
