"""Metrics, read from the hourly roll-ups that every process adds to."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

from vouchflow.base.errors import InvalidError
from vouchflow.service import views
from vouchflow.service.access import Access
from vouchflow.service.callers import Caller
from vouchflow.storage import rollups
from vouchflow.storage.ports import Table
from vouchflow.storage.rollups import HOUR_SECONDS, LATENCY_BOUNDS_MS, NANO, Rollup

MOST_WINDOW_HOURS = 31 * 24


class Metrics:
    def __init__(self, table: Table, access: Access) -> None:
        self._table = table
        self._access = access

    async def record_request(self, status: int, seconds: float | None) -> None:
        """A long poll gives no `seconds`, since its wait is not latency."""
        amounts = {f"status:{status}": 1, **({} if seconds is None else rollups.timing(seconds * 1000))}
        await self._table.add(rollups.counting(time.time(), "http", amounts))

    async def read(self, caller: Caller, window_hours: int = 24) -> views.Metrics:
        """The window is this clock hour and those before it."""
        await self._access.require(caller, "metrics:read")
        if not 1 <= window_hours <= MOST_WINDOW_HOURS:
            raise InvalidError(f"windowHours takes 1 to {MOST_WINDOW_HOURS}.")
        first = int(time.time() // HOUR_SECONDS) - window_hours + 1
        found = await rollups.since(self._table, first)
        by_hour: defaultdict[int, list[Rollup]] = defaultdict(list)
        by_subject: defaultdict[tuple[str, ...], Counter[str]] = defaultdict(Counter)
        for rollup in found:
            by_hour[rollup.hour].append(rollup)
            by_subject[rollup.subject].update(rollup.counts)

        http, spent = _total(found, "http"), _named(_total(found, "provider"), "nanodollars")
        started = {
            subject[1]: counts["started"] for subject, counts in by_subject.items() if subject[0] == "user"
        }
        users = [
            views.Spender(owner=owner, executions=started.get(owner, 0), cost_usd=spent.get(owner, 0) / NANO)
            for owner in sorted(started | spent)
        ]
        statuses = _named(http, "status")
        return views.Metrics(
            window_hours=window_hours,
            http=views.HttpMetrics(
                requests=sum(statuses.values()), statuses=statuses, latency=_latency(http)
            ),
            providers=[_provider(*each) for each in sorted(by_subject.items()) if each[0][0] == "provider"],
            executions=_total(found, "user"),
            users=sorted(users, key=lambda user: -user.cost_usd),
            cost_usd=sum(spent.values()) / NANO,
            hours=[_hour(hour, by_hour[hour]) for hour in range(first, first + window_hours)],
        )


def _total(found: Iterable[Rollup], kind: str) -> Counter[str]:
    total: Counter[str] = Counter()
    for rollup in found:
        if rollup.subject[0] == kind:
            total.update(rollup.counts)
    return total


def _named(counts: Mapping[str, int], family: str) -> dict[str, int]:
    """The counters called `family:name`, by name."""
    return {name.partition(":")[2]: count for name, count in counts.items() if name.startswith(f"{family}:")}


def _cost(counts: Counter[str]) -> float:
    return sum(_named(counts, "nanodollars").values()) / NANO


def _timed(counts: Counter[str]) -> int:
    return sum(_named(counts, "within").values())


def _latency(counts: Counter[str]) -> views.Latency:
    buckets = [(bound, counts[f"within:{bound}"]) for bound in LATENCY_BOUNDS_MS]
    timed = _timed(counts)

    def percentile(share: float) -> int | None:
        seen = 0
        for bound, count in buckets:
            seen += count
            if count and seen >= share * timed:
                return bound
        return None

    mean = round(counts["microseconds"] / timed / 1000, 1) if timed else None
    return views.Latency(mean_ms=mean, p50_ms=percentile(0.5), p95_ms=percentile(0.95))


def _provider(subject: tuple[str, ...], counts: Counter[str]) -> views.ProviderMetrics:
    _, provider, capability, kind = subject
    return views.ProviderMetrics(
        provider=provider,
        capability=capability,
        calls=_timed(counts),
        errors=counts["errors"],
        input_tokens=counts["input_tokens"],
        output_tokens=counts["output_tokens"],
        cost_usd=_cost(counts),
        unpriced_calls=counts["unpriced"],
        is_mock=kind == "mock",
        latency=_latency(counts),
    )


def _hour(hour: int, found: list[Rollup]) -> views.Hour:
    http, calls = _total(found, "http"), _total(found, "provider")
    statuses = _named(http, "status")
    return views.Hour(
        start=views.moment(hour * HOUR_SECONDS),
        requests=sum(statuses.values()),
        server_errors=sum(count for status, count in statuses.items() if status.startswith("5")),
        http_latency=_latency(http),
        calls=_timed(calls),
        call_errors=calls["errors"],
        call_latency=_latency(calls),
        cost_usd=_cost(calls),
        executions=_total(found, "user"),
    )
