"""The research loop of `llm.extract`: the provider asks for tools, and they are run here, within bounds."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import TypeAlias

from vouchflow.base import jsondata, limits
from vouchflow.base.errors import LimitError
from vouchflow.base.jsondata import JsonObject
from vouchflow.base.model import Failure, Model
from vouchflow.providers.outputs import as_json, read_answer
from vouchflow.sdk import (
    ExtractInput,
    ExtractOutput,
    ExtractRequest,
    ProviderError,
    Round,
    ToolCall,
    ToolRequest,
    ToolResult,
    ToolTurn,
)
from vouchflow.sdk.requests import research_tool
from vouchflow.verification.sources import Passage
from vouchflow.verification.tracing.citations import trace_citations

CALLS_PER_ROUND = 8
PAGE_CHARACTERS = 20_000
SNIPPET_CHARACTERS = 1000
HISTORY_BYTES = 1 * limits.MIB

_TOOLS = {capability: research_tool(capability) for capability in ("web.search", "web.extract")}

CallTool: TypeAlias = Callable[[str, JsonObject], Awaitable[JsonObject]]


class Research:
    def __init__(self, given: ExtractInput, call_tool: CallTool) -> None:
        self._given = given
        self._call_tool = call_tool
        self._capabilities = {_TOOLS[capability].name: capability for capability in given.tools}
        # Only the step's own instructions count: never a document, a page, or the text of a repair.
        self._openable = {_page_of(url): url for url in _urls_in(given.instructions or "")}

    async def run(self, request: ExtractRequest, send: Callable[[Model], Awaitable[object]]) -> ExtractOutput:
        tools = [_TOOLS[capability] for capability in self._capabilities.values()]
        rounds: list[Round] = []
        while True:
            is_open = tools and len(jsondata.encode(rounds)) < HISTORY_BYTES
            left = self._given.max_iterations - len(rounds) if is_open else 0
            answer = await send(
                request.model_copy(update={"tools": tools, "rounds": rounds, "rounds_left": left})
            )
            if not isinstance(answer, ToolTurn):
                return read_answer(ExtractOutput, answer).model_copy(update={"tool_calls": _report(rounds)})
            if not left:
                raise ProviderError("malformed_response", "The model asked for a tool when it had to answer.")
            # This checks the whole turn, so no tool is given more than a call may take.
            state = as_json(answer)["state"]
            rounds = [*rounds, Round(state=state, results=await self._run_round(answer.calls))]

    async def _run_round(self, calls: list[ToolRequest]) -> list[ToolResult]:
        try:
            async with asyncio.TaskGroup() as group:
                tasks = [group.create_task(self._run_tool(call)) for call in calls[:CALLS_PER_ROUND]]
        except ExceptionGroup as errors:
            raise errors.exceptions[0] from None
        results = [task.result() for task in tasks]
        for result in results:
            for found in (result.output or {}).get("results", ()):
                self._openable[_page_of(found["url"])] = found["url"]
        too_many = Failure(code="invalid_input", message=f"A round has at most {CALLS_PER_ROUND} calls.")
        return results + [ToolResult(call=call, error=too_many) for call in calls[CALLS_PER_ROUND:]]

    async def _run_tool(self, call: ToolRequest) -> ToolResult:
        """The model is told of a tool's failure, and may try another way. A spent budget ends the step."""
        try:
            return ToolResult(call=call, output=await self._use(call))
        except (ProviderError, LimitError) as error:
            return ToolResult(call=call, error=Failure(code=error.code, message=error.message))

    async def _use(self, call: ToolRequest) -> JsonObject:
        capability = self._capabilities.get(call.name)
        if capability is None:
            raise ProviderError("invalid_input", f"The tools are {' and '.join(self._capabilities)}.")
        [key] = _TOOLS[capability].input_schema["required"]
        argument = call.input.get(key) if isinstance(call.input, dict) else None
        if not isinstance(argument, str):
            raise ProviderError("invalid_input", f"{call.name} takes an object with the string `{key}`.")
        if capability == "web.search":
            found = (await self._call_tool(capability, {key: argument}))["results"]
            return {"results": [{**each, "snippet": each["snippet"][:SNIPPET_CHARACTERS]} for each in found]}
        # The known spelling is opened and not the model's, whose fragment could carry data away.
        url = self._openable.get(_page_of(argument))
        if url is None:
            raise ProviderError(
                "blocked_url", "Only a URL from your searches or the instructions may be opened."
            )
        page = await self._call_tool(capability, {key: url if "://" in url else f"https://{url}"})
        content = page["content"]
        return {**page, "content": content[:PAGE_CHARACTERS], "isCutShort": len(content) > PAGE_CHARACTERS}


def _urls_in(text: str) -> list[str]:
    return [
        text[found.mention.start : found.mention.end] for found in trace_citations([Passage(text, ())], [])
    ]


def _page_of(url: str) -> str:
    return url.split("://", 1)[-1].partition("#")[0].rstrip("/")


def _report(rounds: list[Round]) -> list[ToolCall]:
    capabilities = {tool.name: capability for capability, tool in _TOOLS.items()}
    return [
        ToolCall(
            round=number,
            tool=capabilities.get(result.call.name, result.call.name),
            input=result.call.input,
            urls=[each["url"] for each in result.output.get("results", [result.output])]
            if result.output
            else [],
            error=result.error,
        )
        for number, finished in enumerate(rounds, 1)
        for result in finished.results
    ]
