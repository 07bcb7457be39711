import pytest

from tests.fakes.github import README, FakeGitHub


@pytest.fixture
async def github(connect):
    return await connect(FakeGitHub)


async def test_a_repository_is_described(github):
    assert await github.call("github.repo", includeReadme=True) == {
        "fullName": "acme/widgets",
        "url": "https://github.com/acme/widgets",
        "description": "Widgets.",
        "stars": 1200,
        "forks": 34,
        "openIssues": 5,
        "language": "Python",
        "license": "MIT",
        "topics": ["widgets"],
        "defaultBranch": "main",
        "archived": False,
        "pushedAt": "2026-12-30T09:00:00Z",
        "readme": README,
    }
    assert {request.method for request in github.fake.requests} == {"GET"}
    assert github.record.cost_usd == 0


async def test_what_a_repository_lacks_is_null(github):
    output = await github.call("github.repo", repo="acme/bare", includeReadme=True)
    assert [output[key] for key in ("description", "language", "license", "readme")] == [None] * 4


async def test_a_renamed_repository_is_followed(github):
    output = await github.call("github.repo", repo="old/renamed", includeReadme=True)
    assert (output["fullName"], output["readme"]) == ("acme/widgets", README)


async def test_a_missing_repository_is_named(github):
    error = await github.failure("github.repo", repo="acme/missing")
    assert error.code == "not_found"
    assert "acme/missing" in error.message


async def test_a_403_that_is_no_rate_limit_is_not_retried(github):
    refusal = github.fake.error(403, "Resource not accessible by personal access token")
    github.fake.always(refusal.but(headers={"x-ratelimit-remaining": "4999", "x-ratelimit-reset": "1"}))
    assert (await github.failure("github.repo")).code == "auth_failed"
    assert len(github.fake.requests) == 1


@pytest.mark.parametrize(
    "repo", ["acme/..", "../user", "acme/a/issues", "acme/a?b=1", "acme/a%2Fb", "acme/a\n"]
)
async def test_a_name_cannot_reach_another_route(github, repo):
    assert (await github.failure("github.repo", repo=repo)).code == "invalid_input"
    assert github.fake.requests == []
