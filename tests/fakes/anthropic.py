from base64 import b64decode

from tests.fakes.chat import Asked, FakeChatVendor, subschemas
from tests.fakes.server import Reply

_REFUSED_KEYWORDS = {
    *("oneOf", "not", "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"),
    *("minLength", "maxLength", "maxItems"),
}
_THINKING = {"type": "thinking", "thinking": "", "signature": "bound-to-this-turn"}


class FakeAnthropic(FakeChatVendor):
    type = "anthropic"
    model = "claude-opus-5-5"
    lifecycle = "active"

    @property
    def environment(self):
        return {"ANTHROPIC_API_KEY": self.key, "ANTHROPIC_BASE_URL": self.url}

    @property
    def routes(self):
        return {"POST /v1/messages": self._create, "GET /v1/models/([^/]+)": self._describe}

    def error(self, status, message, kind="invalid_request_error", code=None):
        error = {"type": kind, "message": message} | ({"details": {"error_code": code}} if code else {})
        return Reply({"type": "error", "error": error, "request_id": "req_1"}, status)

    def bad_key(self, key):
        return self.error(401, f"invalid bearer token {key}", "authentication_error")

    def out_of_money(self):
        return self.error(400, "Your credit balance is too low to access the Anthropic API.")

    def _describe(self, _, model):
        if not model.startswith("claude-"):
            return self.error(404, f"model: {model}", "not_found_error")
        described = {"type": "model", "id": model, "display_name": model, "lifecycle": self.lifecycle}
        return described | {"created_at": "2026-09-01T00:00:00Z"}

    def _create(self, request):
        if fault := next(_faults(request), None):
            return self.error(400, fault)
        return self.take_turn(request, request.json["model"])

    def read(self, body):
        blocks = [block for message in body["messages"] for block in _blocks(message)]
        offered = [tool["name"] for tool in body.get("tools", [])]
        return Asked(
            system=body.get("system", ""),
            texts=[text for block in blocks if (text := block.get("text") or block.get("content"))],
            pdfs=[b64decode(block["source"]["data"]) for block in blocks if block["type"] == "document"],
            schema=_schema(body),
            tools=[] if body.get("tool_choice") == {"type": "none"} else offered,
            max_tokens=body["max_tokens"],
        )

    def write(self, says, model):
        content = [_THINKING, *([{"type": "text", "text": says.text}] if says.text else [])]
        for n, (name, arguments) in enumerate(says.calls):
            call_id = f"toolu_{len(self.requests)}_{n}"
            content.append({"type": "tool_use", "id": call_id, "name": name, "input": arguments})
        return {
            "id": "msg_1",
            "type": "message",
            "role": "assistant",
            "model": model,
            "content": content,
            "stop_reason": "max_tokens" if says.cut_off else "tool_use" if says.calls else "end_turn",
            "stop_details": None,
            "usage": {
                "input_tokens": says.tokens_in - says.cached,
                "cache_read_input_tokens": says.cached,
                "cache_creation_input_tokens": 0,
                "output_tokens": says.tokens_out,
                "output_tokens_details": {"thinking_tokens": says.thinking},
            },
        }


def _blocks(message):
    content = message["content"]
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def _schema(body):
    return body.get("output_config", {}).get("format", {}).get("schema")


def _faults(request):
    body = request.json
    for name in {"temperature", "top_p", "top_k"} & set(body):
        yield f"{name}: Extra inputs are not permitted"
    if "fallbacks" in body and "server-side-fallback" not in request.headers.get("anthropic-beta", ""):
        yield "fallbacks: Extra inputs are not permitted"
    if body.get("thinking", {}).get("type") in ("enabled", "disabled"):
        yield "thinking.type is not supported for this model"
    if body.get("tool_choice", {}).get("type") in ("any", "tool"):
        yield "tool_choice may not force a tool on this model"
    if body["messages"][-1]["role"] == "assistant":
        yield "This model does not support assistant message prefill"
    for message in body["messages"]:
        kinds = [block["type"] for block in _blocks(message)]
        if "tool_use" in kinds and _THINKING not in _blocks(message):
            yield "A thinking block of an earlier turn was changed or left out"
        if "tool_use" in kinds and not body.get("tools"):
            yield "A conversation with tool_use blocks must define tools"
        if any(not block.get("text", "x").strip() for block in _blocks(message)):
            yield "text content blocks must contain non-whitespace text"
    for node in subschemas(_schema(body) or {}):
        for keyword in _REFUSED_KEYWORDS & set(node):
            yield f"output_config.format.schema: {keyword} is not supported"
        if node.get("minItems", 0) > 1:
            yield "output_config.format.schema: minItems above 1 is not supported"
        if node.get("type") == "object" and node.get("additionalProperties") is not False:
            yield "output_config.format.schema: additionalProperties must be false"
