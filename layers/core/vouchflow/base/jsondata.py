"""JSON values: reading them from strangers, and writing them."""

import hashlib
import json
import math
from collections.abc import Callable
from itertools import compress
from typing import Any, TypeAlias

import msgspec
from pydantic import BaseModel

from vouchflow.base import limits
from vouchflow.base.errors import InvalidError, LimitError

Json: TypeAlias = Any
JsonObject: TypeAlias = dict[str, Any]

# DynamoDB and the other readers of our JSON manage doubles at most, and so do JSON Schema's bounds.
_LARGEST_NUMBER = 1e308

_CONTAINERS = frozenset({dict, list})


def _spell_model(value: object) -> msgspec.Raw:
    if not isinstance(value, BaseModel):
        raise TypeError(f"A {type(value).__name__} is not JSON data.")
    return msgspec.Raw(value.__pydantic_serializer__.to_json(value))


encode: Callable[[Json], bytes] = msgspec.json.Encoder(enc_hook=_spell_model).encode
"""Compact JSON, with non-ASCII text kept as it is."""

decode: Callable[[bytes | str | msgspec.Raw], Json] = msgspec.json.Decoder().decode
"""Read JSON that this program wrote. For anyone else's, use `parse`."""


def encode_within(value: Json, what: str, most_bytes: int) -> bytes:
    """Encode what templates made. They can nest a value deeper at each step, until it cannot be read back."""
    data = encode(value)
    limits.check_size(what, len(data), most_bytes)
    if _is_deeper(value, limits.RENDERED_DEPTH):
        raise _too_deep(what, limits.RENDERED_DEPTH)
    return data


def _is_deeper(value: Json, depth: int) -> bool:
    if not isinstance(value, dict | list):
        return False
    if depth == 0:
        return True
    members = value.values() if isinstance(value, dict) else value
    # Most of a large value is numbers and strings, as in vectors, which this passes over without a Python loop.
    if _CONTAINERS.isdisjoint(map(type, members)):
        return False
    nested = compress(members, map(_CONTAINERS.__contains__, map(type, members)))
    return any(_is_deeper(member, depth - 1) for member in nested)


def digest(value: Json) -> str:
    """A hash that is the same for equal values, whatever the order of their keys."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def parse(text: str | bytes, what: str) -> Json:
    """Read untrusted JSON. `what` names it in errors, such as "The request body"."""
    try:
        value = json.loads(text, object_pairs_hook=lambda pairs: _without_repeats(pairs, what))
    except RecursionError:
        raise _too_deep(what) from None
    except ValueError as error:
        raise InvalidError(f"{what} is not valid JSON: {error}.", code="invalid_json") from None
    check(value, what)
    return value


def check(value: Json, what: str, depth: int = limits.DOCUMENT_DEPTH) -> None:
    """Refuse a value that could not be stored as JSON and read back the same."""
    if isinstance(value, str):
        if not value.isascii():
            _check_text(value, what)
    elif isinstance(value, dict | list):
        if depth == 0:
            raise _too_deep(what)
        if isinstance(value, dict):
            for key in value:
                if not isinstance(key, str):
                    raise InvalidError(f"{what} has the key {key!r}, which is not a string.")
                check(key, what)
        for member in value.values() if isinstance(value, dict) else value:
            check(member, what, depth - 1)
    elif isinstance(value, int | float):
        if not -_LARGEST_NUMBER <= value <= _LARGEST_NUMBER or math.isnan(value):
            raise InvalidError(f"{what} holds NaN, an infinity or a number beyond 1e308.")
    elif value is not None:
        raise InvalidError(f"{what} holds a {type(value).__name__}, which is not JSON data.")


def _check_text(text: str, what: str) -> None:
    try:
        text.encode()
    except UnicodeEncodeError:
        raise InvalidError(f"{what} holds a lone surrogate, which is not valid Unicode text.") from None


def _without_repeats(pairs: list[tuple[str, Json]], what: str) -> JsonObject:
    members: JsonObject = {}
    for key, value in pairs:
        if key in members:
            raise InvalidError(f"{what} gives the key {key!r} twice.", code="duplicate_key")
        members[key] = value
    return members


def _too_deep(what: str, depth: int = limits.DOCUMENT_DEPTH) -> LimitError:
    return LimitError(f"{what} is nested deeper than the limit of {depth} levels.")
