"""The `Dispatcher` port as asyncio tasks: one for each released step of the executions that this process owns."""

import asyncio
import contextvars
import logging
import time
from collections.abc import Awaitable, Coroutine, Sequence
from functools import partial
from typing import Any

from vouchflow.base.errors import ConflictError
from vouchflow.execution.ports import Chore, RunnerStatus, Turn
from vouchflow.local.background import tend_each
from vouchflow.local.presence import Presence
from vouchflow.service.assembly import Service
from vouchflow.service.readiness import require_ready
from vouchflow.storage.state import ExecutionState
from vouchflow.workflow.plan import Plan, PlannedStep

_log = logging.getLogger(__name__)

_DELIVERIES = 3


class TaskDispatcher:
    """A step has at most one task, and an execution one living process, so no delivery overlaps another."""

    service: Service

    def __init__(self, presence: Presence) -> None:
        self._presence = presence
        self._steps: dict[str, dict[str, asyncio.Task[None]]] = {}
        self._chores: set[asyncio.Task[None]] = set()
        self._is_closing = False

    def new_runner(self, execution_id: str) -> str:
        return self._presence.name

    async def start(self, state: ExecutionState) -> None:
        """This process is its runner, and is standing by already."""

    async def release(self, plan: Plan, state: ExecutionState, turns: Sequence[Turn], is_new: bool) -> None:
        """Another living process finds its own turns when it next looks."""
        if state.runner == self._presence.name and state.status == "running" and not self._is_closing:
            for turn in turns:
                step = plan.by_id[turn.step_id]
                if state.steps[step.position] == "running" and step.id not in self._steps.get(state.id, ()):
                    task = _spawn(self._deliver(state.id, step, state if is_new else None))
                    self._steps.setdefault(state.id, {})[step.id] = task

    async def stop(self, state: ExecutionState) -> None:
        for step_id, task in self._steps.get(state.id, {}).items():
            # Cancelled a second time, it would be cut off while it records what it spent.
            if task is not asyncio.current_task() and not task.cancelling():
                task.cancel()
                # One that has not begun never gets to forget itself.
                task.add_done_callback(partial(self._forget, state.id, step_id))

    async def runner_status(self, state: ExecutionState) -> RunnerStatus:
        """Until its deadline, an execution whose process is gone can still be taken over."""
        is_lost = state.is_overdue(time.time()) and not self._presence.is_alive(state.runner)
        return "lost" if is_lost else "alive"

    async def defer(self, chore: Chore) -> None:
        if not self._is_closing:
            task = _spawn(self._do(chore))
            self._chores.add(task)
            task.add_done_callback(self._chores.discard)

    async def catch_up(self, takes_any: bool = False) -> None:
        """Act on what other processes did: admitted, approved or cancelled an execution, or died with it.

        Unless it `takes_any`, it takes over only executions that someone here waits for, or that hold one up.
        """
        engine, stored = self.service.engine, self.service.store.executions
        awaited = engine.watchers.awaited

        async def is_wanted(state: ExecutionState) -> bool:
            if takes_any or state.id in awaited:
                return True
            return any(each.status == "queued" for each in await stored.states(list(awaited)))

        async def tend(execution_id: str) -> None:
            # Read only now: a state from before the others were tended could release a cancelled step.
            state = await stored.state(execution_id)
            if state is None:
                return
            if (
                state.status == "running"
                and not self._presence.is_alive(state.runner)
                and await is_wanted(state)
            ):
                state = await self._taken_over(state)
            if state.runner == self._presence.name:
                await engine.resend(state)

        running = [execution_id async for execution_id in stored.ids("running")]
        await tend_each(sorted({*running, *self._steps}), tend)
        if awaited:
            await engine.admit()

    async def close(self, grace_seconds: float) -> None:
        """Start nothing more, and give calls in flight a moment, as dropping one has it paid for twice."""
        self._is_closing = True
        if tasks := self._chores.union(*(steps.values() for steps in self._steps.values())):
            try:
                await asyncio.wait(tasks, timeout=grace_seconds)
            finally:
                for task in tasks:
                    task.cancel()
                await asyncio.gather(*tasks, return_exceptions=True)

    async def _taken_over(self, state: ExecutionState) -> ExecutionState:
        """Take an execution whose process is gone, if this one would run it the way it was started."""
        service = self.service
        if state.is_overdue(time.time()):
            return state
        if service.forces_mock and not state.force_mock:
            return state
        try:
            if require_ready(service.providers_for(state), await service.engine.plan(state)) != state.is_mock:
                return state
        except ConflictError:
            return state
        return await service.engine.hand_over(state, self._presence.name)

    async def _deliver(
        self, execution_id: str, step: PlannedStep, released_in: ExecutionState | None
    ) -> None:
        """As the state machine does, deliver a step that crashes again, and in the end record it as failed."""
        service = self.service

        def run() -> Awaitable[None]:
            if step.for_each:
                return service.lanes.run_all(execution_id, step.id)
            # Only the first try can count on nothing having happened since the release.
            nonlocal released_in
            state, released_in = released_in, None
            return service.runner.run_step(execution_id, step.id, released_in=state)

        try:
            for _ in range(_DELIVERIES):
                try:
                    return await service.engine.persistently(execution_id, run)
                except Exception:
                    _log.exception("A step crashed", extra={"execution_id": execution_id, "step_id": step.id})
            await service.runner.record_crash(execution_id, step.id)
        except Exception:
            _log.exception("A step's crash could not be recorded", extra={"execution_id": execution_id})
        finally:
            self._forget(execution_id, step.id)

    def _forget(self, execution_id: str, step_id: str, _: object = None) -> None:
        steps = self._steps.get(execution_id, {})
        if steps.pop(step_id, None) and not steps:
            del self._steps[execution_id]

    async def _do(self, chore: Chore) -> None:
        try:
            await self.service.sweep.do(chore)
        except Exception:
            _log.exception("Background work failed")


def _spawn(work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
    # A fresh context, or the task would log under the ids of whichever request or step released it.
    return asyncio.get_running_loop().create_task(work, context=contextvars.Context())
