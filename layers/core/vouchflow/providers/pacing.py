"""How many requests one instance is sent at once, and how that gives way after a 429."""

import asyncio
import heapq
import time
from itertools import count

from vouchflow.sdk import ProviderError

_CALM_AFTER_SECONDS = 60


class Pace:
    """Seats for requests. A 429 pauses them all and halves their number, and successes win them back."""

    def __init__(self, name: str, seats: int) -> None:
        self._name = name
        self._most_seats = seats
        self._seats = float(seats)
        self._taken = 0
        self._resume_at = 0.0
        self._resume: asyncio.TimerHandle | None = None
        self._waiting: list[tuple[int, int, asyncio.Future[None]]] = []
        self._arrivals = count()

    def try_enter(self) -> bool:
        if self._waiting or not self._has_room():
            return False
        self._taken += 1
        return True

    async def enter(self, attempt: int, deadline: float) -> None:
        """Wait for a seat. Later attempts go first, so that no call runs out of them while others succeed."""
        if self._resume_at >= deadline:
            message = f"{self._name} has asked for a pause that outlasts the step's deadline."
            raise ProviderError("rate_limited", message, retryable=False)
        turn = asyncio.get_running_loop().create_future()
        heapq.heappush(self._waiting, (-attempt, next(self._arrivals), turn))
        self._admit()
        try:
            async with asyncio.timeout(deadline - time.time()):
                await turn
        except BaseException:
            if not turn.cancel() and not turn.cancelled():
                self.leave(succeeded=False)
            raise

    def leave(self, *, succeeded: bool) -> None:
        self._taken -= 1
        if succeeded and self._seats < self._most_seats:
            calm = time.time() > self._resume_at + _CALM_AFTER_SECONDS
            self._seats = min(self._most_seats if calm else self._seats + 1 / self._seats, self._most_seats)
        if self._waiting:
            self._admit()

    def slow_down(self, seconds: float) -> None:
        self._seats = max(1, min(self._seats, self._taken / 2))
        if time.time() + seconds > self._resume_at:
            self._resume_at = time.time() + seconds
            if self._resume:
                self._resume.cancel()
            self._resume = asyncio.get_running_loop().call_later(seconds, self._end_pause)

    def _end_pause(self) -> None:
        self._resume = None
        self._admit()

    def _has_room(self) -> bool:
        return self._resume is None and self._taken + 1 <= self._seats

    def _admit(self) -> None:
        while self._waiting and self._has_room():
            turn = heapq.heappop(self._waiting)[-1]
            if not turn.done():
                self._taken += 1
                turn.set_result(None)
