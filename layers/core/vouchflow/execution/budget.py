"""`budgetUsd`: every request first reserves the most that it could cost, and then settles what it did."""

import asyncio
import itertools
import os
import random
import time
from contextlib import suppress

from vouchflow.base.errors import UnavailableError, VouchflowError
from vouchflow.execution.results import Unit
from vouchflow.storage import executions
from vouchflow.storage.ports import Key, Put, Row, Table
from vouchflow.storage.records import Record, outlast_outage, retry_on_conflict, version_of
from vouchflow.storage.rollups import NANO, nanodollars

_SETTLING_SECONDS = 30
_FIRST_PAUSE_SECONDS = 0.01
_LONGEST_PAUSE_SECONDS = 0.25


class Reservation(Record):
    unit: str
    delivery: str
    nanodollars: int
    expires_at: float


class Ledger(Record):
    spent_nanodollars: int = 0
    reservations: dict[str, Reservation] = {}


def ledger_key(execution_id: str) -> Key:
    return Key(executions.partition(execution_id), "budget")


class SharedBudget:
    """One delivery's handle on an execution's budget."""

    def __init__(self, table: Table, execution_id: str, unit: Unit, budget_usd: float) -> None:
        self._table = table
        self._key = ledger_key(execution_id)
        self._unit = str(unit)
        self._delivery = os.urandom(6).hex()
        self._numbers = itertools.count()
        self._cap = nanodollars(budget_usd)

    async def reserve(self, worst_case_usd: float, seconds: float) -> str:
        name = f"{self._delivery}:{next(self._numbers)}"
        amount = nanodollars(worst_case_usd)
        pause = _FIRST_PAUSE_SECONDS
        while not await retry_on_conflict(lambda: self._try_to_reserve(name, amount, seconds)):
            await asyncio.sleep(random.uniform(pause / 2, pause))
            pause = min(pause * 2, _LONGEST_PAUSE_SECONDS)
        return name

    async def _try_to_reserve(self, name: str, amount: int, seconds: float) -> bool:
        row, ledger = await self._read()
        now = time.time()
        for key, held in list(ledger.reservations.items()):
            # Its delivery died: it has expired, or this one would not be running. Its request may have been billed.
            if held.expires_at <= now or (held.unit == self._unit and held.delivery != self._delivery):
                ledger.spent_nanodollars += ledger.reservations.pop(key).nanodollars
        if ledger.spent_nanodollars + amount > self._cap:
            raise VouchflowError(
                f"The next call could cost up to ${amount / NANO:.6g}, and ${ledger.spent_nanodollars / NANO:.6g} "
                f"of the budget of ${self._cap / NANO:.6g} is spent. Raise budgetUsd, or lower maxTokens.",
                code="budget_exceeded",
            )
        in_flight = sum(held.nanodollars for held in ledger.reservations.values())
        if ledger.spent_nanodollars + in_flight + amount > self._cap:
            return False
        ledger.reservations[name] = Reservation(
            unit=self._unit,
            delivery=self._delivery,
            nanodollars=amount,
            expires_at=now + seconds + _SETTLING_SECONDS,
        )
        await self._write(row, ledger)
        return True

    async def settle(self, reservation: str, cost_usd: float | None) -> None:
        async def attempt() -> None:
            row, ledger = await self._read()
            if held := ledger.reservations.pop(reservation, None):
                ledger.spent_nanodollars += held.nanodollars if cost_usd is None else nanodollars(cost_usd)
                await self._write(row, ledger)

        # Raising would throw away the answer. A reservation that is left expires, and counts in full.
        with suppress(UnavailableError):
            await outlast_outage(lambda: retry_on_conflict(attempt), time.time() + _SETTLING_SECONDS)

    async def _read(self) -> tuple[Row | None, Ledger]:
        # Locally only the execution's own process writes its ledger, so `peek` misses no write.
        row = await self._table.peek(self._key)
        return row, Ledger.decode(row) if row else Ledger()

    async def _write(self, row: Row | None, ledger: Ledger) -> None:
        await self._table.write([Put(self._key, ledger.encode(), expect=version_of(row))])
