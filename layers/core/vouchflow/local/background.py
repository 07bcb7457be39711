"""Work that a process repeats for as long as it lives."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from contextlib import asynccontextmanager

from vouchflow.base.errors import UnavailableError

_log = logging.getLogger(__name__)


@asynccontextmanager
async def repeating(work: Callable[[], Awaitable[None]], seconds: float) -> AsyncIterator[None]:
    async def repeat() -> None:
        trouble = None
        while True:
            try:
                await work()
                trouble = None
            except UnavailableError as error:
                if error.message != trouble:
                    _log.warning("The store is unavailable", extra={"cause": error.message})
                trouble = error.message
            except Exception:
                _log.exception("Background work failed")
            await asyncio.sleep(seconds)

    task = asyncio.create_task(repeat())
    try:
        yield
    finally:
        task.cancel()
        await asyncio.wait([task])


async def tend_each(record_ids: Iterable[str], tend: Callable[[str], Awaitable[None]]) -> None:
    """A damaged record fails every time, so the first failure is raised only once all have had their turn."""
    failures = []
    for record_id in record_ids:
        try:
            await tend(record_id)
        except Exception as error:
            failures.append(error)
    if failures:
        raise failures[0]
