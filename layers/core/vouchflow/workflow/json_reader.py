"""Reads JSON with the position of every value, which the standard parser does not give."""

import json
import re

from vouchflow.workflow.tree import TreeBuilder, read_unquoted

_STARTS_LIKE_JSON = re.compile(r'[\s\[]*+(?:\{\s*+["}/“]|//|/\*)')
_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"|[\[\]{}\n]|[^\s,:\[\]{}]+')


def is_meant_as_json(text: str) -> bool:
    """What starts like JSON is held to JSON's rules, since YAML would read many of its typos as text."""
    if _STARTS_LIKE_JSON.match(text):
        return True
    try:
        json.loads(text, parse_int=float)
    except (ValueError, RecursionError):
        return False
    return True


def read_json(text: str, builder: TreeBuilder) -> None:
    try:
        # The standard parser judges the syntax, so the loop below sees only well-formed tokens.
        json.loads(text, parse_int=float)
    except json.JSONDecodeError as error:
        builder.stop(
            (error.lineno, error.colno), "invalid_json", f"This is not valid JSON. {_explain(error)}"
        )
    except RecursionError:
        pass  # The builder meets its own, lower limit of depth, and says where.
    line, line_start = 1, 0
    for match in _TOKEN.finditer(text):
        token = match[0]
        at = (line, match.start() - line_start + 1)
        if token == "\n":
            line, line_start = line + 1, match.end()
        elif token in ("{", "["):
            builder.open({} if token == "{" else [], at)
        elif token in ("}", "]"):
            builder.close()
        elif builder.wants_key:
            builder.key(json.loads(token), at)
        elif token[0] == '"':
            builder.scalar(json.loads(token), at, len(token), line)
        else:
            value = read_unquoted(token)
            # What is left as text is NaN or Infinity, which the standard parser lets through.
            builder.scalar(float(value) if isinstance(value, str) else value, at, len(token), line)


def _explain(error: json.JSONDecodeError) -> str:
    before, rest = error.doc[: error.pos].rstrip(), error.doc[error.pos :]
    if (re.match(r"\s*[\]}]", rest) and before.endswith(",")) or re.match(r",\s*[\]}]", rest):
        return "Remove the comma before the closing bracket."
    if rest.startswith("{{") or (rest.startswith("{") and before.endswith("{")):
        return 'A template is text, so put it in quotes: "{{...}}".'
    if rest.startswith(("//", "/*", "#")):
        return "JSON has no comments. Remove this one, or write the file as YAML."
    if rest.startswith(("'", "“", "”")):
        return 'Text goes in straight double quotes: "text".'
    if rest.startswith("\n") and "control character" in error.msg:
        return "The text is not closed on its line. Write a line break inside text as \\n."
    if error.msg == "Extra data":
        return "The document has ended before this, and a file holds only one."
    return f"{error.msg.removesuffix(' at').removesuffix(' starting')}."
