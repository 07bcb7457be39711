"""Runs a `forEach` step: fan out into lanes, work through each, gather. Each call may be repeated."""

import asyncio
import math
import time
from functools import partial

from vouchflow.base import limits
from vouchflow.base.errors import InvalidError, LimitError
from vouchflow.base.jsondata import Json
from vouchflow.execution import elements, events
from vouchflow.execution.engine import Engine
from vouchflow.execution.failures import CRASHED, failure_of
from vouchflow.execution.intake import Intake
from vouchflow.execution.job import Job
from vouchflow.execution.ports import Guard
from vouchflow.execution.results import Results, Unit
from vouchflow.execution.worker import Worker
from vouchflow.storage.store import Store


class LaneRunner:
    def __init__(self, store: Store, engine: Engine, intake: Intake, worker: Worker) -> None:
        self._bodies = store.bodies
        self._results = Results(store.table)
        self._engine = engine
        self._intake = intake
        self._worker = worker

    async def run_all(self, execution_id: str, step_id: str) -> None:
        """The whole step in this process, where the lanes can share what they read."""
        lanes = await self.fan_out(execution_id, step_id)
        if lanes and (job := await self._intake.load(execution_id, step_id)):
            work_through = partial(self._work_through, job, elements.list_of(job))
            async with asyncio.TaskGroup() as group:
                for lane in range(lanes):
                    # A lane that raised would take down the others, with their calls in flight.
                    group.create_task(self._engine.persistently(execution_id, partial(work_through, lane)))
        await self.gather(execution_id, step_id)

    async def fan_out(self, execution_id: str, step_id: str) -> int:
        """Begin the step, and give the number of its lanes."""
        job = await self._intake.load(execution_id, step_id)
        if job is None:
            return 0
        position = job.step.position
        if position in job.state.fans:
            return len(job.state.fans[position].lanes)
        try:
            if await self._intake.skip_unless_wanted(job):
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
            await self._intake.fail(job, failure_of(error))
            return 0
        return len(state.fans[position].lanes)

    async def run_lane(
        self, execution_id: str, step_id: str, lane: int, guard: Guard | None, until: float
    ) -> bool:
        """Run the lane's elements, and begin no second one past `until`. Gives whether it has more."""
        job = await self._intake.load(execution_id, step_id)
        return job is not None and await self._work_through(job, elements.list_of(job), lane, guard, until)

    async def record_crash(self, execution_id: str, step_id: str, lane: int) -> bool:
        """Fail the lane's current element. Gives whether it has more."""
        job = await self._intake.load(execution_id, step_id, with_reads=False)
        if job is None or (index := await self._element_in(job, lane)) is None:
            return False
        await self._intake.fail(await self._element_job(job, index, None), CRASHED)
        return await self._element_in(job, lane) is not None

    async def gather(self, execution_id: str, step_id: str) -> None:
        """End the step, if its lanes are all done."""
        if running := await self._intake.running(execution_id, step_id):
            state, _, step = running
            fan = state.fans.get(step.position)
            if fan and all(held is None for held in fan.lanes):
                results = await self._results.of_elements(execution_id, step_id)
                result = await elements.gathered(self._bodies, state, step, results)
                event = events.StepEnded(
                    step.position, "failed" if result.error else "succeeded", result.error
                )
                await self._engine.apply(execution_id, event, result)

    async def _work_through(
        self, job: Job, items: list[Json], lane: int, guard: Guard | None = None, until: float = math.inf
    ) -> bool:
        index = await self._element_in(job, lane)
        while index is not None:
            work = partial(self._run_element, job, index, items[index])
            await (guard(str(Unit(job.step.id, index)), work) if guard else work())
            index = await self._element_in(job, lane)
            if time.time() > until:
                break
        return index is not None

    async def _run_element(self, job: Job, index: int, item: Json) -> None:
        element = await self._element_job(job, index, item)
        # While this delivery waited for its guard, another may have finished the element, or someone cancelled.
        is_unfinished = element.progress is None or element.progress.status == "running"
        if is_unfinished and await self._intake.running(job.state.id, job.step.id):
            await self._worker.perform(element)

    async def _element_in(self, job: Job, lane: int) -> int | None:
        running = await self._intake.running(job.state.id, job.step.id)
        return running[0].fans[job.step.position].lanes[lane] if running else None

    async def _element_job(self, job: Job, index: int, item: Json) -> Job:
        element = job.for_element(index, item)
        element.progress = await self._results.one(job.state.id, element.unit)
        return element
