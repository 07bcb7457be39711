"""Facts about a GitHub repository. It only reads."""

import time

import httpx2
from pydantic import Field

from vouchflow.providers.builtin.adapter import Adapter, Wire
from vouchflow.providers.builtin.rejection import Rejection
from vouchflow.sdk import Call, ProviderError, RepoInput, RepoOutput

_SECONDARY_LIMIT_SECONDS = 60


class _License(Wire):
    spdx_id: str | None = None


class _Repository(Wire):
    full_name: str = Field(pattern=r"^[\w-]+/\.*[\w-][\w.-]*$")
    html_url: str = Field(min_length=1)
    description: str | None = None
    stargazers_count: int = 0
    forks_count: int = 0
    open_issues_count: int = 0
    language: str | None = None
    license: _License = _License()
    topics: list[str] = Field(default_factory=list)
    default_branch: str | None = None
    archived: bool = False
    pushed_at: str | None = None


class _Allowance(Wire):
    limit: int
    remaining: int


class _Resources(Wire):
    core: _Allowance


class _RateLimit(Wire):
    resources: _Resources


class GitHubAdapter(Adapter):
    vendor = "GitHub"
    key_setting = "token"

    def headers(self) -> dict[str, str]:
        return super().headers() | {
            "Accept": "application/vnd.github+json",
            "User-Agent": "vouchflow",
            # Enterprise servers that are a year old know no later version.
            "X-GitHub-Api-Version": "2022-11-28",
        }

    async def read_repo(self, request: RepoInput, call: Call) -> RepoOutput:
        # The input's contract allows only characters that mean nothing in a path.
        response = await self._follow_rename(await self.client.get(f"repos/{request.repo}"))
        if response.status_code == 404:
            message = f"GitHub has no repository {request.repo}, or none that this token may see."
            raise ProviderError("not_found", message)
        found = self.read(response, _Repository)
        return RepoOutput(
            full_name=found.full_name,
            url=found.html_url,
            description=found.description,
            stars=found.stargazers_count,
            forks=found.forks_count,
            open_issues=found.open_issues_count,
            language=found.language,
            license=found.license.spdx_id,
            topics=found.topics,
            default_branch=found.default_branch,
            archived=found.archived,
            pushed_at=found.pushed_at,
            readme=await self._readme(found.full_name) if request.include_readme else None,
        )

    async def probe(self) -> str:
        core = (await self.get("rate_limit", _RateLimit)).resources.core
        return f"The token is accepted, with {core.remaining} of {core.limit} requests left this hour."

    def explain(self, rejection: Rejection) -> ProviderError:
        if rejection.status not in (403, 429):
            return rejection.error()
        if rejection.retry_after is not None:
            return rejection.error("rate_limited")
        reset = rejection.headers.get("x-ratelimit-reset", "")
        if rejection.headers.get("x-ratelimit-remaining") == "0" and reset.isdecimal():
            return rejection.error("rate_limited", retry_after=max(float(reset) - time.time(), 0))
        if "secondary rate limit" in rejection.message.lower():
            return rejection.error("rate_limited", retry_after=_SECONDARY_LIMIT_SECONDS)
        return rejection.error()

    async def _follow_rename(self, response: httpx2.Response) -> httpx2.Response:
        location = response.headers.get("location", "")
        # The token goes to no address outside the API.
        if response.is_redirect and location.startswith(str(self.client.base_url.join("repositories/"))):
            return await self.client.get(location)
        return response

    async def _readme(self, full_name: str) -> str | None:
        as_it_is = {"Accept": "application/vnd.github.raw+json"}
        response = await self.client.get(f"repos/{full_name}/readme", headers=as_it_is)
        if response.status_code == 404:
            return None
        self.check(response)
        return response.text


create = GitHubAdapter
