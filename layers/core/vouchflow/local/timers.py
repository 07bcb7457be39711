"""The `Timers` port as stored due times, which the server looks at every second."""

from collections.abc import Awaitable
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import Protocol

from vouchflow.local.background import tend_each
from vouchflow.service.cron import Cron
from vouchflow.storage.agenda import Agenda
from vouchflow.storage.ports import Delete, Key, Put, Row, Table, Write
from vouchflow.storage.records import Record, retry_on_conflict, version_of

# A laptop that wakes a little late should still send the morning's digest, but not last week's.
_LATEST = timedelta(hours=1)


class Tick(Protocol):
    def __call__(self, schedule_id: str, scheduled_at: datetime, *, missed: bool) -> Awaitable[None]: ...


class _Timer(Record):
    cron: str
    timezone: str
    due_at: float


class StoredTimers:
    def __init__(self, table: Table) -> None:
        self._table = table
        self._agenda = Agenda(table, "ticks")

    async def set(self, schedule_id: str, cron: str, timezone: str) -> None:
        async def attempt() -> None:
            row = await self._table.get(_key(schedule_id))
            await self._replace(schedule_id, row, _next_timer(cron, timezone, datetime.now(UTC)))

        await retry_on_conflict(attempt)

    async def clear(self, schedule_id: str) -> None:
        async def attempt() -> None:
            if row := await self._table.get(_key(schedule_id)):
                await self._replace(schedule_id, row, None)

        await retry_on_conflict(attempt)

    async def fire_due(self, tick: Tick, now: datetime | None = None) -> None:
        """Of the ticks that came while no server ran, only the latest is delivered."""
        now = now or datetime.now(UTC)
        due = [schedule_id async for schedule_id, _ in self._agenda.due(now.timestamp())]
        await tend_each(due, lambda each: retry_on_conflict(partial(self._fire, each, tick, now)))

    async def _fire(self, schedule_id: str, tick: Tick, now: datetime) -> None:
        row = await self._table.get(_key(schedule_id))
        if row is None or (timer := _Timer.decode(row)).due_at > now.timestamp():
            return
        cron = Cron(timer.cron, timer.timezone)
        due = datetime.fromtimestamp(timer.due_at, UTC)
        while (later := cron.next_after(max(due, now - _LATEST))) and later <= now:
            due = later
        await tick(schedule_id, due, missed=now - due > _LATEST)
        await self._replace(schedule_id, row, _next_timer(timer.cron, timer.timezone, now))

    async def _replace(self, schedule_id: str, row: Row | None, timer: _Timer | None) -> None:
        key, expect = _key(schedule_id), version_of(row)
        writes: list[Write] = [Put(key, timer.encode(), expect) if timer else Delete(key, expect)]
        was_due_at = _Timer.decode(row).due_at if row else None
        if timer:
            writes.append(self._agenda.add(schedule_id, timer.due_at))
        if was_due_at is not None and not (timer and timer.due_at == was_due_at):
            writes.append(self._agenda.remove(schedule_id, was_due_at))
        await self._table.write(writes)


def _key(schedule_id: str) -> Key:
    return Key("timers", schedule_id)


def _next_timer(cron: str, timezone: str, after: datetime) -> _Timer | None:
    due = Cron(cron, timezone).next_after(after)
    return _Timer(cron=cron, timezone=timezone, due_at=due.timestamp()) if due else None
