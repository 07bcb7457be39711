"""The same calls give the same results and errors, in this process and over HTTP."""

import asyncio
import re
from pathlib import Path

import pytest

from tests.support.definitions import approval, ask, flow, must_contain, text_of
from vouchflow import Vouchflow
from vouchflow.base import errors, limits
from vouchflow.client import local, remote


@pytest.fixture(params=["store", "local", pytest.param("aws", marks=pytest.mark.aws)])
def opening(request, tmp_path, provider):
    if request.param == "store":
        return Vouchflow.local(tmp_path, environment=provider.environment)
    deployment = request.getfixturevalue(f"{request.param}_deployment")
    return Vouchflow.remote(deployment.url, deployment.new_user("admin").token)


@pytest.fixture
async def client(opening):
    async with opening as opened:
        yield opened


async def test_save_run_and_read(client):
    workflow = await client.save(
        flow(ask("a", "hi {{input.who}}", verification=must_contain("Ada")), output=text_of("a"))
    )

    execution = await client.run(workflow.id, {"who": "Ada"})

    assert (execution.status, execution.output, execution.cost_usd) == ("succeeded", "re: hi Ada", 0.01)
    assert await client.execution(execution.id) == execution
    assert (await client.step(execution.id, "a")).input["prompt"] == "hi Ada"
    assert (await client.verification(execution.steps[0].verification_id)).passed
    assert (await client.metrics()).window_hours == 24
    assert (await anext(client.audit_events())).target == execution.id


async def test_run_returns_at_an_approval_and_watch_follows_to_the_end(client):
    workflow = await client.save(flow(approval("ok"), ask("a", after=["ok"])))
    waiting = await client.run(workflow.id)

    await client.decide(waiting.id, "ok", approved=True)
    seen = [execution async for execution in client.watch(waiting.id)]

    assert (waiting.status, seen[-1].status) == ("waiting", "succeeded")


async def test_a_version_is_run_even_after_it_was_replaced(client):
    first = await client.draft(flow(ask("a", "one"), output=text_of("a")))
    second = await client.draft(flow(ask("a", "two"), output=text_of("a")))

    runs = await asyncio.gather(*(client.run(each.id, version=each.version) for each in (first, second)))

    assert first.id == second.id
    assert [run.output for run in runs] == ["re: one", "re: two"]


async def test_a_scheduled_draft_is_not_replaced(client):
    scheduled = await client.draft(flow(ask("a")))
    schedule = await client.add_schedule(scheduled.id, "0 9 29 2 *")

    edits = [await client.draft(flow(ask(step))) for step in "bc"]

    assert scheduled.id != edits[0].id == edits[1].id
    assert await client.workflow(scheduled.id) == scheduled
    await client.replace_schedule(schedule.id, "0 9 29 2 *", enabled=False)
    assert not (await client.schedule(schedule.id)).enabled


async def test_push_sees_every_change_and_refuses_an_ambiguous_name(client):
    changes = [(await client.push(flow(ask("a"), output=value))).change for value in (1, 1, True)]
    assert changes == ["created", "unchanged", "updated"]

    twin = await client.save(flow(ask("a")))
    with pytest.raises(errors.ConflictError, match=twin.id):
        await client.push(flow(ask("b")))
    await client.delete_workflow(twin.id)
    assert (await client.find("A workflow")).version == 2


async def test_lists_go_through_every_page(client, monkeypatch):
    for module in (local, remote):
        monkeypatch.setattr(module, "PAGE_SIZE", 2)
    saved = [(await client.save(flow(ask("a")))).id for _ in range(5)]

    assert [each.id async for each in client.workflows("A workflow")] == saved[::-1]


async def test_one_key_gives_one_execution(client):
    workflow = await client.save(flow(ask("a")))

    first, again = [await client.run(workflow.id, idempotency_key="order 京都 7") for _ in range(2)]

    assert first.id == again.id


async def test_errors_are_the_same(client, tmp_path):
    workflow = await client.save(flow(ask("a"), inputSchema={"required": ["who"]}))
    big = tmp_path / "big.txt"
    big.write_bytes(b"x" * (limits.FILE_BYTES + 1))
    calls = [
        (errors.NotFoundError, lambda: client.workflow("wf_none")),
        (errors.NotFoundError, lambda: client.execution("../tokens")),
        (errors.InvalidError, lambda: client.start(workflow.id)),
        (errors.InvalidError, lambda: client.start(workflow.id, {"who": float("nan")})),
        (errors.LimitError, lambda: client.start(workflow.id, {"who": "x" * 2 * limits.MIB})),
        (errors.StaleVersionError, lambda: client.replace(workflow.id, flow(ask("b")), if_version=7)),
        (errors.InvalidError, lambda: client.add_schedule(workflow.id, "soon", {"who": 1})),
        (errors.InvalidError, lambda: client.add_schedule(workflow.id, "0 9 * * *", ["no object"])),
        (errors.LimitError, lambda: client.upload(big)),
    ]
    for kind, call in calls:
        with pytest.raises(kind):
            await call()


async def test_a_files_problems_have_lines(client, tmp_path):
    path = tmp_path / "w.yaml"
    path.write_text("name: x\nsteps:\n  - id: a\n    capability: llm.generat\n")

    with pytest.raises(errors.InvalidError) as raised:
        await client.save(path)

    assert [(each["line"], each["column"]) for each in raised.value.details] == [(4, 17)]
    assert (await client.validate(str(path))).errors[0].line == 4


async def test_outside_its_block_it_says_so(tmp_path):
    async with Vouchflow.local(tmp_path, environment={}) as closed:
        pass

    for client in (closed, Vouchflow.remote("http://127.0.0.1", "a-token")):
        with pytest.raises(RuntimeError, match="async with"):
            await client.me()


def test_the_manual_names_every_method():
    manual = (Path(__file__).parents[3] / "docs/python.md").read_text()
    methods = {name for name in dir(Vouchflow) if not name.startswith("_")}

    assert methods - set(re.findall(r"(\w+)\(", manual)) == set()
