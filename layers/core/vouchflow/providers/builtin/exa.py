"""Exa's search and page contents."""

from datetime import UTC, datetime, timedelta
from urllib.parse import urlsplit

from pydantic import Field, NonNegativeFloat

from vouchflow.providers.builtin.adapter import Adapter, Wire
from vouchflow.providers.builtin.pages import page_output, unreadable_page
from vouchflow.providers.builtin.vendors import EXA_RESULT_USD, EXA_SEARCH_USD
from vouchflow.sdk import Call, PageInput, PageOutput, SearchInput, SearchOutput, SearchResult

_RESULTS_INCLUDED = 10


class _Result(Wire):
    url: str = Field(min_length=1)
    title: str = ""
    published_date: str | None = None
    text: str = ""
    highlights: list[str] = Field(default_factory=list)


class _Cost(Wire):
    total: NonNegativeFloat | None = None


class _CrawlError(Wire):
    tag: str = "no reason was given."
    http_status_code: int | None = None


class _Status(Wire):
    error: _CrawlError = _CrawlError()


class _Results(Wire):
    results: list[_Result]
    statuses: list[_Status] = Field(default_factory=list)
    cost_dollars: _Cost = _Cost()


class ExaAdapter(Adapter):
    vendor = "Exa"

    def headers(self) -> dict[str, str]:
        return {"x-api-key": self.key or ""}

    async def search(self, request: SearchInput, call: Call) -> SearchOutput:
        body = {
            "query": request.query,
            "type": "auto",
            "numResults": request.count,
            "startPublishedDate": request.days and f"{datetime.now(UTC) - timedelta(request.days):%FT%TZ}",
            # Exa takes one of the two lists, so with both the second is applied here.
            "includeDomains": request.include_domains or None,
            "excludeDomains": None if request.include_domains else request.exclude_domains or None,
            "contents": {"highlights": True},
        }
        reply = await self.post("search", body, _Results)
        listed = EXA_SEARCH_USD + EXA_RESULT_USD * max(len(reply.results) - _RESULTS_INCLUDED, 0)
        call.report(cost_usd=listed if reply.cost_dollars.total is None else reply.cost_dollars.total)
        kept = [found for found in reply.results if not _is_under(found.url, request.exclude_domains)]
        return SearchOutput(results=[_search_result(found) for found in kept])

    async def read_page(self, request: PageInput, call: Call) -> PageOutput:
        reply = await self.post("contents", {"urls": [request.url], "text": True}, _Results)
        call.report(cost_usd=reply.cost_dollars.total)
        if not reply.results:
            error = next(iter(reply.statuses), _Status()).error
            is_missing = error.tag == "CRAWL_NOT_FOUND" or error.http_status_code in (404, 410)
            raise unreadable_page(self.vendor, error.tag, is_missing=is_missing)
        page = reply.results[0]
        return page_output(self.vendor, page.url, page.title, page.text)


def _is_under(url: str, domains: list[str]) -> bool:
    return any(f".{urlsplit(url).hostname}".endswith(f".{domain.lower()}") for domain in domains)


def _search_result(found: _Result) -> SearchResult:
    snippet = "\n".join(found.highlights)
    return SearchResult(title=found.title, url=found.url, snippet=snippet, published_at=found.published_date)


create = ExaAdapter
