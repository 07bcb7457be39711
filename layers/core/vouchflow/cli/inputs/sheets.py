"""CSV as spreadsheets save it and people type it."""

import re
from collections.abc import Collection, Iterator
from itertools import islice
from pathlib import Path

from vouchflow.base.errors import InvalidError
from vouchflow.base.jsondata import JsonObject
from vouchflow.cli.inputs.csv_records import Record, read_records
from vouchflow.cli.inputs.fields import Fields, fold
from vouchflow.cli.inputs.lines import Row
from vouchflow.cli.inputs.spelling import Spelling
from vouchflow.sdk.numbers import read_number

# A sheet of one column has no separator, so a comma in it is text. This one stands in for none.
_ONE_COLUMN = "\x1f"
_SEPARATORS = (_ONE_COLUMN, ",", ";", "\t", "|")
_HEADER_WITHIN = 50
_TOTAL = re.compile(r"(?:grand |sub)?(?:totals?|totale|totaal|sum|summe|gesamt|合计|合計):?", re.IGNORECASE)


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
        self._names = [fields.name_for(title) for title in self._titles]
        self.carried = [
            title for title, name in zip(self._titles, self._names, strict=True) if title and not name
        ]
        self._check_columns(given)
        self._spelling = Spelling(usual_mark="." if self.separator in (",", _ONE_COLUMN) else None)
        self._last_line = 0
        for record in self._body():
            if not self._is_note(record):
                self._last_line = record.line
            for name, cell in zip(self._names, record.cells, strict=False):
                if name and cell and len(record.cells) <= len(self._names):
                    fields[name].learn(cell, self._spelling)

    def __iter__(self) -> Iterator[Row]:
        return map(self._row, self._body())

    def _find_header(self) -> tuple[str, Record]:
        # With no names to look for, only the first line can be known for the header.
        depth = _HEADER_WITHIN if self._fields.names else 1
        candidates = [
            (separator, record)
            for separator in _SEPARATORS
            for record in islice(read_records(self._path, separator), depth)
        ]
        if not candidates:
            raise InvalidError(f"{self._path} is empty.")
        separator, header = max(candidates, key=lambda each: (self._matches(each[1]), len(each[1].cells)))
        if header.fault or (self._fields.names and not self._matches(header)):
            raise InvalidError(
                f"{self._path} has no header that names the workflow's inputs "
                f"({', '.join(self._fields.names)})."
            )
        # A wider line that names no more inputs may be a row, and the rows above it would be lost.
        above = [record for _, record in candidates if record.line < header.line]
        rivals = [record.line for record in above if self._matches(record) == self._matches(header)]
        if rivals and any(record.line > min(rivals) for record in above):
            raise InvalidError(
                f"{self._path}: Line {min(rivals)} or line {header.line} could be the header. Delete the "
                f"lines above the header or, if line {header.line} is a value, put it in quotes."
            )
        return separator, header

    def _matches(self, record: Record) -> int:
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

    def _body(self) -> Iterator[Record]:
        header = list(map(fold, self._titles))
        for record in read_records(self._path, self.separator):
            # Sheets that were joined end to end repeat their header. One word alone may well be a value.
            is_header = len(record.cells) == len(header) > 1 and all(
                fold(cell) == title for cell, title in zip(record.cells, header, strict=True)
            )
            if record.line > self.header_line and not is_header:
                yield record

    def _row(self, record: Record) -> Row:
        values: JsonObject = {}
        carried: JsonObject = {}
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

    def _is_note(self, record: Record) -> bool:
        return len(self._titles) > 2 and not record.has_separator

    def _misfit(self, record: Record) -> str | None:
        """Why a record may be no row of this table. Running it anyway would pay for nonsense."""
        cells, columns = record.cells, len(self._titles)
        if len(cells) > columns:
            advice = f"Put a value that holds {self.separator!r} in quotes."
            return f"The row has {len(cells)} cells and the header {columns}. {advice}"
        if self._is_note(record):
            return f"This looks like a note. Delete it or, if it is a row, end it with {self.separator!r}."
        if record.line == self._last_line:
            label, *figures = filter(None, cells)
            if _TOTAL.fullmatch(label) and figures and all(read_number(each) is not None for each in figures):
                return "This looks like a total. Delete it or, if it is a row, move it above the last."
        return None
