"""The syntax of `{{a.b ?? c[0] ?? "literal"}}`."""

import json
import re
from typing import NamedTuple

from vouchflow.base import jsondata
from vouchflow.base.errors import InvalidError, VouchflowError
from vouchflow.base.jsondata import Json
from vouchflow.verification.paths import Path, parse_path
from vouchflow.workflow.wording import shorten

_LITERAL_START = re.compile(r'["\[{\d-]|(?:true|false|null)\s*(?:\?\?|\}\})')
_STRING = r'"(?:[^"\\]|\\.)*+"'
_PATH = re.compile(rf'(?:[^?{{}}"]++|{_STRING}|\?(?!\?))*+', re.DOTALL)
_SPACE = re.compile(r"\s*")
_DECODER = json.JSONDecoder()
_MOST_FAULTS = 20
_LONGEST_PATH = 1000
_BRACES = 'To write two braces as text, use {{"{{"}}.'


class Reference(NamedTuple):
    text: str
    path: Path


class Constant(NamedTuple):
    value: Json


class Expression(NamedTuple):
    """One `{{...}}`: its text as written, and the alternatives that `??` parts."""

    text: str
    options: tuple[Reference | Constant, ...]


def split(text: str, faults: list[InvalidError] | None = None) -> list[str | Expression]:
    """The plain text and the expressions of a string, in order.

    A malformed expression raises InvalidError or, given `faults`, is added to them and passed over.
    """
    pieces: list[str | Expression] = []
    position = 0
    while (start := text.find("{{", position)) != -1:
        if start > position:
            pieces.append(text[position:start])
        try:
            expression = _expression(text, start)
        except InvalidError as fault:
            if faults is None:
                raise
            faults.append(fault)
            position = text.find("}}", start)
            if position == -1 or len(faults) == _MOST_FAULTS:
                return pieces
        else:
            pieces.append(expression)
            position = start + len(expression.text)
    if position < len(text):
        pieces.append(text[position:])
    return pieces


def _expression(text: str, start: int) -> Expression:
    options: list[Reference | Constant] = []
    position = start
    try:
        # Both what opens an expression and what parts its options are two characters long.
        while not options or text.startswith("??", position):
            position = _skip(_SPACE, text, position + 2)
            read = _constant if _LITERAL_START.match(text, position) else _reference
            option, position = read(text, position)
            options.append(option)
            position = _skip(_SPACE, text, position)
        if not text.startswith("}}", position):
            raise InvalidError(f"Expected ?? or the closing }}}}. {_BRACES}")
    except VouchflowError as error:
        before, closing, _ = text[start : start + 200].partition("}}")
        written = shorten(before.partition("\n")[0] + closing)
        raise InvalidError(f"{written} is not a template. {error.message}", code="template_syntax") from None
    return Expression(text[start : position + 2], tuple(options))


def _constant(text: str, start: int) -> tuple[Constant, int]:
    try:
        _, end = _DECODER.raw_decode(text, start)
    except (ValueError, RecursionError):
        raise InvalidError(f'A literal must be JSON, such as "text", 0 or []. {_BRACES}') from None
    return Constant(jsondata.parse(text[start:end], "Its literal")), end


def _reference(text: str, start: int) -> tuple[Reference, int]:
    end = _skip(_PATH, text, start)
    written = text[start:end].rstrip()
    if not text.startswith(("??", "}}"), end):
        raise InvalidError(f"It has no closing }}}}. {_BRACES}")
    if not written:
        raise InvalidError("A path or a literal is missing.")
    if len(written) > _LONGEST_PATH:
        raise InvalidError(f"Its path is over the limit of {_LONGEST_PATH:,} characters.")
    if written.startswith("'"):
        raise InvalidError('A literal is JSON, so text goes in double quotes: "text".')
    if written.startswith(("#", "/")) or "|" in written.partition('"')[0]:
        raise InvalidError("Templates have no filters, loops or conditions: only paths, literals and ??.")
    return Reference(written, parse_path(written)), end


def _skip(pattern: re.Pattern[str], text: str, position: int) -> int:
    match = pattern.match(text, position)
    return match.end() if match else position
