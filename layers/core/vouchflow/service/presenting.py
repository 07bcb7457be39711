"""Turns an execution's stored records into what callers see."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

from vouchflow.base import jsondata
from vouchflow.base.jsondata import Json
from vouchflow.execution import elements
from vouchflow.execution.assembly import Runtime
from vouchflow.execution.results import Evidence, Result, Results, Unit
from vouchflow.service import views
from vouchflow.storage.bodies import Body
from vouchflow.storage.executions import Request
from vouchflow.storage.state import UNFINISHED, ExecutionState, StepStatus
from vouchflow.workflow.plan import Plan, PlannedStep

_Name = TypeVar("_Name")

# What a reply needs besides inputs and outputs: the statuses, errors and summaries of 50 steps.
_ENVELOPE_BYTES = 256 * 1024


def verification_id(execution_id: str, unit: Unit) -> str:
    """It says where the verification is stored, so that needs no record of its own."""
    return f"ver_{execution_id.removeprefix('exe_')}.{unit}"


def summary_fields(state: ExecutionState) -> dict[str, Any]:
    return {
        "id": state.id,
        "workflow_id": state.workflow_id,
        "workflow_version": state.workflow_version,
        "workflow_name": state.workflow_name,
        "owner": state.owner,
        "status": state.status,
        "revision": state.revision,
        "trigger": state.trigger,
        "resumed_from": state.resumed_from,
        "error": state.error if state.has_ended else None,
        "cost_usd": state.cost_usd,
        "is_mock": state.is_labelled_mock,
        "created_at": state.created_at,
        "started_at": state.started_at,
        "finished_at": state.finished_at,
    }


def summary(state: ExecutionState) -> views.ExecutionSummary:
    return views.ExecutionSummary(**summary_fields(state))


class Presenter:
    """With a `size_limit`, the largest values give way to URLs until the reply fits."""

    def __init__(self, runtime: Runtime) -> None:
        self._engine = runtime.engine
        self._store = runtime.store
        self._results = Results(runtime.store.table)

    async def execution(
        self, state: ExecutionState, size_limit: int | None, with_outputs: bool
    ) -> views.Execution:
        plan = await self._engine.plan(state)
        request, results = await self._stored(state, plan.steps)
        bodies: dict[tuple[str, str], Body | None] = {
            ("output", ""): await self._engine.output(state) if state.status == "succeeded" else None
        }
        for step_id, result in results.items():
            if with_outputs:
                bodies["output", step_id] = result.output
            if result.status == "waiting":
                bodies["input", step_id] = result.input
        room = size_limit and size_limit - (request.input.size if request else 0)
        values = await self._load(bodies, room)
        steps = [
            self._step_fields(state, plan.by_id[written.id], results.get(written.id), values)
            for written in plan.definition.steps
        ]
        left_out = bodies["output", ""] and ("output", "") not in values
        return views.Execution.model_validate(
            {
                **summary_fields(state),
                "input": await self._store.bodies.load(request.input) if request else None,
                "output": values.get(("output", "")),
                "output_url": f"/api/v1/executions/{state.id}/output" if left_out else None,
                "state_machine_url": _state_machine_url(state.runner or ""),
                "steps": steps,
            }
        )

    async def step(
        self, state: ExecutionState, step: PlannedStep, index: int | None, size_limit: int | None
    ) -> views.StepDetail:
        if index is None:
            result = (await self._stored(state, [step]))[1].get(step.id)
        else:
            result = await self._results.one(state.id, Unit(step.id, index))
        bodies = {(part, step.id): getattr(result, part, None) for part in ("input", "output", "calls")}
        items = await self._element_fields(state, step) if index is None else []
        values = await self._load(bodies, size_limit and size_limit - len(jsondata.encode(items)))
        fields = self._step_fields(state, step, result, values, index)
        if bodies["input", step.id] and ("input", step.id) not in values:
            fields["input_url"] = _value_url(state, Unit(step.id, index), "input")
        details = {
            "index": index,
            "input": values.get(("input", step.id)),
            "calls": values.get(("calls", step.id), []),
            "items": items,
        }
        return views.StepDetail.model_validate(fields | details)

    async def verification(
        self, state: ExecutionState, plan: Plan, result: Result, size_limit: int | None
    ) -> views.Verification:
        evidence = Evidence.model_validate(await self._store.bodies.load(result.evidence))
        if size_limit and result.evidence and result.evidence.size > size_limit:
            for rejected in evidence.rounds:
                rejected.output = None
        spec = plan.by_id[result.step_id].definition.verification
        return views.Verification(
            id=verification_id(state.id, result.unit),
            execution_id=state.id,
            step_id=result.step_id,
            index=result.element,
            passed=evidence.report.passed,
            required=spec is None or spec.required,
            is_mock=bool(result.tally and result.tally.is_mock),
            checks=evidence.report.checks,
            assessment=evidence.report.assessment,
            rounds=[views.Round(output=each.output, checks=each.checks) for each in evidence.rounds],
        )

    async def _stored(
        self, state: ExecutionState, steps: Sequence[PlannedStep]
    ) -> tuple[Request | None, dict[str, Result]]:
        begun = [step.id for step in steps if state.steps[step.position] != "pending"]
        request, results = await self._engine.recent.read(state.id, begun)
        for step in steps:
            status, result = state.steps[step.position], results.get(step.id)
            if step.position in state.fans and status == "cancelled":
                # It was never gathered, but its elements were paid for.
                found = await self._results.of_elements(state.id, step.id)
                results[step.id] = elements.summarise(step.id, found, state.running_since[step.position])
            elif result and status in UNFINISHED and result.status != status:
                # It moved on after the state was read. The reply shows one moment.
                del results[step.id]
        return request, results

    async def _element_fields(self, state: ExecutionState, step: PlannedStep) -> list[dict[str, Any]]:
        fan = state.fans.get(step.position)
        if fan is None:
            return []
        stored = {each.element: each for each in await self._results.of_elements(state.id, step.id)}
        results = [stored.get(index) for index in range(fan.total)]
        return [
            {"index": index, **_work_fields(state, _element_status(state, step, index, result), result)}
            for index, result in enumerate(results)
        ]

    async def _load(self, bodies: Mapping[_Name, Body | None], room: int | None) -> dict[_Name, Json]:
        chosen = {name: body for name, body in bodies.items() if body}
        if room is not None:
            excess = sum(body.size for body in chosen.values()) + _ENVELOPE_BYTES - room
            for name in sorted(chosen, key=lambda name: -chosen[name].size):
                if excess > 0:
                    excess -= chosen.pop(name).size
        return dict(zip(chosen, await self._store.bodies.load_all(list(chosen.values())), strict=True))

    def _step_fields(
        self,
        state: ExecutionState,
        step: PlannedStep,
        result: Result | None,
        values: Mapping[tuple[str, str], Json],
        index: int | None = None,
    ) -> dict[str, Any]:
        position = step.position
        status = state.steps[position] if index is None else _element_status(state, step, index, result)
        fields = _work_fields(state, status, result)
        fields["id"] = step.id
        fields["capability"] = step.definition.capability
        fields["depends_on"] = step.definition.depends_on
        if ("output", step.id) in values:
            fields["output"] = values["output", step.id]
        elif result and result.output:
            fields["output_url"] = _value_url(state, result.unit, "output")
        if index is not None:
            return fields
        if position in state.running_since:
            fields.setdefault("started_at", state.running_since[position])
        if status == "skipped":
            fields["skip_reason"] = state.skip_reasons[position]
        if fan := state.fans.get(position):
            fields["elements"] = {"total": fan.total, "done": fan.done, "failed": fan.failed}
        if status == "waiting":
            asked = values.get(("input", step.id), {"message": "The request is too large to show here."})
            expires_at = state.approvals_expire_at[position]
            fields["approval"] = {
                "message": asked["message"],
                "data": asked.get("data"),
                "expires_at": expires_at,
            }
        return fields


def _work_fields(state: ExecutionState, status: StepStatus, result: Result | None) -> dict[str, Any]:
    fields: dict[str, Any] = {"status": status}
    if status == "cancelled" and result is None:
        fields["finished_at"] = state.finished_at
    if result is None:
        return fields
    fields.update(
        started_at=result.started_at, error=result.error, repairs=result.repairs, reused=result.reused
    )
    finished_at = state.finished_at if status == "cancelled" else result.finished_at
    if finished_at and status not in UNFINISHED:
        fields["finished_at"] = finished_at
        fields["duration_ms"] = max(round((finished_at - result.started_at) * 1000), 0)
    if tally := result.tally:
        fields.update(
            provider=tally.provider,
            model=tally.model,
            attempts=tally.attempts,
            fallbacks=tally.fallbacks or [],
            usage=tally.usage,
            cost_usd=tally.cost_usd,
            is_mock=tally.is_mock,
        )
    if result.assessment:
        fields["verification"] = {"passed": result.passed, "summary": result.assessment.summary}
    if result.evidence:
        fields["verification_id"] = verification_id(state.id, result.unit)
    return fields


def _element_status(
    state: ExecutionState, step: PlannedStep, index: int, result: Result | None
) -> StepStatus:
    if result and result.status != "running":
        return result.status
    if state.steps[step.position] != "running":
        return "cancelled"
    return "running" if index in state.fans[step.position].lanes else "pending"


def _value_url(state: ExecutionState, unit: Unit, part: str) -> str:
    query = "" if unit.element is None else f"?index={unit.element}"
    return f"/api/v1/executions/{state.id}/steps/{unit.step_id}/{part}{query}"


def _state_machine_url(runner: str) -> str | None:
    if not runner.startswith("arn:aws:states:"):
        return None
    region = runner.split(":")[3]
    return (
        f"https://{region}.console.aws.amazon.com/states/home?region={region}#/v2/executions/details/{runner}"
    )
