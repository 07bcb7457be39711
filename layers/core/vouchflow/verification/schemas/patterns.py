"""A schema's `pattern`, run on pydantic-core's regular expression engine, which never backtracks."""

import re
from functools import lru_cache
from typing import NamedTuple

from pydantic_core import SchemaError, SchemaValidator, core_schema

from vouchflow.base.errors import InvalidError
from vouchflow.verification.values import preview

_TOKEN = re.compile(
    r"\\[pPux]\{[\w=]*+\} | \\. | \[ (?:\\.|[^\]\\])*+ \]? | \{(?:\d{1,9},)?(?P<times>\d{1,9}),?\} | .",
    re.VERBOSE | re.DOTALL,
)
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


class Pattern(NamedTuple):
    engine: SchemaValidator
    size: int
    """Its length with counted repeats written out. A match takes at most this many steps a character."""

    def matches(self, text: str) -> bool:
        return self.engine.isinstance_python(text)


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
    return Pattern(engine, _expanded_size(tokens))


def _translate(token: str) -> str:
    if token in _OUTSIDE_CLASSES or not token.startswith("["):
        return _OUTSIDE_CLASSES.get(token, token)
    return "[" + re.sub(r"\\.|.", lambda member: _INSIDE_CLASSES.get(member[0], member[0]), token[1:])


def _expanded_size(tokens: list[re.Match[str]]) -> int:
    groups = [0]
    last = 1
    for token in tokens:
        if token[0] == "(":
            groups.append(0)
        elif token["times"]:
            groups[-1] += last * int(token["times"])
            last *= int(token["times"]) + 1
        else:
            last = groups.pop() if token[0] == ")" and len(groups) > 1 else 1
            groups[-1] += last
    return sum(groups)
