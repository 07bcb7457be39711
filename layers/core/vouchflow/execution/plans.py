"""Compiled plans. A workflow's version never changes, so its plan is compiled once for each process."""

import asyncio

from vouchflow.base.bounded import Bounded
from vouchflow.base.errors import NotFoundError
from vouchflow.base.limits import KIB, MIB
from vouchflow.storage.store import Store
from vouchflow.workflow.plan import Plan

_MOST_PLANS = 256
_QUICK_BYTES = 16 * KIB
_MOST_DEFINITION_BYTES = 8 * MIB


class Plans:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._recent: Bounded[tuple[str, int], Plan] = Bounded(_MOST_PLANS, _MOST_DEFINITION_BYTES)

    async def get(self, workflow_id: str, version: int) -> Plan:
        key = workflow_id, version
        if key in self._recent:
            self._recent.move_to_end(key)
            return self._recent[key]
        stored = await self._store.workflows.version(workflow_id, version)
        if stored is None:
            raise NotFoundError(f"The workflow has no version {version}.")
        definition = await self._store.bodies.load(stored.definition)
        # A very large one takes long enough to hold up every other execution.
        is_quick = stored.definition.size <= _QUICK_BYTES
        plan = Plan(definition) if is_quick else await asyncio.to_thread(Plan, definition)
        self._recent.keep(key, plan, stored.definition.size)
        return plan
