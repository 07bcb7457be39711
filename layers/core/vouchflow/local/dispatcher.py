"""The `Dispatcher` port as asyncio tasks: one for each released step of the executions that this process owns."""

import asyncio
import contextvars
import logging
import time
from collections.abc import Awaitable, Coroutine, Sequence
from typing import Any

from vouchflow.base.errors import ConflictError
from vouchflow.execution.ports import Chore, RunnerStatus, Turn
from vouchflow.local.background import tend_each
from vouchflow.local.presence import Presence
from vouchflow.service.assembly import Service
from vouchflow.service.readiness import require_ready
from vouchflow.storage.state import ExecutionState
from vouchflow.workflow.plan import PlannedStep

_log = logging.getLogger(__name__)

_DELIVERIES = 3


class TaskDispatcher:
    """A step has at most one task, and an execution one living process, so no delivery overlaps another."""

    service: Service

    def __init__(self, presence: Presence) -> None:
        self._presence = presence
        self._steps: dict[str, dict[str, asyncio.Task[None]]] = {}
        self._tasks: dict[asyncio.Task[None], tuple[str, str] | None] = {}
        self._is_closing = False

    def new_runner(self, execution_id: str) -> str:
        return self._presence.name

    async def start(self, state: ExecutionState) -> None:
        """This process is its runner, and is standing by already."""

    async def release(self, state: ExecutionState, turns: Sequence[Turn]) -> None:
        """Another living process finds its own turns when it next looks."""
        if state.runner == self._presence.name and state.status == "running" and not self._is_closing:
            plan = await self.service.engine.plan(state)
            for turn in turns:
                step = plan.by_id[turn.step_id]
                if state.steps[step.position] == "running" and step.id not in self._steps.get(state.id, ()):
                    task = self._spawn(self._deliver(state, step), (state.id, step.id))
                    self._steps.setdefault(state.id, {})[step.id] = task

    async def stop(self, state: ExecutionState) -> None:
        for task in self._steps.get(state.id, {}).values():
            # Cancelled a second time, it would be cut off while it records what it spent.
            if task is not asyncio.current_task() and not task.cancelling():
                task.cancel()

    async def runner_status(self, state: ExecutionState) -> RunnerStatus:
        """Until its deadline, an execution whose process is gone can still be taken over."""
        is_lost = state.is_overdue(time.time()) and not self._presence.is_alive(state.runner)
        return "lost" if is_lost else "alive"

    async def defer(self, chore: Chore) -> None:
        if not self._is_closing:
            self._spawn(self.service.sweep.do(chore))

    async def catch_up(self, takes_any: bool = False) -> None:
        """Act on what other processes did: admitted, approved or cancelled an execution, or died with it.

        Unless it `takes_any`, it takes over only executions that someone here waits for, or that hold one up.
        """
        stored, awaited = self.service.store.executions, self.service.engine.watchers.awaited
        running = [execution_id async for execution_id in stored.ids("running")]
        is_held_up = not takes_any and any(
            state.status == "queued" for state in await stored.states(list(awaited))
        )

        async def tend(execution_id: str) -> None:
            # Read only now: a state from before the others were tended could release a cancelled step.
            state = await stored.state(execution_id)
            if state is None:
                return
            if state.status == "running" and (takes_any or is_held_up or state.id in awaited):
                state = await self._taken_over(state)
            if state.runner == self._presence.name and state.status != "queued":
                await self.service.engine.resend(state)

        await tend_each(sorted({*running, *self._steps, *awaited}), tend)

    async def close(self, grace_seconds: float) -> None:
        """Start nothing more, and give calls in flight a moment, as dropping one has it paid for twice."""
        self._is_closing = True
        if self._tasks:
            try:
                await asyncio.wait(self._tasks, timeout=grace_seconds)
            finally:
                for task in self._tasks:
                    task.cancel()
                await asyncio.gather(*self._tasks, return_exceptions=True)

    async def _taken_over(self, state: ExecutionState) -> ExecutionState:
        """Take an execution whose process is gone, if this one would run it the way it was started."""
        service = self.service
        if self._presence.is_alive(state.runner) or state.is_overdue(time.time()):
            return state
        if service.forces_mock and not state.force_mock:
            return state
        try:
            if require_ready(service.providers_for(state), await service.engine.plan(state)) != state.is_mock:
                return state
        except ConflictError:
            return state
        return await service.engine.hand_over(state, self._presence.name)

    async def _deliver(self, released_in: ExecutionState, step: PlannedStep) -> None:
        """As the state machine does, deliver a step that crashes again, and in the end record it as failed."""
        service, execution_id = self.service, released_in.id
        is_first_try = True

        def run() -> Awaitable[None]:
            nonlocal is_first_try
            if step.for_each:
                return service.lanes.run_all(execution_id, step.id)
            # By a second try, the state that released the step may be out of date.
            state = released_in if is_first_try else None
            is_first_try = False
            return service.runner.run_step(execution_id, step.id, state=state)

        for _ in range(_DELIVERIES):
            try:
                await service.engine.persistently(execution_id, run)
                return
            except Exception:
                _log.exception("A step crashed", extra={"execution_id": execution_id, "step_id": step.id})
        await service.runner.record_crash(execution_id, step.id)

    def _spawn(
        self, work: Coroutine[Any, Any, None], step: tuple[str, str] | None = None
    ) -> asyncio.Task[None]:
        # A fresh context, or the task would log under the ids of whichever request or step released it.
        task = asyncio.get_running_loop().create_task(work, context=contextvars.Context())
        self._tasks[task] = step
        task.add_done_callback(self._reap)
        return task

    def _reap(self, task: asyncio.Task[None]) -> None:
        if step := self._tasks.pop(task):
            execution_id, step_id = step
            del self._steps[execution_id][step_id]
            if not self._steps[execution_id]:
                del self._steps[execution_id]
        if not task.cancelled() and (error := task.exception()):
            _log.error("Background work failed", exc_info=error)
