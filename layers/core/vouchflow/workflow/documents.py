"""JSON and YAML documents, read as JSON data that remembers its lines and columns."""

import re
from collections.abc import Iterable
from pathlib import Path

from vouchflow.base import limits
from vouchflow.base.errors import InvalidError
from vouchflow.base.jsondata import Json
from vouchflow.workflow.json_reader import is_meant_as_json, read_json
from vouchflow.workflow.locations import parse_location
from vouchflow.workflow.problems import Problem
from vouchflow.workflow.tree import Node, Position, TreeBuilder
from vouchflow.workflow.yaml_writer import to_yaml

__all__ = ["Document", "parse_document", "read_document", "to_yaml"]

_LEADING_EXPRESSION = re.compile(r"\{\{.*?\}\}")


class Document:
    def __init__(self, root: Node, text: str) -> None:
        self.data: Json = root.value
        self._root = root
        self._text = text

    def locate(self, problems: Iterable[Problem]) -> list[Problem]:
        """The problems with their lines and columns, in the order of the text."""
        lines = self._text.split("\n")
        placed = sorted(((self._find(each, lines), each) for each in problems), key=lambda pair: pair[0])
        return [each.model_copy(update={"line": at[0], "column": at[1]}) for at, each in placed]

    def _find(self, problem: Problem, lines: list[str]) -> Position:
        node = self._root
        for key in parse_location(problem.path):
            if not node.children or key not in node.children:
                return node.key_at or node.at  # What is missing is shown at what should hold it.
            node = node.children[key]
        if problem.code in ("unknown_key", "not_allowed") or node.children is not None:
            return node.key_at or node.at
        # A message about a template starts with the expression, which may be far down a long prompt.
        found = _LEADING_EXPRESSION.match(problem.message)
        if found and isinstance(node.value, str) and found[0] in node.value:
            first, column = node.at
            for number, line in enumerate(lines[first - 1 : node.last_line], first):
                if (start := line.find(found[0], column - 1 if number == first else 0)) != -1:
                    return number, start + 1
        return node.at


def read_document(path: Path | str) -> Document:
    path = Path(path)
    try:
        with path.open("rb") as file:
            data = file.read(limits.DOCUMENT_BYTES + 1)
        limits.check_size(str(path), len(data), limits.DOCUMENT_BYTES)
        text = data.decode()
    except OSError as error:
        raise InvalidError(f"Cannot read {path}: {error.strerror}.", code="unreadable_file") from None
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        message = f"{path} is not UTF-8 text (see line {line}). Save it as UTF-8."
        raise InvalidError(message, code="unreadable_file") from None
    # A file may also be an execution's input, which is limited only by its size.
    return parse_document(text, what=str(path), limit_values=False)


def parse_document(text: str, what: str = "The document", *, limit_values: bool = True) -> Document:
    """`what` names it in errors. An error at a known place has `details`: a list of problems, as dicts."""
    limits.check_size(what, len(text.encode(errors="replace")), limits.DOCUMENT_BYTES)
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    builder = TreeBuilder(what, limit_values)
    if is_meant_as_json(text):
        read_json(text, builder)
    else:
        from vouchflow.workflow.yaml_reader import read_yaml

        read_yaml(text, builder)
    return Document(builder.finish(), text)
