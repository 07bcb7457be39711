"""Resuming and caching: an unchanged call is not paid for twice."""

import time

import pytest

from tests.support.client import data, error
from tests.support.definitions import approval, ask, ask_each, flow, must_contain, text_of
from tests.support.provider import CALL_USD


def _reused(execution):
    return [step["id"] for step in execution["steps"] if step["reused"]]


def test_mending_one_prompt_and_resuming_pays_only_for_what_changed(user, provider):
    def version(prompt):
        return flow(
            ask("a", "{{input.topic}}"), ask("b", prompt, after=["a"]), ask("c", text_of("b"), after=["b"])
        )

    provider.on("broken", provider.failure())
    failed = user.run(version("broken"), {"topic": "tides"})
    data(user.put(f"/workflows/{failed['workflowId']}", json=version("mended")))

    resumed = user.resume(failed)

    assert (resumed["status"], resumed["workflowVersion"]) == ("succeeded", 2)
    assert (resumed["resumedFrom"], resumed["input"]) == (failed["id"], {"topic": "tides"})
    assert _reused(resumed) == ["a"]
    assert resumed["costUsd"] == pytest.approx(2 * CALL_USD)
    assert provider.prompts() == ["tides", "broken", "mended", "re: mended"]
    assert user.execution(failed["id"])["status"] == "failed"
    assert _reused(user.resume(resumed)) == ["a", "b", "c"]


def test_resuming_pays_again_only_for_the_elements_that_failed(user, provider):
    provider.on("item [1357]", provider.failure())
    first = user.run(flow(ask_each(continueOnError=True)), {"items": list(range(8))})
    provider.reset()

    resumed = user.resume(first)

    assert sorted(provider.prompts()) == ["item 1", "item 3", "item 5", "item 7"]
    assert resumed["costUsd"] == pytest.approx(4 * CALL_USD)
    texts = [item["text"] for item in resumed.step("each")["output"]["items"]]
    assert texts == [f"re: item {n}" for n in range(8)]


def test_a_cancelled_execution_resumes_but_an_active_one_does_not(user, provider):
    gate = provider.hold("b")
    started = user.start(flow(ask("a"), ask("b", after=["a"])))
    provider.wait_for("b")

    error(user.post(f"/executions/{started}/resume"), 409)
    cancelled = user.cancel(started)
    provider.wait_until_dropped("b")
    gate.open()

    assert _reused(user.resume(cancelled)) == ["a"]


def test_a_reused_result_is_verified_again(user, provider):
    first = user.run(flow(ask("a")))
    data(user.put(f"/workflows/{first['workflowId']}", json=flow(ask("a", verification=must_contain("no")))))

    resumed = user.resume(first)

    assert resumed.step("a")["error"]["code"] == "verification_failed"
    assert len(provider.calls()) == 1


def test_an_approval_is_asked_for_again(user):
    first = user.run(flow(ask("a"), approval(after=["a"])))
    data(user.decide(first["id"], "approve"))

    resumed = user.resume(user.finish(first["id"]))

    assert (resumed["status"], _reused(resumed)) == ("waiting", ["a"])


def test_the_cache_serves_the_same_call_of_the_same_owner_only(deployment, user, provider):
    cached = flow(ask("a", "{{input.topic}}", cacheSeconds=600))
    first = user.run(cached, {"topic": "tides"})

    again = user.run(cached, {"topic": "tides"})
    others = [
        user.run(cached, {"topic": "moons"}),
        user.run(flow(ask("a", "tides"))),
        deployment.new_user().run(cached, {"topic": "tides"}),
    ]

    assert (_reused(again), again["costUsd"], again["output"]) == (["a"], 0, first["output"])
    assert [_reused(other) for other in others] == [[], [], []]
    assert len(provider.calls()) == 4


def test_a_failure_is_not_cached_and_a_success_not_for_longer_than_asked(user, provider):
    provider.on("a", provider.failure(), "fine")
    workflow_id = user.save(flow(ask("a", cacheSeconds=1)))

    assert [user.run(workflow_id)["status"] for _ in range(2)] == ["failed", "succeeded"]
    time.sleep(1.1)

    assert _reused(user.run(workflow_id)) == []


def test_the_cache_knows_a_file_by_its_content(user, provider):
    step = ask("a", input={"attachments": [{"file": "{{input.file}}"}]}, cacheSeconds=600)
    workflow_id = user.save(flow(step))

    runs = [user.run(workflow_id, {"file": user.upload(text)}) for text in (b"one", b"one", b"two")]

    assert [_reused(run) for run in runs] == [[], ["a"], []]
