from tests.fakes.server import Reply
from tests.fakes.vendor import FakeVendor

README = "# Widgets\n\nGrüße from the README.\n"


class FakeGitHub(FakeVendor):
    """Every repository exists, but for those named `missing`. `bare` has no README, licence or language,
    and `renamed` has become acme/widgets."""

    type = "github"

    @property
    def environment(self):
        return {"GITHUB_TOKEN": self.key, "GITHUB_BASE_URL": self.url}

    @property
    def routes(self):
        core = {"limit": 5000, "remaining": 4990, "reset": 1798884000}
        return {
            "GET /repos/[^/]+/missing.*": lambda _: self.error(404, "Not Found"),
            "GET /repos/[^/]+/renamed(.*)": self._moved,
            "GET /repositories/42": lambda request: self._repository(request, "acme/widgets"),
            "GET /repos/([^/]+/[^/]+)": self._repository,
            "GET /repos/([^/]+/[^/]+)/readme": self._readme,
            "GET /rate_limit": lambda _: {"resources": {"core": core}},
        }

    async def answer(self, request):
        if "user-agent" not in request.headers:
            return self.error(403, "Please make sure your request has a User-Agent header.")
        if request.headers.get("x-github-api-version", "2022-11-28") not in ("2022-11-28", "2026-03-10"):
            return self.error(400, "Unknown API version.")
        return await super().answer(request)

    def error(self, status, message):
        return Reply({"message": message, "documentation_url": "https://docs.github.com/rest"}, status)

    def bad_key(self, key):
        return self.error(401, f"Bad credentials {key}")

    def _moved(self, _, rest):
        return Reply({"message": "Moved Permanently"}, 301, {"location": f"{self.url}/repositories/42{rest}"})

    def _repository(self, _, name):
        described = {"description": "Widgets.", "language": "Python", "license": {"spdx_id": "MIT"}}
        return (dict.fromkeys(described) if name.endswith("/bare") else described) | {
            "full_name": name,
            "html_url": f"https://github.com/{name}",
            "default_branch": "main",
            "topics": ["widgets"],
            "stargazers_count": 1200,
            "forks_count": 34,
            "open_issues_count": 5,
            "archived": False,
            "pushed_at": "2026-12-30T09:00:00Z",
        }

    def _readme(self, request, name):
        if name.endswith("/bare"):
            return self.error(404, "Not Found")
        if request.headers["accept"] != "application/vnd.github.raw+json":
            return {"content": "", "encoding": "none"}
        return Reply(README, headers={"content-type": "application/vnd.github.raw+json; charset=utf-8"})
