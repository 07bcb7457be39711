"""Reads YAML as JSON data. libyaml parses it; what its words, tags and aliases mean is decided here."""

import re
from typing import Any

import yaml
from yaml.reader import Reader

from vouchflow.base import limits
from vouchflow.workflow.tree import Node, Position, TreeBuilder, read_unquoted
from vouchflow.workflow.wording import quote

_STANDARD_TAG = "tag:yaml.org,2002:"
_TEXT_TAGS = (f"{_STANDARD_TAG}str", "!")
_QUOTED = re.compile(r""""(?:[^"\\]|\\.)*+(?:"|$)|(?<!\w)'[^']*+(?:'|$)""")
_UNQUOTED_TEMPLATE = re.compile(r"(?:^|[:-]\s)\s*+\{\{|[\[{][^\[{]*+\{\{")
_ODD_SPACE = re.compile(r"(?:^ *+-?|:)[\xa0\u3000]")
_REPLACE_THE_SPACE = "This is a no-break or full-width space, as pasted text often has. Use an ordinary one."
_QUOTE_THE_HASH = (
    "YAML ends the text at this #, and drops the rest as a comment. "
    "Put the text in quotes, with the # inside them if it belongs to the text."
)
_QUOTE_THE_TEMPLATE = (
    "YAML reads an unquoted { as the start of an object. "
    'Put the whole value in quotes, as in query: "{{input.topic}}".'
)


def read_yaml(text: str, builder: TreeBuilder) -> None:
    if found := Reader.NON_PRINTABLE.search(text):
        start = found.start()
        at = (text.count("\n", 0, start) + 1, start - text.rfind("\n", 0, start))
        builder.stop(at, "invalid_yaml", f"YAML does not allow the character U+{ord(found[0]):04X}.")
    events = _Events(text, builder)
    try:
        for event in yaml.parse(text, yaml.CSafeLoader):
            events.take(event)
    except yaml.MarkedYAMLError as error:
        if "nesting depth" in (error.problem or ""):  # Looking ahead, libyaml met its own, higher limit.
            builder.check_depth(limits.DOCUMENT_DEPTH + 1, _position(error.problem_mark))
        builder.stop(*_explain(error, text))


class _Events:
    def __init__(self, text: str, builder: TreeBuilder) -> None:
        self._text = text
        self._builder = builder
        self._anchors: dict[str, Node] = {}
        self._open_anchors: list[str | None] = []
        self._has_content = False

    def take(self, event: yaml.Event) -> None:
        if isinstance(event, yaml.CollectionEndEvent):
            self._remember(self._open_anchors.pop(), self._builder.close())
        elif isinstance(event, yaml.NodeEvent):
            at = _position(event.start_mark)
            if not self._open_anchors and not self._begins_document(event, at):
                return
            if isinstance(event, yaml.ScalarEvent):
                self._scalar(event, at)
            elif self._builder.wants_key:
                self._refuse_key(at)
            elif isinstance(event, yaml.CollectionStartEvent):
                is_object = isinstance(event, yaml.MappingStartEvent)
                self._check_tag(event.tag, (_STANDARD_TAG + ("map" if is_object else "seq"),), at)
                self._open_anchors.append(event.anchor)
                self._builder.open({} if is_object else [], at)
            else:
                self._alias(event.anchor or "", at)

    def _begins_document(self, event: yaml.NodeEvent, at: Position) -> bool:
        if isinstance(event, yaml.ScalarEvent) and not event.value and not event.style and not event.tag:
            return False  # An empty document, as a closing --- makes.
        if self._has_content:
            self._builder.stop(
                at, "invalid_yaml", "A second document starts here, and a file holds only one."
            )
        self._has_content = True
        return True

    def _scalar(self, event: yaml.ScalarEvent, at: Position) -> None:
        self._check_tag(event.tag, _TEXT_TAGS, at)
        is_plain = not event.style and not event.tag
        size = len(event.value)
        if self._builder.wants_key:
            if is_plain and _ODD_SPACE.match(event.value):
                self._builder.stop(at, "invalid_yaml", _REPLACE_THE_SPACE)
            # JSON's keys are text, so `404:` and `true:` are the keys "404" and "true".
            self._builder.key(event.value, at, is_merge=is_plain and event.value == "<<")
            self._remember(event.anchor, Node(event.value, at, size + 1))
        else:
            value = read_unquoted(event.value) if is_plain else event.value
            last_line, last_column = _position(event.end_mark)
            if is_plain and value and isinstance(value, str) and self._is_cut_short(value, event):
                self._builder.note((last_line, last_column + 1), "invalid_yaml", _QUOTE_THE_HASH)
            self._remember(event.anchor, self._builder.scalar(value, at, size, last_line))

    def _is_cut_short(self, value: str, event: Any) -> bool:
        """Whether the comment after some text reads as more of it: `Fix bug #12`, `Count the # of rows`."""
        following = self._text[event.end_mark.index : event.end_mark.index + 3]
        if not following.startswith(" #"):
            return False
        is_open_sentence = " " in value and value[-1] not in ".!?" and "input" in self._builder.location
        return is_open_sentence or following[2:].strip() not in ("", "#")

    def _alias(self, name: str, at: Position) -> None:
        if name in self._open_anchors:
            self._builder.stop(at, "invalid_yaml", f"The alias {quote(name)} stands inside its own anchor.")
        if name not in self._anchors:
            message = f"No anchor {quote(name)} comes before this alias. If it is text, put it in quotes."
            self._builder.stop(at, "invalid_yaml", message)
        self._builder.alias(self._anchors[name], at)

    def _remember(self, anchor: str | None, node: Node) -> None:
        if anchor:
            self._anchors[anchor] = node

    def _check_tag(self, tag: str | None, allowed: tuple[str, ...], at: Position) -> None:
        if tag and tag not in allowed:
            name = quote(tag.replace(_STANDARD_TAG, "!!"))
            message = f"The tag {name} is not supported. Remove it or, if it is text, put it in quotes."
            self._builder.note(at, "invalid_yaml", message)

    def _refuse_key(self, at: Position) -> None:
        line, column = at
        for start in (column - 2, column - 1):
            if start >= 0 and _line(self._text, line).startswith("{{", start):
                self._builder.stop((line, start + 1), "unquoted_template", _QUOTE_THE_TEMPLATE)
        self._builder.stop(at, "invalid_yaml", "A key must be text, not a list, an object or an alias.")


def _explain(error: yaml.MarkedYAMLError, text: str) -> tuple[Position, str, str]:
    problem, context = error.problem or "", error.context or ""
    # These are noticed only further on, but the mistake is where the context began.
    is_unclosed = "simple key" in context or "end of stream" in problem
    at = _position(error.context_mark if is_unclosed else error.problem_mark)
    line = _line(text, at[0])
    if "\t" in line[: len(line) - len(line.lstrip())] or line[at[1] - 1 : at[1]] == "\t":
        return at, "invalid_yaml", "YAML is indented with spaces. Replace the tab on this line."
    if line.startswith("```"):
        return at, "invalid_yaml", "Remove the ``` lines: they are Markdown, not part of the document."
    # A key whose colon is followed by one is noticed only on the next line.
    for number in (at[0] - 1, at[0]):
        if found := _ODD_SPACE.search(_line(text, number)):
            return (number, found.end()), "invalid_yaml", _REPLACE_THE_SPACE
    if "mapping values" not in problem and _UNQUOTED_TEMPLATE.search(_QUOTED.sub("", line)):
        return at, "unquoted_template", _QUOTE_THE_TEMPLATE
    return at, "invalid_yaml", f"This is not valid YAML: {problem} {context}".rstrip() + f".{_advise(error)}"


def _advise(error: yaml.MarkedYAMLError) -> str:
    problem, context = error.problem or "", error.context or ""
    if "mapping values" in problem:
        return ' Put text that holds ": " in quotes, and check the indentation.'
    if "escape" in problem or "hexdecimal" in problem:
        return " In double quotes a backslash starts an escape: double it, or use single quotes."
    if "cannot start any token" in problem or "alias" in context or "anchor" in context:
        return " Put text that starts with a symbol in quotes."
    if "flow" in context and error.context_mark:
        return f" Check the commas, quotes and brackets from line {error.context_mark.line + 1} on."
    if "block" in context:
        return " Check the indentation, and any quotes inside quotes."
    return ""


def _position(mark: Any) -> Position:
    return (mark.line + 1, mark.column + 1) if mark else (1, 1)


def _line(text: str, number: int) -> str:
    return "".join(text.split("\n", number)[number - 1 : number])
