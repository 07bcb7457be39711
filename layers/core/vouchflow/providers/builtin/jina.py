"""Jina's embeddings and reranking, and its Reader, which is another host."""

import re

from pydantic import NonNegativeInt

from vouchflow.providers.builtin import embeddings
from vouchflow.providers.builtin.adapter import Adapter, Wire
from vouchflow.providers.builtin.pages import page_output, unreadable_page
from vouchflow.providers.builtin.rejection import Rejection
from vouchflow.providers.builtin.transport import BoundedClient
from vouchflow.providers.builtin.vendors import JINA_PAGE_TOKENS, JINA_USD_PER_MTOK
from vouchflow.sdk import (
    Call,
    EmbedInput,
    EmbedOutput,
    PageInput,
    PageOutput,
    ProviderError,
    RankedDocument,
    RerankInput,
    RerankOutput,
    Setup,
    Usage,
)

_TARGET_ERROR = re.compile(r"^Target URL returned error (\d+).*", re.MULTILINE)


class _Ranked(Wire):
    index: NonNegativeInt
    relevance_score: float


class _Ranking(Wire):
    results: list[_Ranked]
    usage: embeddings.TotalUsage | None = None


class _PageUsage(Wire):
    tokens: NonNegativeInt


class _Page(Wire):
    url: str = ""
    title: str = ""
    content: str = ""
    warning: str = ""
    usage: _PageUsage | None = None


class _Reading(Wire):
    data: _Page


class JinaAdapter(Adapter):
    vendor = "Jina"

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        # Past its token budget the Reader refuses, where its other limit would cut the page without a word.
        options = {"Accept": "application/json", "X-Token-Budget": str(JINA_PAGE_TOKENS)}
        self._reader = BoundedClient(self.vendor, self.settings["readerUrl"], self.headers() | options)

    async def embed(self, request: EmbedInput, call: Call) -> EmbedOutput:
        return await embeddings.embed(self, "v1/embeddings", request.texts, call, task=request.task)

    async def rerank(self, request: RerankInput, call: Call) -> RerankOutput:
        body = {
            "model": self.settings["rerankModel"],
            "query": request.query,
            "documents": request.texts,
            "top_n": request.top_n,
            "return_documents": False,
        }
        reply = await self.post("v1/rerank", body, _Ranking)
        if reply.usage:
            call.report(Usage(input_tokens=reply.usage.total_tokens))
        ranked = [RankedDocument(index=each.index, score=each.relevance_score) for each in reply.results]
        return RerankOutput(results=ranked)

    async def read_page(self, request: PageInput, call: Call) -> PageOutput:
        # In the body, the address keeps its query and fragment, and stays out of access logs.
        page = self.read(await self._reader.post("", json={"url": request.url}), _Reading).data
        if page.usage:
            cost = page.usage.tokens * JINA_USD_PER_MTOK / 1e6 if self.key else 0
            call.report(Usage(output_tokens=page.usage.tokens), cost_usd=cost)
        if failure := _TARGET_ERROR.search(page.warning):
            raise unreadable_page(self.vendor, failure[0], is_missing=failure[1] in ("404", "410"))
        return page_output(self.vendor, page.url or request.url, page.title, page.content)

    def explain(self, rejection: Rejection) -> ProviderError:
        is_broke = rejection.field("code") == "AUTHZ_INSUFFICIENT_BALANCE"
        return rejection.error("quota_exceeded" if is_broke else None)

    async def close(self) -> None:
        await self._reader.aclose()
        await super().close()


create = JinaAdapter
