"""The periodic sweep. A process can die between any two calls; this finds what it left undone."""

import logging
import time
from collections.abc import Awaitable

from vouchflow.base.errors import UnavailableError
from vouchflow.execution.assembly import Runtime
from vouchflow.execution.ports import Chore
from vouchflow.service.purge import Purge
from vouchflow.service.timekeeper import Timekeeper
from vouchflow.service.webhooks import Webhooks
from vouchflow.storage import executions
from vouchflow.storage.state import ExecutionStatus

_log = logging.getLogger(__name__)

# Any number of executions may be queued or waiting, so each sweep looks at the next few.
_IDLE_PER_SWEEP = 50


class Sweep:
    def __init__(self, runtime: Runtime, timekeeper: Timekeeper, webhooks: Webhooks, purge: Purge) -> None:
        self._store = runtime.store
        self._engine = runtime.engine
        self._dispatcher = runtime.dispatcher
        self._approvals = runtime.approvals
        self._timekeeper = timekeeper
        self._webhooks = webhooks
        self._purge = purge
        self._looked_up_to: dict[ExecutionStatus, str | None] = {"queued": None, "waiting": None}

    async def run(self) -> None:
        store, now = self._store, time.time()
        async for execution_id in store.executions.ids("running"):
            await _isolated(execution_id, self._tend(execution_id))
        async for subject, _ in store.expiring_approvals.due(now):
            execution_id, _, step = subject.partition(":")
            await _isolated(execution_id, self._approvals.expire(execution_id, int(step)))
        async for execution_id, _ in store.unclosed_executions.due(now):
            await _isolated(execution_id, self._close(execution_id))
        async for schedule_id, _ in store.unset_timers.due(now):
            await _isolated(schedule_id, self._timekeeper.follow(schedule_id))
        await self._engine.admit()
        if await store.unsent_webhooks.has_due(now):
            await self._dispatcher.defer("webhooks")
        if await store.deleted_workflows.has_due(now):
            await self._dispatcher.defer("purge")
        for status, after in self._looked_up_to.items():
            rows = await store.table.page(executions.listing(status), after=after, limit=_IDLE_PER_SWEEP)
            self._looked_up_to[status] = rows[-1].key.sort if len(rows) == _IDLE_PER_SWEEP else None
            for row in rows:
                await _isolated(row.key.sort, self._tend(row.key.sort))

    async def do(self, chore: Chore) -> None:
        await (self._webhooks.send_due() if chore == "webhooks" else self._purge.run())

    async def _tend(self, execution_id: str) -> None:
        state = await self._engine.state(execution_id)
        if state is None or state.has_ended:
            return
        status = await self._dispatcher.runner_status(state)
        if status in ("stopped", "lost"):
            await self._engine.runner_ended(state.id, state.runner or "", status)
        elif state.is_overdue(time.time()):
            await self._engine.expire(state.id)
        else:
            if status == "not_started":
                await self._dispatcher.start(state)
            if state.status == "running":
                await self._engine.resend(state)

    async def _close(self, execution_id: str) -> None:
        if state := await self._engine.state(execution_id):
            await self._engine.close(state)
        else:
            await self._store.table.write([self._store.unclosed_executions.remove(execution_id)])


async def _isolated(record_id: str, work: Awaitable[None]) -> None:
    """One record's trouble must not keep the sweep from the others."""
    try:
        await work
    except UnavailableError as error:
        _log.warning("The sweep will try again", extra={"record_id": record_id, "cause": error.message})
    except Exception:
        _log.exception("The sweep could not tend a record", extra={"record_id": record_id})
