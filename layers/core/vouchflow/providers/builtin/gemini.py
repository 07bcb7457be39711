"""Google's Gemini, through generateContent."""

from base64 import b64encode
from typing import Any
from urllib.parse import quote

from pydantic import Field, NonNegativeInt

from vouchflow.providers.builtin.adapter import Wire, present
from vouchflow.providers.builtin.chat import ChatAdapter, Turn
from vouchflow.providers.builtin.portable_schema import portable_schema
from vouchflow.providers.builtin.prompts import NO_MORE_RESEARCH, Prompt
from vouchflow.providers.builtin.rejection import Rejection
from vouchflow.sdk import (
    Call,
    ProviderError,
    ToolRequest,
    ToolResult,
    Usage,
    parse_retry_after,
    tool_result_text,
)

# Not every model has a level above HIGH.
_THINKING_LEVELS = {"low": "LOW", "medium": "MEDIUM", "high": "HIGH", "xhigh": "HIGH", "max": "HIGH"}
_ENFORCED_BOUNDS = ("minimum", "maximum", "minItems", "maxItems")
_CUT_OFF = ("MAX_TOKENS", "CONTINUATION")
_WITHHELD = (
    *("SAFETY", "RECITATION", "LANGUAGE", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII", "ESCALATION"),
    *("MODEL_ARMOR", "IMAGE_", "PUP_LIMITED_DISABLED"),
)


class _FunctionCall(Wire):
    id: str = ""
    name: str
    args: Any = Field(default_factory=dict)


class _Part(Wire):
    text: str = ""
    thought: bool = False
    function_call: _FunctionCall | None = None


class _Content(Wire):
    parts: list[_Part] = Field(default_factory=list)


class _Candidate(Wire):
    content: _Content = _Content()
    finish_reason: str = "STOP"


class _Feedback(Wire):
    block_reason: str = ""


class _Usage(Wire):
    prompt_token_count: NonNegativeInt = 0
    tool_use_prompt_token_count: NonNegativeInt = 0
    cached_content_token_count: NonNegativeInt = 0
    candidates_token_count: NonNegativeInt = 0
    thoughts_token_count: NonNegativeInt = 0


class _Generation(Wire):
    candidates: list[_Candidate] = Field(default_factory=list)
    prompt_feedback: _Feedback = _Feedback()
    usage_metadata: _Usage = _Usage()
    model_version: str = ""


class _Model(Wire):
    name: str


class GeminiAdapter(ChatAdapter):
    vendor = "Gemini"
    accepts = ("text", "pdf")

    def headers(self) -> dict[str, str]:
        return {"x-goog-api-key": self.key or ""}

    async def complete(self, prompt: Prompt, call: Call) -> Turn:
        response = await self.client.post(f"{self._model_path}:generateContent", json=_request(prompt, call))
        reply = self.read(response, _Generation)
        if reply.usage_metadata.prompt_token_count:
            call.report(_usage(reply.usage_metadata), model=reply.model_version or None)
        if reason := reply.prompt_feedback.block_reason:
            raise self.refused(f"the prompt was blocked ({reason}).")
        if not reply.candidates:
            raise self.malformed("it has no candidates")
        reason, parts = reply.candidates[0].finish_reason, reply.candidates[0].content.parts
        if reason.startswith(_WITHHELD):
            raise self.refused(f"the answer was withheld ({reason}).")
        if reason not in ("STOP", *_CUT_OFF):
            raise self.stopped(reason)
        calls = [part.function_call for part in parts if part.function_call]
        return Turn(
            text="".join(part.text for part in parts if not part.thought),
            model=reply.model_version,
            is_cut_off=reason in _CUT_OFF,
            calls=[ToolRequest(id=made.id, name=made.name, input=made.args) for made in calls],
            state=response.json()["candidates"][0]["content"]["parts"] if calls else None,
        )

    async def probe(self) -> str:
        await self.get(self._model_path, _Model)
        return f"The key is accepted, and {self.model} exists."

    def explain(self, rejection: Rejection) -> ProviderError:
        given = rejection.field("error", "details")
        details = [detail for detail in given if isinstance(detail, dict)] if isinstance(given, list) else []
        if any(detail.get("reason") == "API_KEY_INVALID" for detail in details):
            return rejection.error("auth_failed")
        if "credits are depleted" in rejection.message:
            return rejection.error("quota_exceeded")
        # A daily cap comes with a delay of seconds too, after which nothing will have changed.
        if any("PerDay" in str(detail.get("violations")) for detail in details):
            return rejection.error("quota_exceeded", "The daily quota is used up.")
        delays = (str(detail["retryDelay"]).removesuffix("s") for detail in details if "retryDelay" in detail)
        return rejection.error(retry_after=parse_retry_after(next(delays, None)))

    @property
    def _model_path(self) -> str:
        return f"v1beta/models/{quote(self.settings['model'].removeprefix('models/'), safe='')}"


def _request(prompt: Prompt, call: Call) -> dict[str, Any]:
    config: dict[str, Any] = {"maxOutputTokens": call.max_output_tokens}
    if prompt.effort:
        config["thinkingConfig"] = {"thinkingLevel": _THINKING_LEVELS[prompt.effort]}
    # Not every model can call a function while its output is held to JSON.
    if prompt.schema is not None and not prompt.may_use_tools:
        config["responseMimeType"] = "application/json"
        if portable := portable_schema(prompt.schema, keep=_ENFORCED_BOUNDS):
            config["responseJsonSchema"] = portable.schema
    body: dict[str, Any] = {"contents": _contents(prompt), "generationConfig": config}
    if prompt.system:
        body["systemInstruction"] = {"parts": [_part(prompt.system)]}
    if prompt.tools:
        functions = [
            {"name": tool.name, "description": tool.description, "parametersJsonSchema": tool.input_schema}
            for tool in prompt.tools
        ]
        body["tools"] = [{"functionDeclarations": functions}]
        body["toolConfig"] = {"functionCallingConfig": {"mode": "AUTO" if prompt.may_use_tools else "NONE"}}
    return body


def _contents(prompt: Prompt) -> list[dict[str, Any]]:
    contents = [{"role": "user", "parts": [_part(part) for part in prompt.parts]}]
    for finished in prompt.rounds:
        contents.append({"role": "model", "parts": finished.state})
        contents.append({"role": "user", "parts": [_result_part(result) for result in finished.results]})
    if prompt.rounds and not prompt.may_use_tools:
        contents.append({"role": "user", "parts": [_part(NO_MORE_RESEARCH)]})
    return contents


def _part(part: str | bytes) -> dict[str, Any]:
    if isinstance(part, str):
        return {"text": part}
    return {"inlineData": {"mimeType": "application/pdf", "data": b64encode(part).decode()}}


def _result_part(result: ToolResult) -> dict[str, Any]:
    response = {"error" if result.error else "output": tool_result_text(result)}
    answer = {"id": result.call.id or None, "name": result.call.name, "response": response}
    return {"functionResponse": present(answer)}


def _usage(usage: _Usage) -> Usage:
    return Usage(
        input_tokens=usage.prompt_token_count + usage.tool_use_prompt_token_count,
        output_tokens=usage.candidates_token_count + usage.thoughts_token_count,
        cache_read_tokens=usage.cached_content_token_count,
    )


create = GeminiAdapter
