"""Checks the templates in a value: their syntax, what they read, and the type that they give."""

import re

from vouchflow.base.errors import InvalidError
from vouchflow.base.jsondata import Json
from vouchflow.workflow.expressions import Constant, Expression, Reference, split
from vouchflow.workflow.locations import Location
from vouchflow.workflow.notes import Notes
from vouchflow.workflow.scopes import Scope
from vouchflow.workflow.shapes import ANY, TEXT, Shape, mismatch, shape_of
from vouchflow.workflow.wording import quote, sentence, shorten

_SINGLE_BRACES = re.compile(r"\{(?<!\{\{) ?(?:(?:input|steps|item|execution)\.[\w.*\[\]-]++|item) ?\}(?!\})")


def is_template(value: Json) -> bool:
    return isinstance(value, str) and "{{" in value


class TemplateCheck:
    """A message about an expression starts with it, which is how a document finds its line."""

    def __init__(self, scope: Scope, notes: Notes) -> None:
        self._scope = scope
        self._notes = notes
        self.roots_read: set[object] = set()

        self.gives: dict[Location, Shape] = {}
        """The shape of each string that is exactly one expression, where that is known."""

    def check(self, value: Json, wanted: Shape, at: Location) -> None:
        if isinstance(value, str) and (found := _SINGLE_BRACES.search(value)):
            message = f"{shorten(found[0])} is sent as it is. A template has two braces on each side."
            self._notes.warn(at, "not_a_template", message)
        if is_template(value):
            self._check_text(value, wanted, at)
        elif isinstance(value, dict | list):
            for key, member in value.items() if isinstance(value, dict) else enumerate(value):
                if is_template(key):
                    self._notes.warn((*at, key), "not_a_template", "A key is never read as a template.")
                if isinstance(member, str | dict | list):
                    self.check(member, wanted.at(key), (*at, key))

    def _check_text(self, text: str, wanted: Shape, at: Location) -> None:
        faults: list[InvalidError] = []
        pieces = split(text, faults)
        for fault in faults:
            self._notes.error(at, fault.code, fault.message)
        expressions = {piece.text: piece for piece in pieces if isinstance(piece, Expression)}
        is_whole = len(pieces) == 1 and not faults
        for expression in expressions.values():
            shapes = self._check_expression(expression, wanted if is_whole else ANY, at)
            if is_whole and _are_alike(shapes, expression):
                self.gives[at] = shapes[0]
        if not is_whole and not faults and (reason := mismatch(TEXT, wanted)):
            advice = "Only a string that is exactly one {{...}} keeps the value's type."
            self._notes.error(at, "type_mismatch", f"{quote(text)} {reason}. {advice}")

    def _check_expression(self, expression: Expression, wanted: Shape, at: Location) -> list[Shape]:
        shapes = []
        written = shorten(expression.text)
        for option in expression.options:
            try:
                shape = self._shape_of(option)
            except InvalidError as error:
                self._notes.error(at, error.code, f"{written}: {error.message}")
                continue
            shapes.append(shape)
            if reason := mismatch(shape, wanted):
                name = shorten(option.text) if isinstance(option, Reference) else quote(option.value)
                self._notes.error(at, "type_mismatch", sentence(f"{written}: {name} {reason}"))
        only = expression.options[0] if len(expression.options) == 1 else None
        if shapes and isinstance(only, Reference) and (doubt := self._scope.doubt(only.path)):
            message = f"{written} has no fallback, but {doubt}. Add one with ??."
            self._notes.warn(at, "may_be_absent", message)
        return shapes

    def _shape_of(self, option: Reference | Constant) -> Shape:
        if isinstance(option, Constant):
            return shape_of(option.value)
        self.roots_read.add(option.path[0])
        return self._scope.read(option.path)


def _are_alike(shapes: list[Shape], expression: Expression) -> bool:
    """Whether the first option speaks for all: there is no other, or only an empty list to fall back on."""
    fallbacks = expression.options[1:]
    return len(shapes) == len(expression.options) and all(each == Constant([]) for each in fallbacks)
