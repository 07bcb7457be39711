import time

import pytest

from vouchflow.base.errors import UnavailableError
from vouchflow.sdk import ProviderError

QUERY = {"query": "oak"}
NOTHING = {"results": []}


async def test_a_healthy_steady_state_costs_the_table_nothing(manage, script, context, table):
    manager = manage(script("a", "web.search", NOTHING), script("b", "web.search", NOTHING))
    for _ in range(50):
        await manager.call("web.search", QUERY, context)
    assert (table.reads, table.writes) == (1, 0)


async def test_health_is_shared_and_a_provider_recovers(manage, script, context, monkeypatch):
    first = script(
        "a", "web.search", ProviderError("quota_exceeded", "No credit for the query oak."), NOTHING
    )
    second = script("b", "web.search", NOTHING)
    await manage(first, second).call("web.search", QUERY, context)

    other = manage(first, second)
    await other.call("web.search", QUERY, context)
    assert [each.provider for each in context.calls] == ["a", "b", "b"]
    health = (await other.health())[0]
    assert (health.status, health.last_error.code) == ("unhealthy", "quota_exceeded")
    assert "oak" not in health.last_error.message

    later = time.time() + 61
    monkeypatch.setattr(time, "time", lambda: later)
    await other.call("web.search", QUERY, context)
    assert context.calls[-1].provider == "a"
    assert (await manage(first, second).health())[0].status == "healthy"


@pytest.mark.parametrize(
    ("code", "statuses"),
    [("provider_unavailable", ["degraded", "degraded", "unhealthy"]), ("bad_request", ["healthy"] * 3)],
)
async def test_only_the_providers_own_faults_count(manage, script, context, code, statuses):
    manager = manage(script("a", "web.search", ProviderError(code, "No.")), PROVIDER_MAX_ATTEMPTS="1")
    for status in statuses:
        with pytest.raises(ProviderError):
            await manager.call("web.search", QUERY, context)
        assert (await manager.health())[0].status == status


async def test_an_outage_is_not_written_for_every_call(manage, script, context, table):
    manager = manage(script("a", "web.search", ProviderError("auth_failed", "No.")))
    for _ in range(20):
        with pytest.raises(ProviderError):
            await manager.call("web.search", QUERY, context)
    assert table.writes == 1


async def test_a_call_outlives_a_failing_store(manage, script, context, table):
    async def down(*args, **options):
        raise UnavailableError("The store is down.")

    table.page = table.write = down
    manager = manage(
        script("a", "web.search", ProviderError("auth_failed", "No.")), script("b", "web.search", NOTHING)
    )
    assert await manager.call("web.search", QUERY, context) == NOTHING


async def test_probes_report_each_outcome_and_a_rationed_one_is_kept_across_processes(manage, script):
    asked = []

    async def rationed():
        asked.append(1)
        return "900 credits left."

    async def refused():
        raise ProviderError("auth_failed", "Bad key.")

    scripts = (
        script("a", "web.search", attributes={"probe": rationed}, probe_cache_seconds=120),
        script("b", "web.search", attributes={"probe": refused}),
        script("c", "web.search"),
    )
    first, again = await manage(*scripts).probe(), await manage(*scripts).probe()
    assert [each.status for each in first] == ["ok", "failed", "unsupported"]
    assert first[1].error.code == "auth_failed"
    assert (again[0], len(asked)) == (first[0], 1)
