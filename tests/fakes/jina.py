from tests.fakes.server import Reply
from tests.fakes.vendor import FakeVendor, vector
from tests.fakes.web import Page, page_at


class FakeJina(FakeVendor):
    """The API, and under /reader the Reader, which is really a host of its own with its own errors."""

    type = "jina"

    @property
    def environment(self):
        reader = f"{self.url}/reader"
        return {"JINA_API_KEY": self.key, "JINA_BASE_URL": self.url, "JINA_READER_URL": reader}

    @property
    def routes(self):
        return {"POST /v1/embeddings": self._embed, "POST /v1/rerank": self._rerank}

    async def answer(self, request):
        return self._read(request) if request.path == "/reader/" else await super().answer(request)

    def error(self, status, message, code="INPUT_VALIDATION_ERROR"):
        return Reply({"detail": message, "code": code, "request_id": "request-1"}, status)

    def reader_error(self, status, message):
        return Reply(
            {"code": status, "status": status * 100 + 3, "name": "Error", "message": message}, status
        )

    def bad_key(self, key):
        return self.error(401, f"Invalid API key {key}.", "AUTH_INVALID_API_KEY")

    def out_of_money(self):
        return self.error(403, "Insufficient account balance.", "AUTHZ_INSUFFICIENT_BALANCE")

    def _embed(self, request):
        texts = request.json["input"]
        data = [{"index": index, "embedding": vector(text)} for index, text in enumerate(texts)]
        return {
            "model": request.json["model"],
            "data": data[::-1],
            "usage": {"total_tokens": 10 * len(texts)},
        }

    def _rerank(self, request):
        documents, words = request.json["documents"], request.json["query"].split()
        if not documents or not all(isinstance(document, str) for document in documents):
            return self.error(422, "documents must be a non-empty list of texts.")
        results = [
            {"index": index, "relevance_score": sum(word in document for word in words) - 0.5}
            for index, document in enumerate(documents)
        ]
        results.sort(key=lambda result: -result["relevance_score"])
        return {
            "results": results[: request.json.get("top_n")],
            "usage": {"total_tokens": 10 * len(documents)},
        }

    def _read(self, request):
        if request.bearer and request.bearer != self.key:
            return self.reader_error(401, f"Invalid API key {request.bearer}")
        if request.bearer and not self.has_credit:
            return self.reader_error(402, "Account balance not enough to run this query.")
        url = request.json["url"]
        if request.headers["accept"] != "application/json":
            return Reply(f"URL Source: {url}\n\nMarkdown Content:\n")
        if page := page_at(url):
            return self.page(page)
        return self.page(Page(url, "Not found", "Sorry!"), "Target URL returned error 404: Not Found")

    def page(self, page, warning=None):
        data = {"url": page.url, "title": page.title, "content": page.text, "usage": {"tokens": 2000}}
        return Reply({"code": 200, "status": 20000, "data": data | ({"warning": warning} if warning else {})})
