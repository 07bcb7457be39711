"""`human.approve`: asking a person, and ending the wait."""

import time
from datetime import UTC, datetime

from pydantic import ValidationError

from vouchflow.base import jsondata
from vouchflow.base.errors import InvalidError
from vouchflow.base.model import Failure
from vouchflow.execution import events, webhooks
from vouchflow.execution.engine import Engine
from vouchflow.execution.job import Job
from vouchflow.execution.results import Result, Results
from vouchflow.storage import audit, executions
from vouchflow.storage.ports import Write
from vouchflow.storage.state import ExecutionState
from vouchflow.storage.store import Store
from vouchflow.workflow.definition import ApprovalInput, ApprovalOutput

_LONGEST_WEBHOOK_MESSAGE = 2000
_EXPIRED = Failure(code="rejected", message="Nobody answered before the approval expired.")


class Approvals:
    def __init__(self, store: Store, engine: Engine) -> None:
        self._store = store
        self._engine = engine

    async def ask(self, job: Job) -> None:
        rendered, data = job.render_input()
        try:
            question = ApprovalInput.model_validate(rendered)
        except ValidationError as error:
            faults = "; ".join(f"{fault['loc'][0]}: {fault['msg']}" for fault in error.errors())
            raise InvalidError(f"The approval's input is not valid ({faults}).") from None
        now = time.time()
        expires_at = now + question.expires_in_seconds
        body = await self._store.bodies.store(executions.folder(job.state.id), data)
        details = {
            "stepId": job.step.id,
            "message": question.message[:_LONGEST_WEBHOOK_MESSAGE],
            "expiresAt": datetime.fromtimestamp(expires_at, UTC),
        }
        await self._engine.apply(
            job.state.id,
            events.ApprovalAsked(job.step.position, expires_at),
            Result(step_id=job.step.id, status="waiting", started_at=now, input=body),
            await webhooks.announcing(self._store, job.state, "approval.requested", details),
        )

    async def decide(
        self, state: ExecutionState, step: int, decision: ApprovalOutput, audited: Write
    ) -> ExecutionState | None:
        """Gives the new state, or None if the step was not waiting."""
        if state.approvals_expire_at.get(step, float("inf")) <= time.time():
            await self.expire(state.id, step)
            return None
        error = None
        if not decision.approved:
            reason = f": {decision.comment}" if decision.comment else "."
            error = Failure(code="rejected", message=f"{decision.by} rejected it{reason}")
        return await self._end(state, step, decision, error, audited)

    async def expire(self, execution_id: str, step: int) -> None:
        if state := await self._engine.state(execution_id):
            details = {"stepId": (await self._engine.plan(state)).steps[step].id}
            audited = audit.recording(audit.SYSTEM, "approval.expire", state.id, state.request_id, details)
            await self._end(state, step, None, _EXPIRED, audited)

    async def _end(
        self,
        state: ExecutionState,
        step: int,
        decision: ApprovalOutput | None,
        error: Failure | None,
        audited: Write,
    ) -> ExecutionState | None:
        plan = await self._engine.plan(state)
        result = await Results(self._store.table).one(state.id, plan.steps[step].id)
        if result is None:
            return None
        result.status = "failed" if error else "succeeded"
        result.error, result.finished_at = error, time.time()
        if decision:
            result.output = await self._store.bodies.store(
                executions.folder(state.id), jsondata.encode(decision)
            )
        return await self._engine.apply(state.id, events.ApprovalEnded(step, error), result, [audited])
