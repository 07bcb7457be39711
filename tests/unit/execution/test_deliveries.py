"""The step runner as a state machine drives it: by hand, one call at a time, and with calls repeated."""

import asyncio

import pytest

from vouchflow.base.errors import UnavailableError, VouchflowError
from vouchflow.base.settings import Settings
from vouchflow.execution import budget
from vouchflow.execution.results import Unit
from vouchflow.local.blobs import FileBlobs
from vouchflow.local.deployment import local_caller
from vouchflow.local.table import SqliteTable
from vouchflow.local.timers import StoredTimers
from vouchflow.providers.manager import ProviderManager
from vouchflow.sdk import ProviderError
from vouchflow.service.assembly import Service
from vouchflow.storage import executions
from vouchflow.storage.ports import Key, Put, Require, WriteConflictError


class NotingDispatcher:
    def __init__(self):
        self.released = []

    def new_runner(self, execution_id):
        return "by hand"

    async def start(self, state):
        pass

    async def release(self, plan, state, turns, is_new):
        self.released += [turn.step_id for turn in turns]

    async def stop(self, state):
        pass

    async def runner_status(self, state):
        return "alive"


@pytest.fixture
async def service(tmp_path):
    settings, table = Settings(), SqliteTable(tmp_path / "store.sqlite3")
    providers = ProviderManager(settings, {}, table, force_mock=True)
    yield Service(settings, table, FileBlobs(tmp_path), NotingDispatcher(), StoredTimers(table), providers)
    table.close()


def ask(step_id, *needs, **more):
    return {
        "id": step_id,
        "capability": "llm.generate",
        "input": {"prompt": step_id},
        "dependsOn": list(needs),
        **more,
    }


async def start(service, *steps, values=None, **more):
    workflow = await service.workflows.create(local_caller(), {"name": "n", "steps": list(steps), **more})
    return await service.executions.start(local_caller(), workflow.id, values)


async def calls_made(service):
    return sum(provider.calls for provider in (await service.metrics.read(local_caller())).providers)


async def test_a_step_delivered_twice_is_called_once_and_repeats_its_releases(service):
    execution_id = await start(service, ask("a"), ask("b", "a"), ask("c", "b"), ask("z", "a", "c"))
    for step_id in "abcz":
        await service.runner.run_step(execution_id, step_id)
        await service.runner.run_step(execution_id, step_id)
    assert service.dispatcher.released == list("abbcczz")
    assert await calls_made(service) == 4
    assert (await service.executions.get(local_caller(), execution_id)).status == "succeeded"


async def test_a_step_delivered_before_its_turn_does_nothing(service):
    execution_id = await start(service, ask("a"), ask("b", "a"))
    await service.runner.run_step(execution_id, "b")
    assert await calls_made(service) == 0


async def test_the_sweep_sends_a_lost_release_again(service):
    execution_id = await start(service, ask("a"), ask("b", "a"))
    await service.runner.run_step(execution_id, "a")
    service.dispatcher.released.clear()
    await service.sweep.run()
    assert service.dispatcher.released == ["b"]


async def test_a_lane_that_crashes_loses_only_its_element(service):
    step = ask("each", forEach="{{input.list}}", itemParallelism=2, continueOnError=True)
    execution_id = await start(service, step, values={"list": [1, 2, 3, 4]})
    runner = service.lanes
    assert [await runner.fan_out(execution_id, "each") for _ in range(2)] == [2, 2]
    assert await runner.record_crash(execution_id, "each", lane=1)
    assert [await runner.run_lane(execution_id, "each", lane, None, 0) for lane in (1, 0, 0, 1, 1)] == [
        True
    ] + [False] * 4
    for _ in range(2):
        await runner.gather(execution_id, "each")

    output = (await service.executions.get(local_caller(), execution_id)).output["each"]
    assert [item is not None for item in output["items"]] == [True, False, True, True]
    assert [(error["index"], error["code"]) for error in output["errors"]] == [(1, "function_failed")]
    assert await calls_made(service) == 3


async def test_a_crash_after_asking_does_not_fail_the_approval(service):
    execution_id = await start(
        service, {"id": "ask", "capability": "human.approve", "input": {"message": "Go?"}}
    )
    await service.runner.run_step(execution_id, "ask")
    await service.runner.record_crash(execution_id, "ask")
    assert (await service.executions.get(local_caller(), execution_id)).status == "waiting"


async def test_a_cancel_is_not_turned_away_by_an_ending_that_fails_to_be_stored(service):
    execution_id = await start(service, ask("a"))
    state = await service.engine.state(execution_id)
    state.status = "succeeded"
    doomed = [executions.storing(state, over=None), Require(Key("no", "row"))]

    ending, cancelled = await asyncio.gather(
        service.store.table.write(doomed),
        service.executions.cancel(local_caller(), execution_id),
        return_exceptions=True,
    )

    assert isinstance(ending, WriteConflictError)
    assert cancelled.status == "cancelled"


@pytest.mark.parametrize(("fits_its_schema", "status"), [(True, "succeeded"), (False, "failed")])
@pytest.mark.parametrize("dies", [False, True])
async def test_an_optional_repair_that_fails_ends_the_same_after_a_crash(
    service, monkeypatch, dies, fits_its_schema, status
):
    checks = {"required": False, "repair": 1, "schema": {"properties": {"text": {"maxLength": 0}}}}
    execution_id = await start(service, ask("a", verification=checks))
    call, troubles = service.provider_manager.call, [UnavailableError("Gone.")] if dies else []

    async def refusing_repairs(capability, request, context, repair):
        if repair:
            raise troubles.pop() if troubles else ProviderError("rate_limited", "Not now.")
        answer = await call(capability, request, context)
        if not fits_its_schema:
            error = ProviderError("malformed_response", "It does not fit.")
            error.output = answer
            raise error
        return answer

    monkeypatch.setattr(service.provider_manager, "call", refusing_repairs)
    await service.engine.persistently(execution_id, lambda: service.runner.run_step(execution_id, "a"))

    [step] = (await service.executions.get(local_caller(), execution_id)).steps
    assert (step.status, step.repairs, step.attempts) == (status, 1, 1)


async def test_a_reservation_that_cannot_be_settled_raises_nothing_and_still_counts(service, monkeypatch):
    table = service.store.table
    shared = budget.SharedBudget(table, "exe_1", Unit("a"), budget_usd=1)
    reservation = await shared.reserve(0.6, seconds=1)

    async def full(writes):
        raise UnavailableError("The disk is full.")

    with monkeypatch.context() as outage:
        outage.setattr(budget, "_SETTLING_SECONDS", 0)
        outage.setattr(table, "write", full)
        await shared.settle(reservation, 0.1)

    with pytest.raises(VouchflowError, match=r"\$0.6 of the budget"):
        await budget.SharedBudget(table, "exe_1", Unit("a"), budget_usd=1).reserve(0.6, seconds=1)


async def test_a_damaged_execution_does_not_hold_up_the_queue(service):
    damaged = f"exe_{0:026}"
    await service.store.table.write(
        [
            Put(executions.state_key(damaged), b"?"),
            Put(Key(executions.listing("queued"), damaged), b"{}"),
            Put(executions.LOAD_KEY, executions.Load(queued=1).encode()),
        ]
    )
    execution_id = await start(service, ask("a"))
    assert (await service.engine.state(execution_id)).status == "running"
