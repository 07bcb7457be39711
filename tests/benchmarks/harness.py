"""What the benchmarks share: their options, their tables, a scratch folder, and a watch on the event loop."""

import argparse
import asyncio
import tempfile
import time
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path
from types import SimpleNamespace

from scripts.aws_tools import TOOLS

UNLIMITED = dict.fromkeys(
    ("RATE_LIMIT_PER_MINUTE", "EXECUTION_RATE_LIMIT_PER_MINUTE", "PROBE_RATE_LIMIT_PER_MINUTE"), "1000000"
)


def options(description):
    """A parser whose `shrink` is what to divide sizes by."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument(
        "--quick", dest="shrink", action="store_const", const=10, default=1, help="a tenth of the size"
    )
    return parser


def heading(*columns):
    print()
    row(*columns)
    print("|---" * len(columns) + "|")


def row(*cells):
    print("|", " | ".join(f"{cell:,}" if isinstance(cell, int) else cell for cell in cells), "|", flush=True)


def ms(seconds):
    return f"{seconds * 1000:,.{0 if seconds >= 0.1 else 1}f} ms"


@contextmanager
def scratch():
    """Beside the checkout, because /tmp may be held in memory, where a commit costs nothing."""
    TOOLS.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=TOOLS) as folder:
        yield Path(folder)


async def at_once(workers, work, items):
    """Await `work(item)` for every item, this many at a time."""
    remaining = iter(items)

    async def work_through():
        for item in remaining:
            await work(item)

    await asyncio.gather(*(work_through() for _ in range(workers)))


@asynccontextmanager
async def watching_the_loop():
    """Gives `.stall`: the most CPU time for which a timer on this event loop was kept waiting."""
    seen = SimpleNamespace(stall=0.0, tick=time.thread_time())

    def note():
        now = time.thread_time()
        seen.stall, seen.tick = max(seen.stall, now - seen.tick), now

    async def keep_ticking():
        while True:
            note()
            await asyncio.sleep(0.002)

    ticking = asyncio.create_task(keep_ticking())
    try:
        yield seen
    finally:
        note()
        ticking.cancel()
