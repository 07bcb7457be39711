"""What a path may read at one place in a definition, and the shape of what it finds."""

from collections.abc import Collection, Mapping

from msgspec import Struct

from vouchflow.base.errors import InvalidError
from vouchflow.verification.paths import WILDCARD, Path, Segment, format_path
from vouchflow.workflow.shapes import ANY, NUMBER, TEXT, Shape, list_of, object_of
from vouchflow.workflow.wording import nearest, quote, shorten, suggest

_EXECUTION = object_of({"id": TEXT, "date": TEXT})
_STATUS = Shape(TEXT.kinds, choices=("succeeded", "failed", "skipped"))


class Scope(Struct, frozen=True):
    """A path that cannot work raises InvalidError, with the problem's code and message."""

    input: Shape
    outputs: Mapping[str, Shape]
    """Of every step, whether or not it may be read here."""

    dependencies: Collection[str]
    doubts: Mapping[Path, str]
    item: Shape | None = None

    def read(self, path: Path) -> Shape:
        """The shape of what a template gets."""
        shape = self.read_each(path)
        return list_of(shape) if WILDCARD in path else shape

    def read_each(self, path: Path) -> Shape:
        """The shape of each value that a criterion judges."""
        root = str(path[0]) if path else ""
        roots = {"input": self.input, "steps": ANY, "execution": _EXECUTION}
        if self.item:
            roots |= {"item": self.item, "index": NUMBER}
        elif root in ("item", "index"):
            message = f"{root} exists only in the input and verification of a step that has forEach."
            raise InvalidError(message, code="no_for_each")
        if root not in roots:
            raise InvalidError(
                f"A path cannot start at {quote(root)}.{self._advise(path, roots)}", code="unknown_reference"
            )
        if root != "steps":
            return follow(roots[root], path, 1)
        if len(path) > 1 and path[1] is not WILDCARD:
            self.require_dependency(str(path[1]))
        if len(path) < 3 or path[1] is WILDCARD:
            raise InvalidError(
                "Read a step as steps.<id>.output or steps.<id>.status.", code="unknown_reference"
            )
        output = self.outputs[str(path[1])]
        if path[2] in output.members and path[2] not in ("output", "status"):
            raise InvalidError(
                f"A step's results are under output. {_did_you_mean((*path[:2], 'output', *path[2:]))}",
                code="unknown_field",
            )
        return follow(object_of({"output": output, "status": _STATUS}), path, 2)

    def require_dependency(self, step: str) -> None:
        if step not in self.outputs:
            message = f"There is no step {quote(step)}.{suggest(step, self.outputs)}"
            raise InvalidError(message, code="unknown_step")
        if step not in self.dependencies:
            message = f"Step {quote(step)} is not a dependency of this one, so it may not have run. "
            raise InvalidError(message + "Add it to dependsOn.", code="not_a_dependency")

    def doubt(self, path: Path) -> str | None:
        """Why a valid path may still find nothing."""
        return None if path[0] == "steps" and path[2] == "status" else self.doubts.get(path[:2])

    def _advise(self, path: Path, roots: Collection[str]) -> str:
        root = str(path[0]) if path else ""
        if root in self.outputs:
            return " " + _did_you_mean(("steps", *path))
        if root in self.input.members:
            return " " + _did_you_mean(("input", *path))
        return suggest(root, roots)


def follow(shape: Shape, path: Path, start: int = 0, whole: str = "The output") -> Shape:
    """The shape at the end of a path, where `shape` is that of its first `start` segments."""
    for position in range(start, len(path)):
        if shape is ANY:
            break
        if (inner := _enter(shape, path[position])) is None:
            raise _dead_end(shape, shorten(format_path(path[:position])) or whole, path[position])
        shape = inner
    return shape


def _enter(shape: Shape, segment: Segment) -> Shape | None:
    element = (shape.element or ANY) if "array" in shape.kinds and not isinstance(segment, str) else None
    member = None if segment is WILDCARD else shape.member(str(segment))
    return ANY if element and member else element or member


def _dead_end(shape: Shape, holder: str, segment: Segment) -> InvalidError:
    if not isinstance(segment, str):
        return InvalidError(f"{holder} is {shape.describe()}, not a list.", code="type_mismatch")
    if "object" in shape.kinds:
        advice = suggest(segment, shape.members)
        if segment == "json" and "stopReason" in shape.members:
            advice = " It has one only if the step's input has a schema."
        elif "items" in shape.members and not nearest(segment, shape.members):
            advice += " The results of a forEach step are in items[*]."
        return InvalidError(f"{holder} has no {quote(segment)}.{advice}", code="unknown_field")
    advice = " Choose one element with [0], or all with [*]." if "array" in shape.kinds else ""
    message = f"{holder} is {shape.describe()}, so it has no {quote(segment)}.{advice}"
    return InvalidError(message, code="type_mismatch")


def _did_you_mean(path: Path) -> str:
    return f"Did you mean {shorten(format_path(path))}?"
