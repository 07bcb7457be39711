"""Text files read a line at a time, so that memory does not grow with them."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from vouchflow.base import jsondata, limits
from vouchflow.base.errors import InvalidError, LimitError
from vouchflow.base.jsondata import JsonObject

JSON_LINES = (".jsonl", ".ndjson")
LONGEST_ROW = limits.DOCUMENT_BYTES
TOO_LONG = f"The row is over the limit of {limits.describe_size(LONGEST_ROW)}."
FENCE = re.compile(r"```\w*")
"""Rows that were pasted from a chat stand between two of these."""


class Row(NamedTuple):
    """An input, or the `fault` that keeps a row from being one. `carried` has the other columns."""

    line: int
    values: JsonObject
    carried: JsonObject
    fault: str | None = None


def numbered_lines(path: Path) -> Iterator[tuple[int, str]]:
    """Each line with its number. One that is longer than `LONGEST_ROW` is cut just past that."""
    try:
        # A pipe could not be read a second time.
        if path.exists() and not path.is_file():
            raise InvalidError(f"{path} is not a regular file.", code="unreadable_file")
        with path.open(encoding="utf-8-sig") as file:
            for number, line in enumerate(iter(lambda: file.readline(LONGEST_ROW + 1), ""), 1):
                rest = line
                while rest and not rest.endswith("\n"):
                    rest = file.readline(LONGEST_ROW)
                yield number, line
    except OSError as error:
        raise InvalidError(f"Cannot read {path}: {error.strerror}.", code="unreadable_file") from None
    except UnicodeDecodeError:
        raise InvalidError(
            f"{path} is not UTF-8 text. Save it as UTF-8 (in a spreadsheet, as CSV UTF-8).",
            code="unreadable_file",
        ) from None


def json_lines(path: Path) -> Iterator[Row]:
    is_first = True
    for number, line in numbered_lines(path):
        # Files that were joined end to end have a byte-order mark at each seam.
        text = line.removeprefix("\ufeff").strip()
        if (not text or FENCE.fullmatch(text)) and len(line) <= LONGEST_ROW:
            continue
        if is_first and (text.startswith("[") or text == "{"):
            raise InvalidError(f"{path} must be JSON Lines: one whole object on each line, in no list.")
        is_first = False
        try:
            if len(line) > LONGEST_ROW:
                raise LimitError(TOO_LONG)
            if not isinstance(values := jsondata.parse(text, "The row"), dict):
                raise InvalidError("The row is not a JSON object.")
        except (InvalidError, LimitError) as error:
            yield Row(number, {}, {}, error.message.replace(": line 1 column", " at column"))
        else:
            yield Row(number, values, {})
