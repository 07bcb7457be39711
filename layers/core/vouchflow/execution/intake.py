"""Turns a delivery into a job, if there is still one to do, and ends a job that needs no call.

Expect every delivery to come twice.
"""

import time

from vouchflow.base.model import Failure
from vouchflow.execution.engine import Engine
from vouchflow.execution.job import Job
from vouchflow.execution.recorder import Recorder
from vouchflow.execution.results import Unit
from vouchflow.storage.state import ExecutionState
from vouchflow.storage.store import Store
from vouchflow.verification.verify import check
from vouchflow.workflow.plan import Plan, PlannedStep


class Intake:
    def __init__(self, store: Store, engine: Engine) -> None:
        self._store = store
        self._engine = engine

    async def running(
        self, execution_id: str, step_id: str, state: ExecutionState | None = None
    ) -> tuple[ExecutionState, Plan, PlannedStep] | None:
        """The step, if it is running. Otherwise, do what a late or repeated delivery calls for."""
        state = state or await self._engine.state(execution_id)
        if state is None:
            return None
        plan = await self._engine.plan(state)
        step = plan.by_id[step_id]
        status = state.steps[step.position]
        if state.is_overdue(time.time()):
            await self._engine.expire(execution_id)
        elif status == "running":
            return state, plan, step
        elif status in ("succeeded", "failed", "waiting") or (status == "skipped" and step.definition.when):
            # An earlier delivery stored the outcome, and may have died before it released what follows.
            await self._engine.resend(state)
        return None

    async def load(
        self,
        execution_id: str,
        step_id: str,
        released_in: ExecutionState | None = None,
        *,
        with_reads: bool = True,
    ) -> Job | None:
        """`released_in` is the state whose write has only just released the step, so nothing is stored of it.

        A job that keeps crashing is loaded without what it reads, since that may be the cause.
        """
        running = await self.running(execution_id, step_id, released_in)
        if running is None:
            return None
        state, plan, step = running
        scope, request, progress = await self._engine.scopes.load(
            plan,
            state,
            step.reads_steps if with_reads else (),
            with_reads and step.reads_input,
            progress_of=None if released_in else step_id,
        )
        if progress and progress.status != "running":
            return None  # It has ended since the state was read.
        return Job(state, plan, step, Unit(step_id), scope, request, progress)

    async def skip_unless_wanted(self, job: Job) -> bool:
        """Skip the step unless its `when` holds. Gives whether it did."""
        if all(check(criterion, job.scope).passed for criterion in job.step.definition.when):
            return False
        await Recorder(self._store, self._engine, job).finish("skipped")
        return True

    async def fail(self, job: Job, error: Failure) -> None:
        recorder = Recorder(self._store, self._engine, job)
        if job.progress:
            await recorder.restore(job.progress)
        await recorder.finish("failed", error)
