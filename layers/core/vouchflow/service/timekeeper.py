"""Keeps each schedule's timer as its record says. The two cannot change in one write, so a note bridges them."""

from vouchflow.execution.ports import Timers
from vouchflow.storage.ports import Delete, Put
from vouchflow.storage.records import retry_on_conflict, version_of
from vouchflow.storage.schedules import ScheduleRecord, schedule_key
from vouchflow.storage.store import Store


class Timekeeper:
    def __init__(self, store: Store, timers: Timers) -> None:
        self._store = store
        self._timers = timers

    def noting(self, schedule_id: str) -> Put:
        """The write to make with every change of a schedule. The sweep follows a note that was left."""
        return self._store.unset_timers.add(schedule_id)

    async def follow(self, schedule_id: str) -> None:
        table, note_key = self._store.table, self._store.unset_timers.key(schedule_id)

        async def attempt() -> None:
            note = await table.get(note_key)
            row = await table.get(schedule_key(schedule_id))
            schedule = ScheduleRecord.decode(row) if row else None
            if schedule and schedule.enabled:
                await self._timers.set(schedule_id, schedule.cron, schedule.timezone)
            else:
                await self._timers.clear(schedule_id)
            # A change made meanwhile has replaced or removed the note, and then this goes round again.
            await table.write([Delete(note_key, expect=version_of(note))])

        await retry_on_conflict(attempt)
