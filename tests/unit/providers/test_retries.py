import asyncio
import time

import pytest

from vouchflow.sdk import ProviderError

QUERY = {"query": "oak"}
FOUND = {"results": [{"url": "https://example.org/oak"}]}


def failing(code, **options):
    return ProviderError(code, "It went wrong.", **{"retry_after": 0, **options})


async def hang(request, call):
    await asyncio.sleep(60)


@pytest.mark.parametrize(
    ("code", "requests"),
    [
        *((code, 3) for code in ("provider_unavailable", "rate_limited", "timeout", "network_error")),
        *(
            (code, 1)
            for code in ("auth_failed", "quota_exceeded", "bad_request", "refused", "malformed_response")
        ),
    ],
)
async def test_only_passing_faults_are_retried_and_in_one_layer(manage, script, context, code, requests):
    search = script("a", "web.search", failing(code))
    with pytest.raises(ProviderError) as caught:
        await manage(search).call("web.search", QUERY, context)
    [record] = context.calls
    assert caught.value.code == record.error.code == code
    assert len(search.requests) == record.attempts == requests


@pytest.mark.parametrize(
    ("status", "header", "least"), [(429, "0.3", 0.3), (503, "0.3", 0.3), (429, "soon", 0.25)]
)
async def test_retry_after_or_else_a_back_off_is_waited(manage, script, context, status, header, least):
    search = script("a", "web.search", ProviderError.from_status(status, "Wait.", retry_after=header), FOUND)
    await manage(search).call("web.search", QUERY, context)
    assert search.times[1] - search.times[0] >= least - 0.01
    assert context.calls[0].error is None


@pytest.mark.parametrize(("wait", "seconds_left"), [(900_000, 10**7), (30, 20)])
async def test_a_long_retry_after_falls_back_at_once(manage, script, context, wait, seconds_left):
    context.deadline = time.time() + seconds_left
    first, second = (
        script("a", "web.search", failing("rate_limited", retry_after=wait)),
        script("b", "web.search", FOUND),
    )
    await asyncio.wait_for(manage(first, second).call("web.search", QUERY, context), 10)
    assert [(each.provider, each.attempts) for each in context.calls] == [("a", 1), ("b", 1)]


async def test_when_all_fail_each_cause_is_told(manage, script, context):
    scripts = (
        script("a", "web.search", failing("quota_exceeded")),
        script("b", "web.search", failing("auth_failed")),
    )
    with pytest.raises(ProviderError, match=r"a \(quota_exceeded\).*b \(auth_failed\)"):
        await manage(*scripts).call("web.search", QUERY, context)


@pytest.mark.parametrize(
    ("capability", "given", "code"),
    [
        ("llm.generate", {"prompt": "Hi"}, "auth_failed"),
        ("text.embed", {"texts": ["oak"]}, "auth_failed"),
        ("web.extract", {"url": "https://example.org/gone"}, "not_found"),
    ],
)
async def test_some_failures_never_fall_back(manage, script, context, capability, given, code):
    second = script("b", capability, {})
    with pytest.raises(ProviderError):
        await manage(script("a", capability, failing(code)), second).call(capability, given, context)
    assert second.requests == []


async def test_each_attempt_has_its_own_timeout(manage, script, context):
    search = script("a", "web.search", hang, FOUND)
    await manage(search, PROVIDER_TIMEOUT_MS="50").call("web.search", QUERY, context)
    assert context.calls[0].attempts == 2


async def test_the_deadline_ends_the_call_and_blames_no_provider(manage, script, context):
    context.deadline = time.time() + 0.2
    second = script("b", "web.search", FOUND)
    manager = manage(script("a", "web.search", hang), second)
    with pytest.raises(ProviderError) as caught:
        await manager.call("web.search", QUERY, context)
    assert (caught.value.code, second.requests) == ("timeout", [])
    assert {each.status for each in await manager.health()} == {"healthy"}


@pytest.mark.parametrize(
    "first", [hang, failing("provider_unavailable", retry_after=30)], ids=["call", "back-off"]
)
async def test_cancelling_sends_no_more_and_frees_the_seat(manage, script, context, first):
    search = script("a", "web.search", first, FOUND, options={"maxConcurrency": 1})
    manager = manage(search)
    tasks = [asyncio.create_task(manager.call("web.search", QUERY, context))]
    while not search.requests:
        await asyncio.sleep(0.01)
    tasks[0].cancel()
    await asyncio.wait(tasks)
    assert (context.calls[0].error.code, len(search.requests)) == ("cancelled", 1)
    assert await manager.call("web.search", QUERY, context)


async def test_cancelled_waiters_lose_no_seat(manage, script, context):
    search = script("a", "web.search", hang, FOUND, options={"maxConcurrency": 1})
    manager = manage(search)
    tasks = [asyncio.create_task(manager.call("web.search", QUERY, context)) for _ in range(5)]
    while len(context.calls) < 5:
        await asyncio.sleep(0.01)
    tasks[0].cancel()
    await asyncio.sleep(0)
    for task in tasks[1:]:
        task.cancel()
    await asyncio.wait(tasks)
    assert await asyncio.wait_for(manager.call("web.search", QUERY, context), 10)


async def test_seats_bound_calls_and_waiting_for_one_is_not_timed(manage, script, context):
    running, most = 0, 0

    async def slow(request, call):
        nonlocal running, most
        running += 1
        most = max(most, running)
        await asyncio.sleep(0.05)
        running -= 1
        return FOUND

    manager = manage(
        script("a", "web.search", slow, options={"maxConcurrency": 2}), PROVIDER_TIMEOUT_MS="700"
    )
    await asyncio.gather(*(manager.call("web.search", QUERY, context) for _ in range(40)))
    assert most == 2
    assert {each.attempts for each in context.calls} == {1}


async def test_a_429_pauses_the_other_calls_too(manage, script, context):
    search = script("a", "web.search", failing("rate_limited", retry_after=0.3), FOUND)
    manager = manage(search)
    first = asyncio.create_task(manager.call("web.search", QUERY, context))
    while not search.requests:
        await asyncio.sleep(0.01)
    await asyncio.gather(first, manager.call("web.search", QUERY, context))
    assert min(search.times[1:]) - search.times[0] >= 0.29


async def test_a_large_batch_slows_down_under_a_rate_limit_and_does_not_fail(manage, script, context):
    served = []

    async def five_per_window(request, call):
        now = time.monotonic()
        allowed = len([at for at in served if at > now - 0.05]) < 5
        served.extend([now] * allowed)
        await asyncio.sleep(0.002)
        if not allowed:
            raise failing("rate_limited", retry_after=0.055)
        return FOUND

    manager = manage(script("a", "web.search", five_per_window))
    await asyncio.gather(*(manager.call("web.search", QUERY, context) for _ in range(120)))
    assert len(served) == 120


async def test_an_unexpected_error_points_to_the_log(manage, script, context, caplog):
    with pytest.raises(ProviderError, match="req-12345678") as caught:
        await manage(script("a", "web.search", RuntimeError("account 4711"))).call(
            "web.search", QUERY, context
        )
    assert caught.value.code == "provider_error"
    assert "4711" not in caught.value.message
    assert "4711" in caplog.text


async def test_an_echoed_key_is_in_no_error_or_record(manage, script, context):
    error = ProviderError("auth_failed", "Unknown key plain-words-key.")
    manager = manage(script("a", "web.search", error, options={"apiKey": "plain-words-key"}))
    with pytest.raises(ProviderError) as caught:
        await manager.call("web.search", QUERY, context)
    assert (
        "plain-words-key"
        not in f"{caught.value} {caught.value.message} {context.calls} {await manager.health()}"
    )
