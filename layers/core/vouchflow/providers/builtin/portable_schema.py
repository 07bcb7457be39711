"""The part of a JSON Schema that vendors' structured output can enforce.

What is left out is still shown to the model in its prompt, and the host checks the answer against the whole.
"""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, NamedTuple

from vouchflow.base import limits
from vouchflow.base.jsondata import encode
from vouchflow.sdk import ProviderError
from vouchflow.sdk.schemas import follow

_MOST_NODES = 2500
_DEEPEST = 20
_MOST_BYTES = 1 * limits.MIB
_TYPES = {str: "string", bool: "boolean", int: "integer", float: "number", type(None): "null"}
_COMBINING = {"anyOf", "oneOf", "allOf", "if", "dependentSchemas", "dependencies", "prefixItems"}
_SHAPING = {"type", "properties", "items", "enum", "const"}


class PortableSchema(NamedTuple):
    schema: dict[str, Any]
    optional_properties: int
    unions: int


def portable_schema(schema: dict[str, Any] | None, keep: Collection[str] = ()) -> PortableSchema | None:
    """An object's schema with closed objects, no references and, but for `keep`, no bounds.

    None where that would rule out the answers that the schema is for: free keys, recursion, untyped values.
    """
    narrower = _Narrower(schema or {}, {"title", "description", *keep})
    try:
        narrowed = narrower.narrow(schema, 0)
    except (_NotPortableError, ProviderError):
        return None
    if narrowed.get("type") != "object":
        return None
    return PortableSchema(narrowed, narrower.optional_properties, narrower.unions)


class _NotPortableError(Exception):
    pass


@dataclass
class _Narrower:
    root: dict[str, Any]
    keep: set[str]
    nodes: int = 0
    size: int = 0
    optional_properties: int = 0
    unions: int = 0

    def narrow(self, node: Any, depth: int) -> dict[str, Any]:
        self.nodes += 1
        if not isinstance(node, dict) or depth > _DEEPEST or self.nodes > _MOST_NODES:
            raise _NotPortableError
        kept = {keyword: value for keyword, value in node.items() if keyword in self.keep}
        # Writing references out repeats every word of their targets.
        self.size += len(
            encode([kept, node.get("enum"), node.get("const"), list(node.get("properties", ()))])
        )
        if self.size > _MOST_BYTES:
            raise _NotPortableError
        combining, shaping = node.keys() & _COMBINING, node.keys() & _SHAPING
        if "$ref" in node and not (combining or shaping):
            return self.narrow(follow(node["$ref"], self.root), depth + 1) | kept
        if combining in ({"anyOf"}, {"oneOf"}) and not shaping and "$ref" not in node:
            self.unions += 1
            return {"anyOf": [self.narrow(branch, depth + 1) for branch in node[combining.pop()]]} | kept
        if combining or "$ref" in node:
            raise _NotPortableError
        return self._typed(node, depth) | kept

    def _typed(self, node: dict[str, Any], depth: int) -> dict[str, Any]:
        options = [node["const"]] if "const" in node else node.get("enum", [])
        if any(type(option) not in _TYPES for option in options):
            raise _NotPortableError
        declared = node.get("type") or ("object" if "properties" in node else [])
        types = [declared] if isinstance(declared, str) else declared
        types = list(dict.fromkeys(_TYPES[type(option)] for option in options)) or types
        if not types:
            raise _NotPortableError
        self.unions += len(types) > 1
        narrowed: dict[str, Any] = {"type": types if len(types) > 1 else types[0]}
        if options:
            narrowed["enum"] = options
        if "array" in types:
            narrowed["items"] = self.narrow(node.get("items"), depth + 1)
        return narrowed | self._members(node, depth) if "object" in types else narrowed

    def _members(self, node: dict[str, Any], depth: int) -> dict[str, Any]:
        properties, required = node.get("properties"), node.get("required", [])
        if not properties or node.get("additionalProperties", False) is not False:
            raise _NotPortableError
        if not set(required) <= properties.keys():
            raise _NotPortableError
        self.optional_properties += len(properties.keys() - required)
        narrowed = {name: self.narrow(member, depth + 1) for name, member in properties.items()}
        return {"properties": narrowed, "required": required, "additionalProperties": False}
