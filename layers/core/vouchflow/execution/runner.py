"""Runs a released step. Each call may be repeated, and does nothing for a step that has ended."""

from vouchflow.base.errors import InvalidError, LimitError
from vouchflow.execution.approvals import Approvals
from vouchflow.execution.jobs import CRASHED, Guard, Jobs
from vouchflow.execution.recorder import failure_of
from vouchflow.execution.worker import Worker
from vouchflow.storage.state import ExecutionState


class StepRunner:
    def __init__(self, jobs: Jobs, worker: Worker, approvals: Approvals) -> None:
        self._jobs = jobs
        self._worker = worker
        self._approvals = approvals

    async def run_step(
        self, execution_id: str, step_id: str, guard: Guard | None = None, state: ExecutionState | None = None
    ) -> None:
        """Run a plain step, or ask for an approval. A caller that has just read the `state` spares a read."""
        if guard:
            await guard(step_id, lambda: self.run_step(execution_id, step_id))
        elif job := await self._jobs.load(execution_id, step_id, state):
            try:
                if not await self._jobs.skip_unless_wanted(job):
                    await (self._approvals.ask(job) if job.step.is_approval else self._worker.perform(job))
            except (InvalidError, LimitError) as error:
                await self._jobs.fail(job, failure_of(error))

    async def record_crash(self, execution_id: str, step_id: str) -> None:
        if job := await self._jobs.load(execution_id, step_id, with_reads=False):
            await self._jobs.fail(job, CRASHED)
