"""Runs released steps. Expect every call to come twice: each reads the state first, and repeats nothing stored."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from functools import partial
from typing import TypeAlias

from vouchflow.base import limits
from vouchflow.base.errors import InvalidError, LimitError
from vouchflow.base.jsondata import Json
from vouchflow.base.logs import log_context
from vouchflow.base.model import Failure
from vouchflow.execution import elements, events
from vouchflow.execution.approvals import Approvals
from vouchflow.execution.engine import Engine
from vouchflow.execution.job import Job
from vouchflow.execution.recorder import Recorder, failure_of
from vouchflow.execution.results import Results, Unit
from vouchflow.execution.scope import load_surroundings
from vouchflow.execution.worker import Worker
from vouchflow.storage.state import ExecutionState
from vouchflow.storage.store import Store
from vouchflow.verification.verify import check
from vouchflow.workflow.plan import Plan, PlannedStep

Guard: TypeAlias = Callable[[str, Callable[[], Awaitable[None]]], Awaitable[None]]
"""Runs a unit's work while no other delivery of it does, and drops it if the execution ends."""

_CRASHED = Failure(
    code="function_failed",
    message="The function that runs this step kept crashing or timing out. See its log.",
)


class StepRunner:
    def __init__(self, store: Store, engine: Engine, worker: Worker, approvals: Approvals) -> None:
        self._store = store
        self._engine = engine
        self._worker = worker
        self._approvals = approvals
        self._results = Results(store.table)

    async def run_step(self, execution_id: str, step_id: str, guard: Guard | None = None) -> None:
        """Run a plain step, or ask for an approval."""
        if guard:
            await guard(step_id, lambda: self.run_step(execution_id, step_id))
        elif job := await self._job(execution_id, step_id):
            with log_context(request_id=job.state.request_id, execution_id=execution_id, step_id=step_id):
                try:
                    if await self._holds_or_skip(job):
                        await (
                            self._approvals.ask(job) if job.step.is_approval else self._worker.perform(job)
                        )
                except (InvalidError, LimitError) as error:
                    await self._fail(job, failure_of(error))

    async def run_elements(self, execution_id: str, step_id: str) -> None:
        """Run a whole `forEach` step in this process, loading what its elements read only once."""
        lanes = await self.fan_out(execution_id, step_id)
        if lanes and (job := await self._job(execution_id, step_id)):
            items = elements.list_of(job)

            async def work_through(lane: int) -> None:
                while (index := await self._element_in(execution_id, step_id, lane)) is not None:
                    await self._run_element(job, items, index)

            async with asyncio.TaskGroup() as group:
                for lane in range(lanes):
                    # A lane that raised would take down the others, with their calls in flight.
                    group.create_task(self._engine.persistently(execution_id, partial(work_through, lane)))
        await self.gather(execution_id, step_id)

    async def fan_out(self, execution_id: str, step_id: str) -> int:
        """Begin a `forEach` step, and give the number of its lanes."""
        job = await self._job(execution_id, step_id)
        if job is None:
            return 0
        position = job.step.position
        if position in job.state.fans:
            return len(job.state.fans[position].lanes)
        try:
            if not await self._holds_or_skip(job):
                return 0
            items = elements.list_of(job)
            elements.check_input_sizes(job, items)
            state = await self._engine.apply(execution_id, events.FannedOut(position, len(items)))
            state = state or await self._engine.state(execution_id)
            if state is None or position not in state.fans:
                raise LimitError(
                    f"forEach is over the limit of {limits.ELEMENTS_PER_EXECUTION} elements an execution."
                )
        except (InvalidError, LimitError) as error:
            await self._fail(job, failure_of(error))
            return 0
        return len(state.fans[position].lanes)

    async def run_lane(self, execution_id: str, step_id: str, lane: int, guard: Guard | None = None) -> bool:
        """Run the lane's current element. Gives whether the lane has another."""
        index = await self._element_in(execution_id, step_id, lane)
        if index is None:
            return False

        async def work() -> None:
            job = await self._job(execution_id, step_id)
            if job and index in job.state.fans[job.step.position].lanes:
                await self._run_element(job, elements.list_of(job), index)

        await (guard(str(Unit(step_id, index)), work) if guard else work())
        return await self._element_in(execution_id, step_id, lane) is not None

    async def gather(self, execution_id: str, step_id: str) -> None:
        """End a `forEach` step whose lanes are all done."""
        if running := await self._running(execution_id, step_id):
            state, _, step = running
            fan = state.fans.get(step.position)
            if fan and all(held is None for held in fan.lanes):
                results = await self._results.of_elements(execution_id, step_id)
                result = await elements.gathered(self._store.bodies, state, step, results)
                event = events.StepEnded(
                    step.position, "failed" if result.error else "succeeded", result.error
                )
                await self._engine.apply(execution_id, event, result)

    async def record_crash(self, execution_id: str, step_id: str, lane: int | None = None) -> bool:
        """Fail a step, or a lane's element, that cannot be run. Gives whether the lane has another."""
        # What it reads is left unloaded, since that may be what kept crashing.
        job = await self._job(execution_id, step_id, with_reads=False)
        if job and lane is None:
            await self._fail(job, _CRASHED)
        elif (
            job
            and lane is not None
            and (index := await self._element_in(execution_id, step_id, lane)) is not None
        ):
            await self._fail(await self._element_job(job, index, None), _CRASHED)
            return await self._element_in(execution_id, step_id, lane) is not None
        return False

    async def _running(
        self, execution_id: str, step_id: str
    ) -> tuple[ExecutionState, Plan, PlannedStep] | None:
        state = await self._engine.state(execution_id)
        if state is None:
            return None
        plan = await self._engine.plan(state)
        step = plan.by_id[step_id]
        status = state.steps[step.position]
        if state.is_overdue(time.time()):
            await self._engine.expire(execution_id)
        elif status == "running":
            return state, plan, step
        elif status != "skipped" or step.definition.when:
            # An earlier delivery stored the outcome, and may have died before it released what follows.
            await self._engine.resend(state)
        return None

    async def _job(self, execution_id: str, step_id: str, *, with_reads: bool = True) -> Job | None:
        running = await self._running(execution_id, step_id)
        if running is None:
            return None
        state, plan, step = running
        surroundings = await load_surroundings(
            self._store,
            plan,
            state,
            steps=step.reads_steps if with_reads else (),
            with_input=with_reads and step.reads_input,
            progress_of=step_id,
        )
        return Job(state, plan, step, Unit(step_id), *surroundings)

    async def _element_in(self, execution_id: str, step_id: str, lane: int) -> int | None:
        if running := await self._running(execution_id, step_id):
            state, _, step = running
            return state.fans[step.position].lanes[lane]
        return None

    async def _element_job(self, job: Job, index: int, item: Json) -> Job:
        element = job.for_element(index, item)
        element.progress = await self._results.one(job.state.id, element.unit)
        return element

    async def _run_element(self, job: Job, items: list[Json], index: int) -> None:
        state = job.state
        with log_context(
            request_id=state.request_id, execution_id=state.id, step_id=job.step.id, index=index
        ):
            await self._worker.perform(await self._element_job(job, index, items[index]))

    async def _holds_or_skip(self, job: Job) -> bool:
        if all(check(criterion, job.scope).passed for criterion in job.step.definition.when):
            return True
        await Recorder(self._store, self._engine, job).finish("skipped")
        return False

    async def _fail(self, job: Job, error: Failure) -> None:
        recorder = Recorder(self._store, self._engine, job)
        await recorder.restore()
        await recorder.finish("failed", error)
