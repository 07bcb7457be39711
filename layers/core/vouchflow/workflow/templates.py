"""Templates: JSON whose strings may hold `{{expressions}}`. Compiled once, and rendered for each call.

Data that is put in is never read as a template, because only the definition is ever compiled.
"""

from collections.abc import Callable, Iterable
from copy import deepcopy
from typing import TypeAlias

from vouchflow.base import jsondata, limits
from vouchflow.base.errors import InvalidError
from vouchflow.base.jsondata import Json, JsonObject
from vouchflow.verification.paths import ABSENT, WILDCARD, Path, format_path, resolve
from vouchflow.workflow.expressions import Expression, Reference, split
from vouchflow.workflow.wording import shorten


class _Rendering:
    """One use of a template. It counts what is put in, so that it stops before a huge value is built."""

    __slots__ = ("_limit", "_scope", "_size")

    def __init__(self, scope: JsonObject, limit: int) -> None:
        self._scope = scope
        self._limit = limit
        self._size = 0

    def value(self, expression: Expression) -> Json:
        value = self._evaluate(expression)
        self._count(value if isinstance(value, str) else jsondata.encode(value))
        return value

    def text(self, piece: str | Expression) -> str:
        value = piece if isinstance(piece, str) else self._evaluate(piece)
        text = value if isinstance(value, str) else jsondata.encode(value).decode()
        self._count(text)
        return text

    def _evaluate(self, expression: Expression) -> Json:
        for option in expression.options:
            value = (
                _read(option.path, self._scope) if isinstance(option, Reference) else deepcopy(option.value)
            )
            if value is not ABSENT and value is not None:
                break
        if value is ABSENT:
            assert isinstance(option, Reference)
            raise InvalidError(
                f"{shorten(expression.text)} has no value: {_why_absent(option.path, self._scope)}. "
                "If that is expected, give it a fallback with ??.",
                code="template_error",
            )
        return value

    def _count(self, data: str | bytes) -> None:
        self._size += len(data.encode() if isinstance(data, str) and not data.isascii() else data)
        if self._size > self._limit:
            limits.check_size("The rendered template", self._size, self._limit)


_Render: TypeAlias = Callable[[_Rendering], Json]


class Template:
    def __init__(self, source: Json) -> None:
        self._paths: list[Path] = []
        self._render = self._compile(source) or _fixed(source)
        self.reads_steps = steps_read(self._paths)
        self.reads_input = any(path[0] == "input" for path in self._paths)

    def render(self, scope: JsonObject, limit: int = limits.CALL_BYTES) -> Json:
        """The result may share lists and objects with `scope`.

        `limit` counts the text and data that are put in, so the caller still checks the exact size as JSON.
        """
        return self._render(_Rendering(scope, limit))

    def _compile(self, source: Json) -> _Render | None:
        """None where nothing in `source` is an expression."""
        if isinstance(source, str):
            return self._compile_text(source) if "{{" in source else None
        if isinstance(source, list):
            elements = self._compile_all(source)
            return (lambda use: [render(use) for render in elements]) if elements else None
        if isinstance(source, dict):
            members = list(zip(source, self._compile_all(list(source.values())), strict=False))
            return (lambda use: {key: render(use) for key, render in members}) if members else None
        return None

    def _compile_all(self, sources: list[Json]) -> list[_Render]:
        compiled = [self._compile(source) for source in sources]
        if not any(compiled):
            return []
        return [render or _fixed(source) for render, source in zip(compiled, sources, strict=True)]

    def _compile_text(self, text: str) -> _Render:
        pieces = split(text)
        for piece in pieces:
            if isinstance(piece, Expression):
                self._paths += [option.path for option in piece.options if isinstance(option, Reference)]
        if len(pieces) == 1 and isinstance(whole := pieces[0], Expression):
            return lambda use: use.value(whole)
        return lambda use: "".join([use.text(piece) for piece in pieces])


def steps_read(paths: Iterable[Path]) -> frozenset[str]:
    return frozenset(str(path[1]) for path in paths if path[0] == "steps" and len(path) > 1)


def _read(path: Path, scope: JsonObject) -> Json:
    value = resolve(path, scope)
    if path[-1] is WILDCARD and value is not ABSENT:
        # As `items[*].url` leaves out the failed elements of a forEach, so does `items[*]`.
        return [element for element in value if element is not None]
    return value


def _fixed(value: Json) -> _Render:
    if not isinstance(value, dict | list):
        return lambda _: value
    # A copy each time, so that a provider that changes its input cannot change the next execution's.
    encoded = jsondata.encode(value)
    return lambda _: jsondata.decode(encoded)


def _why_absent(path: Path, scope: JsonObject) -> str:
    length = next(length for length in range(1, len(path) + 1) if resolve(path[:length], scope) is ABSENT)
    if path[0] == "steps" and length == 3 and (status := resolve((*path[:2], "status"), scope)) is not ABSENT:
        return f"step {path[1]} has no output (its status is {status})"
    return f"{shorten(format_path(path[:length]))} is absent"
