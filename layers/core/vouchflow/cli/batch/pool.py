"""Running one piece of work for each of many items, a few at a time, with a progress bar."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from vouchflow.cli import terminal

_Item = TypeVar("_Item")


async def work_through(
    items: AsyncIterator[_Item],
    work: Callable[[_Item], Awaitable[bool]],
    *,
    parallel: int,
    title: str,
    total: int,
    done: int = 0,
) -> None:
    """Take an item only when there is room for it. `work` says if it went well; an error stops them all."""
    room = asyncio.Semaphore(parallel)

    async def do(item: _Item) -> None:
        advance(await work(item))
        room.release()

    with _progress(title, total, done) as advance:
        try:
            async with asyncio.TaskGroup() as tasks:
                async for item in items:
                    await room.acquire()
                    tasks.create_task(do(item))
        except ExceptionGroup as errors:
            raise errors.exceptions[0] from None


@contextmanager
def _progress(title: str, total: int, done: int) -> Iterator[Callable[[bool], None]]:
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

    has_screen = terminal.progress.is_interactive
    bar = Progress(
        TextColumn("{task.description}", style="bold", markup=False),
        BarColumn(complete_style="cyan"),
        MofNCompleteColumn(),
        TimeRemainingColumn(compact=True, elapsed_when_finished=True),
        TextColumn("{task.fields[failed]}", style="red", markup=False),
        console=terminal.progress,
        redirect_stdout=False,
    )
    task = bar.add_task(terminal.inert(title), total=total, completed=done, failed="")
    failed = 0

    def advance(went_well: bool) -> None:
        nonlocal done, failed
        done += 1
        failed += not went_well
        if has_screen:
            bar.update(task, completed=done, failed=f"{failed} failed" if failed else "")
        elif done * 10 // total > (done - 1) * 10 // total:
            terminal.note(f"{title}: {done:,} of {total:,}")

    if has_screen:
        with bar:
            yield advance
    else:
        yield advance
