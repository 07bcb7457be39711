"""Time limits for what every step does. They act like `asyncio.timeout`, at a fraction of its cost.

Hardly any of them runs out, so they share one timer, which is only ever set for the earliest.
"""

import asyncio
import math
from types import TracebackType


class Deadlines:
    def __init__(self) -> None:
        self._open: dict[Deadline, float] = {}
        self._timer: asyncio.TimerHandle | None = None
        self._loop: asyncio.AbstractEventLoop | None = None
        self._rings_at = math.inf

    def after(self, seconds: float) -> "Deadline":
        """Use it in a `with`. When the time is up, its block is cancelled and `TimeoutError` is raised."""
        task = asyncio.current_task()
        assert task
        loop = task.get_loop()
        deadline = Deadline(task, self._open)
        self._open[deadline] = due_at = loop.time() + seconds
        if due_at < self._rings_at or loop is not self._loop:
            self._set_timer(loop, due_at)
        return deadline

    def _set_timer(self, loop: asyncio.AbstractEventLoop, due_at: float) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer, self._loop, self._rings_at = loop.call_at(due_at, self._ring, loop), loop, due_at

    def _ring(self, loop: asyncio.AbstractEventLoop) -> None:
        # The loop may ring a tick of its clock early.
        now, self._rings_at = max(loop.time(), self._rings_at), math.inf
        for deadline in [deadline for deadline, due_at in self._open.items() if due_at <= now]:
            deadline.expire()
        if self._open:
            self._set_timer(loop, min(self._open.values()))


class Deadline:
    __slots__ = ("_earlier_cancels", "_open", "_task")

    def __init__(self, task: asyncio.Task[object], still_open: dict["Deadline", float]) -> None:
        self._task = task
        self._open = still_open
        self._earlier_cancels = task.cancelling()

    def expire(self) -> None:
        del self._open[self]
        self._task.cancel()

    def __enter__(self) -> None:
        pass

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, _: TracebackType | None
    ) -> None:
        has_expired = self._open.pop(self, None) is None
        # If someone else has cancelled the task too, it stays cancelled.
        if has_expired and self._task.uncancel() <= self._earlier_cancels and kind is asyncio.CancelledError:
            raise TimeoutError from error
