"""All printing. Results go to standard output, the rest to standard error, and text always stays text."""

import asyncio
import os
import re
import sys
import threading
from collections.abc import Iterable, Sequence
from concurrent.futures import Future
from datetime import datetime
from typing import TypeAlias

from pydantic_core import to_json
from rich.console import Console
from rich.text import Text

Part: TypeAlias = str | tuple[str, str] | Text
"""Text, text with its style, or what `text` gave."""

# What a terminal would obey: control characters but for tab and newline, and overrides of direction.
_OBEYED = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202d\u202e]")

_MARKS = {
    "succeeded": ("✓", "green"),
    "failed": ("✗", "red"),
    "interrupted": ("✗", "red"),
    "running": ("•", "cyan"),
    "waiting": ("?", "yellow"),
    "cancelled": ("–", "yellow"),
    "skipped": ("–", "dim"),
}


class _Progress(Console):
    def on_broken_pipe(self) -> None:
        """Go on unheard: calls in flight are being paid for, and their results are still wanted."""
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stderr.fileno())


results = Console(markup=False, emoji=False, highlight=False, soft_wrap=True)
progress = _Progress(markup=False, emoji=False, highlight=False, soft_wrap=True, stderr=True)


def inert(raw: str) -> str:
    """The text with whatever a terminal would obey spelled out, as JSON spells it."""
    return _OBEYED.sub(lambda found: f"\\u{ord(found[0]):04x}", raw.replace("\r\n", "\n"))


def text(*parts: Part) -> Text:
    joined = Text()
    for part in parts:
        if isinstance(part, Text):
            joined.append_text(part)
        elif isinstance(part, str):
            joined.append(inert(part))
        else:
            joined.append(inert(part[0]), part[1])
    return joined


def show(*parts: Part) -> None:
    results.print(text(*parts))


def note(*parts: Part) -> None:
    progress.print(text(*parts))


def show_item(symbol: Part, name: str, message: str) -> None:
    """A marked line. On a screen it breaks between words, and goes on under its name."""
    item = text((f"{name}: " if message else name, "bold"), message)
    lines = item.wrap(results, results.width - 2) if results.is_terminal else item.split("\n")
    for line in lines:
        line.rstrip()
    show(symbol, " ", Text("\n  ").join(lines))


def show_document(document: str) -> None:
    """Print text of any size, with its tabs and line lengths as they are."""
    print(inert(document).removesuffix("\n"), flush=True)


def show_json(value: object, *, indent: int | None = 2) -> None:
    sys.stdout.buffer.write(inert(to_json(value, indent=indent).decode()).encode() + b"\n")
    sys.stdout.buffer.flush()


def table(rows: Iterable[Sequence[Part]], header: Sequence[str] = ()) -> Text:
    """Aligned columns. No cell is cut short, so an id can always be copied."""
    lines = [[text((title, "dim")) for title in header]] if header else []
    lines += [[Text(" ").join(text(cell).split("\n")) for cell in row] for row in rows]
    widths = [max(cell.cell_len for cell in column) for column in zip(*lines, strict=True)]
    laid_out = []
    for cells in lines:
        line = Text()
        for cell, width in zip(cells, widths, strict=True):
            if width:
                line.append_text(cell).append(" " * (width - cell.cell_len + 2))
        line.rstrip()
        laid_out.append(line)
    return Text("\n").join(laid_out)


def show_table(rows: Sequence[Sequence[Part]], header: Sequence[str], *, if_empty: str) -> None:
    if rows:
        show(table(rows, header))
    else:
        note(if_empty)


def mark(status: str) -> tuple[str, str]:
    return _MARKS.get(status, ("·", "dim"))


def verdict(passed: bool) -> tuple[str, str]:
    return mark("succeeded" if passed else "failed")


def mock_badge(is_mock: bool, before: str = "") -> Text:
    return text(before, ("MOCK", "magenta")) if is_mock else Text()


def money(usd: float | None) -> str:
    if usd is None:
        return "unknown"
    return f"${usd:,.2f}" if usd == 0 or usd >= 1 else f"${usd:.{4 if usd >= 0.001 else 6}f}"


def duration(milliseconds: float | None) -> str:
    if milliseconds is None:
        return ""
    if milliseconds < 1000:
        return f"{milliseconds:.0f} ms"
    minutes, seconds = divmod(round(milliseconds / 1000), 60)
    return f"{minutes} min {seconds} s" if minutes else f"{milliseconds / 1000:.1f} s"


def moment(at: datetime | None) -> str:
    return at.astimezone().strftime("%Y-%m-%d %H:%M %Z") if at else ""


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def is_interactive() -> bool:
    return sys.stdin.isatty() and sys.stderr.isatty()


async def ask(question: str) -> str:
    """A line from the terminal, while executions go on and Ctrl-C still works."""
    progress.print(text(question), end=" ")
    answer: Future[bytes] = Future()
    answer.set_running_or_notify_cancel()
    # A daemon that holds no lock on `sys.stdin`, so that a question left open cannot hold up the exit.
    threading.Thread(target=lambda: answer.set_result(os.read(0, 4096)), daemon=True).start()
    return (await asyncio.wrap_future(answer)).decode(errors="replace").strip()
