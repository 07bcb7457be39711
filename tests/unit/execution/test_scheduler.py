"""The scheduler on random graphs, with events in random order, repeated, and cut short by cancels and deadlines."""

import copy

from hypothesis import given, settings
from hypothesis import strategies as st

from vouchflow.base.model import Failure
from vouchflow.execution import events
from vouchflow.execution.ports import Turn
from vouchflow.execution.scheduler import advance, outstanding_turns
from vouchflow.storage.ports import Row
from vouchflow.storage.state import UNFINISHED, ExecutionState
from vouchflow.workflow.plan import Plan

BROKE = Failure(code="bad_request", message="It broke.")
CANCEL = events.Stopped("cancelled", Failure(code="cancelled", message="Cancelled."))


def plain(step_id, *needs, **more):
    return {"id": step_id, "capability": "llm.generate", "dependsOn": list(needs), **more}


def approval(step_id, *needs):
    return {"id": step_id, "capability": "human.approve", "dependsOn": list(needs)}


def random_definition(dice):
    steps = []
    for n in range(dice.randint(1, 50)):
        needs = dice.sample([step["id"] for step in steps], min(n, dice.randint(0, 3)))
        kind = dice.random()
        if kind < 0.1:
            steps.append(approval(f"s{n}", *needs))
        else:
            fan = {"forEach": "{{input.list}}", "itemParallelism": dice.randint(1, 5)} if kind < 0.2 else {}
            steps.append(plain(f"s{n}", *needs, continueOnError=dice.random() < 0.3, **fan))
    dice.shuffle(steps)
    return {"name": "random", "steps": steps, "maxParallelism": dice.randint(1, 12)}


class Run:
    def __init__(self, definition):
        self.plan = Plan(definition)
        self.now = 0.0
        self.turns = []
        self.state = ExecutionState(
            id="exe",
            owner="ann",
            workflow_id="wf",
            workflow_version=1,
            workflow_name="random",
            request_id="req",
            steps=["pending"] * len(self.plan.steps),
            created_at=0,
            seconds_left=self.plan.definition.timeout_ms / 1000,
        )

    def send(self, event):
        """Whether it changed anything."""
        untouched = copy.deepcopy(self.state)
        advanced = advance(self.plan, self.state, event, self.now)
        assert self.state == untouched
        if advanced:
            self.state, turns = advanced
            self.turns += turns
            assert self.state.revision == untouched.revision + 1
        return advanced is not None

    def statuses(self):
        return {step.id: status for step, status in zip(self.plan.steps, self.state.steps, strict=True)}

    def possible_events(self, dice, failure_rate):
        def outcome():
            roll = dice.random()
            return (
                ("failed", BROKE)
                if roll < failure_rate
                else ("skipped" if roll > 0.85 else "succeeded", None)
            )

        for step, status in zip(self.plan.steps, self.state.steps, strict=True):
            at, fan = step.position, self.state.fans.get(step.position)
            if status == "waiting":
                yield events.ApprovalEnded(at, outcome()[1])
            elif status != "running":
                continue
            elif step.is_approval and dice.random() < 0.8:
                yield events.ApprovalAsked(at, self.now + 60)
            elif step.is_approval:
                yield events.StepEnded(at, "skipped")
            elif step.for_each and fan is None:
                yield events.FannedOut(at, dice.randint(0, 9))
            elif fan and fan.done < fan.total:
                yield from (
                    events.ElementEnded(at, held, False, 0.01) for held in fan.lanes if held is not None
                )
            else:
                yield events.StepEnded(at, *outcome(), 0.01)


def is_blocked(run, position):
    """The rule in other words: a step is lost if a failure that counts lies anywhere above it."""
    return any(
        (run.state.steps[need] == "failed" and not run.plan.steps[need].definition.continue_on_error)
        or run.state.skip_reasons.get(need) == "dependency_failed"
        for need in run.plan.steps[position].dependencies
    )


def check_moment(run):
    state, plan = run.state, run.plan
    running = state.steps.count("running")
    assert running <= plan.definition.max_parallelism
    for step, status in zip(plan.steps, state.steps, strict=True):
        is_ready = all(state.steps[need] not in UNFINISHED for need in step.dependencies)
        all_skipped = bool(step.dependencies) and all(
            state.steps[need] == "skipped" for need in step.dependencies
        )
        if status in ("running", "waiting", "succeeded", "failed"):
            assert is_ready
            assert not is_blocked(run, step.position)
            assert not all_skipped
        if status == "pending":
            assert not is_ready or running == plan.definition.max_parallelism
        if status == "skipped":
            assert (state.skip_reasons[step.position] == "dependency_failed") == is_blocked(
                run, step.position
            )
        if fan := state.fans.get(step.position):
            held = [each for each in fan.lanes if each is not None]
            assert len(set(held)) == len(held) == min(step.definition.item_parallelism, fan.total - fan.done)
    if not state.has_ended:
        assert state.status == ("running" if running else "waiting")
        assert (state.deadline is None) == (state.status == "waiting")
    if not state.was_stopped:
        assert set(outstanding_turns(plan, state)) <= set(run.turns)
        assert {Turn(step) for step, status in run.statuses().items() if status == "running"} <= set(
            outstanding_turns(plan, state)
        )


@settings(max_examples=150)
@given(st.randoms(use_true_random=True))
def test_any_graph_keeps_order_and_parallelism_and_ends(dice):
    run = Run(random_definition(dice))
    failure_rate, stop_rate = dice.choice([0, 0.1, 0.5]), dice.choice([0, 0, 0.02])
    sent = [events.Admitted()]
    assert run.send(sent[0])
    while not run.state.has_ended:
        check_moment(run)
        assert not run.send(dice.choice(sent)), "A repeated event changed something."
        run.now += 0.01
        if dice.random() < stop_rate:
            run.now += dice.choice([0, 1e6])
            assert run.send(events.DeadlineChecked()) or run.send(CANCEL)
        else:
            sent.append(dice.choice(list(run.possible_events(dice, failure_rate))))
            assert run.send(sent[-1])

    check_moment(run)
    assert not any(status in UNFINISHED for status in run.state.steps)
    assert not any(run.send(event) for event in [*sent, CANCEL, events.DeadlineChecked()])
    assert len(set(run.turns)) == len(run.turns)
    assert round(run.state.cost_usd * 100) == sum(bool(getattr(event, "cost_usd", 0)) for event in sent)
    if not run.state.was_stopped:
        steps = run.plan.steps
        every_turn = [Turn(step.id) for step in steps] + [
            Turn(step.id, "decision") for step in steps if step.is_approval
        ]
        assert set(run.turns) == set(every_turn)
        counts = any(
            run.state.steps[s.position] == "failed" and not s.definition.continue_on_error for s in steps
        )
        assert run.state.status == ("failed" if counts else "succeeded")
        for position, fan in run.state.fans.items():
            ended = [e.element for e in sent if isinstance(e, events.ElementEnded) and e.step == position]
            assert sorted(ended) == list(range(fan.total))


def test_ready_steps_are_released_in_topological_order():
    run = Run(
        {"name": "n", "maxParallelism": 2, "steps": [plain("d", "a"), plain("a"), plain("b"), plain("c")]}
    )
    run.send(events.Admitted())
    for _ in range(4):
        run.send(events.StepEnded(run.state.steps.index("running"), "succeeded"))
    assert [turn.step_id for turn in run.turns] == ["a", "b", "d", "c"]
    assert run.state.status == "succeeded"


def test_time_queued_or_waiting_for_a_person_does_not_count():
    run = Run({"name": "n", "timeoutMs": 10_000, "steps": [approval("ask"), plain("go", "ask")]})
    run.now = 100
    run.send(events.Admitted())
    run.now = 104
    run.send(events.ApprovalAsked(0, 9999))
    run.now = 5000
    assert not run.send(events.DeadlineChecked())
    run.send(events.ApprovalEnded(0))
    assert run.state.deadline == 5006
    run.now = 5006
    run.send(events.DeadlineChecked())
    assert (run.state.status, run.state.error.code) == ("failed", "timeout")
    assert run.statuses() == {"ask": "succeeded", "go": "cancelled"}


def test_a_late_answer_adds_its_cost_but_does_not_undo_a_cancel():
    run = Run({"name": "n", "steps": [plain("a")]})
    run.send(events.Admitted())
    run.send(CANCEL)
    assert not run.send(events.StepEnded(0, "succeeded", None, 0.01))
    assert run.send(events.Spent(0, None, 0.01))
    assert (run.state.status, run.state.cost_usd) == ("cancelled", 0.01)


def test_one_unknown_cost_makes_the_total_unknown_and_it_is_stored_so():
    run = Run({"name": "n", "steps": [plain("a"), plain("b")]})
    run.send(events.Admitted())
    run.send(events.StepEnded(0, "succeeded", None, None))
    run.send(events.StepEnded(1, "succeeded", None, 0.01))
    assert ExecutionState.decode(Row(None, run.state.encode(), 1)).cost_usd is None


def test_an_execution_takes_at_most_500_elements():
    run = Run({"name": "n", "steps": [plain(name, forEach="{{input.list}}") for name in "abc"]})
    run.send(events.Admitted())
    assert run.send(events.FannedOut(0, 200))
    assert run.send(events.FannedOut(1, 200))
    assert not run.send(events.FannedOut(2, 101))
    assert run.send(events.FannedOut(2, 100))
