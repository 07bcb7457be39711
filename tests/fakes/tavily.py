from tests.fakes.server import Reply
from tests.fakes.vendor import FakeVendor
from tests.fakes.web import PAGES, page_at


class FakeTavily(FakeVendor):
    type = "tavily"
    pages = PAGES
    """What every search finds."""
    _extracted = 0

    @property
    def environment(self):
        return {"TAVILY_API_KEY": self.key, "TAVILY_BASE_URL": self.url}

    @property
    def routes(self):
        return {"POST /search": self._search, "POST /extract": self._extract, "GET /usage": self._usage}

    def error(self, status, message):
        return Reply({"detail": {"error": message}}, status)

    def bad_key(self, key):
        return self.error(401, f"Unauthorized: invalid API key {key}.")

    def out_of_money(self):
        return self.error(432, "This request exceeds your plan's set usage limit.")

    def _search(self, request):
        count = request.json["max_results"]
        if count > 20:
            return self.error(400, "max_results must be between 0 and 20.")
        results = [
            {"title": page.title, "url": page.url, "content": page.text, "score": 0.9, "raw_content": None}
            for page in self.pages[:count]
        ]
        return _metered(request, 1, {"query": request.json["query"], "answer": None, "results": results})

    def _extract(self, request):
        [url] = request.json["urls"]
        if not (page := page_at(url)):
            failed = [{"url": url, "error": "404 page not found"}]
            return _metered(request, 0, {"results": [], "failed_results": failed})
        self._extracted += 1
        results = [{"url": url, "raw_content": page.text}]
        return _metered(request, int(self._extracted % 5 == 0), {"results": results, "failed_results": []})

    def _usage(self, _):
        if sum(request.path == "/usage" for request in self.requests) > 10:
            return self.error(429, "Your request has been blocked due to excessive requests.")
        used = 150 if self.has_credit else 1000
        plan = {"current_plan": "Researcher", "plan_usage": used, "plan_limit": 1000}
        return {"key": {"usage": used, "limit": None}, "account": plan | {"paygo_usage": 0, "paygo_limit": 0}}


def _metered(request, credits_used, body):
    return body | ({"usage": {"credits": credits_used}} if request.json.get("include_usage") else {})
