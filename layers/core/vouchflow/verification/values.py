"""JSON values as checks see them: their type, their equality, and a short form for messages."""

import json
from collections.abc import Hashable, Iterator
from typing import Literal, TypeAlias

from vouchflow.base.jsondata import Json

JsonType: TypeAlias = Literal["null", "boolean", "number", "string", "array", "object"]


def json_type(value: Json) -> JsonType:
    if isinstance(value, str):
        return "string"
    if isinstance(value, bool):
        return "boolean"
    if isinstance(value, int | float):
        return "number"
    if isinstance(value, list):
        return "array"
    return "object" if isinstance(value, dict) else "null"


def identity(value: Json) -> Hashable:
    """A key that two values share only if they are equal as JSON: `1` and `1.0` do, `1` and `true` do not."""
    if isinstance(value, list):
        return "array", *map(identity, value)
    if isinstance(value, dict):
        return frozenset((key, identity(member)) for key, member in value.items())
    if json_type(value) == "number":
        # As text, because numbers hash predictably and a stranger could make them all collide.
        return "number", repr(int(value) if value == int(value) else value)
    scalar: Hashable = value
    return scalar


def clip(text: str, length: int = 120) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def preview(value: Json, length: int = 120) -> str:
    """The start of a value's JSON. It takes no longer for a large value than for a small one."""
    text = ""
    for piece in _pieces(value, length):
        text += piece
        if len(text) > length:
            break
    return clip(text, length)


def _pieces(value: Json, length: int) -> Iterator[str]:
    if isinstance(value, dict):
        yield "{"
        for position, (key, member) in enumerate(value.items()):
            yield f"{', ' if position else ''}{preview(key, length)}: "
            yield from _pieces(member, length)
        yield "}"
    elif isinstance(value, list):
        yield "["
        for position, element in enumerate(value):
            yield ", " if position else ""
            yield from _pieces(element, length)
        yield "]"
    else:
        yield json.dumps(value[:length] if isinstance(value, str) else value, ensure_ascii=False)
