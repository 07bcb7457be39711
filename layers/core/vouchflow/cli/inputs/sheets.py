"""CSV as spreadsheets save it and people type it."""

import csv
import re
from collections import deque
from collections.abc import Collection, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from vouchflow.base.errors import InvalidError
from vouchflow.base.jsondata import JsonObject
from vouchflow.cli.inputs.fields import Fields, fold
from vouchflow.cli.inputs.lines import FENCE, LONGEST_ROW, TOO_LONG, Row, numbered_lines
from vouchflow.cli.inputs.spelling import Spelling
from vouchflow.sdk.numbers import read_number

# A sheet of one column has no separator, so a comma in it is text. This one stands in for none.
ONE_COLUMN = "\x1f"
_SEPARATORS = (ONE_COLUMN, ",", ";", "\t", "|")
_HEADER_WITHIN = 50
# Each open quotation makes us read the lines after it twice.
_MOST_OPEN_QUOTES = 100
_KEPT_AS_TEXT = re.compile(r'="([^"]*)"')
_TOTAL = re.compile(r"(?:grand |sub)?(?:totals?|totale|totaal|sum|summe|gesamt|合计|合計):?", re.IGNORECASE)
_BAD_QUOTES = 'A quotation mark is not closed, or text follows it. Inside quotes, write " as "".'


class _Record(NamedTuple):
    line: int
    cells: list[str]
    fault: str | None = None
    has_separator: bool = True


class Sheet:
    """The rows under the header, which is the line that names most of the workflow's inputs.

    `given` are inputs that come from elsewhere, and so need no column.
    """

    def __init__(self, path: Path, fields: Fields, given: Collection[str] = ()) -> None:
        self._path = path
        self._fields = fields
        self.separator, header = self._find_header()
        self.header_line = header.line
        self._titles = header.cells
        self._names = [fields.match(title) or (title if fields.is_open else "") for title in self._titles]
        self.carried = [
            title for title, name in zip(self._titles, self._names, strict=True) if title and not name
        ]
        self._check_columns(given)
        self._spelling = Spelling(usual_mark="." if self.separator in (",", ONE_COLUMN) else None)
        self._last_line = 0
        for record in self._body():
            self._last_line = record.line
            for name, cell in zip(self._names, record.cells, strict=False):
                if name and cell and len(record.cells) <= len(self._names):
                    fields[name].learn(cell, self._spelling)

    def __iter__(self) -> Iterator[Row]:
        return map(self._row, self._body())

    def _find_header(self) -> tuple[str, _Record]:
        # With no names to look for, only the first line can be known for the header.
        depth = _HEADER_WITHIN if self._fields.names else 1
        candidates = [
            (separator, record)
            for separator in _SEPARATORS
            for record in islice(_records(self._path, separator), depth)
        ]
        if not candidates:
            raise InvalidError(f"{self._path} is empty.")
        separator, header = max(candidates, key=lambda each: (self._matches(each[1]), len(each[1].cells)))
        if header.fault or (self._fields.names and not self._matches(header)):
            raise InvalidError(
                f"{self._path} has no header that names the workflow's inputs "
                f"({', '.join(self._fields.names)})."
            )
        return separator, header

    def _matches(self, record: _Record) -> int:
        return len({self._fields.match(cell) for cell in record.cells} - {None})

    def _check_columns(self, given: Collection[str]) -> None:
        where = f"{self._path}:{self.header_line}: The header"
        seen: set[str] = set()
        for name in filter(None, self._names):
            if name in seen:
                raise InvalidError(f"{where} has two columns for {name!r}.")
            seen.add(name)
        if missing := [name for name in self._fields.required if name not in seen and name not in given]:
            raise InvalidError(
                f"{where} has no column for {', '.join(missing)}, which the workflow requires."
            )

    def _body(self) -> Iterator[_Record]:
        header = list(map(fold, self._titles))
        for record in _records(self._path, self.separator):
            # Sheets that were joined end to end repeat their header. One word alone may well be a value.
            is_header = len(record.cells) == len(header) > 1 and all(
                fold(cell) == title for cell, title in zip(record.cells, header, strict=True)
            )
            if record.line > self.header_line and not is_header:
                yield record

    def _row(self, record: _Record) -> Row:
        values: JsonObject = {}
        carried: dict[str, str] = {}
        faults: list[str] = []
        if fault := record.fault or self._misfit(record):
            return Row(record.line, {}, {}, fault)
        for title, name, cell in zip(self._titles, self._names, record.cells, strict=False):
            if cell and name:
                try:
                    values[name] = self._fields[name].read(name, cell, self._spelling)
                except InvalidError as error:
                    values[name] = cell
                    faults.append(error.message)
            elif cell and title:
                carried[title if title not in carried else f"{title} ({len(carried) + 1})"] = cell
        return Row(record.line, values, carried, " ".join(faults) or None)

    def _misfit(self, record: _Record) -> str | None:
        """Why a record may be no row of this table. Running it anyway would pay for nonsense."""
        cells, columns = record.cells, len(self._titles)
        if len(cells) > columns:
            advice = f"Put a value that holds {self.separator!r} in quotes."
            return f"The row has {len(cells)} cells and the header {columns}. {advice}"
        if columns > 2 and not record.has_separator:
            return f"This looks like a note. Delete it or, if it is a row, end it with {self.separator!r}."
        if record.line == self._last_line:
            label, *figures = filter(None, cells)
            if _TOTAL.fullmatch(label) and figures and all(read_number(each) is not None for each in figures):
                return "This looks like a total. Delete it or, if it is a row, move it above the last."
        return None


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


def _records(path: Path, separator: str) -> Iterator[_Record]:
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
            yield _Record(line, [], TOO_LONG if len(first) > LONGEST_ROW else _BAD_QUOTES)
            continue
        cells = [_clean(cell) for cell in written]
        while cells and not cells[-1]:
            cells.pop()
        if cells and not FENCE.fullmatch(first.strip()):
            yield _Record(line, cells, has_separator=len(written) > 1)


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
