"""OpenAI, and the servers that speak its chat and embeddings API."""

import re
from base64 import b64encode
from contextlib import suppress
from typing import Any

from pydantic import Field, NonNegativeFloat, NonNegativeInt
from pydantic_core import from_json

from vouchflow.providers.builtin import embeddings
from vouchflow.providers.builtin.adapter import Wire, present
from vouchflow.providers.builtin.chat import ChatAdapter, Turn
from vouchflow.providers.builtin.portable_schema import portable_schema
from vouchflow.providers.builtin.prompts import NO_MORE_RESEARCH, Prompt
from vouchflow.providers.builtin.rejection import Rejection, shorten
from vouchflow.providers.builtin.vendors import OPENAI_URL, is_openai_itself
from vouchflow.sdk import (
    Call,
    EmbedInput,
    EmbedOutput,
    ProviderError,
    Setup,
    ToolRequest,
    Usage,
    tool_result_text,
)

_BILLING = re.compile(
    r"credit_balance_exhausted|billing_not_active|insufficient_quota|.*_spend_limit_exceeded"
)
_OPENAI_MODEL = re.compile(r"gpt-\d|o\d")
# On this API, models from GPT-5.6 on refuse tools unless their reasoning is turned off.
_NO_TOOLS_WHILE_REASONING = re.compile(r"gpt-(?:5\.[6-9]|[6-9])")
# A server with no reasoning parser leaves the model's thinking at the start of its text.
_THINKING = re.compile(r"\A\s*<think>.*?(?:</think>\s*|\Z)", re.DOTALL)


class _Function(Wire):
    name: str
    arguments: str = "{}"


class _ToolCall(Wire):
    id: str
    function: _Function


class _Message(Wire):
    content: str = ""
    refusal: str = ""
    tool_calls: list[_ToolCall] = Field(default_factory=list)


class _Error(Wire):
    code: int | str = ""


class _Choice(Wire):
    message: _Message = _Message()
    finish_reason: str = "stop"
    error: _Error | None = None


class _CacheUsage(Wire):
    cached_tokens: NonNegativeInt = 0
    cache_write_tokens: NonNegativeInt = 0


class _Usage(Wire):
    prompt_tokens: NonNegativeInt
    completion_tokens: NonNegativeInt = 0
    prompt_tokens_details: _CacheUsage = _CacheUsage()
    cost: NonNegativeFloat | None = None


class _Completion(Wire):
    choices: list[_Choice] = Field(default_factory=list)
    model: str = ""
    system_fingerprint: str = ""
    usage: _Usage | None = None
    error: _Error | None = None


class _ListedModel(Wire):
    id: str


class _Models(Wire):
    data: list[_ListedModel] = Field(default_factory=list)


class OpenAIAdapter(ChatAdapter):
    usual_url = OPENAI_URL

    def __init__(self, setup: Setup) -> None:
        is_openai = is_openai_itself(setup.settings)
        self.vendor = "OpenAI" if is_openai else "The model server"
        super().__init__(setup)
        # A gateway in front of OpenAI's models has their rules.
        self._follows_openai = is_openai or bool(_OPENAI_MODEL.match(self.settings["model"]))
        if is_openai if self.settings["acceptsPdf"] is None else self.settings["acceptsPdf"]:
            self.accepts = ("text", "pdf")

    async def complete(self, prompt: Prompt, call: Call) -> Turn:
        response = await self.client.post("chat/completions", json=self._request(prompt, call))
        reply = self.read(response, _Completion)
        if reply.usage:
            call.report(_usage(reply.usage), model=reply.model or None, cost_usd=reply.usage.cost)
        choice = reply.choices[0] if reply.choices else None
        # OpenRouter has already sent its 200 when a model fails.
        if error := reply.error or (choice and choice.error):
            self.check(response, error.code if isinstance(error.code, int) and error.code >= 400 else 502)
        if choice is None:
            raise self.malformed("it has no choices")
        message = choice.message
        if message.refusal or choice.finish_reason == "content_filter":
            raise self.refused(shorten(message.refusal) or "its content filter stopped the text.")
        if choice.finish_reason in ("error", "abort"):
            raise self.stopped(choice.finish_reason)
        _check_prompt_was_read(prompt, reply)
        calls = [{"type": "function", **made.model_dump()} for made in message.tool_calls]
        return Turn(
            text=_THINKING.sub("", message.content),
            model=reply.model,
            is_cut_off=choice.finish_reason == "length",
            calls=[_tool_request(made) for made in message.tool_calls],
            state={"role": "assistant", "content": message.content or None, "tool_calls": calls},
        )

    async def embed(self, request: EmbedInput, call: Call) -> EmbedOutput:
        return await embeddings.embed(self, "embeddings", request.texts, call, encoding_format="float")

    async def probe(self) -> str:
        # OpenRouter lists its models to anyone, and has a route that does check the key.
        if self.client.base_url.path.endswith("/api/v1/"):
            response = await self.client.get("key")
            if response.status_code != 404:
                self.check(response)
                return "The key is accepted."
        listed = {model.id for model in (await self.get("models", _Models)).data}
        return f"It answers, and {'lists' if self.model in listed else 'does not list'} {self.model}."

    def explain(self, rejection: Rejection) -> ProviderError:
        if rejection.status == 429 and _BILLING.fullmatch(str(rejection.field("error", "code"))):
            return rejection.error("quota_exceeded")
        if rejection.status == 402 and rejection.retry_after is not None:
            return rejection.error("rate_limited")
        if rejection.status == 403 and rejection.field("error", "metadata", "reasons"):
            return rejection.error("refused", "Its moderation flagged the input.")
        # llama.cpp's answer to a text that is too long to embed, which no retry will change.
        if rejection.status == 500 and "physical batch size" in rejection.message:
            return rejection.error("bad_request")
        return rejection.error()

    def _request(self, prompt: Prompt, call: Call) -> dict[str, Any]:
        body: dict[str, Any] = {
            "model": self.model,
            "messages": _messages(prompt),
            "max_completion_tokens" if self._follows_openai else "max_tokens": call.max_output_tokens,
            "reasoning_effort": prompt.effort,
        }
        # Not every server knows `tool_choice`, so when research has ended the tools are simply not offered.
        if prompt.may_use_tools:
            if _NO_TOOLS_WHILE_REASONING.match(self.settings["model"]):
                body["reasoning_effort"] = "none"
            body["tools"] = [
                {
                    "type": "function",
                    "function": {
                        "name": tool.name,
                        "description": tool.description,
                        "parameters": tool.input_schema,
                    },
                }
                for tool in prompt.tools
            ]
        # A local server enforces a schema with a grammar, which would leave the model no way to call a tool.
        if (self._follows_openai or not prompt.may_use_tools) and (
            portable := portable_schema(prompt.schema)
        ):
            wanted = {"name": "answer", "schema": portable.schema, "strict": not portable.optional_properties}
            body["response_format"] = {"type": "json_schema", "json_schema": wanted}
        return present(body)


def _messages(prompt: Prompt) -> list[dict[str, Any]]:
    messages: list[dict[str, Any]] = [{"role": "system", "content": prompt.system}] if prompt.system else []
    texts = [part for part in prompt.parts if isinstance(part, str)]
    # Some servers take only a string.
    content = "\n\n".join(texts) if texts == prompt.parts else [_part(part) for part in prompt.parts]
    messages.append({"role": "user", "content": content})
    for finished in prompt.rounds:
        messages.append(finished.state)
        for result in finished.results:
            messages.append(
                {"role": "tool", "tool_call_id": result.call.id, "content": tool_result_text(result)}
            )
    if prompt.rounds and not prompt.may_use_tools:
        messages.append({"role": "user", "content": NO_MORE_RESEARCH})
    return messages


def _part(part: str | bytes) -> dict[str, Any]:
    if isinstance(part, str):
        return {"type": "text", "text": part}
    data = f"data:application/pdf;base64,{b64encode(part).decode()}"
    return {"type": "file", "file": {"filename": "document.pdf", "file_data": data}}


def _tool_request(made: _ToolCall) -> ToolRequest:
    arguments = made.function.arguments
    with suppress(ValueError):
        arguments = from_json(arguments, allow_inf_nan=False)
    return ToolRequest(id=made.id, name=made.function.name, input=arguments)


def _usage(usage: _Usage) -> Usage:
    return Usage(
        input_tokens=usage.prompt_tokens,
        output_tokens=usage.completion_tokens,
        cache_read_tokens=usage.prompt_tokens_details.cached_tokens,
        cache_write_tokens=usage.prompt_tokens_details.cache_write_tokens,
    )


def _check_prompt_was_read(prompt: Prompt, reply: _Completion) -> None:
    """Ollama cuts a long prompt without saying so. A word is at least a token, so the count can show it."""
    if reply.system_fingerprint != "fp_ollama" or not reply.usage:
        return
    words = sum(len(str(message["content"]).split()) for message in _messages(prompt))
    if 0 < reply.usage.prompt_tokens < words:
        raise ProviderError(
            "bad_request",
            f"Ollama read only {reply.usage.prompt_tokens} tokens of a prompt of {words} words. "
            "Give the model a longer context, with OLLAMA_CONTEXT_LENGTH.",
        )


create = OpenAIAdapter
