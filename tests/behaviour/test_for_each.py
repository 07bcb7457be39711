import pytest

from tests.support.definitions import approval, ask, ask_each, flow, must_contain, search
from tests.support.provider import CALL_USD


def _texts(execution):
    return [item and item["text"] for item in execution.step("each")["output"]["items"]]


def test_results_are_in_list_order_whichever_ends_first(user, provider):
    gate = provider.hold("0:a")
    started = user.start(flow(ask_each(prompt="{{index}}:{{item}}", itemParallelism=2)), {"items": [*"abcd"]})

    progress = user.watch(started, lambda run: (run.step("each")["elements"] or {}).get("done") == 3)
    gate.open()
    execution = user.finish(started)

    assert progress.step("each")["elements"] == {"total": 4, "done": 3, "failed": 0}
    assert _texts(execution) == ["re: 0:a", "re: 1:b", "re: 2:c", "re: 3:d"]
    assert provider.peak() == 2


def test_two_hundred_elements_are_each_called_once(user, provider):
    execution = user.run(flow(ask_each()), {"items": list(range(200))})

    assert _texts(execution) == [f"re: item {n}" for n in range(200)]
    assert len(provider.calls()) == 200
    assert provider.peak() <= 4
    assert execution["costUsd"] == pytest.approx(200 * CALL_USD)


@pytest.mark.parametrize(("items", "cause"), [(list(range(201)), "200"), ("abc", "list")])
def test_anything_but_a_list_within_the_limit_fails_before_any_call(user, provider, items, cause):
    execution = user.run(flow(ask_each()), {"items": items})

    assert cause in execution.step("each")["error"]["message"]
    assert provider.calls() == []


def test_an_empty_list_succeeds(user):
    execution = user.run(flow(ask_each(), ask("next", after=["each"])), {"items": []})

    assert execution.statuses == {"each": "succeeded", "next": "succeeded"}
    assert _texts(execution) == []


def test_one_failed_element_fails_the_step(user, provider):
    provider.on("item 1", provider.failure())

    execution = user.run(flow(ask_each(), ask("next", after=["each"])), {"items": [0, 1, 2]})

    assert execution.statuses == {"each": "failed", "next": "skipped"}
    assert execution.step("each")["error"]["code"] == "bad_request"


def test_with_continue_on_error_failed_elements_are_null_and_listed(user, provider):
    provider.on("item 1", provider.failure())
    workflow_id = user.save(flow(ask_each(continueOnError=True)))

    some, every = user.run(workflow_id, {"items": [0, 1, 2]}), user.run(workflow_id, {"items": [1, 1]})

    assert _texts(some) == ["re: item 0", None, "re: item 2"]
    assert [failed["index"] for failed in some.step("each")["output"]["errors"]] == [1]
    assert (some.statuses, every.statuses) == ({"each": "succeeded"}, {"each": "failed"})


def test_each_element_is_verified_repaired_and_recorded_on_its_own(user, provider):
    provider.on("item 0", "good")
    provider.on("item 1*", "poor", "good now")

    execution = user.run(flow(ask_each(verification=must_contain("good", repair=1))), {"items": [0, 1]})

    path = f"/executions/{execution['id']}/steps/each"
    elements = user.read(path)["items"]
    assert [element["repairs"] for element in elements] == [0, 1]
    assert user.read(f"/verifications/{elements[1]['verificationId']}")["index"] == 1
    assert user.read(path, index=1)["input"]["prompt"] == "item 1"
    assert user.read(f"{path}/output", index=1)["text"] == "good now"


def test_it_fans_out_over_one_step_and_into_the_next_after_an_approval(user, provider):
    steps = [
        search("find"),
        approval(after=["find"]),
        ask_each(prompt="{{item.title}}", forEach="{{steps.find.output.results}}", after=["approve"]),
        ask("sum", "Sum {{steps.each.output.items[*].text}}", after=["each"]),
    ]
    waiting = user.run(flow(*steps))

    user.decide(waiting["id"], "approve").raise_for_status()

    assert user.finish(waiting["id"])["status"] == "succeeded"
    assert provider.prompts()[-1].startswith(
        'Sum ["re: How heat pumps work","re: Heat pumps in cold weather"'
    )


def test_a_false_condition_skips_the_whole_step(user, provider):
    execution = user.run(flow(ask_each(when=[{"type": "required", "path": "input.items"}])))

    assert (execution["status"], execution.statuses) == ("succeeded", {"each": "skipped"})
    assert provider.calls() == []
