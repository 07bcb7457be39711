"""The results file: every row that has been dealt with, in the order of the rows."""

import csv
import hashlib
import os
import re
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from pathlib import Path
from typing import TextIO

from vouchflow.base import jsondata
from vouchflow.base.errors import InvalidError
from vouchflow.base.jsondata import Json, JsonObject
from vouchflow.cli.batch.journal import Header, Journal, Result, folder_for
from vouchflow.cli.inputs.lines import JSON_LINES

_SHEETS = (".csv", ".tsv")
_MOST_COLUMNS = 200
_FORMULA = re.compile(r"[\t\r\n]|[\s\x00-\x1f]*[=+\-@＝＋－＠]")
_TRAILING_COLUMNS = ("checksPassed", "error", "costUsd", "isMock", "executionId")


def file_digest(path: Path) -> str:
    """Empty if there is no such file."""
    if not path.exists():
        return ""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def check_suffix(path: Path) -> None:
    if path.suffix.lower() not in (*_SHEETS, *JSON_LINES):
        raise InvalidError(f"--out must end in .csv, .tsv or .jsonl, not {path.name!r}.")


async def write_results(path: Path, journal: Journal, header: Header, separator: str) -> None:
    """Replace the file at once, so that it is never seen half written."""

    async def results() -> AsyncIterator[Result]:
        async for entry in journal.entries():
            if entry.result.status not in ("pending", "running"):
                yield entry.result

    suffix = path.suffix.lower()
    scratch = folder_for(path) / "results.partial"
    # Without its byte-order mark, Excel reads UTF-8 as another encoding.
    with scratch.open("w", encoding="utf-8-sig" if suffix in _SHEETS else "utf-8", newline="") as file:
        if suffix in _SHEETS:
            await _write_sheet(file, results, "\t" if suffix == ".tsv" else separator)
        else:
            async for result in results():
                file.write(f"{result.model_dump_json()}\n")
        file.flush()
        os.fsync(file.fileno())
    header.written = [file_digest(scratch), file_digest(path)]
    await journal.save_header(header)
    scratch.replace(path)


async def _write_sheet(file: TextIO, results: Callable[[], AsyncIterator[Result]], separator: str) -> None:
    inputs: dict[str, None] = {}
    outputs: dict[str, None] = {}
    async for result in results():
        for columns, cells in ((inputs, _input_cells(result)), (outputs, _flatten("output", result.output))):
            if len(columns) <= _MOST_COLUMNS:
                columns.update(dict.fromkeys(cells))
    # Where keys are data and not names, one column of JSON takes their place.
    input_columns = list(inputs) if len(inputs) <= _MOST_COLUMNS else ["input"]
    output_columns = list(outputs) if 0 < len(outputs) <= _MOST_COLUMNS else ["output"]
    header = ["line", *input_columns, "status", *output_columns, *_TRAILING_COLUMNS]
    writer = csv.writer(file, delimiter=separator, quoting=csv.QUOTE_ALL)
    writer.writerow(header)
    async for result in results():
        cells = {
            "line": result.line,
            "input": {**result.input, **result.other_columns},
            "output": result.output if output_columns == ["output"] else None,
            **_input_cells(result),
            "status": result.status,
            **_flatten("output", result.output),
            **dict(zip(_TRAILING_COLUMNS, _trailing_cells(result), strict=True)),
        }
        writer.writerow(cell(cells.get(column), decimal_comma=separator == ";") for column in header)


def _input_cells(result: Result) -> JsonObject:
    return {f"input.{name}": value for name, value in (*result.input.items(), *result.other_columns.items())}


def _trailing_cells(result: Result) -> Sequence[Json]:
    verdicts = result.verifications.values()
    passed = all(verdict.passed for verdict in verdicts) if verdicts else None
    return passed, result.error and result.error.message, result.cost_usd, result.is_mock, result.execution_id


def _flatten(name: str, value: Json) -> JsonObject:
    """A column for each member of an object, at any depth."""
    cells: JsonObject = {}
    for column, leaf in _leaves(name, value):
        if column in cells:
            # The key "a.b" beside an "a" that holds a "b".
            return {name: value}
        cells[column] = leaf
    return cells


def _leaves(name: str, value: Json) -> Iterator[tuple[str, Json]]:
    if isinstance(value, dict) and value:
        for key, member in value.items():
            yield from _leaves(f"{name}.{key}", member)
    elif value is not None:
        yield name, value


def cell(value: Json, *, decimal_comma: bool = False) -> str:
    """A value as a spreadsheet should show it. Text that could start a formula gets a leading apostrophe."""
    if value is None:
        return ""
    if isinstance(value, str):
        return f"'{value}" if _FORMULA.match(value) else value
    text = jsondata.encode(value).decode()
    return text.replace(".", ",") if decimal_comma and isinstance(value, float) else text
