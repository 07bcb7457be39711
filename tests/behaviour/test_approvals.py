from tests.support.client import data, error
from tests.support.definitions import approval, ask, flow, text_of
from tests.support.waiting import until


def _gated(**values):
    return flow(
        ask("draft"),
        approval(after=["draft"], input={"data": {"draft": text_of("draft")}, **values}),
        ask("send", "{{steps.approve.output.by}}: {{steps.approve.output.comment}}", after=["approve"]),
    )


def test_an_approval_waits_for_a_person_and_passes_on_what_they_said(user, provider):
    waiting = user.run(_gated())

    assert waiting["status"] == "waiting"
    assert waiting.statuses == {"draft": "succeeded", "approve": "waiting", "send": "pending"}
    asked = waiting.step("approve")["approval"]
    assert (asked["message"], asked["data"]) == ("Go on?", {"draft": "re: draft"})

    data(user.decide(waiting["id"], "approve", comment="Ship it"))

    execution = user.finish(waiting["id"])
    assert execution["status"] == "succeeded"
    assert execution.step("approve")["output"].keys() == {"approved", "by", "comment", "at"}
    assert provider.prompts() == ["draft", f"{user.name}: Ship it"]


def test_a_rejection_fails_the_execution_and_cannot_be_taken_back(user, provider):
    waiting = user.run(_gated())

    data(user.decide(waiting["id"], "approve", approved=False))

    error(user.decide(waiting["id"], "approve"), 409)
    execution = user.finish(waiting["id"])
    assert (execution["status"], execution.step("approve")["error"]["code"]) == ("failed", "rejected")
    assert execution.step("send")["status"] == "skipped"
    assert provider.prompts() == ["draft"]


def test_an_approval_that_nobody_looks_at_expires(deployment, user):
    started = user.start(_gated(expiresInSeconds=1))

    def has_failed():
        deployment.sweep()
        return user.read("/executions", status="failed")

    until(has_failed, "the approval to expire", pause=0.2)

    assert user.execution(started).step("approve")["error"]["code"] == "rejected"
    error(user.decide(started, "approve"), 409)


def test_only_a_waiting_approval_takes_a_decision(user, provider):
    provider.hold("draft")
    started = user.start(_gated())

    error(user.decide(started, "approve"), 409)
    error(user.decide(started, "draft"), 409)
    error(user.decide(started, "unknown"), 404)


def test_an_execution_is_running_not_waiting_while_another_branch_works(user, provider):
    gate = provider.hold("other")
    started = user.start(flow(approval(), ask("other")))

    assert user.watch(started, lambda run: run.step("approve")["status"] == "waiting")["status"] == "running"
    gate.open()

    assert user.settle(started).statuses == {"approve": "waiting", "other": "succeeded"}


def test_two_approvals_are_decided_apart_and_an_admin_may_decide(deployment, user):
    waiting = user.run(flow(approval("legal"), approval("finance")))

    assert data(deployment.admin.decide(waiting["id"], "finance"))["status"] == "waiting"
    data(user.decide(waiting["id"], "legal"))

    deciders = {name: output["by"] for name, output in user.finish(waiting["id"])["output"].items()}
    assert deciders == {"legal": user.name, "finance": "admin"}
