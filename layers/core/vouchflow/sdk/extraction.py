"""A schema that strict structured output can take, and the way back from its answers."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from vouchflow.base import limits
from vouchflow.base.jsondata import Json, JsonObject
from vouchflow.sdk.decoding import (
    UNREADABLE,
    Reader,
    as_text,
    read_array,
    read_object,
    read_option,
    read_typed,
)
from vouchflow.sdk.errors import ProviderError
from vouchflow.sdk.schemas import flatten, merge_properties, type_names

_MOST_FIELDS = 2000
_DEEPEST = 16
_MOST_BYTES = 1 * limits.MIB


class Decoded(NamedTuple):
    values: JsonObject
    unreadable: list[str]


class RequiredSchema(NamedTuple):
    schema: JsonObject
    decode: Callable[[JsonObject], Decoded]


def required_schema(schema: JsonObject) -> RequiredSchema:
    """Rewrite an object's schema so that every field is required and every plain value is a string.

    A model can then say "not stated" with an empty string, where it would otherwise invent a zero. `decode`
    leaves those out, reads the rest back into their types, and names what it or the model cannot read.
    """
    carried, read = _Carrier(schema).carry(schema, 0)
    if carried["type"] != "object":
        raise ProviderError("invalid_input", "The schema must be an object whose properties are the fields.")

    def decode(answer: JsonObject) -> Decoded:
        unreadable: list[str] = []
        values = read(answer, "", unreadable)
        return Decoded(values if isinstance(values, dict) else {}, unreadable)

    return RequiredSchema(carried, decode)


class _Carrier:
    """Writes a schema's references out, which can multiply its size, so it keeps count."""

    def __init__(self, root: JsonObject) -> None:
        self._root = root
        self._fields = self._bytes = 0

    def carry(self, part: Json, depth: int) -> tuple[JsonObject, Reader]:
        flat = self._read(part, depth)
        types = type_names(flat)
        carried: JsonObject
        read: Reader
        if types == ["object"] and flat.get("properties"):
            members = {name: self.carry(each, depth + 1) for name, each in flat["properties"].items()}
            properties = {name: member for name, (member, _) in members.items()}
            closed = {"required": list(members), "additionalProperties": False}
            carried = {"type": "object", "properties": properties, **closed}
            read = partial(read_object, {name: reader for name, (_, reader) in members.items()})
        elif types == ["array"] and "prefixItems" not in flat and not isinstance(flat.get("items"), list):
            items, read_item = self.carry(flat.get("items", {}), depth + 1)
            carried, read = {"type": "array", "items": items}, partial(read_array, read_item)
        else:
            carried, read = self._plain(flat, types)
        if "title" in flat:
            carried["title"] = flat["title"]
        if description := " ".join(filter(None, [flat.get("description"), carried.get("description")])):
            carried["description"] = description
        self._bytes += len(
            as_text([carried.get(key) for key in ("title", "description", "enum", "required")])
        )
        return carried, read

    def _read(self, part: Json, depth: int) -> JsonObject:
        """One level of it, with a union as the one schema that allows whatever any of its branches does."""
        self._fields += 1
        if depth > _DEEPEST or self._fields > _MOST_FIELDS or self._bytes > _MOST_BYTES:
            raise ProviderError(
                "invalid_input",
                f"The schema refers to itself or, with its references written out, is past {_DEEPEST} levels, "
                f"{_MOST_FIELDS} fields or {limits.describe_size(_MOST_BYTES)}.",
            )
        flat = flatten(part, self._root)
        if "const" in flat:
            flat["enum"] = [flat["const"]]
        branches = [self._read(each, depth + 1) for each in flat.get("anyOf") or flat.get("oneOf") or ()]
        if not branches or "enum" in flat:
            return flat
        if all("enum" in each for each in branches):
            return {**flat, **_merge_options(flat, branches)}
        types = type_names(flat) or list(
            dict.fromkeys(name for each in branches for name in type_names(each))
        )
        if types == ["object"] and ("properties" in flat or all("properties" in each for each in branches)):
            flat["properties"] = merge_properties([flat, *branches], "anyOf") | flat.get("properties", {})
        elif types == ["array"] and "items" not in flat:
            flat["items"] = {"anyOf": [each.get("items", {}) for each in branches]}
        return {**flat, "type": types}

    def _plain(self, flat: JsonObject, types: list[str]) -> tuple[JsonObject, Reader]:
        carried: JsonObject = {"type": "string"}
        if spellings := {
            as_text(option): option for option in flat.get("enum", ()) if option not in (None, "")
        }:
            # A model that is held to the list needs a way to say that the source states something else.
            carried["enum"] = list(dict.fromkeys([*spellings, "", UNREADABLE]))
            return carried, partial(read_option, spellings)
        if types == ["boolean"]:
            carried["enum"] = ["true", "false", "", UNREADABLE]
        elif types and set(types) <= {"number", "integer"}:
            carried["description"] = (
                "A number in digits, with a point as the decimal mark. Empty if not stated."
            )
        elif {"object", "array"} & set(types):
            if '"$ref"' in as_text(flat):
                flat = flat | {key: self._root[key] for key in ("$defs", "definitions") if key in self._root}
            carried["description"] = f"JSON text that fits {as_text(flat)}. Empty if not stated."
        elif "number" in types:
            carried["description"] = "If it is a number, in digits, with a point as the decimal mark."
        elif hints := {key: flat[key] for key in ("format", "pattern") if key in flat}:
            carried["description"] = f"Written to fit {as_text(hints)}. Empty if not stated."
        return carried, partial(read_typed, types or ["string"])


def _merge_options(flat: JsonObject, branches: list[JsonObject]) -> JsonObject:
    """Options that each have a branch, as one `enum`. What the branches say of them goes in the description."""
    notes = [
        f"{', '.join(map(as_text, each['enum']))}: {note}"
        for each in branches
        if (note := each.get("description") or each.get("title"))
    ]
    return {
        "enum": [option for each in branches for option in each["enum"]],
        "description": "\n".join(filter(None, [flat.get("description"), *notes])),
    }
