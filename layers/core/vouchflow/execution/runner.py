"""Runs a released step. Each call may be repeated, and does nothing for a step that has ended."""

from vouchflow.base.errors import InvalidError, LimitError
from vouchflow.execution.approvals import Approvals
from vouchflow.execution.failures import CRASHED, failure_of
from vouchflow.execution.intake import Intake
from vouchflow.execution.ports import Guard
from vouchflow.execution.worker import Worker
from vouchflow.storage.state import ExecutionState


class StepRunner:
    def __init__(self, intake: Intake, worker: Worker, approvals: Approvals) -> None:
        self._intake = intake
        self._worker = worker
        self._approvals = approvals

    async def run_step(
        self,
        execution_id: str,
        step_id: str,
        guard: Guard | None = None,
        released_in: ExecutionState | None = None,
    ) -> None:
        """Run a plain step, or ask for an approval. `released_in` is as for `Intake.load`."""
        if guard:
            await guard(step_id, lambda: self.run_step(execution_id, step_id))
        elif job := await self._intake.load(execution_id, step_id, released_in):
            try:
                if job.step.definition.when and await self._intake.skip_unless_wanted(job):
                    return
                if job.step.is_approval:
                    await self._approvals.ask(job)
                else:
                    await self._worker.perform(job)
            except (InvalidError, LimitError) as error:
                await self._intake.fail(job, failure_of(error))

    async def record_crash(self, execution_id: str, step_id: str) -> None:
        if job := await self._intake.load(execution_id, step_id, with_reads=False):
            await self._intake.fail(job, CRASHED)
