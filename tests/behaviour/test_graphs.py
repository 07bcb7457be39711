"""Which steps run, in what order, and how many at once."""

import pytest

from tests.support.definitions import ask, flow, text_of
from tests.support.provider import CALL_USD


def test_a_chain_of_fifty_steps_runs_in_order(user, provider):
    ids = [f"s{n}" for n in range(50)]
    steps = [ask(step_id, after=ids[:n][-1:]) for n, step_id in enumerate(ids)]

    execution = user.run(flow(*reversed(steps)))

    assert execution["status"] == "succeeded"
    assert provider.prompts() == ids
    assert provider.peak() == 1
    assert list(execution.statuses) == ids[::-1]
    assert list(execution["output"]) == ["s49"]
    assert execution["costUsd"] == pytest.approx(50 * CALL_USD)


def test_a_fan_of_48_fills_max_parallelism_and_joins_once(user, provider):
    ids = [f"leaf{n}" for n in range(48)]
    join = ask("join", " ".join(map(text_of, ids)), after=ids)
    gate = provider.hold("leaf*")

    started = user.start(flow(ask("root"), *(ask(leaf, after=["root"]) for leaf in ids), join))
    provider.wait_for("leaf*", 8)
    assert list(user.execution(started).statuses.values()).count("running") == 8
    gate.open()

    assert user.finish(started)["status"] == "succeeded"
    first, *leaves, last = provider.prompts()
    assert (first, sorted(leaves), last) == ("root", sorted(ids), " ".join(f"re: {leaf}" for leaf in ids))
    assert provider.peak() == 8


def test_a_root_with_41_waiting_children_does_not_hold_up_independent_steps(user, provider):
    children = [ask(f"child{n}", after=["root"]) for n in range(41)]
    independent = [ask(f"free{n}") for n in range(8)]
    gate = provider.hold("root")

    started = user.start(flow(ask("root"), *children, *independent))
    held = user.watch(started, lambda run: list(run.statuses.values()).count("succeeded") == 8)
    assert held.step("root")["status"] == "running"
    assert provider.calls("child*") == []
    gate.open()

    assert set(user.finish(started).statuses.values()) == {"succeeded"}
    assert len(provider.calls()) == 50


def test_a_step_starts_when_its_own_dependencies_end_not_when_its_stage_does(user, provider):
    gate = provider.hold("slow")
    started = user.start(flow(ask("slow"), ask("a"), ask("b", after=["a"]), ask("c", after=["b"])))

    user.watch(started, lambda run: run.step("c")["status"] == "succeeded")
    gate.open()

    assert user.finish(started)["status"] == "succeeded"


def test_a_step_reached_by_two_paths_is_called_once_after_both(user, provider):
    steps = [ask("z", after=["a", "c"]), ask("a"), ask("b", after=["a"]), ask("c", after=["b"])]

    assert user.run(flow(*steps))["status"] == "succeeded"
    assert provider.prompts() == ["a", "b", "c", "z"]


def test_a_failure_skips_its_descendants_while_other_branches_finish(user, provider):
    provider.on("bad", provider.failure())
    gate = provider.hold("other")
    steps = [ask("bad"), ask("child", after=["bad"]), ask("grandchild", after=["child", "other"])]

    started = user.start(flow(*steps, ask("other"), ask("later", after=["other"])))
    assert user.watch(started, lambda run: run.step("bad")["status"] == "failed")["status"] == "running"
    gate.open()
    execution = user.finish(started)

    assert execution["status"] == "failed"
    assert "bad" in execution["error"]["message"]
    assert execution.step("bad")["error"]["code"] == "bad_request"
    assert [step["skipReason"] for step in execution["steps"][1:3]] == ["dependency_failed"] * 2
    assert execution.step("later")["status"] == "succeeded"
    assert sorted(provider.prompts()) == ["bad", "later", "other"]


def test_continue_on_error_lets_dependents_run(user, provider):
    provider.on("optional", provider.failure())
    prompt = '{{steps.optional.output.text ?? "nothing"}}'

    execution = user.run(flow(ask("optional", continueOnError=True), ask("next", prompt, after=["optional"])))

    assert execution["status"] == "succeeded"
    assert execution.statuses == {"optional": "failed", "next": "succeeded"}
    assert provider.prompts() == ["optional", "nothing"]


def _branches(merge_prompt):
    return flow(
        ask("short", when=[{"type": "number_range", "path": "input.n", "min": 5, "not": True}]),
        ask("long", when=[{"type": "number_range", "path": "input.n", "min": 5}]),
        ask("longer", after=["long"]),
        ask("merge", merge_prompt, after=["short", "long"]),
    )


def test_a_join_after_a_skipped_branch_runs_once(user, provider):
    execution = user.run(_branches("merge {{steps.long.output.text ?? steps.short.output.text}}"), {"n": 2})

    assert execution["status"] == "succeeded"
    assert provider.prompts() == ["short", "merge re: short"]
    assert [execution.step(name)["skipReason"] for name in ("long", "longer")] == ["condition_false"] * 2
    assert execution["output"]["longer"] is None


def test_reading_a_skipped_step_without_a_fallback_is_a_template_error(user, provider):
    execution = user.run(_branches(f"merge {text_of('long')}"), {"n": 2})

    failure = execution.step("merge")["error"]
    assert (execution["status"], failure["code"]) == ("failed", "template_error")
    assert "steps.long.output.text" in failure["message"]
    assert provider.prompts() == ["short"]


def test_a_condition_can_read_an_earlier_answer(user, provider):
    provider.on("triage", "urgent")

    def if_it_says(word):
        condition = {"type": "equals", "path": "steps.triage.output.text", "value": word}
        return ask(word, after=["triage"], when=[condition])

    execution = user.run(flow(ask("triage"), if_it_says("urgent"), if_it_says("routine")))

    assert execution.statuses == {"triage": "succeeded", "urgent": "succeeded", "routine": "skipped"}
