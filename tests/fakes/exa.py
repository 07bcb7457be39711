from tests.fakes.server import Reply
from tests.fakes.vendor import FakeVendor
from tests.fakes.web import PAGES, page_at


class FakeExa(FakeVendor):
    type = "exa"
    pages = PAGES
    """What every search finds."""

    @property
    def environment(self):
        return {"EXA_API_KEY": self.key, "EXA_BASE_URL": self.url}

    @property
    def routes(self):
        return {"POST /search": self._search, "POST /contents": self._contents}

    def key_in(self, request):
        return request.headers.get("x-api-key") or request.bearer

    def error(self, status, message, tag="INVALID_REQUEST_BODY"):
        return Reply({"requestId": "request-1", "error": message, "tag": tag}, status)

    def bad_key(self, key):
        if not key:
            return self.error(402, "Payment required", "X402_PAYMENT_REQUIRED")
        return self.error(401, f"Invalid API key {key}", "INVALID_API_KEY")

    def out_of_money(self):
        return self.error(402, "You have exceeded your credits limit.", "NO_MORE_CREDITS")

    def _search(self, request):
        wanted = request.json.get("contents", {})
        results = [_result(page, wanted) for page in self.pages[: request.json.get("numResults", 10)]]
        return {"requestId": "request-1", "results": results, "costDollars": {"total": 0.007}}

    def _contents(self, request):
        [url] = request.json["urls"]
        if page := page_at(url):
            found = {"results": [_result(page, request.json)], "statuses": [{"id": url, "status": "success"}]}
            return found | {"costDollars": {"total": 0.001}}
        return self.crawl_failure(url, "CRAWL_NOT_FOUND", 404)

    def crawl_failure(self, url, tag, status):
        failure = {"id": url, "status": "error", "error": {"tag": tag, "httpStatusCode": status}}
        return Reply({"results": [], "statuses": [failure], "costDollars": {"total": 0}})


def _result(page, wanted):
    result = {
        "id": page.url,
        "url": page.url,
        "title": page.title,
        "publishedDate": "2026-11-30T00:00:00.000Z",
    }
    contents = {"text": page.text, "highlights": [page.text]}
    return result | {kind: content for kind, content in contents.items() if wanted.get(kind)}
