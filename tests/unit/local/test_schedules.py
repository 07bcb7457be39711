"""Schedules on the local timers, with the clock handed in."""

from datetime import UTC, datetime, timedelta

import pytest

from vouchflow.base.errors import UnavailableError
from vouchflow.local.deployment import local_caller, open_local
from vouchflow.local.home import Home
from vouchflow.local.timers import StoredTimers
from vouchflow.service.callers import Caller
from vouchflow.service.paging import PageRequest
from vouchflow.service.schedules import ScheduleRequest
from vouchflow.storage.ports import Put
from vouchflow.storage.schedules import schedule_key

DATED = {
    "name": "dated",
    "steps": [{"id": "a", "capability": "llm.generate", "input": {"prompt": "hi"}}],
    "output": "{{execution.date}}",
}
ASKING = {
    "name": "asking",
    "steps": [{"id": "a", "capability": "human.approve", "input": {"message": "Go?"}}],
}


@pytest.fixture
async def service(tmp_path):
    async with open_local(Home(tmp_path), mock=True, environment={}) as opened:
        yield opened


async def scheduled(service, definition, cron, caller=None, **more):
    caller = caller or local_caller()
    workflow = await service.workflows.create(caller, definition)
    return await service.schedules.create(caller, workflow.id, ScheduleRequest(cron=cron, **more))


async def ticks_at(service, schedule, now):
    await StoredTimers(service.store.table).fire_due(service.schedules.tick, now)
    return (await service.schedules.get(local_caller(), schedule.id)).recent_ticks


async def test_a_tick_runs_once_with_the_date_of_its_time_zone(service):
    schedule = await scheduled(service, DATED, "30 0 * * *", timezone="Asia/Tokyo")
    due = schedule.next_run_at
    assert await ticks_at(service, schedule, due - timedelta(seconds=1)) == []
    await ticks_at(service, schedule, due)
    await service.schedules.tick(schedule.id, due)
    (tick,) = await ticks_at(service, schedule, due + timedelta(minutes=1))

    execution = await service.executions.get(local_caller(), tick.execution_id, wait=10)
    assert (execution.trigger, execution.output) == ("schedule", f"{due + timedelta(days=1):%Y-%m-%d}")
    assert len((await service.executions.list(local_caller(), PageRequest())).items) == 1


async def test_after_a_pause_only_the_latest_tick_runs(service):
    schedule = await scheduled(service, DATED, "*/5 * * * *")
    latest = schedule.next_run_at + timedelta(days=3)
    (tick,) = await ticks_at(service, schedule, latest + timedelta(minutes=2))
    assert (tick.at, tick.skipped) == (latest, None)


async def test_a_tick_over_an_hour_old_is_recorded_as_missed(service):
    schedule = await scheduled(service, DATED, "0 9 * * *")
    (tick,) = await ticks_at(service, schedule, schedule.next_run_at + timedelta(hours=2))
    assert (tick.execution_id, tick.skipped.code) == (None, "missed")


async def test_no_tick_runs_while_the_last_is_active(service):
    schedule = await scheduled(service, ASKING, "* * * * *")
    await ticks_at(service, schedule, schedule.next_run_at)
    second, first = await ticks_at(service, schedule, schedule.next_run_at + timedelta(minutes=1))
    assert second.skipped.code == "still_active"
    assert first.execution_id in second.skipped.message


async def test_a_schedule_stops_with_its_owners_last_token(service):
    token = await service.tokens.create(local_caller(), "ann", "user")
    schedule = await scheduled(service, DATED, "* * * * *", Caller("ann", "user", "req"))
    await service.tokens.revoke(local_caller(), token.id)
    (tick,) = await ticks_at(service, schedule, schedule.next_run_at)
    assert tick.skipped.code == "owner_revoked"


async def test_a_schedule_that_is_switched_off_does_not_fire(service):
    schedule = await scheduled(service, DATED, "* * * * *")
    await service.schedules.replace(
        local_caller(), schedule.id, ScheduleRequest(cron="* * * * *", enabled=False)
    )
    assert await ticks_at(service, schedule, datetime.now(UTC) + timedelta(minutes=5)) == []


async def test_the_allowlist_is_checked_again_at_each_tick(tmp_path):
    async with open_local(Home(tmp_path), mock=True, environment={}) as service:
        await service.tokens.create(local_caller(), "ann", "user")
        schedule = await scheduled(service, DATED, "* * * * *", Caller("ann", "user", "req"))
    narrowed = {"USER_ALLOWED_CAPABILITIES": "web.search"}
    async with open_local(Home(tmp_path), mock=True, environment=narrowed) as service:
        (tick,) = await ticks_at(service, schedule, schedule.next_run_at)
        assert tick.skipped.code == "capability_not_allowed"


async def test_a_damaged_schedule_does_not_keep_later_ones_from_firing(service):
    damaged, sound = [await scheduled(service, DATED, "0 0 1 1 *") for _ in range(2)]
    await service.store.table.write([Put(schedule_key(damaged.id), b"?")])

    with pytest.raises(UnavailableError, match=damaged.id):
        await ticks_at(service, sound, sound.next_run_at)

    [tick] = (await service.schedules.get(local_caller(), sound.id)).recent_ticks
    assert tick.execution_id
