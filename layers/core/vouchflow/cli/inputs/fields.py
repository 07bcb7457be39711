"""The inputs that a workflow takes, and how text becomes a value of each one's type."""

import re
import unicodedata
from functools import cached_property
from typing import Self

from vouchflow.base import jsondata
from vouchflow.base.errors import InvalidError, LimitError, VouchflowError
from vouchflow.base.jsondata import Json, JsonObject
from vouchflow.cli.inputs.spelling import Spelling
from vouchflow.workflow.wording import shorten, suggest

_READ = re.compile(r'(?:\{\{|\?\?|"(?:path|source)":")\s*input\.([\w-]+)')
_ATTACHED = re.compile(r'"file":"\{\{\s*input\.([\w-]+)\s*\}\}"')
_TYPE_NAMES = {str: "string", bool: "boolean", int: "integer", float: "number", list: "array", dict: "object"}
# Spreadsheets write these in their own language.
_BOOLEANS = {
    **dict.fromkeys(("true", "yes", "y", "1", "wahr", "vrai", "vero", "verdadero", "waar"), True),
    **dict.fromkeys(("false", "no", "n", "0", "falsch", "faux", "falso", "onwaar"), False),
}
_MOST_ALTERNATIVES = 100


def fold(name: str) -> str:
    """What stays of a name however it is typed: `Customer Name` and `customer_name` are `customerName`."""
    return re.sub(r"[\s_\-\ufeff\u200b]+", "", unicodedata.normalize("NFKC", name)).casefold()


class Field:
    """One schema, seen through its references and alternatives as far as reading text needs."""

    def __init__(self, schema: Json, root: JsonObject, *, is_file: bool = False) -> None:
        self._root = root
        self._parts = _flatten(schema, root)
        self._choices = [choice for listed in self._all("enum") for choice in listed] + self._all("const")
        declared = [[named] if isinstance(named, str) else named for named in self._all("type")]
        self.types = {name for names in declared for name in names} or {
            _TYPE_NAMES.get(type(choice), "null") for choice in self._choices
        }
        self.is_file = is_file or "file" in self._all("format")
        self._is_date = "date" in self._all("format")
        self.has_default = bool(self._all("default"))
        self._is_text = not self.types or "string" in self.types
        self._is_number = not self._is_text and not self.types.isdisjoint(("integer", "number"))

    def _all(self, keyword: str) -> list[Json]:
        return [part[keyword] for part in self._parts if keyword in part]

    @cached_property
    def items(self) -> Self:
        return type(self)({"anyOf": self._all("items")}, self._root)

    @cached_property
    def properties(self) -> dict[str, Self]:
        declared = {name: schema for listed in self._all("properties") for name, schema in listed.items()}
        return {name: type(self)(schema, self._root) for name, schema in declared.items()}

    def learn(self, text: str, spelling: Spelling) -> None:
        if self._is_number:
            spelling.learn_number(text)
        elif self._is_date:
            spelling.learn_date(text)

    def read(self, name: str, text: str, spelling: Spelling) -> Json:
        try:
            return self._read(text, spelling)
        except (InvalidError, LimitError) as error:
            raise InvalidError(f"{name}: {shorten(text)!r} {error.message.rstrip('.')}.") from None

    def _read(self, text: str, spelling: Spelling) -> Json:
        if self._is_date:
            return spelling.read_date(text.strip())
        if self._is_text:
            return self._choice(text)
        text = text.strip()
        if "null" in self.types and text.lower() == "null":
            return None
        if "boolean" in self.types and text.lower() in _BOOLEANS and not (self._is_number and text.isdigit()):
            return _BOOLEANS[text.lower()]
        if self._is_number and not text.startswith(("[", "{")):
            return spelling.read_number(text, whole="number" not in self.types)
        if self.types.isdisjoint(("array", "object")):
            raise InvalidError("is not true or false" if "boolean" in self.types else "is of another type")
        try:
            return jsondata.parse(text, "it")
        except VouchflowError as error:
            example = '["oak", "elm"]' if "array" in self.types else '{"tree": "oak"}'
            raise InvalidError(f"must be JSON such as {example}, but {error.message}") from None

    def _choice(self, text: str) -> str:
        """An allowed value in another letter case is that value."""
        alike = [each for each in self._choices if isinstance(each, str) and each.lower() == text.lower()]
        return alike[0] if len(alike) == 1 else text


class Fields:
    """The properties of `inputSchema` or, where it lists none, the names that the templates read."""

    def __init__(self, definition: JsonObject) -> None:
        self._schema = schema = definition.get("inputSchema") or {}
        written = jsondata.encode([definition["steps"], definition.get("output")]).decode()
        self._known = dict(Field(schema, schema).properties)
        self._is_open = not self._known or bool(schema.get("additionalProperties"))
        if not self._known:
            self._known = {
                name: Field({}, schema) for name in [*schema.get("required", ()), *_READ.findall(written)]
            }
        for name in _ATTACHED.findall(written):
            self._known[name] = Field({}, schema, is_file=True)
        self.names = list(self._known)
        self._by_fold: dict[str, list[str]] = {}
        for name in self.names:
            self._by_fold.setdefault(fold(name), []).append(name)

    def __getitem__(self, name: str) -> Field:
        return self._known.get(name) or Field(self._schema.get("additionalProperties"), self._schema)

    @property
    def required(self) -> list[str]:
        """The inputs that must be given, as they have no default."""
        return [name for name in self._schema.get("required", ()) if not self[name].has_default]

    def match(self, written: str) -> str | None:
        if written in self._known:
            return written
        alike = self._by_fold.get(fold(written), [])
        return alike[0] if len(alike) == 1 else None

    def name_for(self, written: str) -> str | None:
        """The input that a key or a column stands for. Where the schema is open, any is one."""
        return self.match(written) or (written if self._is_open else None)

    def unknown(self, written: str) -> InvalidError:
        return InvalidError(f"The workflow has no input {shorten(written)!r}.{suggest(written, self.names)}")

    def read(self, written: JsonObject, spelling: Spelling) -> JsonObject:
        """The inputs among an object's members, with text read as each one's type."""
        values: JsonObject = {}
        for key, value in written.items():
            if (name := self.name_for(key)) is None:
                continue
            if name in values:
                raise InvalidError(f"The input {name!r} is given twice.")
            values[name] = self[name].read(name, value, spelling) if isinstance(value, str) else value
        return values


def _flatten(schema: Json, root: JsonObject) -> list[JsonObject]:
    parts: list[JsonObject] = []
    waiting = [schema]
    # The bound also ends a reference that leads back to itself.
    while waiting and len(parts) < _MOST_ALTERNATIVES:
        if isinstance(part := waiting.pop(), dict):
            parts.append(part)
            waiting += [each for keyword in ("anyOf", "oneOf", "allOf") for each in part.get(keyword, ())]
            if "$ref" in part:
                target: Json = root
                for key in part["$ref"].split("/")[1:]:
                    target = target.get(key) if isinstance(target, dict) else None
                waiting.append(target if part["$ref"].startswith("#/") else None)
    return parts
