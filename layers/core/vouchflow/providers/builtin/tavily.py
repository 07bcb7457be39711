"""Tavily's search and page extraction, at basic depth."""

from contextlib import suppress
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime

from pydantic import Field, NonNegativeFloat

from vouchflow.providers.builtin.adapter import Adapter, Wire
from vouchflow.providers.builtin.pages import page_output, unreadable_page
from vouchflow.providers.builtin.rejection import Rejection
from vouchflow.providers.builtin.vendors import TAVILY_CREDIT_USD, TAVILY_PAGE_USD
from vouchflow.sdk import Call, PageInput, PageOutput, ProviderError, SearchInput, SearchOutput, SearchResult


class _Credits(Wire):
    credits: NonNegativeFloat = 1


class _Result(Wire):
    url: str = Field(min_length=1)
    title: str = ""
    content: str = ""
    raw_content: str = ""
    published_date: str = ""


class _Search(Wire):
    results: list[_Result]
    usage: _Credits = _Credits()


class _Failure(Wire):
    error: str = "no reason was given."


class _Extraction(Wire):
    results: list[_Result]
    failed_results: list[_Failure] = Field(default_factory=list)


class _Key(Wire):
    usage: int
    limit: int | None = None


class _Account(Wire):
    plan_usage: int = 0
    plan_limit: int | None = None
    paygo_usage: int = 0
    paygo_limit: int | None = None


class _Allowance(Wire):
    key: _Key
    account: _Account = _Account()


class TavilyAdapter(Adapter):
    vendor = "Tavily"

    async def search(self, request: SearchInput, call: Call) -> SearchOutput:
        body = {
            "query": request.query,
            "search_depth": "basic",
            "max_results": request.count,
            "start_date": request.days and (datetime.now(UTC) - timedelta(request.days)).date().isoformat(),
            "include_domains": request.include_domains or None,
            "exclude_domains": request.exclude_domains or None,
            "include_usage": True,
        }
        reply = await self.post("search", body, _Search)
        call.report(cost_usd=reply.usage.credits * TAVILY_CREDIT_USD)
        return SearchOutput(results=[_search_result(found) for found in reply.results])

    async def read_page(self, request: PageInput, call: Call) -> PageOutput:
        body = {"urls": [request.url], "extract_depth": "basic", "format": "markdown"}
        reply = await self.post("extract", body, _Extraction)
        # Tavily puts a whole credit on every fifth page, so its own figure for one call would mislead.
        call.report(cost_usd=TAVILY_PAGE_USD if reply.results else 0)
        if not reply.results:
            reason = next(iter(reply.failed_results), _Failure()).error
            raise unreadable_page(self.vendor, reason, is_missing="not found" in reason.lower())
        page = reply.results[0]
        return page_output(self.vendor, page.url, page.title, page.raw_content)

    async def probe(self) -> str:
        allowance = await self.get("usage", _Allowance)
        key, account = allowance.key, allowance.account
        plan_is_spent = _is_spent(account.plan_usage, account.plan_limit)
        if _is_spent(key.usage, key.limit) or (
            plan_is_spent and _is_spent(account.paygo_usage, account.paygo_limit)
        ):
            raise ProviderError("quota_exceeded", "Tavily accepts the key, but its credits are used up.")
        return f"The key is accepted, and has used {key.usage} credits."

    def explain(self, rejection: Rejection) -> ProviderError:
        if rejection.status in (432, 433):
            return rejection.error("quota_exceeded")
        return rejection.error("provider_unavailable" if rejection.status == 434 else None)


def _is_spent(used: int, limit: int | None) -> bool:
    return limit is not None and used >= limit


def _search_result(found: _Result) -> SearchResult:
    published = found.published_date
    # News is dated as in an e-mail header. Other providers give ISO 8601.
    with suppress(ValueError, OverflowError):
        published = parsedate_to_datetime(published).isoformat()
    return SearchResult(
        title=found.title, url=found.url, snippet=found.content, published_at=published or None
    )


create = TavilyAdapter
