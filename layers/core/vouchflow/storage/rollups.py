"""Hourly counters, so that metrics cost the same to read however much has run."""

from bisect import bisect_left
from collections.abc import Mapping
from typing import NamedTuple

from vouchflow.storage.ports import Add, Key, Table

PARTITION = "metrics"
HOUR_SECONDS = 3600
NANO = 10**9
"""Counters hold whole numbers, so money is counted in billionths of a dollar."""

_MOST_NANODOLLARS = 10**15
"""Providers report their own cost, and an absurd figure must not overflow a counter."""

LATENCY_BOUNDS_MS = (5, 10, 25, 50, 100, 250, 500, 1000, 2500, 5000, 10_000, 30_000, 60_000, 240_000, 900_000)


class Rollup(NamedTuple):
    hour: int
    subject: tuple[str, ...]
    counts: Mapping[str, int]


def nanodollars(usd: float) -> int:
    return round(min(usd * NANO, _MOST_NANODOLLARS))


def counting(at: float, subject: str, amounts: Mapping[str, int]) -> Add:
    """Count towards a subject such as `http` or `provider:tavily:web.search`."""
    return Add(Key(PARTITION, f"{int(at // HOUR_SECONDS):08}:{subject}"), amounts)


def timing(milliseconds: float) -> dict[str, int]:
    bucket = min(bisect_left(LATENCY_BOUNDS_MS, milliseconds), len(LATENCY_BOUNDS_MS) - 1)
    return {f"within:{LATENCY_BOUNDS_MS[bucket]}": 1, "microseconds": round(milliseconds * 1000)}


async def since(table: Table, hour: int) -> list[Rollup]:
    found = await table.counters(PARTITION, start=f"{hour:08}")
    return [Rollup(int(sort[:8]), tuple(sort[9:].split(":")), counts) for sort, counts in found.items()]
