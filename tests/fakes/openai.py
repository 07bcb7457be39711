import json
from base64 import b64decode

from tests.fakes.chat import Asked, FakeChatVendor, subschemas
from tests.fakes.server import Reply
from tests.fakes.vendor import vector


class FakeOpenAI(FakeChatVendor):
    type = "openai"
    model = "gpt-5.4"

    @property
    def environment(self):
        return {"OPENAI_API_KEY": self.key, "OPENAI_BASE_URL": f"{self.url}/v1", "OPENAI_MODEL": self.model}

    @property
    def routes(self):
        return {
            "POST /v1/chat/completions": self._complete,
            "POST /v1/embeddings": self._embed,
            "GET /v1/models": lambda _: {"object": "list", "data": [{"id": self.model, "object": "model"}]},
        }

    def error(self, status, message, code=None):
        error = {"message": message, "type": "invalid_request_error", "param": None, "code": code}
        return Reply({"error": error}, status)

    def bad_key(self, key):
        return self.error(401, f"Incorrect API key provided: {key}.", "invalid_api_key")

    def out_of_money(self):
        return self.error(429, "You have no credits remaining.", "credit_balance_exhausted")

    def _complete(self, request):
        body = request.json
        wanted = body.get("response_format", {}).get("json_schema", {})
        if wanted.get("strict") and not _is_strict(wanted["schema"]):
            return self.error(400, "Invalid schema for response_format: an object is open or has optionals.")
        made = [call["id"] for message in body["messages"] for call in message.get("tool_calls", [])]
        if made != [message["tool_call_id"] for message in body["messages"] if message["role"] == "tool"]:
            return self.error(400, "Each tool call must be followed by a tool message that answers it.")
        return self.take_turn(request, body["model"])

    def _embed(self, request):
        texts = request.json["input"]
        if len(texts) > 2048 or "" in texts or sum(len(text) for text in texts) / 4 > 300_000:
            return self.error(400, "'$.input' is invalid.")
        data = [
            {"object": "embedding", "index": n, "embedding": vector(text)} for n, text in enumerate(texts)
        ]
        usage = {"prompt_tokens": 10 * len(texts), "total_tokens": 10 * len(texts)}
        return {"object": "list", "data": data[::-1], "model": request.json["model"], "usage": usage}

    def read(self, body):
        parts = []
        for message in body["messages"]:
            content = message.get("content") or ""
            if message["role"] != "system":
                parts += [{"text": content}] if isinstance(content, str) else content
        offered = [tool["function"]["name"] for tool in body.get("tools", [])]
        return Asked(
            system="".join(message["content"] for message in body["messages"] if message["role"] == "system"),
            texts=[part["text"] for part in parts if "text" in part],
            pdfs=[b64decode(part["file"]["file_data"].partition(",")[2]) for part in parts if "file" in part],
            schema=body.get("response_format", {}).get("json_schema", {}).get("schema"),
            tools=[] if body.get("tool_choice") == "none" else offered,
            max_tokens=body.get("max_completion_tokens") or body["max_tokens"],
        )

    def write(self, says, model):
        message = {"role": "assistant", "content": says.text or None, "refusal": None}
        for n, (name, arguments) in enumerate(says.calls):
            function = {"name": name, "arguments": json.dumps(arguments)}
            call = {"id": f"call_{len(self.requests)}_{n}", "type": "function", "function": function}
            message.setdefault("tool_calls", []).append(call)
        finish = "length" if says.cut_off else "tool_calls" if says.calls else "stop"
        return {
            "id": "chatcmpl-1",
            "object": "chat.completion",
            "created": 1798884000,
            "model": model,
            "choices": [{"index": 0, "message": message, "finish_reason": finish}],
            "usage": {
                "prompt_tokens": says.tokens_in,
                "prompt_tokens_details": {"cached_tokens": says.cached},
                "completion_tokens": says.tokens_out,
                "completion_tokens_details": {"reasoning_tokens": says.thinking},
                "total_tokens": says.tokens_in + says.tokens_out,
            },
        }


def _is_strict(schema):
    return all(
        node.get("additionalProperties") is False and set(node.get("required", [])) == set(node["properties"])
        for node in subschemas(schema)
        if node.get("type") == "object"
    )
