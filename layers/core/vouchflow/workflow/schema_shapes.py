"""Reads JSON Schemas as shapes."""

from functools import cache, reduce
from urllib.parse import unquote

from msgspec.structs import replace
from pydantic import BaseModel

from vouchflow.base.jsondata import Json, JsonObject
from vouchflow.workflow.drafts import as_list
from vouchflow.workflow.shapes import ANY, KIND_NAMES, Shape, shape_of

_UNKNOWN = Shape(others=ANY)
_DEEPEST = 48
_WORK = 20_000


@cache
def model_shape(model: type[BaseModel]) -> Shape:
    return schema_shape(model.model_json_schema())


def schema_shape(schema: Json) -> Shape:
    """Never fails: a part that is malformed, recursive, a template or too much work is taken as unknown."""
    return _Reader(schema).read(schema, _DEEPEST)


def both(first: Shape, second: Shape) -> Shape:
    """What is known of a value that has both shapes."""
    return _Reader(None).both(first, second, _DEEPEST)


class _Reader:
    def __init__(self, root: Json) -> None:
        self._root = root
        self._read: dict[int, Shape] = {}
        self._work_left = _WORK

    def read(self, schema: Json, depth: int) -> Shape:
        if isinstance(schema, bool):
            return ANY
        # Under an inner $id, references start from another root.
        if not isinstance(schema, dict) or depth == 0 or ("$id" in schema and schema is not self._root):
            return _UNKNOWN
        if id(schema) not in self._read:
            self._read[id(schema)] = _UNKNOWN
            parts = [self._own(schema, depth - 1), *self._applied(schema, depth - 1)]
            self._read[id(schema)] = reduce(lambda a, b: self.both(a, b, depth), parts)
        return self._read[id(schema)]

    def _own(self, schema: JsonObject, depth: int) -> Shape:
        kinds, choices = _kinds(schema.get("type")), None
        values = [schema["const"]] if "const" in schema else schema.get("enum")
        if isinstance(values, list) and values and not any("{{" in str(value) for value in values):
            kinds = kinds & {kind for value in values for kind in shape_of(value).kinds} or kinds
            choices = tuple(value for value in values if isinstance(value, str))
        properties = schema.get("properties", {})
        if not isinstance(properties, dict):
            return Shape(kinds, others=ANY)
        required = [name for name in as_list(schema.get("required")) if isinstance(name, str)]
        others = schema.get("additionalProperties", schema.get("unevaluatedProperties"))
        has_one_element_type = "items" in schema and "prefixItems" not in schema
        declared = {name: self.read(member, depth) for name, member in properties.items()}
        return Shape(
            kinds,
            choices,
            element=self.read(schema["items"], depth) if has_one_element_type else None,
            members=declared | {name: ANY for name in required if name not in declared},
            required=frozenset(name for name in required if "{{" not in name),
            lists_members=bool(properties) or others is False,
            others=None if others is None or others is False else self.read(others, depth),
            refuses_others=others is False,
        )

    def _applied(self, schema: JsonObject, depth: int) -> list[Shape]:
        """The shapes of the other schemas that apply to the same value."""
        parts = [self.read(part, depth) for part in as_list(schema.get("allOf"))]
        if "$ref" in schema or "$dynamicRef" in schema:
            parts.append(self.read(self._target(schema.get("$ref")), depth))
        alternatives = [as_list(schema.get("anyOf")), as_list(schema.get("oneOf"))]
        conditional = [schema[keyword] for keyword in ("if", "then", "else") if keyword in schema]
        for keyword in ("dependentSchemas", "dependencies"):
            if isinstance(schema.get(keyword), dict):
                conditional += schema[keyword].values()
        alternatives += [[part, True] for part in conditional]
        for options in filter(None, alternatives):
            shapes = (self.read(option, depth) for option in options)
            parts.append(reduce(lambda a, b: self._either(a, b, depth), shapes))
        return parts

    def _target(self, reference: Json) -> Json:
        if not isinstance(reference, str) or not reference.startswith("#/"):
            return None
        target = self._root
        for key in unquote(reference).split("/")[1:]:
            target = (
                target.get(key.replace("~1", "/").replace("~0", "~")) if isinstance(target, dict) else None
            )
        return target

    def both(self, a: Shape, b: Shape, depth: int) -> Shape:
        if a is ANY or b is ANY or a is b:
            return b if a is ANY else a
        if not self._can_afford(a, b, depth):
            return _UNKNOWN

        def merge(x: Shape | None, y: Shape | None) -> Shape | None:
            return self.both(x, y, depth - 1) if x and y else x or y

        return Shape(
            a.kinds & b.kinds or a.kinds,
            b.choices if a.choices is None else a.choices,
            merge(a.element, b.element),
            {
                name: merge(a.members.get(name), b.members.get(name)) or ANY
                for name in {**a.members, **b.members}
            },
            a.required | b.required,
            a.lists_members or b.lists_members,
            merge(a.others, b.others),
            a.refuses_others or b.refuses_others,
        )

    def _either(self, a: Shape, b: Shape, depth: int) -> Shape:
        if a is b:
            return a
        if not self._can_afford(a, b, depth):
            return _UNKNOWN

        def merge(x: Shape | None, y: Shape | None) -> Shape:
            return self._either(x, y, depth - 1) if x and y else x or y or ANY

        def only(kind: str) -> Shape | None:
            """The side that speaks for this kind, if the other cannot be of it."""
            return b if kind not in a.kinds else a if kind not in b.kinds else None

        objects = only("object") or Shape(
            members={name: merge(a.member(name), b.member(name)) for name in {**a.members, **b.members}},
            required=a.required & b.required,
            lists_members=a.lists_members and b.lists_members,
            others=ANY if a.others or b.others else None,
            refuses_others=a.refuses_others and b.refuses_others,
        )
        lists = only("array") or Shape(
            element=merge(a.element, b.element) if a.element and b.element else None
        )
        texts = only("string") or Shape(choices=a.choices + b.choices if a.choices and b.choices else None)
        return replace(objects, kinds=a.kinds | b.kinds, element=lists.element, choices=texts.choices)

    def _can_afford(self, a: Shape, b: Shape, depth: int) -> bool:
        self._work_left -= 1 + sum(len(side.members) + len(side.choices or ()) // 16 for side in (a, b))
        return self._work_left > 0 and depth > 0


def _kinds(declared: Json) -> frozenset[str]:
    names = ["number" if name == "integer" else name for name in as_list(declared)]
    is_known = names and all(isinstance(name, str) and name in KIND_NAMES for name in names)
    return frozenset(names) if is_known else ANY.kinds
