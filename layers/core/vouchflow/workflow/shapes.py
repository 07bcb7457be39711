"""What is known of a value before anything runs. Whatever is not known is allowed."""

from collections.abc import Mapping
from functools import lru_cache
from itertools import islice

from msgspec import Struct, field

from vouchflow.base.jsondata import Json
from vouchflow.verification.values import json_type
from vouchflow.workflow.wording import join, quote, suggest

KIND_NAMES = {
    "string": "text",
    "number": "a number",
    "boolean": "true or false",
    "array": "a list",
    "object": "an object",
    "null": "null",
}


class Shape(Struct, frozen=True, eq=False):
    """Each field after `kinds` speaks of one kind, and holds only if the value is of that kind."""

    kinds: frozenset[str] = frozenset(KIND_NAMES)
    choices: tuple[str, ...] | None = None
    element: "Shape | None" = None
    members: "Mapping[str, Shape]" = field(default_factory=dict)
    required: frozenset[str] = frozenset()

    lists_members: bool = False
    """Whether `members` was declared, so that another name is a mistake unless `others` allows it."""

    others: "Shape | None" = None

    refuses_others: bool = False
    """Reading an unlisted name is always a mistake, but giving one is a mistake only where this is set."""

    def member(self, name: str) -> "Shape | None":
        """None if there is no such member."""
        if "object" not in self.kinds:
            return None
        return self.members.get(name) or self.others or (None if self.lists_members else ANY)

    def at(self, key: str | int) -> "Shape":
        return (self.element if isinstance(key, int) else self.member(key)) or ANY

    def describe(self) -> str:
        kinds = self.kinds - {"null"} or self.kinds
        return join((name for kind, name in KIND_NAMES.items() if kind in kinds), "or")


ANY = Shape()
TEXT = Shape(frozenset({"string"}))
NUMBER = Shape(frozenset({"number"}))
BOOLEAN = Shape(frozenset({"boolean"}))
LIST = Shape(frozenset({"array"}))
OBJECT = Shape(frozenset({"object"}))


def list_of(element: Shape) -> Shape:
    return Shape(LIST.kinds, element=element)


def object_of(members: Mapping[str, Shape]) -> Shape:
    return Shape(OBJECT.kinds, members=members, required=frozenset(members), lists_members=True)


def shape_of(value: Json) -> Shape:
    """The shape of a literal, without what a list or an object holds."""
    return Shape(frozenset({json_type(value)}), choices=(value,) if isinstance(value, str) else None)


@lru_cache(maxsize=256)
def mismatch(actual: Shape, wanted: Shape, depth: int = 4) -> str | None:
    """Why no value of `actual` can be what is `wanted`, as words to follow its name; None if one can."""
    # Null is what a fallback replaces, so a value that may be null is judged by what else it may be.
    shared = (actual.kinds - {"null"} or actual.kinds) & wanted.kinds
    if not shared:
        return f"is {actual.describe()}, where {wanted.describe()} is needed"
    if shared == TEXT.kinds and actual.choices and wanted.choices:
        if set(actual.choices).isdisjoint(wanted.choices):
            return f"is {_either(actual.choices)}, where {_either(wanted.choices)} is needed"
    elif shared == LIST.kinds and depth and actual.element and wanted.element:
        if reason := mismatch(actual.element, wanted.element, depth - 1):
            return f"is a list in which each element {reason}"
    elif shared == OBJECT.kinds and depth:
        return _members_mismatch(actual, wanted, depth - 1)
    return None


def _members_mismatch(actual: Shape, wanted: Shape, depth: int) -> str | None:
    for name in sorted(wanted.required):
        if actual.member(name) is None:
            return f"has no key {quote(name)}, which is needed.{suggest(name, actual.members)}"
    for name, member in actual.members.items():
        if name not in actual.required:
            continue
        if wanted.refuses_others and name not in wanted.members:
            return f"has the key {quote(name)}, which is unknown there.{suggest(name, wanted.members)}"
        if reason := mismatch(member, wanted.at(name), depth):
            return f"has a key {quote(name)} that {reason}"
    return None


def _either(choices: tuple[str, ...]) -> str:
    shown = [quote(choice) for choice in islice(choices, 8)]
    return join(shown if len(choices) == len(shown) else [*shown, "another"], "or")
