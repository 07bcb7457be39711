"""Decides what runs: dependencies, parallelism, skips and endings. It is pure, so both deployments agree."""

from collections.abc import Iterable

from vouchflow.base import limits
from vouchflow.base.model import Failure
from vouchflow.execution import events
from vouchflow.execution.failures import timed_out
from vouchflow.execution.ports import Turn
from vouchflow.providers.pricing import add_costs
from vouchflow.storage.state import UNFINISHED, ExecutionState, ExecutionStatus, Fan, SkipReason
from vouchflow.workflow.plan import Plan, PlannedStep


def advance(
    plan: Plan, before: ExecutionState, event: events.Event, now: float
) -> tuple[ExecutionState, list[Turn]] | None:
    """The next state and the turns that it releases, or None if the event is a repeat or comes too late."""
    if not _applies(before, event, now):
        return None
    state = before.next_revision()
    _record(plan, state, event, now)
    turns: list[Turn] = []
    if isinstance(event, events.Stopped):
        _stop(state, event.status, event.error, now)
    elif state.is_overdue(now):
        _stop(state, "failed", timed_out("execution", plan.definition.timeout_ms), now)
    elif not state.has_ended:
        if isinstance(event, events.StepEnded | events.ApprovalEnded) and plan.steps[event.step].is_approval:
            turns.append(Turn(plan.steps[event.step].id, "decision"))
        turns += _release_ready_steps(plan, state, _candidates(plan, before, state, event), now)
        _set_status(state, _status_of(state), now)
    return state, turns


def outstanding_turns(plan: Plan, state: ExecutionState) -> list[Turn]:
    """Every released turn that may not have been taken yet. Anyone may send these again."""
    turns = []
    for step, status in zip(plan.steps, state.steps, strict=True):
        if status in ("running", "skipped", "cancelled"):
            turns.append(Turn(step.id))
        if step.is_approval and status not in UNFINISHED:
            turns.append(Turn(step.id, "decision"))
    return turns


def _applies(state: ExecutionState, event: events.Event, now: float) -> bool:
    match event:
        case events.StepEnded(step) | events.ApprovalAsked(step):
            return state.steps[step] == "running"
        case events.Admitted():
            return state.status == "queued"
        case events.FannedOut(step, total):
            elements = total + sum(fan.total for fan in state.fans.values())
            is_new = state.steps[step] == "running" and step not in state.fans
            return is_new and elements <= limits.ELEMENTS_PER_EXECUTION
        case events.ElementEnded(step, element):
            return state.steps[step] == "running" and _is_in_hand(state, step, element)
        case events.Spent(step, element):
            return state.steps[step] in ("running", "cancelled") and _is_in_hand(state, step, element)
        case events.ApprovalEnded(step):
            return state.steps[step] == "waiting"
        case events.Stopped():
            return not state.has_ended
        case events.DeadlineChecked():
            return state.is_overdue(now)


def _is_in_hand(state: ExecutionState, step: int, element: int | None) -> bool:
    return element is None or (step in state.fans and element in state.fans[step].lanes)


def _record(plan: Plan, state: ExecutionState, event: events.Event, now: float) -> None:
    match event:
        case events.StepEnded(step, status, error, cost_usd):
            state.steps[step] = status
            del state.running_since[step]
            if status == "skipped":
                state.skip_reasons[step] = "condition_false"
            _note_failure(state, plan.steps[step], error)
            state.cost_usd = add_costs(state.cost_usd, cost_usd)
        case events.Admitted():
            state.started_at = now
        case events.FannedOut(step, total):
            lanes = min(total, plan.steps[step].definition.item_parallelism)
            state.fans[step] = Fan(total=total, lanes=list(range(lanes)))
        case events.ElementEnded(step, cost_usd=cost_usd):
            state.fans[step] = _after_element(state.fans[step], event)
            state.cost_usd = add_costs(state.cost_usd, cost_usd)
        case events.Spent(cost_usd=cost_usd):
            state.cost_usd = add_costs(state.cost_usd, cost_usd)
        case events.ApprovalAsked(step, expires_at):
            state.steps[step] = "waiting"
            del state.running_since[step]
            state.approvals_expire_at[step] = expires_at
        case events.ApprovalEnded(step, error):
            state.steps[step] = "failed" if error else "succeeded"
            del state.approvals_expire_at[step]
            _note_failure(state, plan.steps[step], error)


def _after_element(fan: Fan, ended: events.ElementEnded) -> Fan:
    output_bytes = fan.output_bytes + ended.output_bytes
    # While elements are being handed out, every lane holds one.
    handed_out = fan.done + len(fan.lanes)
    # Over the limit the step is bound to fail, so the rest is not paid for.
    has_more = handed_out < fan.total and output_bytes <= limits.ALL_ELEMENTS_BYTES
    following = handed_out if has_more else None
    return Fan(
        total=fan.total,
        lanes=[following if held == ended.element else held for held in fan.lanes],
        done=fan.done + 1,
        failed=fan.failed + ended.failed,
        output_bytes=output_bytes,
    )


def _note_failure(state: ExecutionState, step: PlannedStep, error: Failure | None) -> None:
    if error and not state.error and not step.definition.continue_on_error:
        state.error = Failure(code=error.code, message=f"Step {step.id!r} failed: {error.message}")


def _candidates(
    plan: Plan, before: ExecutionState, after: ExecutionState, event: events.Event
) -> Iterable[int]:
    """The steps that the event may have released or skipped, in topological order."""
    # While a seat was free no ready step waited, so only those that need this one can be ready now.
    had_free_seat = len(before.running_since) < plan.definition.max_parallelism
    if had_free_seat and isinstance(event, events.StepEnded) and not (after.error or after.skip_reasons):
        return plan.dependents[event.step]
    return range(after.steps.index("pending"), len(after.steps)) if "pending" in after.steps else ()


def _release_ready_steps(
    plan: Plan, state: ExecutionState, candidates: Iterable[int], now: float
) -> list[Turn]:
    """One pass is enough: in topological order, a skip is seen by the steps that follow it."""
    statuses = state.steps
    seats = plan.definition.max_parallelism - len(state.running_since)
    can_skip = bool(state.error or state.skip_reasons)
    turns = []
    for position in candidates:
        if statuses[position] != "pending":
            continue
        step = plan.steps[position]
        if can_skip and (reason := _reason_to_skip(plan, state, step)):
            statuses[position] = "skipped"
            state.skip_reasons[position] = reason
            turns.append(Turn(step.id))
            if step.is_approval:
                turns.append(Turn(step.id, "decision"))
        elif seats:
            for dependency in step.dependencies:
                if statuses[dependency] in UNFINISHED:
                    break
            else:
                seats -= 1
                statuses[position] = "running"
                state.running_since[position] = now
                turns.append(Turn(step.id))
        elif not can_skip:
            break
    return turns


def _reason_to_skip(plan: Plan, state: ExecutionState, step: PlannedStep) -> SkipReason | None:
    for dependency in step.dependencies:
        has_failed = state.steps[dependency] == "failed"
        if has_failed and not plan.steps[dependency].definition.continue_on_error:
            return "dependency_failed"
        if state.skip_reasons.get(dependency) == "dependency_failed":
            return "dependency_failed"
    if step.dependencies and all(dependency in state.skip_reasons for dependency in step.dependencies):
        return "condition_false"
    return None


def _status_of(state: ExecutionState) -> ExecutionStatus:
    if state.running_since:
        return "running"
    if state.approvals_expire_at:
        return "waiting"
    return "failed" if state.error else "succeeded"


def _set_status(state: ExecutionState, status: ExecutionStatus, now: float) -> None:
    if status == state.status:
        return
    if state.deadline is not None:
        state.seconds_left = state.deadline - now
    state.deadline = now + state.seconds_left if status == "running" else None
    state.status = status
    if state.has_ended:
        state.finished_at = now


def _stop(state: ExecutionState, status: ExecutionStatus, error: Failure, now: float) -> None:
    state.steps = ["cancelled" if step in UNFINISHED else step for step in state.steps]
    state.approvals_expire_at = {}
    state.error = error
    state.was_stopped = True
    _set_status(state, status, now)
