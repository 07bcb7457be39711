"""Starting, listing and waiting."""

import time
from concurrent.futures import ThreadPoolExecutor

from tests.support.client import data, error
from tests.support.definitions import ask, flow
from tests.support.provider import CALL_TOKENS, CALL_USD


def _start(user, workflow_id, key, **values):
    path = f"/workflows/{workflow_id}/executions"
    return user.post(path, json={"input": values}, headers={"idempotency-key": key})


def test_a_step_tells_what_it_used_and_cost(user):
    execution = user.run(flow(ask("a", "{{execution.id}} {{execution.date}}")))

    step = user.read(f"/executions/{execution['id']}/steps/a")
    assert step["input"]["prompt"] == f"{execution['id']} {execution['createdAt'][:10]}"
    assert (step["provider"], step["attempts"], step["costUsd"]) == ("openai", 1, CALL_USD)
    assert step["usage"]["outputTokens"] == CALL_TOKENS
    assert [call["provider"] for call in step["calls"]] == ["openai"]
    assert None not in (step["startedAt"], step["finishedAt"], step["durationMs"], execution["finishedAt"])
    assert user.read(f"/executions/{execution['id']}/output") == {"a": step["output"]}


def test_starts_with_one_idempotency_key_give_one_execution(user, provider):
    workflow_id = user.save(flow(ask("a")))

    with ThreadPoolExecutor() as pool:
        [started] = {
            data(reply, 202)["id"] for reply in pool.map(_start, [user] * 4, [workflow_id] * 4, "kkkk")
        }
    user.finish(started)

    assert data(_start(user, workflow_id, "k"), 202)["id"] == started
    assert len(user.read("/executions")) == len(provider.calls()) == 1


def test_an_idempotency_key_is_its_users_own_and_stands_for_one_request(deployment, user):
    stranger = deployment.new_user()
    workflow_id = user.save(flow(ask("a")))
    mine = data(_start(user, workflow_id, "k", n=1), 202)["id"]

    theirs = data(_start(stranger, stranger.save(flow(ask("a"))), "k", n=1), 202)["id"]

    assert stranger.finish(theirs)["id"] != mine
    error(_start(user, workflow_id, "k", n=2), 409)


def test_executions_are_filtered_by_workflow_and_status(user, provider):
    provider.on("bad", provider.failure())
    first, second = (user.save(flow(ask("a", "{{input.say}}"))) for _ in range(2))
    good, bad, other = (
        user.run(workflow_id, {"say": word})["id"]
        for workflow_id, word in [(first, "good"), (first, "bad"), (second, "good")]
    )

    def found(**filters):
        return [execution["id"] for execution in user.every("/executions", limit=1, **filters)]

    assert found() == [other, bad, good]
    assert found(workflowId=first) == [bad, good]
    assert found(status="succeeded") == [other, good]
    assert found(workflowId=first, status="failed") == [bad]
    assert found(status="running") == []


def test_a_long_poll_answers_at_the_next_change_or_at_the_end(user, provider):
    first, second = provider.hold("a"), provider.hold("b")
    started = user.start(flow(ask("a"), ask("b", after=["a"])))
    provider.wait_for("a")

    began = time.monotonic()
    unchanged = user.execution(started, wait=0.5)
    assert time.monotonic() - began >= 0.5
    assert unchanged["status"] == "running"

    with ThreadPoolExecutor() as pool:
        at_change = pool.submit(user.execution, started, wait=25, after=unchanged["revision"])
        at_end = pool.submit(user.execution, started, wait=25)
        first.open()
        assert at_change.result().step("a")["status"] == "succeeded"
        assert not at_end.done()
        second.open()
        assert at_end.result()["status"] == "succeeded"


def test_a_poller_can_leave_out_outputs_until_the_end(user, provider):
    gate = provider.hold("b")
    started = user.start(flow(ask("a"), ask("b", after=["a"])))
    provider.wait_for("b")

    early = user.execution(started, earlyOutputs=False).step("a")
    gate.open()

    assert early["output"] is None
    assert early["outputUrl"].endswith("/steps/a/output")
    assert user.execution(started, wait=25, earlyOutputs=False).step("a")["output"]["text"] == "re: a"
