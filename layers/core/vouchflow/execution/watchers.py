"""Waiting for an execution to change."""

import asyncio
import time
from collections.abc import Callable
from typing import TypeAlias

from vouchflow.base.errors import VouchflowError
from vouchflow.storage.executions import Executions
from vouchflow.storage.state import ExecutionState

_FIRST_PAUSE_SECONDS = 0.04
_LONGEST_PAUSE_SECONDS = 0.25
_MOST_POLLS_A_SECOND = 500

Condition: TypeAlias = Callable[[ExecutionState], bool]


class Watchers:
    """A change made in this process is told at once. One made elsewhere is found by polling."""

    def __init__(self, executions: Executions) -> None:
        self._executions = executions
        self._waiting: dict[str, dict[asyncio.Future[ExecutionState | None], Condition]] = {}

    async def wait(
        self, state: ExecutionState, condition: Condition, seconds: float
    ) -> ExecutionState | None:
        """The state, just read, once the condition holds or the time is up. None if the execution is gone."""
        execution_id, until = state.id, time.monotonic() + seconds
        latest: ExecutionState | None = state
        pause = _FIRST_PAUSE_SECONDS
        while latest and not condition(latest) and (left := until - time.monotonic()) > 0:
            # Thousands that wait must not keep the process from the work that they wait for.
            share = len(self._waiting) / _MOST_POLLS_A_SECOND
            told = await self._told(execution_id, condition, min(left, max(pause, share)))
            pause = min(pause * 1.5, _LONGEST_PAUSE_SECONDS)
            latest = told or await self._executions.state(execution_id)
        return latest

    async def _told(self, execution_id: str, condition: Condition, seconds: float) -> ExecutionState | None:
        loop = asyncio.get_running_loop()
        told: asyncio.Future[ExecutionState | None] = loop.create_future()
        timer = loop.call_later(seconds, _give_up, told)
        waiting = self._waiting.setdefault(execution_id, {})
        waiting[told] = condition
        try:
            return await told
        finally:
            timer.cancel()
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


def _give_up(told: asyncio.Future[ExecutionState | None]) -> None:
    if not told.done():
        told.set_result(None)
