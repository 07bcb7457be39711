"""The two drafts that a schema may be written in, and where each keeps its subschemas."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from jsonschema import Draft7Validator, Draft202012Validator
from referencing import Registry, Specification
from referencing.jsonschema import DRAFT7, DRAFT202012

from vouchflow.base.errors import InvalidError
from vouchflow.base.jsondata import Json
from vouchflow.verification.paths import Path
from vouchflow.verification.values import preview

# Keywords that hold a schema or a list of them, and keywords that hold schemas by name.
_DIRECT = {"allOf", "anyOf", "oneOf", "not", "if", "then", "else"}
_DIRECT |= {"items", "contains", "additionalProperties", "propertyNames"}
_NAMED = {"properties", "definitions"}


class Dialect(NamedTuple):
    validator: Any
    specification: Specification[Any]
    direct: frozenset[str]
    named: frozenset[str]

    def subschemas(self, schema: Json) -> Iterator[tuple[Path, Json]]:
        """The schemas directly inside one, with their places. `true` and `false` are left out."""
        for keyword, value in schema.items() if isinstance(schema, dict) else ():
            members: list[tuple[Path, Json]] = []
            if keyword in self.named and isinstance(value, dict):
                members = [((keyword, name), member) for name, member in value.items()]
            elif keyword in self.direct and isinstance(value, list):
                members = [((keyword, index), member) for index, member in enumerate(value)]
            elif keyword in self.direct:
                members = [((keyword,), value)]
            yield from (member for member in members if isinstance(member[1], dict))

    def resolver(self, schema: Json) -> Any:
        """Resolves references within the schema. Its registry holds nothing else and fetches nothing."""
        # The library's own search for subschemas trips over a `dependencies` that mixes lists and schemas.
        specification: Specification[Any] = Specification(  # type: ignore[call-arg]
            name=self.specification.name,
            id_of=self.specification.id_of,
            subresources_of=lambda contents: (member for _, member in self.subschemas(contents)),
            anchors_in=lambda _, contents: self.specification.anchors_in(contents),
            maybe_in_subresource=self.specification.maybe_in_subresource,
        )
        root = specification.create_resource(schema)
        registry: Registry[Any] = Registry()
        return registry.with_resource(root.id() or "", root).crawl().resolver(root.id() or "")


DRAFT_2020 = Dialect(
    Draft202012Validator,
    DRAFT202012,
    frozenset(_DIRECT | {"prefixItems", "unevaluatedItems", "unevaluatedProperties", "contentSchema"}),
    frozenset(_NAMED | {"$defs", "dependentSchemas"}),
)
DRAFT_7 = Dialect(
    Draft7Validator, DRAFT7, frozenset(_DIRECT | {"additionalItems"}), frozenset(_NAMED | {"dependencies"})
)
_BY_ADDRESS = {
    "json-schema.org/draft/2020-12/schema": DRAFT_2020,
    "json-schema.org/draft-07/schema": DRAFT_7,
}


def dialect_of(schema: Json, default: Dialect = DRAFT_2020) -> Dialect:
    if not isinstance(schema, dict) or "$schema" not in schema:
        return default
    address = str(schema["$schema"]).removeprefix("https://").removeprefix("http://").removesuffix("#")
    if address not in _BY_ADDRESS:
        raise InvalidError(
            f"$schema is {preview(schema['$schema'])}, but only draft 2020-12 and draft 7 are supported.",
            code="unsafe_schema",
        )
    return _BY_ADDRESS[address]
