"""CSV split into cells. A broken record is reported with its line, and swallows none of those after it."""

import csv
import re
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from vouchflow.base.errors import InvalidError
from vouchflow.cli.inputs.lines import FENCE, LONGEST_ROW, TOO_LONG, numbered_lines

# Each open quotation makes us read the lines after it twice.
_MOST_OPEN_QUOTES = 100
_KEPT_AS_TEXT = re.compile(r'="([^"]*)"')
_BAD_QUOTES = 'A quotation mark is not closed, or text follows it. Inside quotes, write " as "".'


class Record(NamedTuple):
    line: int
    cells: list[str]
    fault: str | None = None
    has_separator: bool = True


class _Feed:
    """Lines for `csv.reader`, which can be taken back when a record turns out to be broken."""

    def __init__(self, path: Path) -> None:
        self._unread = numbered_lines(path)
        self._returned: deque[tuple[int, str]] = deque()
        self.taken: list[tuple[int, str]] = []
        self.size = 0

    def __iter__(self) -> "_Feed":
        return self

    def __next__(self) -> str:
        self.taken.append(self._returned.popleft() if self._returned else next(self._unread))
        line = self.taken[-1][1]
        self.size += len(line)
        if self.size > LONGEST_ROW:
            raise csv.Error
        return line

    def begin_record(self) -> None:
        self.taken, self.size = [], 0

    def return_all_but_first(self) -> None:
        self._returned.extendleft(reversed(self.taken[1:]))


def read_records(path: Path, separator: str) -> Iterator[Record]:
    """The records that hold anything, with no space around their cells and no empty cells at their ends."""
    csv.field_size_limit(LONGEST_ROW)
    feed = _Feed(path)
    reader = csv.reader(feed, delimiter=separator, skipinitialspace=True, strict=True)
    open_quotes = 0
    while True:
        feed.begin_record()
        written: list[str] | None
        try:
            written = next(reader)
        except StopIteration:
            return
        except csv.Error:
            written = _padded_cells("".join(line for _, line in feed.taken), separator)
        line, first = feed.taken[0]
        if written is None:
            open_quotes += len(feed.taken) > 1
            if open_quotes > _MOST_OPEN_QUOTES:
                raise InvalidError(f"{path}:{line}: Too many rows are broken. {_BAD_QUOTES}")
            feed.return_all_but_first()
            yield Record(line, [], TOO_LONG if len(first) > LONGEST_ROW else _BAD_QUOTES)
            continue
        cells = [_clean(cell) for cell in written]
        while cells and not cells[-1]:
            cells.pop()
        if cells and not FENCE.fullmatch(first.strip()):
            yield Record(line, cells, has_separator=len(written) > 1)


def _padded_cells(record: str, separator: str) -> list[str] | None:
    """The cells of a record whose only fault is space after a closing quote."""
    cell = rf' *+(?:"(?:[^"]|"")*+" *+|(?!")[^{separator}\n]*+)'
    if len(record) > LONGEST_ROW or not re.fullmatch(rf"{cell}(?:[{separator}]{cell})*+\n?", record):
        return None
    return next(csv.reader([record], delimiter=separator, skipinitialspace=True))


def _clean(cell: str) -> str:
    cell = cell.strip()
    # Exports write `="01234"` to keep a spreadsheet from dropping the zero.
    found = _KEPT_AS_TEXT.fullmatch(cell)
    return found[1] if found else cell
