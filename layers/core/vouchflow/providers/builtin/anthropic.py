"""Anthropic's Messages API, through its official SDK."""

import asyncio
from base64 import b64encode
from collections.abc import Awaitable, Iterator
from typing import Any

import anthropic
import httpx2
from pydantic import Field, NonNegativeInt

from vouchflow.providers.builtin.adapter import Wire, present
from vouchflow.providers.builtin.chat import ChatAdapter, Turn
from vouchflow.providers.builtin.portable_schema import portable_schema
from vouchflow.providers.builtin.prompts import NO_MORE_RESEARCH, Prompt
from vouchflow.providers.builtin.rejection import Rejection, shorten
from vouchflow.sdk import Call, ProviderError, Setup, ToolRequest, ToolResult, Usage, tool_result_text

_REFUSAL_FALLBACK = {"fallbacks": "default", "betas": ["server-side-fallback-2026-07-01"]}
_BILLED_REFUSALS = ("bio", "frontier_llm", "reasoning_extraction")
_WITHOUT_EFFORT = ("claude-haiku-4-5", "claude-sonnet-4-5")
_FINISHED = ("end_turn", "stop_sequence", "tool_use")
_CUT_OFF = ("max_tokens", "model_context_window_exceeded")
_MOST_OPTIONAL_PROPERTIES = 24
_MOST_UNIONS = 16


class _Refusal(Wire):
    category: str = ""
    explanation: str = ""


class _Block(Wire):
    type: str
    text: str = ""
    id: str = ""
    name: str = ""
    input: Any = None
    trigger: _Refusal = _Refusal()


class _Attempt(Wire):
    model: str | None = None
    input_tokens: NonNegativeInt
    output_tokens: NonNegativeInt
    cache_read_input_tokens: NonNegativeInt = 0
    cache_creation_input_tokens: NonNegativeInt = 0


class _Usage(_Attempt):
    iterations: list[_Attempt] = Field(default_factory=list)


class _Message(Wire):
    model: str
    content: list[_Block]
    stop_reason: str
    stop_details: _Refusal = _Refusal()
    usage: _Usage


class _Model(Wire):
    id: str
    lifecycle: str = "active"


class AnthropicAdapter(ChatAdapter):
    vendor = "Anthropic"
    accepts = ("text", "pdf")

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        sdk = anthropic.AsyncAnthropic(
            api_key=self.key,
            base_url=self.client.base_url,
            http_client=self.client,
            max_retries=0,
            timeout=None,
            open_telemetry=False,
        )
        # Raw, because the SDK's own parsing takes an HTML page or `{}` for a message.
        self._messages = sdk.beta.messages.with_raw_response
        self._models = sdk.models.with_raw_response

    async def complete(self, prompt: Prompt, call: Call) -> Turn:
        response = await _response(self._messages.create(**self._request(prompt, call)))
        reply = self.read(response, _Message)
        for attempt, is_billed in _attempts(reply):
            call.report(
                _usage(attempt), model=attempt.model or reply.model, cost_usd=None if is_billed else 0
            )
        if reply.stop_reason == "refusal":
            raise self.refused(shorten(reply.stop_details.explanation or reply.stop_details.category))
        if reply.stop_reason == "schema_enforcement_failed":
            raise self.malformed("the model's answer broke the schema")
        if reply.stop_reason not in _FINISHED + _CUT_OFF:
            raise self.stopped(reply.stop_reason)
        uses = [block for block in reply.content if block.type == "tool_use"]
        return Turn(
            text="".join(block.text for block in reply.content if block.type == "text"),
            model=reply.model,
            is_cut_off=reply.stop_reason in _CUT_OFF,
            calls=[ToolRequest(id=use.id, name=use.name, input=use.input) for use in uses],
            state=response.json()["content"] if uses else None,
        )

    async def probe(self) -> str:
        model = self.read(await _response(self._models.retrieve(self.settings["model"])), _Model)
        if model.lifecycle == "retired":
            raise ProviderError("not_found", f"Anthropic has retired {model.id}. Set another model.")
        return f"The key is accepted, and {model.id} is {model.lifecycle}."

    def explain(self, rejection: Rejection) -> ProviderError:
        words = rejection.message.lower()
        says_no_money = "credit balance is too low" in words or "api usage limits" in words
        is_capped = str(rejection.field("error", "details", "error_code")).endswith("spend_limit_reached")
        return rejection.error("quota_exceeded" if says_no_money or is_capped else None)

    def _request(self, prompt: Prompt, call: Call) -> dict[str, Any]:
        model: str = self.settings["model"]
        effort = None if model.startswith(_WITHOUT_EFFORT) else prompt.effort or self.settings["effort"]
        tools = [
            {"name": tool.name, "description": tool.description, "input_schema": tool.input_schema}
            for tool in prompt.tools
        ]
        request = {
            "model": model,
            "max_tokens": call.max_output_tokens,
            "system": prompt.system,
            "messages": _messages(prompt),
            "output_config": present({"effort": effort, "format": _format(prompt)}) or None,
            "tools": tools or None,
            "tool_choice": {"type": "none"} if tools and not prompt.may_use_tools else None,
        }
        return present(request) | (_REFUSAL_FALLBACK if self.settings["refusalFallback"] else {})


async def create(setup: Setup) -> AnthropicAdapter:
    # The SDK imports more of itself as its parts are first named.
    return await asyncio.to_thread(AnthropicAdapter, setup)


async def _response(request: Awaitable[Any]) -> httpx2.Response:
    """The reply itself, whatever its status, to be read as any other vendor's is."""
    try:
        response: httpx2.Response = (await request).http_response
    except anthropic.APIStatusError as error:
        return error.response
    except anthropic.APIConnectionError as error:
        if isinstance(error.__cause__, ProviderError):
            raise error.__cause__ from None
        raise
    return response


def _format(prompt: Prompt) -> dict[str, Any] | None:
    portable = portable_schema(prompt.schema)
    if (
        not portable
        or portable.optional_properties > _MOST_OPTIONAL_PROPERTIES
        or portable.unions > _MOST_UNIONS
    ):
        return None
    return {"type": "json_schema", "schema": portable.schema}


def _messages(prompt: Prompt) -> list[dict[str, Any]]:
    messages: list[dict[str, Any]] = [{"role": "user", "content": [_block(part) for part in prompt.parts]}]
    for finished in prompt.rounds:
        messages.append({"role": "assistant", "content": finished.state})
        messages.append({"role": "user", "content": [_result_block(result) for result in finished.results]})
    if prompt.rounds and not prompt.may_use_tools:
        messages[-1]["content"].append(_block(NO_MORE_RESEARCH))
    return messages


def _block(part: str | bytes) -> dict[str, Any]:
    if isinstance(part, str):
        return {"type": "text", "text": part}
    source = {"type": "base64", "media_type": "application/pdf", "data": b64encode(part).decode()}
    return {"type": "document", "source": source}


def _result_block(result: ToolResult) -> dict[str, Any]:
    answer = {"content": tool_result_text(result), "is_error": result.error is not None}
    return {"type": "tool_result", "tool_use_id": result.call.id, **answer}


def _attempts(reply: _Message) -> Iterator[tuple[_Attempt, bool]]:
    """Each model that ran, and whether it is billed. One that refused before writing usually is not."""
    refusals = [block.trigger for block in reply.content if block.type == "fallback"]
    if reply.stop_reason == "refusal":
        refusals.append(reply.stop_details)
    for position, attempt in enumerate(reply.usage.iterations or [reply.usage]):
        is_free = (
            position < len(refusals)
            and not attempt.output_tokens
            and refusals[position].category not in _BILLED_REFUSALS
        )
        yield attempt, not is_free


def _usage(attempt: _Attempt) -> Usage:
    read, written = attempt.cache_read_input_tokens, attempt.cache_creation_input_tokens
    return Usage(
        input_tokens=attempt.input_tokens + read + written,
        output_tokens=attempt.output_tokens,
        cache_read_tokens=read,
        cache_write_tokens=written,
    )
