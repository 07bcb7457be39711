"""Walking a JSON Schema without taking a property's name for a keyword."""

from collections.abc import Callable, Collection, Iterable
from urllib.parse import unquote

from vouchflow.base.jsondata import Json, JsonObject
from vouchflow.sdk.errors import ProviderError

_NAMED_SCHEMAS = frozenset({"properties", "$defs", "definitions", "dependentSchemas"})
_SCHEMAS = frozenset(
    {"items", "prefixItems", "additionalItems", "unevaluatedItems", "contains"}
    | {"additionalProperties", "unevaluatedProperties", "propertyNames"}
    | {"allOf", "anyOf", "oneOf", "not", "if", "then", "else"}
)
_MOST_MERGES = 64


def map_schema(schema: Json, change: Callable[[JsonObject], JsonObject], skip: Collection[str] = ()) -> Json:
    """A copy with `change` applied to each subschema, innermost first, except below those in `skip`."""
    if isinstance(schema, list):
        return [map_schema(each, change, skip) for each in schema]
    if not isinstance(schema, dict):
        return schema
    copy = dict(schema)
    for keyword in schema.keys() - skip:
        value = schema[keyword]
        if keyword in _NAMED_SCHEMAS and isinstance(value, dict):
            copy[keyword] = {name: map_schema(each, change, skip) for name, each in value.items()}
        elif keyword in _SCHEMAS:
            copy[keyword] = map_schema(value, change, skip)
    return change(copy)


def flatten(schema: Json, root: JsonObject) -> JsonObject:
    """One level of a schema, with its `$ref`, its `allOf` and an `anyOf` of something or null merged in."""
    flat: JsonObject = {}
    pending = [schema]
    for _ in range(_MOST_MERGES):
        if not pending:
            return flat
        part = pending.pop(0)
        if not isinstance(part, dict):
            continue
        part = dict(part)
        if "$ref" in part:
            pending.append(follow(part.pop("$ref"), root))
        pending += part.pop("allOf", ())
        for keyword in ("anyOf", "oneOf"):
            branches = [each for each in part.get(keyword, ()) if not _is_null(each)]
            if len(branches) == 1:
                pending += branches
                del part[keyword]
        if "properties" in part:
            flat["properties"] = merge_properties([flat, part], "allOf")
        if "required" in part:
            flat["required"] = [*flat.get("required", ()), *part["required"]]
        flat = {**part, **flat}
    raise ProviderError("invalid_input", "The schema's references go round in a loop, or are too many.")


def merge_properties(schemas: Iterable[JsonObject], keyword: str) -> JsonObject:
    """The properties of all these. One that several declare has their schemas joined under `keyword`."""
    declared: dict[str, list[Json]] = {}
    for schema in schemas:
        for name, member in schema.get("properties", {}).items():
            declared.setdefault(name, []).append(member)
    return {name: each[0] if len(each) == 1 else {keyword: each} for name, each in declared.items()}


def type_names(schema: JsonObject) -> list[str]:
    """The types other than null that a flattened schema declares or implies."""
    declared = schema.get("type")
    if declared is None:
        return ["object"] if "properties" in schema else ["array"] if "items" in schema else []
    return [name for name in ([declared] if isinstance(declared, str) else declared) if name != "null"]


def _is_null(schema: Json) -> bool:
    return isinstance(schema, dict) and schema.get("type") == "null"


def follow(reference: str, root: JsonObject) -> Json:
    target: Json = root
    try:
        start, *keys = unquote(reference).split("/")
        if start != "#":
            raise KeyError(start)
        for key in keys:
            target = target[
                int(key) if isinstance(target, list) else key.replace("~1", "/").replace("~0", "~")
            ]
    except (LookupError, TypeError, ValueError):
        raise ProviderError(
            "invalid_input", f"The schema's reference {reference!r} is not a path such as #/$defs/name."
        ) from None
    return target
