"""A schema that strict structured output can take, and the way back from its answers."""

from collections.abc import Callable
from itertools import count
from typing import Any, NamedTuple, TypeAlias

from vouchflow.base import jsondata
from vouchflow.base.errors import VouchflowError
from vouchflow.base.jsondata import Json, JsonObject
from vouchflow.sdk.errors import ProviderError
from vouchflow.sdk.numbers import read_number
from vouchflow.sdk.schemas import flatten, type_names

_MOST_FIELDS = 2000
_DEEPEST = 16

_NOT_STATED: Any = object()
_UNREADABLE: Any = object()
_BOOLEANS = {"true": True, "yes": True, "false": False, "no": False}

# Reads an answer at a path, adding to the paths that could not be read.
_Reader: TypeAlias = Callable[[Json, str, list[str]], Json]


class Decoded(NamedTuple):
    values: JsonObject
    unreadable: list[str]


class RequiredSchema(NamedTuple):
    schema: JsonObject
    decode: Callable[[JsonObject], Decoded]


def required_schema(schema: JsonObject) -> RequiredSchema:
    """Rewrite an object's schema so that every field is required and every plain value is a string.

    A model can then say "not stated" with an empty string, where it would otherwise invent a zero. `decode`
    leaves those out, reads the rest back into their types, and names what it cannot read.
    """
    fields = count()

    def carry(part: Json, depth: int) -> tuple[JsonObject, _Reader]:
        if depth > _DEEPEST or next(fields) > _MOST_FIELDS:
            raise ProviderError(
                "invalid_input",
                f"The schema refers to itself, or is past {_DEEPEST} levels or {_MOST_FIELDS} fields.",
            )
        flat = flatten(part, schema)
        types = type_names(flat)
        if types == ["object"] and flat.get("properties"):
            carried, read = _object(
                {name: carry(each, depth + 1) for name, each in flat["properties"].items()}
            )
        elif types == ["array"] and "prefixItems" not in flat and not isinstance(flat.get("items"), list):
            carried, read = _array(*carry(flat.get("items", {}), depth + 1))
        else:
            carried, read = _plain(flat, types)
        if "title" in flat:
            carried["title"] = flat["title"]
        if description := " ".join(filter(None, [flat.get("description"), carried.get("description")])):
            carried["description"] = description
        return carried, read

    carried, read = carry(schema, 0)
    if carried["type"] != "object":
        raise ProviderError("invalid_input", "The schema must be an object whose properties are the fields.")

    def decode(answer: JsonObject) -> Decoded:
        unreadable: list[str] = []
        values = read(answer, "", unreadable)
        return Decoded(values if isinstance(values, dict) else {}, unreadable)

    return RequiredSchema(carried, decode)


def _read_member(read: _Reader, answer: Json, path: str, unreadable: list[str]) -> Json:
    if answer is None or (isinstance(answer, str) and not answer.strip()):
        return _NOT_STATED
    value = read(answer, path, unreadable)
    if value is _UNREADABLE:
        unreadable.append(path)
        return _NOT_STATED
    return value


def _object(members: dict[str, tuple[JsonObject, _Reader]]) -> tuple[JsonObject, _Reader]:
    def read(answer: Json, path: str, unreadable: list[str]) -> Json:
        if not isinstance(answer, dict):
            return _UNREADABLE
        values = {
            name: _read_member(reader, answer.get(name), f"{path}.{name}" if path else name, unreadable)
            for name, (_, reader) in members.items()
        }
        return {name: value for name, value in values.items() if value is not _NOT_STATED} or _NOT_STATED

    properties = {name: carried for name, (carried, _) in members.items()}
    closed = {"required": list(members), "additionalProperties": False}
    return {"type": "object", "properties": properties, **closed}, read


def _array(items: JsonObject, read_item: _Reader) -> tuple[JsonObject, _Reader]:
    def read(answer: Json, path: str, unreadable: list[str]) -> Json:
        if not isinstance(answer, list):
            return _UNREADABLE
        values = [
            _read_member(read_item, each, f"{path}[{at}]", unreadable) for at, each in enumerate(answer)
        ]
        return [value for value in values if value is not _NOT_STATED] or _NOT_STATED

    return {"type": "array", "items": items}, read


def _plain(flat: JsonObject, types: list[str]) -> tuple[JsonObject, _Reader]:
    carried: JsonObject = {"type": "string"}
    options = [flat["const"]] if "const" in flat else flat.get("enum")
    if options is None:
        branches = flat.get("anyOf") or flat.get("oneOf") or ()
        types = types or [name for each in branches if isinstance(each, dict) for name in type_names(each)]
    elif spellings := {_as_text(option): option for option in options if option not in (None, "")}:
        carried["enum"] = [*spellings, ""]
        return carried, lambda answer, *_: _read_option(_as_text(answer), spellings)

    if types == ["boolean"]:
        carried["enum"] = ["true", "false", ""]
    elif types and set(types) <= {"number", "integer"}:
        carried["description"] = "A number in digits, with a point as the decimal mark. Empty if not stated."
    elif {"object", "array"} & set(types):
        carried["description"] = f"JSON text that fits {_as_text(flat)}. Empty if not stated."
    elif hints := {key: flat[key] for key in ("format", "pattern") if key in flat}:
        carried["description"] = f"Written to fit {_as_text(hints)}. Empty if not stated."
    return carried, lambda answer, *_: _read_typed(answer, types or ["string"])


def _as_text(value: Json) -> str:
    return value if isinstance(value, str) else jsondata.encode(value).decode()


def _read_option(text: str, spellings: dict[str, Json]) -> Json:
    if text in spellings:
        return spellings[text]
    alike = [value for spelling, value in spellings.items() if spelling.casefold() == text.strip().casefold()]
    return alike[0] if len(alike) == 1 else _UNREADABLE


def _read_typed(answer: Json, types: list[str]) -> Json:
    text = _as_text(answer).strip()
    if {"object", "array"} & set(types):
        try:
            value = jsondata.parse(text, "The value")
        except VouchflowError:
            value = None
        if isinstance(value, dict | list) and ("object" if isinstance(value, dict) else "array") in types:
            return value
    if "string" in types:
        return _UNREADABLE if isinstance(answer, dict | list) else text
    if "boolean" in types and text.lower() in _BOOLEANS:
        return _BOOLEANS[text.lower()]
    number = read_number(text)
    if number is not None and ("number" in types or ("integer" in types and isinstance(number, int))):
        return number
    return _UNREADABLE
