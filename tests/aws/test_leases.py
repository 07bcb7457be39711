"""The lease and the watch, on a real table."""

import asyncio
import time
from contextlib import closing

import pytest
from msgspec.structs import replace

from vouchflow.aws.leases import Guard
from vouchflow.base.errors import UnavailableError
from vouchflow.local.table import SqliteTable
from vouchflow.storage.state import ExecutionState


class Execution:
    """The part of the engine that a guard asks."""

    def __init__(self):
        self.current = ExecutionState(
            id="exe",
            owner="ada",
            workflow_id="wf",
            workflow_version=1,
            workflow_name="leased",
            request_id="req",
            status="running",
            steps=["running"],
            created_at=0,
            seconds_left=60,
        )
        self.expired = False

    async def state(self, execution_id):
        if isinstance(self.current, Exception):
            raise self.current
        return self.current

    async def expire(self, execution_id):
        self.expired = True


@pytest.fixture
def execution():
    return Execution()


@pytest.fixture
def deliver(tmp_path, execution):
    with closing(SqliteTable(tmp_path / "store.db")) as table:
        yield lambda unit, work: Guard(table, execution, "exec_1", lease_seconds=1)(unit, work)


def noting(log, name, seconds=0):
    async def work():
        log.append(f"{name} began")
        await asyncio.sleep(seconds)
        log.append(f"{name} ended")

    return work


async def test_a_second_delivery_waits_for_the_first_however_long_that_takes(deliver):
    log = []

    await asyncio.gather(
        deliver("a", noting(log, "first", seconds=3.5)),
        deliver("a", noting(log, "second")),
        deliver("b", noting(log, "other")),
    )

    assert log == ["first began", "other began", "other ended", "first ended", "second began", "second ended"]


async def test_the_lease_of_a_delivery_that_failed_expires(deliver):
    async def failing():
        raise ZeroDivisionError

    log = []
    with pytest.raises(ZeroDivisionError):
        await deliver("a", failing)
    await deliver("a", noting(log, "second"))

    assert log == ["second began", "second ended"]


@pytest.mark.parametrize(
    "change", [{"was_stopped": True}, {"deadline": time.time()}, None], ids=["stopped", "overdue", "deleted"]
)
async def test_work_is_dropped_when_its_execution_is_over(deliver, execution, change):
    log = []
    execution.current = change and replace(execution.current, **change)

    await deliver("a", noting(log, "call", seconds=60))

    assert log == ["call began"]
    assert execution.expired


async def test_a_call_survives_trouble_with_the_watch(deliver, execution):
    log = []
    execution.current = UnavailableError("Throttled.")

    await deliver("a", noting(log, "call", seconds=1.2))

    assert log == ["call began", "call ended"]
