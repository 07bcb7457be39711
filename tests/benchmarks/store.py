"""What a read costs with 1,000 and with 100,000 executions stored, and what deleting a workflow leaves."""

import asyncio
import sqlite3
import sys
import time
from collections import Counter
from contextlib import closing
from contextvars import ContextVar
from statistics import median
from typing import NamedTuple

from tests.benchmarks.harness import at_once, heading, ms, options, row, scratch, watching_the_loop
from tests.support.definitions import ask, flow, must_contain
from vouchflow.local.deployment import local_caller, open_local
from vouchflow.local.home import Home
from vouchflow.service.callers import Caller
from vouchflow.service.paging import PageRequest
from vouchflow.service.schedules import ScheduleRequest
from vouchflow.storage import audit

FEW, MANY, DOOMED = 1_000, 100_000, 10_000

ADMIN = local_caller()
ADA = Caller("ada", "user", "req_benchmark")

_PURGE_SECONDS = 200
_counts = ContextVar("counts", default=None)


class Cost(NamedTuple):
    rows: int
    instructions: int
    seconds: float


def count(name, amount=1):
    # Background work has a context of its own, so it is not counted.
    if (counts := _counts.get()) is not None:
        counts[name] += amount


def count_rows_read(table):
    def counting(read, rows_in):
        async def counted(*arguments, **keywords):
            found = await read(*arguments, **keywords)
            count("rows", rows_in(found))
            return found

        return counted

    table.get = counting(table.get, lambda _: 1)
    for name in ("get_many", "page", "counters"):
        setattr(table, name, counting(getattr(table, name), len))


async def cost_of(table, read):
    """SQLite's own count of instructions would show a scan that hands only a few rows to the port."""
    seconds = []
    for _ in range(9):
        started = time.perf_counter()
        await read()
        seconds.append(time.perf_counter() - started)
    counts = Counter()
    outer = _counts.set(counts)
    table._connection.set_progress_handler(lambda: count("instructions"), 1)
    await read()
    table._connection.set_progress_handler(None, 1)
    _counts.reset(outer)
    return Cost(counts["rows"], counts["instructions"], median(seconds))


async def run_many(service, caller, workflow, times, status="succeeded", *, is_varied=False):
    async def run(number):
        text = f"note {number} " * (3000 if is_varied and number % 50 == 0 else 1)
        key = str(number) if is_varied else None
        started = await service.executions.start(caller, workflow.id, {"text": text}, idempotency_key=key)
        assert (await service.executions.get(caller, started, wait=60)).status == status

    await at_once(32, run, range(times))


def reads(service, rare, cursor):
    def listing(caller=ADMIN, cursor=None, **filters):
        async def read():
            page = await service.executions.list(caller, PageRequest(cursor=cursor), **filters)
            assert len(page.items) == PageRequest().limit

        return read

    return {
        "The newest 50 executions": listing(),
        "A page among the oldest, by cursor": listing(cursor=cursor),
        "Those that failed": listing(status="failed"),
        "Those of one workflow": listing(workflow_id=rare.id),
        "Those of one workflow that failed": listing(workflow_id=rare.id, status="failed"),
        "One user's own": listing(ADA),
        "The newest 50 audit events": lambda: service.audit.list(ADMIN, PageRequest()),
        "Metrics": lambda: service.metrics.read(ADMIN),
    }


async def compare_reads(service, many):
    """Every filter matches only the oldest executions, so a scan would have to pass all the others."""
    table = service.store.table
    count_rows_read(table)
    rare = await service.workflows.create(ADA, flow(ask("a", "{{input.absent}}")))
    usual = await service.workflows.create(ADMIN, flow(ask("a", "{{input.text}}")))
    await run_many(service, ADA, rare, 120, "failed")
    measures = reads(service, rare, (await service.executions.list(ADMIN, PageRequest())).next_cursor)

    costs = []
    for more in (FEW - 120, many - FEW):
        await run_many(service, ADMIN, usual, more)
        costs.append({name: await cost_of(table, read) for name, read in measures.items()})
    assert (await service.metrics.read(ADMIN)).executions["started"] == many

    heading(f"With {FEW:,}, then {many:,} executions stored", "Rows read", "SQLite instructions", "Time")
    faults = []
    for name in measures:
        few, more = (each[name] for each in costs)
        row(
            name,
            f"{few.rows:,}, then {more.rows:,}",
            f"{few.instructions:,}, then {more.instructions:,}",
            f"{ms(few.seconds)}, then {ms(more.seconds)}",
        )
        # Metrics have rows for each clock hour, and a run may reach into a second.
        if more.rows > 2 * few.rows or more.instructions > 3 * few.instructions:
            faults.append(f"{name}: the work grows with the store.")
    return faults


def stored(home):
    """Every row and blob, read behind the product's back. Audit events are meant to stay."""
    with closing(sqlite3.connect(home.path / "store.sqlite3")) as raw:
        rows = set(raw.execute("SELECT partition, sort FROM rows WHERE partition != ?", (audit.PARTITION,)))
    return rows, set((home.path / "blobs").glob("*/**/*"))


async def delete_a_workflow(service, home, executions):
    """It has all that a workflow can leave: verifications, cache entries, blobs, keys and a schedule."""
    before = stored(home)
    step = ask("a", "{{input.text}}", cacheSeconds=3600, verification=must_contain("MOCK"))
    doomed = await service.workflows.create(ADMIN, flow(step))
    yearly = ScheduleRequest(cron="0 0 29 2 *", input={"text": "note " * 14_000})
    await service.schedules.create(ADMIN, doomed.id, yearly)
    await run_many(service, ADMIN, doomed, executions, is_varied=True)
    added = [now - earlier for now, earlier in zip(stored(home), before, strict=True)]

    async with watching_the_loop() as loop, asyncio.timeout(_PURGE_SECONDS):
        started = time.perf_counter()
        await service.workflows.delete(ADMIN, doomed.id)
        answered = time.perf_counter() - started
        while await service.store.deleted_workflows.has_due(float("inf")):
            await asyncio.sleep(0.05)
        purged = time.perf_counter() - started
    rows, blobs = (now ^ earlier for now, earlier in zip(stored(home), before, strict=True))

    heading(f"Deleting a workflow with {executions:,} executions", "")
    row("Its rows", len(added[0]))
    row("Its blobs and their folders", len(added[1]))
    row("The answer comes after", ms(answered))
    row("The purge, in the background, ends after", f"{purged:.1f} s")
    row("The event loop's longest stall meanwhile", ms(loop.stall))
    row("Rows left behind or wrongly removed, audit events apart", len(rows))
    row("Blobs and folders left behind or wrongly removed", len(blobs))
    return [f"The deletion left a difference: {each}" for each in [*rows, *blobs][:5]]


async def measure(home, shrink):
    async with open_local(home, mock=True, environment={}) as service:
        faults = await compare_reads(service, MANY // shrink)
        return faults + await delete_a_workflow(service, home, DOOMED // shrink)


def main():
    shrink = options(__doc__).parse_args().shrink
    with scratch() as folder:
        sys.exit("\n".join(asyncio.run(measure(Home(folder), shrink))) or None)


if __name__ == "__main__":
    main()
