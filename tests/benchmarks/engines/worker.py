"""One engine in a process of its own. For each line `GRAPH RUNS AT_ONCE` it prints the seconds that those took."""

import asyncio
import sys
import time
from concurrent.futures import ThreadPoolExecutor

from tests.benchmarks.engines.graphs import TEXT

BE_DURABLE = "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;"
DURABILITY = "SELECT * FROM pragma_journal_mode, pragma_synchronous"
FULLY_DURABLE = ("wal", 2)


async def each_step_when_ready(graph, step):
    """Run `step(text, ms)` for each node as soon as those that it needs have ended."""

    async def run(node):
        texts = [await tasks[need] for need in node.needs]
        return await step(texts[0] if texts else TEXT, node.ms)

    tasks = {name: asyncio.create_task(run(node)) for name, node in graph.items()}
    assert set(await asyncio.gather(*tasks.values())) == {TEXT}


def _orders():
    for line in sys.stdin:
        name, runs, at_once = line.split()
        yield name, int(runs), int(at_once)


async def obey(run):
    """`run(name)` is a coroutine that runs one graph to its end."""

    async def keep_running(name, tickets):
        for _ in tickets:
            await run(name)

    for name, runs, at_once in _orders():
        tickets = iter(range(runs))
        started = time.perf_counter()
        await asyncio.gather(*(keep_running(name, tickets) for _ in range(at_once)))
        print(time.perf_counter() - started, flush=True)


def obey_in_threads(run):
    with ThreadPoolExecutor(32) as pool:
        for name, runs, at_once in _orders():
            started = time.perf_counter()
            list((pool.map if at_once > 1 else map)(run, [name] * runs))
            print(time.perf_counter() - started, flush=True)
