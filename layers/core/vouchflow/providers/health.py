"""Passive health, shared between processes through the table.

Only a failure, or the first success after one, is written. Reads are kept for a while, and are repeated only
where they could change something. Writes are unconditional: a lost count only delays a change of status.
"""

import logging
import time
from collections.abc import Sequence
from datetime import UTC, datetime

from vouchflow.base.errors import UnavailableError
from vouchflow.base.model import Failure
from vouchflow.providers.instance import Instance
from vouchflow.providers.status import ProviderHealth
from vouchflow.storage.ports import Delete, Key, Put, Table, Write, WriteConflictError
from vouchflow.storage.records import Record

_PARTITION = "provider-health"
_READ_EVERY_SECONDS = 30
_WRITE_EVERY_SECONDS = 10
_TRIED_LAST_SECONDS = 60
_FORGOTTEN_SECONDS = 300
_FAILURES_UNTIL_UNHEALTHY = 3

# Every user can read health, and a vendor's own message may quote one user's request.
_SYMPTOMS = {
    "timeout": "It did not answer in time.",
    "rate_limited": "It is limiting requests.",
    "provider_unavailable": "It reports a fault of its own.",
    "network_error": "It could not be reached.",
    "quota_exceeded": "Its credit or quota is used up.",
    "auth_failed": "It refused the key.",
}
_LASTING = ("quota_exceeded", "auth_failed")

_log = logging.getLogger(__name__)


class _Trouble(Record):
    failures: int
    code: str
    at: float

    @property
    def is_serious(self) -> bool:
        serious = self.failures >= _FAILURES_UNTIL_UNHEALTHY or self.code in _LASTING
        return serious and time.time() < self.at + _TRIED_LAST_SECONDS


class Health:
    def __init__(self, table: Table) -> None:
        self._table = table
        self._troubles: dict[str, _Trouble] = {}
        self._read_at = 0.0

    async def order(self, chain: Sequence[Instance]) -> Sequence[Instance]:
        """The chain with its unhealthy instances last."""
        matters = len(chain) > 1 or self._troubles or not self._read_at
        if matters and time.time() > self._read_at + _READ_EVERY_SECONDS:
            await self._read()
        if not self._troubles:
            return chain
        return sorted(chain, key=lambda each: self._describe(each.name).status == "unhealthy")

    async def note_success(self, name: str) -> None:
        if self._troubles.pop(name, None):
            await self._write(Delete(Key(_PARTITION, name)))

    async def note_failure(self, name: str, code: str) -> None:
        if code not in _SYMPTOMS:
            return
        now = time.time()
        before = self._recent(name)
        if before and before.is_serious and now < before.at + _WRITE_EVERY_SECONDS:
            before.failures += 1
            return
        self._troubles[name] = trouble = _Trouble(
            failures=before.failures + 1 if before else 1, code=code, at=now
        )
        await self._write(
            Put(Key(_PARTITION, name), trouble.encode(), expires_at=int(now) + _FORGOTTEN_SECONDS)
        )

    async def report(self, names: Sequence[str]) -> list[ProviderHealth]:
        await self._read()
        return [self._describe(name) for name in names]

    def _recent(self, name: str) -> _Trouble | None:
        trouble = self._troubles.get(name)
        return trouble if trouble and time.time() < trouble.at + _FORGOTTEN_SECONDS else None

    def _describe(self, name: str) -> ProviderHealth:
        trouble = self._recent(name)
        if trouble is None:
            return ProviderHealth(provider=name)
        return ProviderHealth(
            provider=name,
            status="unhealthy" if trouble.is_serious else "degraded",
            consecutive_failures=trouble.failures,
            last_error=Failure(code=trouble.code, message=_SYMPTOMS.get(trouble.code, "It failed.")),
            last_failure_at=datetime.fromtimestamp(trouble.at, UTC),
        )

    # Health is advice. A call, perhaps already paid for, must not fail for the want of it.

    async def _read(self) -> None:
        self._read_at = time.time()
        try:
            rows = await self._table.page(_PARTITION, limit=100)
            self._troubles = {row.key.sort: _Trouble.decode(row) for row in rows}
        except UnavailableError:
            _log.warning("Provider health could not be read", exc_info=True)

    async def _write(self, write: Write) -> None:
        try:
            await self._table.write([write])
        except (UnavailableError, WriteConflictError):
            _log.warning("Provider health could not be stored", exc_info=True)
