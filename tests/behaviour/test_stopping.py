"""Cancelling and timing out: nothing more is sent, and what is in flight is dropped."""

from tests.support.client import error
from tests.support.definitions import approval, ask, ask_each, flow

# Long enough for a function that has just started to reach the provider.
TIMEOUT_MS = {"local": 1500, "aws": 15_000}


def test_cancelling_mid_call_closes_the_connection(user, provider):
    provider.hold("slow")
    started = user.start(flow(ask("first"), ask("slow", after=["first"]), ask("never", after=["slow"])))
    provider.wait_for("slow")

    assert user.cancel(started)["status"] == "cancelled"

    provider.wait_until_dropped("slow")
    execution = user.execution(started)
    assert execution.statuses == {"first": "succeeded", "slow": "cancelled", "never": "cancelled"}
    assert execution.step("first")["output"]["text"] == "re: first"
    assert provider.prompts() == ["first", "slow"]


def test_a_late_answer_does_not_undo_a_cancel(user, provider):
    gate = provider.hold("slow")
    started = user.start(flow(ask("slow"), ask("never", after=["slow"])))
    provider.wait_for("slow")

    user.cancel(started)
    gate.open()
    user.run(flow(ask("witness"), ask("again", after=["witness"])))

    execution = user.execution(started)
    assert (execution["status"], execution["output"]) == ("cancelled", None)
    assert execution.statuses == {"slow": "cancelled", "never": "cancelled"}
    assert provider.calls("never") == []


def test_cancelling_during_a_back_off_sends_no_retry(user, provider):
    for prompt in ("cancelled", "witness"):
        provider.on(prompt, provider.failure(503, retry_after=3), "fine")
    started = user.start(flow(ask("cancelled")))
    provider.wait_for("cancelled")

    user.cancel(started)

    # The witness backs off for as long and starts later, so by its end the retry would have come.
    assert user.run(flow(ask("witness")))["status"] == "succeeded"
    assert provider.prompts() == ["cancelled", "witness", "witness"]


def test_cancelling_inside_a_for_each_starts_no_further_element(user, provider):
    provider.hold("item [2-9]")
    started = user.start(flow(ask_each(itemParallelism=2)), {"items": list(range(10))})
    provider.wait_for("item [2-9]", 2)

    user.cancel(started)

    provider.wait_until_dropped("item [2-9]")
    user.run(flow(ask("witness")))
    assert sorted(provider.prompts("item *")) == ["item 0", "item 1", "item 2", "item 3"]
    assert user.execution(started).statuses == {"each": "cancelled"}


def test_cancelling_withdraws_a_request_for_approval(user):
    waiting = user.run(flow(approval()))

    user.cancel(waiting["id"])

    error(user.decide(waiting["id"], "approve"), 409)
    assert user.execution(waiting["id"]).statuses == {"approve": "cancelled"}


def test_an_ended_execution_cannot_be_cancelled(user):
    execution = user.run(flow(ask("a")))

    error(user.post(f"/executions/{execution['id']}/cancel"), 409)

    assert user.execution(execution["id"])["status"] == "succeeded"


def test_a_step_that_times_out_fails_alone(user, provider):
    provider.hold("slow")

    execution = user.run(flow(ask("slow", timeoutMs=3000), ask("child", after=["slow"]), ask("other")))

    assert execution.statuses == {"slow": "failed", "child": "skipped", "other": "succeeded"}
    assert execution.step("slow")["error"]["code"] == "timeout"
    provider.wait_until_dropped("slow")


def test_an_execution_past_its_deadline_fails_and_drops_its_calls(deployment, user, provider):
    provider.hold("slow")

    execution = user.run(
        flow(ask("slow"), ask("never", after=["slow"]), timeoutMs=TIMEOUT_MS[deployment.name])
    )

    assert (execution["status"], execution["error"]["code"]) == ("failed", "timeout")
    provider.wait_until_dropped("slow")
    assert provider.prompts() == ["slow"]


def test_an_execution_outlives_the_client_that_started_it(deployment, user, provider):
    gate = provider.hold("a")
    leaving = deployment.client(user.name, user.token)
    started = leaving.start(flow(ask("a"), ask("b", after=["a"])))

    leaving.close()
    gate.open()

    assert user.finish(started)["status"] == "succeeded"


def test_a_cancel_just_before_a_retry_is_due_still_prevents_it(user, provider):
    gate = provider.hold("cancelled")
    provider.on("cancelled", provider.failure(503, retry_after=0.3), "fine")
    started = user.start(flow(ask("cancelled")))
    provider.wait_for("cancelled")

    user.cancel(started)
    gate.open()

    provider.on("witness", "fine", delay=1)
    assert user.run(flow(ask("witness")))["status"] == "succeeded"
    assert provider.prompts() == ["cancelled", "witness"]
