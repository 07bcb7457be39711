"""Waiting for an execution to change."""

import asyncio
import time
from collections.abc import Callable
from typing import TypeAlias

from vouchflow.base.errors import VouchflowError
from vouchflow.storage.executions import Executions
from vouchflow.storage.state import ExecutionState

_POLL_SECONDS = 0.25

Condition: TypeAlias = Callable[[ExecutionState], bool]


class Watchers:
    """A change made in this process is told at once. One made elsewhere is found by polling."""

    def __init__(self, executions: Executions) -> None:
        self._executions = executions
        self._waiting: dict[str, dict[asyncio.Future[ExecutionState], Condition]] = {}

    async def wait(self, execution_id: str, condition: Condition, seconds: float) -> ExecutionState | None:
        """The state once the condition holds or the time is up, or None if the execution is gone."""
        until = time.monotonic() + seconds
        told: asyncio.Future[ExecutionState] = asyncio.get_running_loop().create_future()
        waiting = self._waiting.setdefault(execution_id, {})
        waiting[told] = condition
        try:
            while not told.done():
                state = await self._executions.state(execution_id)
                left = until - time.monotonic()
                if state is None or condition(state) or left <= 0:
                    return state
                await asyncio.wait([told], timeout=min(left, _POLL_SECONDS))
            return told.result()
        finally:
            del waiting[told]
            if not waiting:
                del self._waiting[execution_id]

    @property
    def awaited(self) -> set[str]:
        return set(self._waiting)

    def tell(self, state: ExecutionState) -> None:
        for told, condition in self._waiting.get(state.id, {}).items():
            if not told.done() and condition(state):
                told.set_result(state)

    def fail(self, execution_id: str, error: VouchflowError) -> None:
        """Raise `error` in those who wait, when the execution cannot move on and cannot even store why."""
        for told in self._waiting.get(execution_id, {}):
            if not told.done():
                told.set_exception(error)
