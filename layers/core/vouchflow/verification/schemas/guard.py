"""Refuses a schema that is malformed or unsafe, before any value is checked against it."""

import json
import re
from functools import cache
from graphlib import CycleError, TopologicalSorter
from typing import Any
from urllib.parse import urljoin

from jsonschema_specifications import REGISTRY  # type: ignore[import-untyped]
from referencing.exceptions import NoSuchResource, Unresolvable

from vouchflow.base.errors import InvalidError
from vouchflow.base.jsondata import Json, JsonObject, check
from vouchflow.verification.paths import Path, format_path
from vouchflow.verification.schemas.dialects import DRAFT_7, DRAFT_2020, Dialect, dialect_of
from vouchflow.verification.schemas.evaluation import Evaluator
from vouchflow.verification.schemas.keywords import pattern_properties_refusal
from vouchflow.verification.schemas.patterns import compile_pattern, compile_units
from vouchflow.verification.schemas.work import Meter
from vouchflow.verification.values import clip, preview

# Subschemas under these apply to the same value, so a circle of them never gets any further.
_IN_PLACE = {"allOf", "anyOf", "oneOf", "not", "if", "then", "else", "dependentSchemas", "dependencies"}


def admit(schema: Json, meter: Meter) -> None:
    check(schema, "The schema")
    _Inspection(schema, meter).run()


@cache
def _metaschema(is_draft_7: bool) -> Evaluator:
    return Evaluator(DRAFT_7.validator.META_SCHEMA if is_draft_7 else _as_one_schema())


def _as_one_schema() -> JsonObject:
    """The 2020-12 metaschema without its seven parts, which every subschema would pay to look up."""
    whole = DRAFT_2020.validator.META_SCHEMA
    parts = [whole, *(REGISTRY.contents(urljoin(whole["$id"], part["$ref"])) for part in whole["allOf"])]
    merged = {
        keyword: {name: member for part in parts for name, member in part.get(keyword, {}).items()}
        for keyword in ("properties", "$defs")
    }
    text = json.dumps({"type": whole["type"], **merged}).replace('"$dynamicRef": "#meta"', '"$ref": "#"')
    flat: JsonObject = json.loads(re.sub(r'"meta/\w+#', '"#', text))
    return flat


def _unsafe(message: str) -> InvalidError:
    return InvalidError(message, code="unsafe_schema")


def _at(place: Path) -> str:
    return f" at {clip(format_path(place))}" if place else ""


class _Inspection:
    """Visits every subschema, and whatever else a reference leads to."""

    def __init__(self, schema: Json, meter: Meter) -> None:
        self._root = schema
        self._dialect: Dialect = dialect_of(schema)
        self._meter = meter
        self._patterns: set[str] = set()
        self._applies_in_place: dict[int, list[int]] = {}
        self._references: list[tuple[JsonObject, str, Any, Path]] = []

    def run(self) -> None:
        self._check_form(self._root, ())
        try:
            self._visit(self._root, self._dialect.resolver(self._root), ())
        except (ValueError, AttributeError) as error:
            raise InvalidError(f"The schema has a bad $id: {error}.", code="invalid_schema") from None
        while self._references:
            self._follow(*self._references.pop())
        try:
            TopologicalSorter(self._applies_in_place).prepare()
        except CycleError:
            raise _unsafe("The schema's references loop without ever reaching into the value.") from None

    def _check_form(self, schema: Json, place: Path) -> None:
        for fault in _metaschema(self._dialect is DRAFT_7).violations(schema, self._meter):
            inside = f" at {fault.path}" if fault.path else ""
            message = f"The schema{_at(place)} is not valid JSON Schema{inside}: {fault.message}."
            raise InvalidError(message, code="invalid_schema")

    def _visit(self, schema: Json, resolver: Any, place: Path) -> None:
        if not isinstance(schema, dict) or id(schema) in self._applies_in_place:
            return
        try:
            self._check_keywords(schema)
        except InvalidError as error:
            raise _unsafe(f"The schema is refused{_at(place)}. {error.message}") from None
        in_place = self._applies_in_place[id(schema)] = []
        for keyword in ("$ref", "$dynamicRef"):
            if keyword in schema and keyword in self._dialect.validator.VALIDATORS:
                self._references.append((schema, keyword, resolver, place))
        for inner, subschema in self._dialect.subschemas(schema):
            if inner[0] in _IN_PLACE:
                in_place.append(id(subschema))
            resource = self._dialect.specification.create_resource(subschema)
            self._visit(subschema, resolver.in_subresource(resource), place + inner)

    def _check_keywords(self, schema: JsonObject) -> None:
        if dialect_of(schema, self._dialect) is not self._dialect:
            raise _unsafe("$schema may not change the draft inside a schema.")
        if "patternProperties" in schema:
            raise pattern_properties_refusal()
        if "pattern" in schema and (pattern := schema["pattern"]) not in self._patterns:
            self._patterns.add(pattern)
            self._meter.spend(compile_units(pattern))
            compile_pattern(pattern)

    def _follow(self, schema: JsonObject, keyword: str, resolver: Any, place: Path) -> None:
        try:
            target = resolver.lookup(schema[keyword])
        # A pointer that runs on into a string or a number fails with one of the built-in errors.
        except (Unresolvable, NoSuchResource, ValueError, TypeError, AttributeError):
            raise _unsafe(
                f"The reference {preview(schema[keyword])}{_at(place)} leads nowhere in the schema. "
                "Only local references are allowed."
            ) from None
        if id(target.contents) not in self._applies_in_place and not isinstance(target.contents, bool):
            self._check_form(target.contents, (*place, keyword))
            self._visit(target.contents, target.resolver, (*place, keyword))
        # Where a dynamic reference leads depends on the way to it. The work limit catches its loops.
        if keyword == "$ref":
            self._applies_in_place[id(schema)].append(id(target.contents))
