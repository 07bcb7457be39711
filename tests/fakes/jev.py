from tests.fakes.server import Reply
from tests.fakes.vendor import FakeVendor


class FakeJev(FakeVendor):
    """It always leans to the last option, and to yes."""

    type = "jev"

    @property
    def environment(self):
        return {"TYPESAFE_API_KEY": self.key, "TYPESAFE_BASE_URL": self.url}

    @property
    def routes(self):
        aliases = [{"name": "jev-latest", "description": "The newest model.", "release_date": "2026-10-01"}]
        return {
            "POST /v1/(?:systemone|decisions)": self._decide,
            "GET /v1/models": lambda _: {"models": aliases},
        }

    def error(self, status, message, kind="api_usage_error"):
        return Reply({"detail": {"error_type": kind} | ({"message": message} if message else {})}, status)

    def bad_key(self, key):
        return self.error(401, f"Invalid API key {key}", "authentication_error")

    def out_of_money(self):
        return self.error(402, "Out of credit.", "billing_error")

    def _decide(self, request):
        body = request.json
        if set(body) != {"model", "state", "questions"}:
            return self.error(400, "Unknown field.")
        if not isinstance(body["state"], str | dict | list):
            fault = {"loc": ["body", "state"], "msg": "Invalid state", "type": "value_error", "input": body}
            return Reply({"detail": [fault]}, 422)
        for question in body["questions"].values():
            if len(question.get("criteria", [])) > (10 if question["type"] == "score" else 255):
                return Reply({"detail": "Too many options or levels."}, 400)
        return {
            "model": body["model"].replace("latest", "1.14.0"),
            "answers": {name: _answer(question) for name, question in body["questions"].items()},
            "usage": {"input_tokens": 1000, "output_tokens": 20},
        }


def _answer(question):
    if question["type"] == "noul":
        return {"type": "noul", "noul": 0.9}
    criteria = question["criteria"]
    names = list(criteria) if question["type"] == "choice" else [str(level) for level in range(len(criteria))]
    probabilities = dict.fromkeys(names, 0) | {names[0]: 0.2} | {names[-1]: 0.8}
    answer = {"type": question["type"], "confidence": 0.7, "probabilities": probabilities}
    if question["type"] == "choice":
        return answer | {"choice": names[-1]}
    return answer | {
        "score": round(0.8 * (len(names) - 1), 2),
        "legend": dict(zip(names, criteria, strict=True)),
    }
