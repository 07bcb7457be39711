"""What a deployment must provide to run things. Every call may be repeated, and is then harmless."""

from collections.abc import Awaitable, Callable, Sequence
from typing import Literal, Protocol, TypeAlias

from msgspec import Struct

from vouchflow.storage.state import ExecutionState
from vouchflow.workflow.plan import Plan

Chore: TypeAlias = Literal["webhooks", "purge"]
RunnerStatus: TypeAlias = Literal["alive", "not_started", "stopped", "lost"]

Guard: TypeAlias = Callable[[str, Callable[[], Awaitable[None]]], Awaitable[None]]
"""Runs a unit's work while no other delivery of it does, and drops it if the execution ends."""


class Turn(Struct, frozen=True, gc=False):
    """Something that a step waits for: its `start`, or for an approval the `decision` as well."""

    step_id: str
    kind: Literal["start", "decision"] = "start"


class Dispatcher(Protocol):
    def new_runner(self, execution_id: str) -> str:
        """Name what will run an execution that is about to be stored."""
        ...

    async def start(self, state: ExecutionState) -> None:
        """Have a stored execution's runner stand by for its turns."""
        ...

    async def release(self, plan: Plan, state: ExecutionState, turns: Sequence[Turn], is_new: bool) -> None:
        """Let these turns go on. A step that has already ended does nothing with its turn.

        With `is_new`, the write that released them has only just ended, so none can have been taken yet.
        """
        ...

    async def stop(self, state: ExecutionState) -> None:
        """Drop the work of an execution that was cancelled, interrupted or timed out."""
        ...

    async def runner_status(self, state: ExecutionState) -> RunnerStatus:
        """Whether an active execution still has its runner. `stopped` means that a person stopped it."""
        ...

    async def defer(self, chore: Chore) -> None:
        """Have `Sweep.do` run soon, without waiting for it. The periodic sweep makes up for a lost one."""
        ...


class Timers(Protocol):
    """Calls `Schedules.tick` at the times that a five-field Unix cron expression gives."""

    async def set(self, schedule_id: str, cron: str, timezone: str) -> None: ...

    async def clear(self, schedule_id: str) -> None: ...
