"""How much an execution asks of the store. Counts, unlike times, are the same on every machine."""

import asyncio
import random
from collections import Counter

import pytest

from vouchflow import Vouchflow
from vouchflow.execution import engine, watchers
from vouchflow.local import database, deployment
from vouchflow.local.blobs import FileBlobs
from vouchflow.local.table import SqliteTable


def relay(length):
    """Each step gives back the document that the one before it gave."""
    steps = [
        {
            "id": f"s{n}",
            "capability": "text.rerank",
            "dependsOn": [f"s{n - 1}"] if n else [],
            "input": {
                "query": "q",
                "documents": [
                    f"{{{{steps.s{n - 1}.output.results[0].document}}}}" if n else "{{input.text}}"
                ],
            },
        }
        for n in range(length)
    ]
    return {"name": "relay", "steps": steps}


def assert_started_in_order(executions):
    starts = [execution.started_at for execution in sorted(executions, key=lambda each: each.id)]
    assert starts == sorted(starts)


@pytest.fixture
def statements(monkeypatch):
    """The SQL that was run, by its first two words."""
    seen, connect = Counter(), database.connect

    def traced(path):
        connection = connect(path)
        connection.set_trace_callback(lambda sql: seen.update([" ".join(sql.split()[:2])]))
        return connection

    monkeypatch.setattr(database, "connect", traced)
    return seen


@pytest.fixture
async def flow(tmp_path, statements, monkeypatch):
    monkeypatch.setattr(deployment, "_CATCH_UP_SECONDS", 600)
    monkeypatch.setattr(watchers, "_FIRST_PAUSE_SECONDS", 600)
    settings = {"MAX_CONCURRENT_EXECUTIONS": "2"}
    async with Vouchflow.local(tmp_path, mock=True, environment=settings, recover="none") as flow:
        yield flow


async def test_a_step_costs_one_commit_and_reads_nothing_back(flow, statements):
    workflow = await flow.save(relay(50))
    statements.clear()

    assert (await flow.run(workflow.id, {"text": "hello"})).status == "succeeded"

    assert statements["SELECT body,"] + statements["SELECT sort,"] < 10
    assert statements["COMMIT"] == 51


@pytest.mark.parametrize(("runs", "kilobytes", "is_reread"), [(2, 1, False), (2, 50, True), (70, 1, True)])
async def test_only_what_is_no_longer_remembered_is_read_back(flow, monkeypatch, runs, kilobytes, is_reread):
    read, get_many = [], SqliteTable.get_many
    monkeypatch.setattr(
        SqliteTable, "get_many", lambda table, keys: read.extend(keys) or get_many(table, keys)
    )
    workflow = await flow.save(relay(30))
    texts = [f"{n:8}" * 128 * kilobytes for n in range(runs)]

    executions = await asyncio.gather(*(flow.run(workflow.id, {"text": text}) for text in texts))

    for text, execution in zip(texts, executions, strict=True):
        assert [step.output["results"][0]["document"] for step in execution.steps] == [text] * 30
    assert any(key.sort == "request" for key in read) == is_reread


@pytest.mark.parametrize(("kilobytes", "is_reread"), [(100, False), (900, True)])
async def test_large_values_are_read_back_only_once_they_are_crowded_out(
    flow, monkeypatch, kilobytes, is_reread
):
    fetched, get = [], FileBlobs.get
    monkeypatch.setattr(FileBlobs, "get", lambda blobs, key: fetched.append(key) or get(blobs, key))
    texts = [str(n) * 1024 * kilobytes for n in range(6)]
    workflow = await flow.save(relay(3))

    executions = await asyncio.gather(*(flow.run(workflow.id, {"text": text}) for text in texts))

    for text, execution in zip(texts, executions, strict=True):
        assert [step.output["results"][0]["document"] for step in execution.steps] == [text] * 3
    assert bool(fetched) == is_reread


async def test_a_caller_that_changes_a_reply_changes_no_later_one(flow):
    generate = {"id": "a", "capability": "llm.generate", "input": {"prompt": "hi"}}
    first = await flow.run((await flow.save({"name": "n", "steps": [generate]})).id)
    before = first.model_dump()

    first.steps[0].usage.input_tokens += 1
    first.steps[0].output["text"] = "changed"
    first.steps[0].depends_on.append("changed")

    assert (await flow.execution(first.id)).model_dump() == before


async def test_each_of_a_long_queue_is_admitted_once_and_in_order(flow, monkeypatch):
    workflow, tries, advance = await flow.save(relay(2)), Counter(), engine.advance

    def counted(plan, state, event, now):
        tries[type(event).__name__] += 1
        return advance(plan, state, event, now)

    monkeypatch.setattr(engine, "advance", counted)
    executions = await asyncio.gather(*(flow.run(workflow.id, {"text": "hello"}) for _ in range(300)))

    assert {execution.status for execution in executions} == {"succeeded"}
    assert tries == {"Admitted": 300, "StepEnded": 600}
    assert_started_in_order(executions)


async def test_the_queue_keeps_its_order_while_approved_executions_take_slots(flow):
    asking = {"id": "ask", "capability": "human.approve", "dependsOn": ["s0"], "input": {"message": "Go?"}}
    first, last = relay(2)["steps"]
    workflow = await flow.save({"name": "n", "steps": [first, asking, last | {"dependsOn": ["ask"]}]})
    dice = random.Random(0)

    async def approved():
        execution = await flow.run(workflow.id, {"text": "hello"})
        for _ in range(dice.randint(0, 8)):
            await asyncio.sleep(0)
        await flow.decide(execution.id, "ask", approved=True)
        return await flow.wait(execution.id)

    assert_started_in_order(await asyncio.gather(*(approved() for _ in range(300))))
