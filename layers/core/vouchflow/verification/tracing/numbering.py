"""Digits that are no figures: addresses, citation marks, and the numbering of a text's own parts."""

import re

from vouchflow.verification.tracing.text import CITATION_MARK, LINK_TARGET, UNSPACED, URL_START, blank

_URL = re.compile(
    rf"(?:{URL_START})(?:[!#-'*-;=?-Z^_a-z~\xc0-\u058f–]++|\([^\s()]*+\)|(?<=[/=_-])[{UNSPACED}]++)*+"
)
_LIST_NUMBER = re.compile(
    r"""
    (?<=\n) [ \t>*_+-]*+
    (?: \#{1,6} [ *_]++ \d\d? (?:\.\d\d?)++ \.? (?=[ *_]++[A-Z])
      | (?:\#{1,6} [ *_]++)? (?: \d{1,3} (?:(?:\.\d\d?)*+ \. | \)) | \(\d\d?\) ) (?=[*_]*+[ \t]++\S)
      | \d{1,3} [、．）] (?!\d) | （\d\d?） )
    """,
    re.VERBOSE,
)
# "(1) this and (2) that", within a sentence.
_INLINE_LIST = re.compile(r"(?<![^\s(])1\) [^\n]*+")
_INLINE_NUMBER = re.compile(r"(?<![^\s(])\d\d?(?=\) +[^\W\d])")
_LABEL = re.compile(
    r"""
      \b (?:Step|Part|Table|Figure|Fig\.|Source) [ ] \d\d? (?! [.,]?\d | [ ]?% | \w )
    | (?<=\n) [ \t>*_\#+-]*+ (?:Part|Section|Option|Phase|Finding|Reason|Point|Tip) [ ] \d\d?
      (?=[*_]*+(?:[:.]\D|[ ][-–—]))
    """,
    re.VERBOSE,
)
_NUMBERED_TABLE = re.compile(r"(?<=\n) *+\|[ *]*+(?:#|No\.?|Nr\.?|Rank|Step)[ *]*+\|.*+(?:\n *+\|.*+)++")
_ROW_NUMBER = re.compile(r"(?<=\n) *+\|[ *]*+(\d{1,3})\.?(?=[ *]*+\|)")
_LAYOUT_ATTRIBUTE = re.compile(
    r""" (?:colspan|rowspan|width|height|style|class|id)=(?:"[^"<>]*+"|'[^'<>]*+')"""
)


def source_figures(text: str) -> str:
    """The text with spaces over such digits. It starts with a line break, as a `Corpus` does."""
    return blank(text, CITATION_MARK, LINK_TARGET, _URL, _LIST_NUMBER)


def answer_figures(text: str) -> str:
    """The same, and without the numbers that a writer gives to sections, clauses and rows."""
    text = _INLINE_LIST.sub(lambda line: _without_counting(line[0], _INLINE_NUMBER, fewest=2), text)
    text = _NUMBERED_TABLE.sub(lambda table: _without_counting(table[0], _ROW_NUMBER, fewest=1), text)
    return blank(source_figures(text), _LABEL, _LAYOUT_ATTRIBUTE)


def _without_counting(text: str, number: re.Pattern[str], fewest: int) -> str:
    numbers = number.findall(text)
    counts_up = len(numbers) >= fewest and numbers == [str(count + 1) for count in range(len(numbers))]
    return blank(text, number) if counts_up else text
