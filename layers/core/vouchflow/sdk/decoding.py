"""Reads a model's answer, in which every plain value is a string, back into the types that were asked for."""

import re
from collections.abc import Callable
from enum import Enum, auto
from typing import TypeAlias

from vouchflow.base import jsondata
from vouchflow.base.errors import VouchflowError
from vouchflow.base.jsondata import Json
from vouchflow.sdk.numbers import read_number

UNREADABLE = "[unreadable]"
"""What a model writes for a value that its source states, but illegibly or ambiguously."""

Reader: TypeAlias = Callable[[Json, str, list[str]], Json]
"""Reads the answer at a path, adding to the paths that could not be read."""

_BOOLEANS = {"true": True, "yes": True, "false": False, "no": False}


class _Missing(Enum):
    NOT_STATED = auto()
    UNREADABLE = auto()


def as_text(value: Json) -> str:
    return value if isinstance(value, str) else jsondata.encode(value).decode()


def read_object(members: dict[str, Reader], answer: Json, path: str, unreadable: list[str]) -> Json:
    if not isinstance(answer, dict):
        return _Missing.UNREADABLE
    values = {
        name: _read_member(read, answer.get(name), f"{path}.{name}" if path else name, unreadable)
        for name, read in members.items()
    }
    stated = {name: value for name, value in values.items() if not isinstance(value, _Missing)}
    return stated or _Missing.NOT_STATED


def read_array(read_item: Reader, answer: Json, path: str, unreadable: list[str]) -> Json:
    if not isinstance(answer, list):
        return _Missing.UNREADABLE
    stated: list[Json] = []
    for element in answer:
        faults = len(unreadable)
        value = _read_member(read_item, element, f"{path}[{len(stated)}]", unreadable)
        if value is not _Missing.NOT_STATED:
            stated.append(value)
        elif len(unreadable) > faults:
            # A row of which nothing could be read keeps its place, or its paths would name the next row.
            stated.append(type(element)())
    return [value for value in stated if value is not _Missing.UNREADABLE] or _Missing.NOT_STATED


def read_option(spellings: dict[str, Json], answer: Json, *_: object) -> Json:
    text = as_text(answer)
    if text in spellings:
        return spellings[text]
    alike = [value for spelling, value in spellings.items() if spelling.casefold() == text.strip().casefold()]
    return alike[0] if len(alike) == 1 else _Missing.UNREADABLE


def read_typed(types: list[str], answer: Json, *_: object) -> Json:
    text = as_text(answer).strip()
    if {"object", "array"} & set(types):
        try:
            value = jsondata.parse(text, "The value")
        except VouchflowError:
            value = None
        if isinstance(value, dict | list) and ("object" if isinstance(value, dict) else "array") in types:
            return value
    # Where text is allowed too, a leading zero marks a code.
    if {"number", "integer"} & set(types) and not ("string" in types and re.match(r"0\d", text)):
        number = read_number(text)
        if isinstance(number, int) or (number is not None and "number" in types):
            return number
    if "string" in types and not isinstance(answer, dict | list):
        return text
    return _BOOLEANS.get(text.lower(), _Missing.UNREADABLE) if "boolean" in types else _Missing.UNREADABLE


def _read_member(read: Reader, answer: Json, path: str, unreadable: list[str]) -> Json:
    words = answer.strip().lower() if isinstance(answer, str) else None
    if answer is None or words == "":
        return _Missing.NOT_STATED
    value = _Missing.UNREADABLE if words == UNREADABLE else read(answer, path, unreadable)
    if value is _Missing.UNREADABLE:
        unreadable.append(path)
    return value
