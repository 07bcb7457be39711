"""The cap on executions running at once, and the queue behind it."""

import pytest

from tests.support.definitions import approval, ask, flow
from tests.support.deployments import MAX_CONCURRENT_EXECUTIONS as CAP


@pytest.fixture
def fill_slots(user, provider):
    """Gives the executions that take every slot. They run until they are cancelled."""

    def fill():
        provider.hold("blocker")
        workflow_id = user.save(flow(ask("blocker")))
        blockers = [user.start(workflow_id) for _ in range(CAP)]
        provider.wait_for("blocker", CAP)
        return blockers

    return fill


def test_executions_past_the_cap_wait_and_start_in_order(user, provider, fill_slots):
    blockers = fill_slots()
    workflow_id = user.save(flow(ask("a", "queued {{input.n}}")))

    queued = [user.start(workflow_id, {"n": n}) for n in range(4)]

    assert [run["id"] for run in user.every("/executions", status="queued")] == queued[::-1]
    assert user.execution(queued[0])["startedAt"] is None
    user.cancel(queued[1])
    user.cancel(blockers[0])
    assert user.finish(queued[-1])["status"] == "succeeded"
    assert provider.prompts("queued *") == ["queued 0", "queued 2", "queued 3"]


def test_waiting_for_a_person_holds_no_slot_and_needs_none_to_go_on(user, fill_slots):
    waiting = user.run(flow(approval(), ask("after", after=["approve"])))
    fill_slots()

    user.decide(waiting["id"], "approve").raise_for_status()

    assert user.finish(waiting["id"])["status"] == "succeeded"


def test_a_queued_execution_keeps_the_version_that_it_was_started_with(user, provider, fill_slots):
    blockers = fill_slots()
    workflow_id = user.save(flow(ask("a", "old")))
    started = user.start(workflow_id)

    user.put(f"/workflows/{workflow_id}", json=flow(ask("a", "new"))).raise_for_status()
    user.cancel(blockers[0])

    execution = user.finish(started)
    assert (execution["workflowVersion"], execution["output"]["a"]["text"]) == (1, "re: old")


def test_time_spent_queued_or_waiting_does_not_count_against_the_deadline(own_server, provider):
    user = own_server(MAX_CONCURRENT_EXECUTIONS="1").ada
    user.run(flow(ask("warm")))
    waiting = user.run(flow(approval(), ask("a", after=["approve"]), timeoutMs=1500))
    provider.on("blocker", delay=2)
    user.start(flow(ask("blocker")))

    queued = user.run(flow(ask("a"), timeoutMs=1500))
    user.decide(waiting["id"], "approve").raise_for_status()

    assert queued["status"] == user.finish(waiting["id"])["status"] == "succeeded"
