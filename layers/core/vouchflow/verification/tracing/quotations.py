"""Finds the quotations in a text, and looks for each in the sources."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import TypeAlias

from vouchflow.verification.sources import Passage, Place, Trace
from vouchflow.verification.tracing.phrases import QUOTE_MARKS, find_phrases
from vouchflow.verification.tracing.text import (
    CITATION_MARK,
    LINK_TARGET,
    UNSPACED,
    Corpus,
    Plain,
    blank,
)

_Span: TypeAlias = tuple[int, int]

_FEWEST_WORDS = 4
_UNSPACED_CHARACTERS_PER_WORD = 1.5

# Each opening mark, with the marks that close it in one language or another.
_CLOSERS = {
    '"': '"”', "“": '”"', "”": "”", "„": '“”"', "‟": "”", "＂": "＂", "〝": "〞〟",
    "«": "»", "»": "«»", "‹": "›", "›": "‹›", "「": "」", "『": "』",
    "'": "'’", "‘": "’'", "’": "’", "‚": "‘’'",
}  # fmt: skip
_APOSTROPHES = "'‘’"
# These are seldom anything but the start of a quotation, so one that is never closed still counts.
_SURE_OPENERS = "“„‟〝「『"
_PADDED_OPENERS = _SURE_OPENERS + '«‹"＂'

_EVENT = re.compile(rf"[{QUOTE_MARKS}]|\n[ \t\r>]*+\n")
_SPACED_LETTER = re.compile(rf"[^\W_{UNSPACED}\uac00-\ud7af]")
_UNSPACED_LETTER = re.compile(rf"[{UNSPACED}]")
_WORD = re.compile(rf"[^\W_{UNSPACED}][^\s{UNSPACED}—]*+")
_ELISION = re.compile(
    r"(?:\d0s|\d\d(?![%.,]?\d|%| (?:per|of|out|[mb]illion|thousand))|tis|twas|em|n|til|cause)\b"
)
_EDGE = QUOTE_MARKS + " \t\r\n\xa0\u202f\u3000.,;:!?…¿¡。，、；：！？*_`[]>"

_QUOTE_TAG = re.compile(r"<(/?)(?:q|blockquote)(?: [^<>]*+)?>", re.IGNORECASE)
_TAG = re.compile(r"""</?[a-zA-Z][\w-]*+(?: ++[\w:-]++=(?:"[^"<\n]*+"|'[^'<\n]*+'|[^\s<>"']++))*+ *+/?>""")
_BLOCK_MARKER = re.compile(r"(?<=\n)[ \t]*+>[ \t>]*+")
# Markdown lets a sentence run on to a line that has no `>`.
_BLOCK_PARAGRAPH = re.compile(
    r"(?:^[ \t]*+(?:(?:[-*+]|\d++[.)]) ++)?>[ \t>]*+\S.*+\n?(?:[ \t]*+[a-z].*+\n?)*+)++", re.MULTILINE
)
# These set off the writer's own words, and quote nobody.
_CALLOUT = re.compile(
    r"""
    \[! | [^\w\n"“]{0,8}
    (?i: note | tip | warning | caution | important | caveat | disclaimer | summary | tl;dr
       | bottom[ ]line | (?:key[ ])?takeaways? ) [*_]*+ :
    """,
    re.VERBOSE,
)
_REFERENCE_TITLE = re.compile(
    r"""(?<=\]:) ++<?https?://\S++ ++(?:"[^"\n]*+"|'[^'\n]*+')(?=[ \r]*+(?:\n|\Z))"""
)
_SIC = re.compile(r"\[sic\]")
# `"[T]he market"` changes nothing but a letter's case. The first bracket has gone with the edge.
_RECASED = re.compile(r"(?:^|\[)([^\W\d])\](?=\w)")
_BLOCK_START = re.compile(r"[^>]*+[ \t>]*+")
# Who said it, and where, at the end of a block. A link's target is blank by now, and so is its `]`.
_ATTRIBUTION = re.compile(
    rf"""
    (?: \n [ \t>*_]*+ (?: [—–―] | -- | Source: ) [^\n]{{0,200}}+
      | (?<=[.!?。{QUOTE_MARKS}]) \s? [ >*_]*+
        (?: (?:[—–―]++|--) [ *_]*+ [^a-z\n] [^\n]{{0,200}}+ | -[ ][A-Z\[] [^\n.]{{0,40}}+
          | \(? \[ [^\n\]]{{1,400}}+ | \( [^\n()]{{1,40}}+ \) )
      | [(<]? https?://\S++
    ) [\s.]*+ \Z
    """,
    re.VERBOSE,
)
_ATTRIBUTION_PARAGRAPH = re.compile(r"[*_]*+(?:[—–―]|--|Source:)[^\n]{0,200}+\Z")
_LONGEST_ATTRIBUTION = 500


def trace_quotations(texts: Sequence[Passage], sources: Sequence[Passage]) -> Iterator[Trace]:
    mentions: list[Place] = []
    phrases: list[str] = []
    for passage in texts:
        plain = Plain(passage.text)
        text = _without_markup(blank(_QUOTE_TAG.sub(_as_quote_mark, plain.text), _REFERENCE_TITLE))
        for start, end in _quotations(text):
            mentions.append(plain.place(passage, start, end))
            phrases.append(_RECASED.sub(r"\1", blank(text[start:end], _BLOCK_MARKER)))
    if mentions:
        corpus = Corpus(sources)
        spans = find_phrases(phrases, blank(_without_markup(corpus.text), _BLOCK_MARKER))
        for mention, span in zip(mentions, spans, strict=True):
            yield Trace(mention, span and corpus.place(*span))


def _without_markup(text: str) -> str:
    return blank(text, CITATION_MARK, LINK_TARGET, _TAG, _SIC)


def _as_quote_mark(tag: re.Match[str]) -> str:
    return ("』" if tag[1] else "『").ljust(len(tag[0]))


def _quotations(text: str) -> Iterator[_Span]:
    """Those long enough, without the punctuation at their edges. One inside another is part of it."""
    covered = 0
    for start, end in sorted([*_marked(text), *_blocks(text)], key=lambda span: (span[0], -span[1])):
        if end <= covered:
            continue
        # Where two overlap, the second is checked from where the first ends.
        start, covered = max(start, covered), end
        start = end - len(text[start:end].lstrip(_EDGE))
        quoted = text[start:end].rstrip(_EDGE)
        unspaced_words = len(_UNSPACED_LETTER.findall(quoted)) / _UNSPACED_CHARACTERS_PER_WORD
        if len(_WORD.findall(quoted)) + unspaced_words >= _FEWEST_WORDS:
            yield start, start + len(quoted)


def _blocks(text: str) -> Iterator[_Span]:
    for block in _BLOCK_PARAGRAPH.finditer(text):
        start = block.start() + len(_BLOCK_START.findall(block[0])[0])
        body = text[start : block.end()].rstrip()
        follows_quotation = text[max(0, block.start() - 4) : block.start()].rstrip().endswith(">")
        if not (_CALLOUT.match(body) or (follows_quotation and _ATTRIBUTION_PARAGRAPH.match(body))):
            attribution = _ATTRIBUTION.search(body, max(0, len(body) - _LONGEST_ATTRIBUTION))
            yield start, start + (attribution.start() if attribution else len(body))


def _marked(text: str) -> Iterator[_Span]:
    """What stands between quote marks."""
    opened: defaultdict[str, list[int]] = defaultdict(list)
    paragraph_ends: dict[int, int] = {}
    in_paragraph: list[int] = []
    # By closing mark, the start of a quotation that may have ended too soon: at `6"`, or at `workers'`.
    doubtful: dict[str, int] = {}
    for event in _EVENT.finditer(text):
        mark, at = event[0], event.start()
        if mark[0] == "\n":
            paragraph_ends.update(dict.fromkeys(in_paragraph, at))
            in_paragraph.clear()
            doubtful.clear()
            for opener in _CLOSERS.keys() - _SURE_OPENERS - {'"', "«"}:
                opened[opener].clear()
            continue
        before, after = text[at - 1 : at] or " ", text[at + 1 : at + 2] or " "
        may_be_suffix = before in "sS" if mark in _APOSTROPHES else mark in '"”' and before.isdigit()
        candidates = [starts for opener, starts in opened.items() if starts and mark in _CLOSERS[opener]]
        if candidates and _may_close(mark, before, after):
            start = max(candidates, key=lambda starts: starts[-1]).pop() + 1
            yield start, at
            if may_be_suffix:
                doubtful[mark] = start
            else:
                doubtful.pop(mark, None)
        elif _may_open(mark, before, after) and not (mark in _APOSTROPHES and _ELISION.match(text, at + 1)):
            opened[mark].append(at)
            in_paragraph.append(at)
        elif mark in doubtful and not may_be_suffix and _may_close(mark, before, after):
            yield doubtful.pop(mark), at
    for opener in (*_SURE_OPENERS, '"'):
        for at in opened[opener]:
            if opener != '"' or text[at + 1 : at + 2].isalpha():
                yield at + 1, paragraph_ends.get(at, len(text))


def _may_close(mark: str, before: str, after: str) -> bool:
    if mark in _APOSTROPHES:
        return not before.isspace() and not _SPACED_LETTER.match(after)
    return not ((before.isspace() or before in "([") and _SPACED_LETTER.match(after))


def _may_open(mark: str, before: str, after: str) -> bool:
    if mark in _SURE_OPENERS or mark not in _CLOSERS:
        return mark in _SURE_OPENERS
    if after.isspace():
        return mark in _PADDED_OPENERS and before.isspace()
    if mark in _APOSTROPHES or before.isdigit():
        return not _SPACED_LETTER.match(before)
    return not (before.isalnum() and after in ".,;:!?)")
