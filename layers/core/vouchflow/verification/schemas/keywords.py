"""Keywords that replace jsonschema's own, where those backtrack, take quadratic time, round or crash."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from fractions import Fraction
from typing import Any, TypeAlias

from jsonschema import ValidationError

from vouchflow.base.errors import InvalidError
from vouchflow.base.jsondata import Json
from vouchflow.verification.schemas.patterns import compile_pattern
from vouchflow.verification.schemas.work import Meter, weight
from vouchflow.verification.values import identity, json_type, preview

Errors: TypeAlias = Iterator[ValidationError]
Keyword: TypeAlias = Callable[[Any, Json, Json, Json], Errors]


def meter_of(validator: Any) -> Meter:
    meter: Meter = validator._resolver.meter
    return meter


def pattern_properties_refusal() -> InvalidError:
    return InvalidError(
        "patternProperties is not supported. Use propertyNames with additionalProperties.",
        code="unsafe_schema",
    )


def _pattern_properties(validator: Any, patterns: Json, instance: Json, schema: Json) -> Errors:
    raise pattern_properties_refusal()


def _pattern(validator: Any, pattern: str, instance: Json, schema: Json) -> Errors:
    if not isinstance(instance, str):
        return
    memo = meter_of(validator).memo
    if id(pattern) not in memo:
        memo[id(pattern)] = compile_pattern(pattern)
    compiled = memo[id(pattern)]
    meter_of(validator).spend_on_match(compiled.width * len(instance))
    if not compiled.matches(instance):
        yield ValidationError(f"{instance!r} does not match the pattern {preview(pattern)}")


def _identity(validator: Any, value: Json) -> Hashable:
    meter_of(validator).spend(weight(value))
    return identity(value)


def _enum(validator: Any, options: list[Json], instance: Json, schema: Json) -> Errors:
    memo = meter_of(validator).memo
    if id(options) not in memo:
        memo[id(options)] = {_identity(validator, option) for option in options}
    if _identity(validator, instance) not in memo[id(options)]:
        meter_of(validator).spend(min(len(options), 50))
        yield ValidationError(f"{instance!r} is not one of {preview(options, 300)}")


def _const(validator: Any, expected: Json, instance: Json, schema: Json) -> Errors:
    is_same_type = json_type(instance) == json_type(expected)
    if not is_same_type or _identity(validator, instance) != _identity(validator, expected):
        yield ValidationError(f"{instance!r} is not {preview(expected)}")


def _unique_items(validator: Any, is_on: bool, instance: Json, schema: Json) -> Errors:
    seen: set[Hashable] = set()
    for element in instance if is_on and isinstance(instance, list) else ():
        key = _identity(validator, element)
        if key in seen:
            yield ValidationError(f"{instance!r} has {preview(element)} more than once")
            return
        seen.add(key)


def _multiple_of(validator: Any, divisor: float, instance: Json, schema: Json) -> Errors:
    if json_type(instance) == "number":
        meter_of(validator).spend(4)
        # By their decimal spellings: as floats, 19.99 is no multiple of 0.01, and 1e308 / 0.1 overflows.
        if Fraction(str(instance)) % Fraction(str(divisor)):
            yield ValidationError(f"{instance!r} is not a multiple of {divisor}")


def _additional_properties(validator: Any, allowed: Json, instance: Json, schema: Json) -> Errors:
    if isinstance(instance, dict):
        declared = schema.get("properties", {})
        yield from _leftovers(validator, allowed, instance, (key for key in instance if key not in declared))


def _unevaluated_properties(validator: Any, allowed: Json, instance: Json, schema: Json) -> Errors:
    if not isinstance(instance, dict):
        return
    declared: set[str] = set(schema.get("properties", ()))
    if "additionalProperties" in schema:
        return
    for applied in _applied_in_place(validator, instance):
        if "additionalProperties" in applied.schema or "unevaluatedProperties" in applied.schema:
            return
        declared.update(applied.schema.get("properties", ()))
    yield from _leftovers(validator, allowed, instance, (key for key in instance if key not in declared))


def _unevaluated_items(validator: Any, allowed: Json, instance: Json, schema: Json) -> Errors:
    if not isinstance(instance, list):
        return
    evaluated: set[int] = set()
    for applied in (validator, *_applied_in_place(validator, instance)):
        if "items" in applied.schema or (applied is not validator and "unevaluatedItems" in applied.schema):
            return
        evaluated.update(range(len(applied.schema.get("prefixItems", ()))))
        if "contains" in applied.schema:
            contains = applied.evolve(schema=applied.schema["contains"])
            evaluated.update(index for index, element in enumerate(instance) if contains.is_valid(element))
    rest = (index for index in range(len(instance)) if index not in evaluated)
    yield from _leftovers(validator, allowed, instance, rest)


def _additional_items(validator: Any, allowed: Json, instance: Json, schema: Json) -> Errors:
    if isinstance(instance, list) and isinstance(schema.get("items"), list):
        yield from _leftovers(validator, allowed, instance, range(len(schema["items"]), len(instance)))


def _leftovers(validator: Any, allowed: Json, instance: Json, keys: Iterable[str | int]) -> Errors:
    for key in keys:
        if allowed is False:
            what = "property" if isinstance(key, str) else "item"
            yield ValidationError(f"The {what} {preview(key)} is not allowed", path=[key])
        else:
            yield from validator.descend(instance[key], allowed, path=key)


def _applied_in_place(validator: Any, instance: Json) -> Iterator[Any]:
    """A validator for each subschema, at any depth, that applies to this same value and accepts it."""
    schema = validator.schema
    subschemas = [member for keyword in ("allOf", "anyOf", "oneOf") for member in schema.get(keyword, ())]
    if isinstance(instance, dict):
        subschemas += [
            member for key, member in schema.get("dependentSchemas", {}).items() if key in instance
        ]
    if "if" in schema:
        holds = validator.evolve(schema=schema["if"]).is_valid(instance)
        subschemas += [schema["if"], schema.get("then", True)] if holds else [schema.get("else", True)]
    children = [validator.evolve(schema=member) for member in subschemas]
    for keyword in ("$ref", "$dynamicRef"):
        if keyword in schema:
            target = validator._resolver.lookup(schema[keyword])
            children.append(validator.evolve(schema=target.contents, _resolver=target.resolver))
    for child in children:
        if isinstance(child.schema, dict) and child.is_valid(instance):
            yield child
            yield from _applied_in_place(child, instance)


REPLACEMENTS: dict[str, Keyword] = {
    "additionalItems": _additional_items,
    "additionalProperties": _additional_properties,
    "const": _const,
    "enum": _enum,
    "multipleOf": _multiple_of,
    "pattern": _pattern,
    "patternProperties": _pattern_properties,
    "unevaluatedItems": _unevaluated_items,
    "unevaluatedProperties": _unevaluated_properties,
    "uniqueItems": _unique_items,
}
