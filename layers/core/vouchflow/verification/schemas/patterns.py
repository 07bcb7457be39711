"""A schema's `pattern`, run on pydantic-core's regular expression engine, which never backtracks."""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

from pydantic_core import SchemaError, SchemaValidator, core_schema

from vouchflow.base.errors import InvalidError
from vouchflow.verification.values import preview

_TOKEN = re.compile(
    r"\\[pPux]\{[\w=]*+\} | \\. | \[ (?:\\.|[^\]\\])*+ \]? | \{(?:\d{1,9},)?(?P<times>\d{1,9}),?\} | .",
    re.VERBOSE | re.DOTALL,
)
_FLAGS = re.compile(r"\(\?[a-zA-Z-]")
# JSON Schema's patterns are ECMAScript's, whose shorthands are ASCII. The engine's own cover all of Unicode.
_SHORTHANDS = {r"\d": "[0-9]", r"\D": "[^0-9]", r"\w": "[0-9A-Za-z_]", r"\W": "[^0-9A-Za-z_]"}
_OUTSIDE_CLASSES = {
    **_SHORTHANDS,
    r"\b": r"(?-u:\b)",
    r"\<": "<",
    r"\>": ">",
    ".": r"[^\n\r\u2028\u2029]",
    "[^]": r"[\s\S]",
    "[]": r"[^\s\S]",
}
# In a class, the engine reads `[`, `&&` and `~~` as operations on sets.
_INSIDE_CLASSES = {**_SHORTHANDS, r"\b": r"\x08", r"\<": "<", r"\>": ">", "[": r"\[", "&": r"\&", "~": r"\~"}


_REPEATS = ("*", "+", "?")
# The engine gives up at its own size limit, after about this much work.
_MOST_COMPILE_UNITS = 60_000


class Pattern(NamedTuple):
    engine: SchemaValidator
    width: int
    """A match takes at most this many steps a character."""

    def matches(self, text: str) -> bool:
        return self.engine.isinstance_python(text)


def compile_units(pattern: str) -> float:
    """What compiling costs, in time and memory. A class such as `\\p{L}` is hundreds of ranges."""
    may_ignore_case = _FLAGS.search(pattern) is not None

    def units(token: str) -> float:
        if "\\p" in token.lower() or (may_ignore_case and token[0] == "["):
            return 200
        if token in (".", r"\s", r"\S", r"\D", r"\W") or token.startswith("[^"):
            return 6 + len(token) / 4
        return len(token.encode()) / 4

    return 30 + min(_written_out(list(_TOKEN.finditer(pattern)), units), _MOST_COMPILE_UNITS)


# Few, because one can take 10 MB.
@lru_cache(maxsize=32)
def compile_pattern(pattern: str) -> Pattern:
    tokens = list(_TOKEN.finditer(pattern))
    translated = "".join(_translate(token[0]) for token in tokens)
    try:
        engine = SchemaValidator(core_schema.str_schema(pattern=translated, regex_engine="rust-regex"))
    except SchemaError as error:
        reason = str(error).splitlines()[-1].rpartition("rror: ")[2].rstrip(".")
        raise InvalidError(
            f"The pattern {preview(pattern)} cannot run on the linear-time engine: {reason}.",
            code="unsafe_schema",
        ) from None
    return Pattern(engine, _width(tokens))


def _translate(token: str) -> str:
    if token in _OUTSIDE_CLASSES or not token.startswith("["):
        return _OUTSIDE_CLASSES.get(token, token)
    return "[" + re.sub(r"\\.|.", lambda member: _INSIDE_CLASSES.get(member[0], member[0]), token[1:])


def _width(tokens: list[re.Match[str]]) -> int:
    """In `^.{1,5000}`, a match is at only one of the repeats at a time. In `.*a.{5000}`, it may be at all."""
    lead = 0
    if tokens and tokens[0][0] == "^":
        for token in tokens:
            if token[0] in ("(", "|", *_REPEATS):
                break
            lead += 1
            if token["times"] and "," in token[0]:
                break
    if lead < len(tokens) and (tokens[lead]["times"] or (lead and tokens[lead][0] in _REPEATS)):
        lead = 0  # What is repeated again can be entered at many places.
    return lead + int(_written_out(tokens[lead:], lambda _: 1))


def _written_out(tokens: list[re.Match[str]], size: Callable[[str], float]) -> float:
    """The sum of the tokens' sizes, with counted repeats written out."""
    groups = [0.0]
    last = 0.0
    for token in tokens:
        if token[0] == "(":
            groups.append(0)
        elif token["times"]:
            repeated = min(last * int(token["times"]), 1e12)
            groups[-1] += repeated
            last += repeated
        else:
            last = groups.pop() if token[0] == ")" and len(groups) > 1 else size(token[0])
            groups[-1] += last
    return sum(groups)
