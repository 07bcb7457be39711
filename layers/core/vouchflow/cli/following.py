"""Staying with an execution: its steps as they run, its approvals, and cancelling it on Ctrl-C."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Collection
from contextlib import asynccontextmanager, suppress

import typer
from rich.text import Text

from vouchflow.base.errors import ConflictError, VouchflowError
from vouchflow.cli import report, terminal
from vouchflow.cli.failures import FAILED
from vouchflow.client.vouchflow import Vouchflow
from vouchflow.service import views

_SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"
_FRAMES_PER_SECOND = 10
_START_GRACE_SECONDS = 3
_CANCEL_GRACE_SECONDS = 10


@asynccontextmanager
async def cancelled_on_interrupt(flow: Vouchflow, starting: Awaitable[str]) -> AsyncIterator[str]:
    """Give the new execution's id, and cancel it if this task is, even in the middle of its start."""
    start = asyncio.ensure_future(starting)
    try:
        yield await asyncio.shield(start)
    except asyncio.CancelledError:
        with suppress(VouchflowError, TimeoutError):
            await _cancel(flow, await asyncio.wait_for(start, _START_GRACE_SECONDS))
        raise


async def _cancel(flow: Vouchflow, execution_id: str) -> None:
    try:
        await asyncio.wait_for(flow.cancel(execution_id), _CANCEL_GRACE_SECONDS)
    except ConflictError:
        pass  # It ended first.
    except (VouchflowError, TimeoutError):
        terminal.note(f"{execution_id} could not be cancelled, and may still be running.")


async def follow(flow: Vouchflow, starting: Awaitable[str], *, as_json: bool) -> None:
    """Stay with a new execution, which Ctrl-C cancels, and print its result."""
    execution_id = None
    try:
        async with cancelled_on_interrupt(flow, starting) as execution_id:
            execution = await attend(flow, execution_id)
    except asyncio.CancelledError:
        if execution_id is None:
            raise
        terminal.note()
        execution = await flow.execution(execution_id)
        if terminal.progress.is_interactive:
            terminal.note(report.step_table(execution), "\n")
    await conclude(flow, execution, as_json=as_json)


async def attend(flow: Vouchflow, execution_id: str) -> views.Execution:
    """Show its steps until it ends, or waits for an approval that nobody here gives."""
    execution = await _watch(flow, execution_id)
    while execution.status == "waiting" and await _ask_for_approval(flow, execution):
        execution = await _watch(flow, execution_id)
    return execution


async def conclude(
    flow: Vouchflow, execution: views.Execution, *, as_json: bool, wanted: Collection[str] = ("succeeded",)
) -> None:
    if as_json:
        terminal.show_json(execution)
    else:
        await report.show_outcome(flow, execution)
    report.note_next_steps(execution)
    if execution.status not in wanted:
        raise typer.Exit(FAILED)


async def _watch(flow: Vouchflow, execution_id: str) -> views.Execution:
    changes = flow.watch(execution_id)
    execution = await anext(changes)
    terminal.note((execution.workflow_name, "bold"), terminal.mock_badge(execution.is_mock, "  "))
    if terminal.progress.is_interactive:
        from rich.live import Live

        with Live(
            console=terminal.progress,
            get_renderable=lambda: _live_steps(execution),
            refresh_per_second=_FRAMES_PER_SECOND,
            redirect_stdout=False,
            transient=True,
        ):
            async for change in changes:
                execution = change
        terminal.note(report.step_table(execution))
    else:
        logged: set[str] = set()
        _log_steps(execution, logged)
        async for execution in changes:
            _log_steps(execution, logged)
    terminal.note()
    return execution


def _live_steps(execution: views.Execution) -> Text:
    if execution.status == "queued":
        return terminal.text(("  Queued behind other executions.", "dim"))
    spinner = (_SPINNER[int(time.monotonic() * _FRAMES_PER_SECOND) % len(_SPINNER)], "cyan")
    steps = terminal.table(
        report.step_cells(step, spinner if step.status == "running" else None) for step in execution.steps
    )
    # A line that the terminal wrapped would not be erased by the next frame.
    lines = steps.split("\n")
    for line in lines:
        line.truncate(terminal.progress.width, overflow="ellipsis")
    return Text("\n").join(lines)


def _log_steps(execution: views.Execution, logged: set[str]) -> None:
    """Where there is no screen to redraw, give each step one line, once it stops."""
    steps = execution.steps
    stopped = [step for step in steps if step.status not in ("pending", "running") and step.id not in logged]
    if stopped:
        logged.update(step.id for step in stopped)
        # Laid out with the widest, these lines fit those before and after them.
        widest = [
            max(steps, key=lambda step: len(step.id)),
            max(steps, key=lambda step: len(step.capability)),
        ]
        lines = terminal.table(map(report.step_cells, stopped + widest)).split("\n")
        terminal.note(Text("\n").join(lines[: len(stopped)]))


async def _ask_for_approval(flow: Vouchflow, execution: views.Execution) -> bool:
    """Whether the person at the terminal, if there is one, answered."""
    if not terminal.is_interactive():
        return False
    step = report.waiting_steps(execution)[0]
    report.note_approval(step)
    while True:
        answer = (await terminal.ask("Approve? [y]es, [n]o, or Enter to decide later:")).lower()
        if answer in ("y", "yes", "n", "no", ""):
            break
    terminal.note()
    if answer:
        try:
            await flow.decide(execution.id, step.id, approved=answer.startswith("y"))
        except ConflictError as error:
            # It expired, or someone else answered, while the question stood.
            terminal.note(f"Your answer came too late. {error.message}")
    return bool(answer)
