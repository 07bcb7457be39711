from base64 import b64decode

from tests.fakes.chat import Asked, FakeChatVendor, subschemas
from tests.fakes.server import Reply

_SIGNATURE = "c2lnbmF0dXJl"


class FakeGemini(FakeChatVendor):
    type = "gemini"
    model = "gemini-3.6-flash"

    @property
    def environment(self):
        return {"GEMINI_API_KEY": self.key, "GEMINI_BASE_URL": self.url}

    @property
    def routes(self):
        return {
            "POST /v1beta/models/([^/]+):generateContent": self._generate,
            "GET /v1beta/models/(gemini-[^/]+)": lambda _, model: {"name": f"models/{model}"},
        }

    def key_in(self, request):
        return request.headers.get("x-goog-api-key")

    def error(self, status, message, *details):
        name = "RESOURCE_EXHAUSTED" if status == 429 else "INVALID_ARGUMENT"
        error = {"code": status, "message": message, "status": name}
        return Reply({"error": error | ({"details": details} if details else {})}, status)

    def bad_key(self, key):
        detail = {"@type": "type.googleapis.com/google.rpc.ErrorInfo", "reason": "API_KEY_INVALID"}
        return self.error(400, f"API key {key} not valid.", detail)

    def out_of_money(self):
        return self.error(429, "Your prepayment credits are depleted.")

    def over_quota(self, quota_id, delay):
        return self.error(
            429,
            "You exceeded your current quota.",
            {"@type": "type.googleapis.com/google.rpc.QuotaFailure", "violations": [{"quotaId": quota_id}]},
            {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": delay},
        )

    def _generate(self, request, model):
        if fault := next(_faults(request.json), None):
            return self.error(400, fault)
        return self.take_turn(request, model)

    def read(self, body):
        parts = [part for content in body["contents"] for part in content["parts"]]
        texts = []
        for part in parts:
            if "functionResponse" in part:
                texts += part["functionResponse"]["response"].values()
            elif "text" in part and not part.get("thought"):
                texts.append(part["text"])
        offered = [each["name"] for tool in body.get("tools", []) for each in tool["functionDeclarations"]]
        return Asked(
            system="".join(part["text"] for part in body.get("systemInstruction", {}).get("parts", [])),
            texts=texts,
            pdfs=[b64decode(part["inlineData"]["data"]) for part in parts if "inlineData" in part],
            schema=body["generationConfig"].get("responseJsonSchema"),
            tools=[] if body.get("toolConfig") == {"functionCallingConfig": {"mode": "NONE"}} else offered,
            max_tokens=body["generationConfig"]["maxOutputTokens"],
        )

    def write(self, says, model):
        half = len(says.text) // 2
        parts = [{"text": "A summary of my thinking.", "thought": True}]
        parts += [{"text": text} for text in (says.text[:half], says.text[half:]) if text]
        for n, (name, arguments) in enumerate(says.calls):
            call = {"id": f"call-{len(self.requests)}-{n}", "name": name, "args": arguments}
            parts.append({"functionCall": call, "thoughtSignature": _SIGNATURE})
        finish = "MAX_TOKENS" if says.cut_off else "STOP"
        return {
            "candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": finish}],
            "usageMetadata": {
                "promptTokenCount": says.tokens_in,
                "cachedContentTokenCount": says.cached,
                "candidatesTokenCount": says.tokens_out - says.thinking,
                "thoughtsTokenCount": says.thinking,
                "totalTokenCount": says.tokens_in + says.tokens_out,
            },
            "modelVersion": model,
            "responseId": "response-1",
        }


def _faults(body):
    config = body["generationConfig"]
    if "responseJsonSchema" in config and config.get("responseMimeType") != "application/json":
        yield "responseJsonSchema needs the responseMimeType application/json."
    for node in subschemas(config.get("responseJsonSchema", {})):
        if "$ref" in node and not all(keyword.startswith("$") for keyword in node):
            yield "A $ref may only have siblings that start with $."
    parts = [part for content in body["contents"] for part in content["parts"]]
    if any("functionCall" in part and part.get("thoughtSignature") != _SIGNATURE for part in parts):
        yield "Function call is missing a thought_signature."
    made = [part["functionCall"]["id"] for part in parts if "functionCall" in part]
    if made != [part["functionResponse"].get("id") for part in parts if "functionResponse" in part]:
        yield "Each function call needs one function response."
