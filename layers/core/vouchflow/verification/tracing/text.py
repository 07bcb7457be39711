"""Text as a reader sees it, with the way back to its offsets as it was written."""

import html.entities
import json
import re
from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate

from vouchflow.verification.sources import Passage, Place

UNSPACED = (
    r"\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005-\u3007\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff"
    r"\uf900-\ufaff\uff66-\uff9f\U00020000-\U0003ffff"
)
"""Scripts that put no space between words, as the inside of a character class."""

URL_START = r"[hH](?i:ttps?)://|[wW](?<![A-Za-z0-9].)[wW][wW]\.(?=\w)"

LINK_TARGET = re.compile(r"""\]\((?:[^\s()]|\([^\s()]*+\))++(?: +(?:"[^"\n]*+"|'[^'\n]*+'))?\)""")
# `[1,200]` and `[120, 450]` are figures in brackets.
CITATION_MARK = re.compile(
    r"[\[【](?:\^\d++|\d{1,3}|\d\d?(?: ?[,;–-] ?\d\d?)++"
    r"|[\d:]++†[^\n\[【】]*+|(?i:source|ref\.?) \d{1,3})[\]】]"
)

_ESCAPE = re.compile(
    r"""
      & (?: \#[0-9]{1,7} | \#[xX][0-9a-fA-F]{1,6} | [A-Za-z][A-Za-z0-9]{1,31} ) ;
    | \\ \\{0,3} (?: [!-/:-@\[\]-`{-~] | [nrt]
                   | u[dD][89abAB][0-9a-fA-F]{2} \\u[dD][c-fC-F][0-9a-fA-F]{2}
                   | u(?![dD][89a-fA-F])[0-9a-fA-F]{4} )
    | \u00ad | \u200b | \u200e | \u200f | \u2060 | \ufeff
    """,
    re.VERBOSE,
)
# No valid text holds a lone surrogate, so nothing can match across it.
_SEPARATOR = "\n\ud800\n"


class Plain:
    """Text with its HTML entities, JSON and Markdown escapes read, and without its invisible characters."""

    def __init__(self, written: str) -> None:
        self._ends = [0]
        self._shifts = [0]
        self.text = _ESCAPE.sub(self._read, written)

    def _read(self, escape: re.Match[str]) -> str:
        meaning = _meaning(escape[0])
        self._shifts.append(self._shifts[-1] + len(escape[0]) - len(meaning))
        self._ends.append(escape.end() - self._shifts[-1])
        return meaning

    def written_offset(self, offset: int) -> int:
        return offset + self._shifts[bisect_right(self._ends, offset) - 1]

    def place(self, passage: Passage, start: int, end: int) -> Place:
        return Place(passage, self.written_offset(start), self.written_offset(end))


def _meaning(escape: str) -> str:
    if escape[0] == "&":
        # An unknown name must stay: `html.unescape` would read the start of `&copyright;`.
        return html.unescape(escape) if escape[1] == "#" else html.entities.html5.get(escape[1:], escape)
    if escape[0] != "\\":
        return ""
    escaped = escape.lstrip("\\")
    return str(json.loads(f'"\\{escaped}"')) if escaped[0].isalpha() else escaped


class Corpus:
    """Many passages as one plain text, so that they are all searched in one pass."""

    def __init__(self, passages: Sequence[Passage]) -> None:
        self._passages = passages
        lengths = (len(passage.text) + len(_SEPARATOR) for passage in passages)
        self._starts = list(accumulate(lengths, initial=len(_SEPARATOR)))
        self._plain = Plain(_SEPARATOR.join(["", *(passage.text for passage in passages), ""]))
        self.text = self._plain.text

    def place(self, start: int, end: int) -> Place:
        start, end = self._plain.written_offset(start), self._plain.written_offset(end)
        index = bisect_right(self._starts, start) - 1
        return Place(self._passages[index], start - self._starts[index], end - self._starts[index])


def blank(text: str, *patterns: re.Pattern[str]) -> str:
    """Write spaces over what the patterns match, which keeps every offset."""
    for pattern in patterns:
        text = pattern.sub(lambda match: " " * len(match[0]), text)
    return text
