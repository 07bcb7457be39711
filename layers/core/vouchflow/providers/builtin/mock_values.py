"""A value that fits a JSON Schema, made where possible from what the prompt and documents hold."""

import math
import re
from fractions import Fraction
from itertools import count

from vouchflow.base.jsondata import Json, JsonObject
from vouchflow.providers.builtin.mock_material import LABEL, Material
from vouchflow.providers.builtin.mock_patterns import match_pattern
from vouchflow.sdk import ProviderError
from vouchflow.sdk.schemas import flatten, type_names
from vouchflow.verification.schema import compile_schema

_TRIES = 12
_OPTIONAL_DEPTH = 4
_MOST_VALUES = 20_000
_DEEPEST = 48
_LONGEST_STRING = 100_000
_FORMATS = {
    "date": "2000-01-01",
    "date-time": "2000-01-01T00:00:00Z",
    "time": "00:00:00Z",
    "duration": "P1D",
    "email": "mock@example.org",
    "hostname": "example.org",
    "ipv4": "192.0.2.1",
    "ipv6": "2001:db8::1",
    "uuid": "00000000-0000-4000-8000-000000000000",
}
_LINK = re.compile(r"(?i)(url|uri|link|source|citation)s?$")
_QUOTATION = re.compile(r"(?i)(quote|quotation|excerpt)s?$")
_SHORT = re.compile(r"(?i)(title|name|label|tag|id|headline)s?$")


def fit_schema(schema: JsonObject, material: Material, extracting: bool) -> Json:
    """Each try takes other branches and values, which gets past `not`, `oneOf` and conditions."""
    compiled = compile_schema(schema)
    for variant in range(_TRIES):
        value = _Maker(schema, material, extracting, sparse=variant >= _TRIES // 2).make(
            schema, "", variant, 0
        )
        if not compiled.violations(value):
            return value
    raise ProviderError("invalid_input", "The mock found no value that fits the schema.")


class _Maker:
    def __init__(self, root: JsonObject, material: Material, extracting: bool, sparse: bool) -> None:
        self._root = root
        self._material = material
        self._extracting = extracting
        self._optional_depth = 0 if sparse else _OPTIONAL_DEPTH
        self._made = count()

    def make(self, schema: Json, name: str, variant: int, depth: int) -> Json:
        if depth > _DEEPEST or next(self._made) > _MOST_VALUES:
            raise ProviderError(
                "invalid_input", "The smallest value that fits the schema is too large to mock."
            )
        flat = flatten(schema, self._root)
        if depth > _OPTIONAL_DEPTH and _allows_null(schema):
            return None
        if "const" in flat:
            return flat["const"]
        if options := flat.get("enum"):
            line = self._material.line_about(name) if self._extracting else ""
            stated = [option for option in options if isinstance(option, str) and option and option in line]
            return stated[0] if stated and not variant else options[variant % len(options)]
        for keyword in ("anyOf", "oneOf"):
            if branches := flat.pop(keyword, None):
                branch = branches[(variant + max(depth - _OPTIONAL_DEPTH, 0)) % len(branches)]
                return self.make({"allOf": [flat, branch]}, name, variant, depth + 1)
        types = type_names(flat) or ["null" if "type" in flat else _implied_type(flat)]
        match types[variant % len(types)]:
            case "object":
                return self._object(flat, variant, depth)
            case "array":
                return self._array(flat, name, variant, depth)
            case "number" | "integer" as kind:
                return self._number(flat, name, variant, kind == "integer")
            case "boolean":
                return variant % 2 == 0
            case "string":
                return self._string(flat, name, variant)
        return None

    def _object(self, flat: JsonObject, variant: int, depth: int) -> JsonObject:
        properties = flat.get("properties", {})
        names = dict.fromkeys(flat.get("required", ()))
        optional = [name for name, schema in properties.items() if schema is not False and name not in names]
        spare = (f"mock{number}" for number in range(min(int(flat.get("minProperties", 0)), _MOST_VALUES)))
        wanted = len(names) + len(optional) if depth < self._optional_depth else 0
        wanted = min(max(wanted, flat.get("minProperties", 0)), flat.get("maxProperties", math.inf))
        for name in (*optional, *spare):
            if len(names) < wanted:
                names[name] = None
        other = flat.get("additionalProperties", {})
        return {name: self.make(properties.get(name, other), name, variant, depth + 1) for name in names}

    def _array(self, flat: JsonObject, name: str, variant: int, depth: int) -> list[Json]:
        first, rest = list(flat.get("prefixItems", ())), flat.get("items", {})
        if isinstance(rest, list):
            first, rest = rest, flat.get("additionalItems", {})
        if "contains" in flat:
            first += [{"allOf": [rest, flat["contains"]]}] * min(
                int(flat.get("minContains", 1)), _MOST_VALUES
            )
        usual = 1 if depth <= self._optional_depth and rest is not False else 0
        length = int(min(max(flat.get("minItems", 0), len(first), usual), flat.get("maxItems", math.inf)))
        return [
            self.make(first[at] if at < len(first) else rest, name, variant + at, depth + 1)
            for at in range(length)
        ]

    def _number(self, flat: JsonObject, name: str, variant: int, whole: bool) -> int | float:
        low = max(flat.get("minimum", -math.inf), flat.get("exclusiveMinimum", -math.inf))
        high = min(flat.get("maximum", math.inf), flat.get("exclusiveMaximum", math.inf))
        step = Fraction(str(flat.get("multipleOf", 1)))
        step = Fraction(step.numerator) if whole else step
        start = math.ceil(Fraction(str(low if low > -math.inf else min(1, high - 20 * step))) / step)
        made = [float(step * (start + more)) for more in range(variant + 20)]
        if "multipleOf" not in flat and math.isfinite(low + high):
            made.append((low + high) / 2)
        fitting = [
            int(number) if number == int(number) else number
            for number in dict.fromkeys((*self._material.figures(name), *made))
            if low <= number <= high
            and number not in (flat.get("exclusiveMinimum"), flat.get("exclusiveMaximum"))
            and (not (whole or "multipleOf" in flat) or Fraction(str(number)) % step == 0)
        ]
        return fitting[variant % len(fitting)] if fitting else 0

    def _string(self, flat: JsonObject, name: str, variant: int) -> str:
        material, form = self._material, flat.get("format")
        shortest = min(int(flat.get("minLength", 0)), _LONGEST_STRING)
        if "pattern" in flat:
            return match_pattern(flat["pattern"], shortest, variant)
        if form == "date" and (
            date := re.search(r"\d{4}-\d\d-\d\d", material.line_about(name) + material.text)
        ):
            return date[0]
        if form in _FORMATS:
            return _FORMATS[form]
        if form in ("uri", "url") or _LINK.search(name):
            urls = material.urls or [f"https://example.org/mock/{variant}"]
            text = urls[variant % len(urls)]
        elif _QUOTATION.search(name) and material.quotation:
            text = material.quotation
        elif self._extracting or _SHORT.search(name):
            text = f"{LABEL} {(self._extracting and material.line_about(name)) or name}".strip()
        else:
            text = material.note
        longest = int(flat.get("maxLength", _LONGEST_STRING))
        if len(text) > longest:
            # Cutting it could leave half of a URL or a quotation.
            text = f"{LABEL} {name}"
        if variant and text.startswith(LABEL):
            text = f"{text} {_letters(variant)}" if len(text) + 4 <= longest else _letters(variant)
        return text.ljust(shortest, ".")[:longest]


def _letters(number: int) -> str:
    """A mark that tells values apart without adding a figure."""
    return (_letters(number // 26) if number >= 26 else "") + chr(ord("a") + number % 26)


def _allows_null(schema: Json) -> bool:
    if not isinstance(schema, dict):
        return False
    branches = [*schema.get("anyOf", ()), *schema.get("oneOf", ())]
    return "null" in schema.get("type", ()) or {"type": "null"} in branches


def _implied_type(flat: JsonObject) -> str:
    if flat.keys() & {"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"}:
        return "number"
    return "object" if "required" in flat else "string"
