"""Builds a document's data, and where each part of it stands, from what the JSON or YAML reader finds."""

import math
import re
from typing import NoReturn, TypeAlias

from msgspec import Struct

from vouchflow.base import jsondata, limits
from vouchflow.base.errors import InvalidError, LimitError, VouchflowError
from vouchflow.base.jsondata import Json
from vouchflow.workflow.locations import Location, format_location
from vouchflow.workflow.problems import MOST_PROBLEMS, MOST_VALUES, TOO_MANY_VALUES, Problem
from vouchflow.workflow.wording import quote

Position: TypeAlias = tuple[int, int]

_WORDS: dict[str, Json] = {
    **dict.fromkeys(["", "~", "null", "Null", "NULL"]),
    **dict.fromkeys(["true", "True", "TRUE"], True),
    **dict.fromkeys(["false", "False", "FALSE"], False),
}
# Numbers are those of JSON, and ".5". So 01234, +4930123, 0x1F and 1_000 stay as they were typed.
_INTEGER = re.compile(r"-?(?:0|[1-9][0-9]{0,307})")
_DECIMAL = re.compile(r"-?(?:(?:0|[1-9][0-9]*)(?:\.[0-9]+)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")
_NOT_FINITE = re.compile(r"[-+]?\.(?:inf|nan)", re.IGNORECASE)


def read_unquoted(text: str) -> Json:
    """The value of a word that stands without quotes. `no`, `on`, dates and times are text."""
    if text in _WORDS:
        return _WORDS[text]
    if _INTEGER.fullmatch(text):
        return int(text)
    if _DECIMAL.fullmatch(text):
        return float(text)
    return float("nan") if _NOT_FINITE.fullmatch(text) else text


class Node(Struct):
    """`size` and `height` are those that the value has with its aliases written out."""

    value: Json
    at: Position
    size: int = 1
    height: int = 0
    key_at: Position | None = None
    last_line: int = 0
    children: "dict[str | int, Node] | None" = None


class _Open(Struct):
    node: Node
    key: str | None = None
    key_at: Position | None = None
    is_merge: bool = False
    merged: tuple[Node, ...] | None = None


class TreeBuilder:
    """Faults after which reading can go on are gathered, and raised together by `finish`."""

    def __init__(self, what: str, limit_values: bool) -> None:
        self._what = what
        self._values_left = MOST_VALUES if limit_values else math.inf
        self._root = Node(None, (1, 1))
        self._open: list[_Open] = []
        self._problems: list[Problem] = []
        self._aliased_size = 0

    @property
    def wants_key(self) -> bool:
        return bool(self._open) and self._open[-1].key is None and isinstance(self._open[-1].node.value, dict)

    def key(self, key: str, at: Position, *, is_merge: bool = False) -> None:
        parent = self._open[-1]
        self._check(key, at)
        key = key.encode(errors="replace").decode()  # A key that was just refused still shows in paths.
        parent.key, parent.key_at, parent.is_merge = key, at, is_merge
        if is_merge and parent.merged is not None:
            self.note(at, "duplicate_key", "The key << is given twice. To merge several, write <<: [*a, *b].")
        elif not is_merge and (first := (parent.node.children or {}).get(key)):
            line = (first.key_at or first.at)[0]
            self.note(at, "duplicate_key", f"The key {quote(key)} is given twice, first on line {line}.")

    def scalar(self, value: Json, at: Position, size: int, last_line: int) -> Node:
        self._check(value, at)
        return self._attach(Node(value, at, size + 1, last_line=last_line))

    def open(self, empty: Json, at: Position) -> None:
        self.check_depth(1, at)
        self._open.append(_Open(Node(empty, at, height=1, children={})))

    def close(self) -> Node:
        done = self._open.pop()
        for source in done.merged or ():
            for key, child in (source.children or {}).items():
                if key not in done.node.value:
                    _put(done.node, key, child)
        return self._attach(done.node)

    def alias(self, target: Node, at: Position) -> None:
        self._aliased_size += target.size
        if self._aliased_size > limits.DOCUMENT_BYTES:
            limit = limits.describe_size(limits.DOCUMENT_BYTES)
            self.stop(at, "limit_exceeded", f"Its aliases grow past the limit of {limit}.", LimitError)
        self.check_depth(target.height, at)
        self._attach(Node(target.value, at, target.size, target.height, children=target.children))

    def check_depth(self, height: int, at: Position) -> None:
        if len(self._open) + height > limits.DOCUMENT_DEPTH:
            message = f"It is nested deeper than the limit of {limits.DOCUMENT_DEPTH} levels."
            self.stop(at, "limit_exceeded", message, LimitError)

    def finish(self) -> Node:
        if self._problems:
            self._raise(InvalidError)
        return self._root

    def note(self, at: Position, code: str, message: str) -> None:
        path = format_location(self.location)
        self._problems.append(Problem(path=path, code=code, message=message, line=at[0], column=at[1]))
        if len(self._problems) > MOST_PROBLEMS:
            self._problems.pop()
            self._raise(InvalidError)

    def stop(
        self, at: Position, code: str, message: str, kind: type[VouchflowError] = InvalidError
    ) -> NoReturn:
        self.note(at, code, message)
        self._raise(kind)

    def _raise(self, kind: type[VouchflowError]) -> NoReturn:
        shown = self._problems[-1 if kind is LimitError else 0]
        raise kind(
            f"{self._what}, line {shown.line}, column {shown.column}: {shown.message}",
            code=shown.code,
            details=[problem.model_dump() for problem in self._problems],
        )

    def _attach(self, node: Node) -> Node:
        self._values_left -= 1
        if self._values_left < 0:
            self.stop(node.at, "limit_exceeded", TOO_MANY_VALUES, LimitError)
        if not self._open:
            self._root = node
            return node
        parent = self._open[-1]
        if parent.key is None:
            _put(parent.node, len(parent.node.value), node)
        elif parent.is_merge:
            parent.merged = self._merge_sources(node)
        else:
            node.key_at = parent.key_at
            _put(parent.node, parent.key, node)
        parent.key = None
        return node

    def _merge_sources(self, node: Node) -> tuple[Node, ...]:
        sources = tuple((node.children or {}).values()) if isinstance(node.value, list) else (node,)
        if all(isinstance(source.value, dict) for source in sources):
            return sources
        self.note(node.at, "invalid_yaml", "Only an object, or a list of objects, can be merged with <<.")
        return ()

    def _check(self, value: Json, at: Position) -> None:
        try:
            jsondata.check(value, "This")
        except InvalidError as error:
            advice = "" if isinstance(value, str) else " If it is text, put it in quotes."
            self.note(at, "invalid_value", error.message + advice)

    @property
    def location(self) -> Location:
        keys = (
            len(each.node.value) if isinstance(each.node.value, list) else each.key for each in self._open
        )
        return tuple(key for key in keys if key is not None)


def _put(parent: Node, key: str | int, child: Node) -> None:
    assert parent.children is not None
    parent.children[key] = child
    parent.size += child.size
    parent.height = max(parent.height, child.height + 1)
    if isinstance(key, int):
        parent.value.append(child.value)
    else:
        parent.value[key] = child.value
        parent.size += len(key)
