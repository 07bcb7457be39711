"""One engine in a process of its own. For each line `GRAPH RUNS AT_ONCE` it prints the seconds that those took."""

import asyncio
import sys
import time
from concurrent.futures import ThreadPoolExecutor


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
