"""Starts that lose a race, with the other request put just before their write."""

import asyncio
import threading

import pytest

from tests.support.definitions import ask, flow
from vouchflow.base.errors import NotFoundError
from vouchflow.local.deployment import local_caller
from vouchflow.service.paging import PageRequest
from vouchflow.service.schedules import ScheduleRequest
from vouchflow.workflow.plan import Plan

ADMIN = local_caller()
LARGE = {"text": "x" * 100_000}


@pytest.fixture
async def workflow_id(service):
    return (await service.workflows.create(ADMIN, flow(ask("a"), inputSchema={"type": "object"}))).id


@pytest.fixture
def overtaken_by(service, monkeypatch):
    def arrange(other):
        create = service.engine.create

        async def late(*arguments):
            monkeypatch.setattr(service.engine, "create", create)
            await other()
            await create(*arguments)

        monkeypatch.setattr(service.engine, "create", late)

    return arrange


def _with_blobs(home):
    return [path.parent.name for path in (home / "blobs" / "executions").glob("*/*")]


async def test_the_loser_of_an_idempotency_key_leaves_nothing(service, workflow_id, overtaken_by, tmp_path):
    def start():
        return service.executions.start(ADMIN, workflow_id, LARGE, idempotency_key="k")

    overtaken_by(start)

    assert [await start()] == _with_blobs(tmp_path)


async def test_the_second_delivery_of_a_tick_leaves_nothing(service, workflow_id, overtaken_by, tmp_path):
    schedule = await service.schedules.create(
        ADMIN, workflow_id, ScheduleRequest(cron="0 0 1 1 *", input=LARGE)
    )
    overtaken_by(lambda: service.schedules.tick(schedule.id, schedule.next_run_at))

    await service.schedules.tick(schedule.id, schedule.next_run_at)

    [tick] = (await service.schedules.get(ADMIN, schedule.id)).recent_ticks
    assert [tick.execution_id] == _with_blobs(tmp_path)
    [event] = (await service.audit.list(ADMIN, PageRequest(limit=1))).items
    assert (event.target, event.details["scheduleId"]) == (tick.execution_id, schedule.id)


async def test_a_start_whose_workflow_is_deleted_first_leaves_nothing(
    service, workflow_id, overtaken_by, tmp_path
):
    overtaken_by(lambda: service.workflows.delete(ADMIN, workflow_id))

    with pytest.raises(NotFoundError):
        await service.executions.start(ADMIN, workflow_id, LARGE)

    assert _with_blobs(tmp_path) == []


async def test_each_input_is_checked_once_and_off_the_event_loop(service, workflow_id, monkeypatch):
    threads, prepare = [], Plan.prepare_input

    def noting(plan, value):
        threads.append(threading.current_thread())
        return prepare(plan, value)

    monkeypatch.setattr(Plan, "prepare_input", noting)

    await asyncio.gather(*(service.executions.start(ADMIN, workflow_id, {}) for _ in range(8)))
    await service.workflows.revalidate(ADMIN, workflow_id, {})
    await service.schedules.create(ADMIN, workflow_id, ScheduleRequest(cron="0 0 1 1 *"))

    assert len(threads) == 10
    assert threading.current_thread() not in threads
