"""Which process goes on with an execution whose own process is gone."""

import asyncio
from contextlib import closing

import pytest

from vouchflow import Vouchflow
from vouchflow.local.table import SqliteTable
from vouchflow.storage import executions
from vouchflow.storage.ports import Key, Put

ONE = {"name": "one", "steps": [{"id": "a", "capability": "llm.generate", "input": {"prompt": "hi"}}]}
TWO = {"name": "two", "steps": [*ONE["steps"], {**ONE["steps"][0], "id": "b", "dependsOn": ["a"]}]}
ONE_SLOT = {"MAX_CONCURRENT_EXECUTIONS": "1"}
# Nothing listens there, so a call that reached it would fail its step.
REAL = {"OPENAI_BASE_URL": "http://127.0.0.1:9/v1", "PROVIDER_MAX_ATTEMPTS": "1"}


@pytest.fixture
async def orphan(tmp_path):
    async with Vouchflow.local(tmp_path, mock=True, environment={"MOCK_LATENCY_MS": "100"}) as flow:
        return await flow.start((await flow.save(TWO)).id)


async def test_a_short_program_leaves_alone_what_it_does_not_wait_for(tmp_path, orphan):
    slow = {"MOCK_LATENCY_MS": "500"}
    async with Vouchflow.local(tmp_path, mock=True, environment=slow, recover="awaited") as flow:
        await flow.run((await flow.save(ONE)).id)
    async with Vouchflow.local(tmp_path, mock=True, environment={}, recover="none") as flow:
        assert [step.attempts for step in (await flow.execution(orphan)).steps] == [1, 0]
        assert (await flow.wait(orphan)).status == "succeeded"


async def test_a_short_program_takes_over_what_holds_its_slot(tmp_path, orphan):
    async with Vouchflow.local(tmp_path, mock=True, environment=ONE_SLOT, recover="awaited") as flow:
        assert (await flow.run((await flow.save(ONE)).id)).status == "succeeded"
        assert (await flow.execution(orphan)).status == "succeeded"


async def test_a_mock_execution_stays_with_the_mock_in_a_process_with_real_providers(tmp_path, orphan):
    async with Vouchflow.local(tmp_path, environment=REAL) as flow:
        assert [step.provider for step in (await flow.wait(orphan)).steps] == ["mock", "mock"]


@pytest.mark.parametrize(
    "options",
    [
        {"mock": True, "environment": REAL},
        {"environment": {"ENABLE_MOCK_PROVIDERS": "1"}},
        {"environment": {}},
    ],
)
async def test_a_real_execution_waits_for_a_process_that_can_run_it(tmp_path, options):
    asking = {"id": "ask", "capability": "human.approve", "input": {"message": "Go?"}}
    async with Vouchflow.local(tmp_path, environment=REAL) as flow:
        workflow = await flow.save(
            {"name": "n", "steps": [asking, {**ONE["steps"][0], "dependsOn": ["ask"]}]}
        )
        execution = await flow.run(workflow.id)
    async with Vouchflow.local(tmp_path, **options) as flow:
        await flow.decide(execution.id, "ask", approved=True)
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(flow.wait(execution.id), 0.6)
    async with Vouchflow.local(tmp_path, environment=REAL) as flow:
        assert (await flow.wait(execution.id)).steps[1].provider == "openai"


async def test_a_damaged_execution_does_not_keep_others_from_being_taken_over(tmp_path, orphan):
    damaged = f"exe_{0:026}"
    with closing(SqliteTable(tmp_path / "store.sqlite3")) as table:
        listed = Key(executions.listing("running"), damaged)
        await table.write([Put(listed, b"{}"), Put(executions.state_key(damaged), b"?")])
    async with Vouchflow.local(tmp_path, mock=True, environment={}) as flow:
        assert (await asyncio.wait_for(flow.wait(orphan), 10)).status == "succeeded"
