"""The step runner as a state machine drives it: by hand, one call at a time, and with calls repeated."""

import pytest

from vouchflow.base.settings import Settings
from vouchflow.local.blobs import FileBlobs
from vouchflow.local.deployment import local_caller
from vouchflow.local.table import SqliteTable
from vouchflow.local.timers import StoredTimers
from vouchflow.providers.manager import ProviderManager
from vouchflow.service.assembly import Service


class NotingDispatcher:
    def __init__(self):
        self.released = []

    def new_runner(self, execution_id):
        return "by hand"

    async def start(self, state):
        pass

    async def release(self, state, turns):
        self.released += [turn.step_id for turn in turns]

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


async def start(service, *steps, values=None):
    workflow = await service.workflows.create(local_caller(), {"name": "n", "steps": list(steps)})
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
