"""However a vendor says how long to wait, that is how long is waited."""

import time
from email.utils import formatdate

import pytest

from tests.contract.providers.samples import SERVED, name_of
from tests.fakes.anthropic import FakeAnthropic
from tests.fakes.exa import FakeExa
from tests.fakes.gemini import FakeGemini
from tests.fakes.github import FakeGitHub
from tests.fakes.jev import FakeJev
from tests.fakes.server import Reply
from tests.fakes.tavily import FakeTavily


def limited(**headers):
    return Reply({}, 429, {name.replace("_", "-"): str(value) for name, value in headers.items()})


@pytest.mark.parametrize(
    ("vendor", "reply", "seconds"),
    [
        (FakeTavily, lambda _: limited(retry_after=1.5), 1.5),
        (FakeTavily, lambda _: limited(retry_after="soon"), None),
        (FakeTavily, lambda _: limited(retry_after=formatdate(time.time() + 7, usegmt=True)), 7),
        (FakeAnthropic, lambda _: limited(retry_after=9, retry_after_ms=2500), 2.5),
        (FakeJev, lambda _: limited(retry_after_ms=2500), 2.5),
        (FakeGemini, lambda _: FakeGemini().over_quota("GenerateRequestsPerMinute", "37s"), 37),
        (FakeGemini, lambda _: FakeGemini().error(429, "Resource exhausted."), None),
        (FakeGitHub, lambda _: limited(retry_after=30).but(status=403), 30),
        (FakeGitHub, lambda _: FakeGitHub().error(403, "You have exceeded a secondary rate limit."), 60),
        (
            FakeGitHub,
            lambda _: limited(x_ratelimit_remaining=0, x_ratelimit_reset=int(time.time()) + 900).but(
                status=403
            ),
            900,
        ),
    ],
    ids=name_of,
)
async def test_the_wait_is_read_wherever_it_is_given(connect, vendor, reply, seconds):
    link = await connect(vendor, PROVIDER_MAX_ATTEMPTS="1")
    link.fake.script(reply)
    error = await link.failure(SERVED[vendor][0])
    assert error.code == "rate_limited"
    assert error.retry_after == (seconds and pytest.approx(seconds, rel=0.3))


async def test_the_next_request_waits_that_long(connect):
    link = await connect(FakeTavily)
    link.fake.script(limited(retry_after=0.6))
    assert (await link.call("web.search"))["results"]
    first, second = link.fake.requests
    assert second.received_at - first.received_at >= 0.6


async def test_a_wait_of_days_falls_back_at_once(connect):
    link = await connect(FakeTavily, FakeExa)
    link.fake.always(limited(retry_after=900_000))
    assert (await link.call("web.search"))["results"]
    assert [(record.provider, record.attempts) for record in link.records] == [("tavily", 1), ("exa", 1)]


async def test_a_wait_of_days_fails_at_once_with_nowhere_to_fall_back(connect):
    link = await connect(FakeAnthropic)
    link.fake.always(limited(retry_after=900_000))
    assert (await link.failure("llm.generate")).code == "rate_limited"
    assert len(link.fake.requests) == 1
