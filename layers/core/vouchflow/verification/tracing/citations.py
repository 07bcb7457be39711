"""Finds every address in a text, and matches it to a retrieved result.

In prose it is not always plain where an address ends: a final `.` or `_` may belong to it, and Chinese or
Japanese may follow it with no space. So it has a few possible ends, and a retrieved URL settles which.
"""

import re
from collections.abc import Hashable, Iterator, Mapping, Sequence

from vouchflow.verification.sources import Passage, Place, Trace
from vouchflow.verification.tracing.text import CITATION_MARK, UNSPACED, URL_START, Plain
from vouchflow.verification.tracing.urls import address_of

_EAST_ASIAN = rf"{UNSPACED}\uac00-\ud7af"
_WIDE_PUNCTUATION = r"\u3001-\u3004\u3008-\u3020\uff01-\uff0f\uff1a-\uff20\uff3b-\uff40\uff5b-\uff65"

# A link that leaves out its scheme still reads as a source: `[x](example.org/a)`, but not `[x](README.md)`.
_BARE_LINK = r"""
    (?: (?<=\]\() | (?<=href=["']) )
    (?= // [\w-] | (?!www\.) (?:[\w-]{1,63}+\.){1,9} (?: [a-z]{2,24}+/ | (?:com|org|net|gov|edu|io)[)"'?\#] ) ) .
"""
_START = re.compile(f"{URL_START}|{_BARE_LINK}", re.VERBOSE)
_SCHEME = re.compile("https?://", re.IGNORECASE)
_EVENT = re.compile(
    rf"""
      (?P<start> {URL_START} )
    | (?P<stop> [\s<>"`\x00-\x1f\x7f] )
    | (?P<opener> [(\[{{] )
    | (?P<closer> [)\]}}] )
    | (?P<pause> [|—―…“”„‘«»‹›،؛؟।†¹²³\u2070-\u2079\u2190-\u2bff\U0001f000-\U0001faff{_WIDE_PUNCTUATION}]
               | \*\* | ['’]s\b(?![_/%-]) | [,;:!?](?=[{_EAST_ASIAN}]) )
    | (?P<script> (?<=[A-Za-z0-9]) [{_EAST_ASIAN}] )
    | (?P<mark> [#'/] )
    """,
    re.VERBOSE,
)
# A Markdown link's target, an autolink and an HTML attribute each say exactly where the address ends.
_DELIMITED = re.compile(r"""(?:\]\( ?|<|=["'])\Z""")
# Compiled at its first use: that takes milliseconds, and most texts never need it.
_WIDE = rf"[{_EAST_ASIAN}{_WIDE_PUNCTUATION}]"
_KOREAN_PARTICLE = re.compile(r"(?:[을를은는이가의와과도]|에서?|으?로)(?!\w)")
_TRAILING = ".,;:!?'’*_~\\([{=#"
_MOST_TRAILING_KEPT = 3


def trace_citations(texts: Sequence[Passage], retrieved: Sequence[Passage]) -> Iterator[Trace]:
    results = {address_of(Plain(result.text.strip()).text): result for result in reversed(retrieved)}
    results.pop(None, None)
    for passage in texts:
        plain = Plain(passage.text)
        for start, ends in _addresses(plain.text):
            end, result = _settle(plain.text, start, ends, results)
            match = None if result is None else Place(result, 0, len(result.text))
            yield Trace(plain.place(passage, start, end), match)


def _settle(
    text: str, start: int, ends: list[int], results: Mapping[Hashable, Passage]
) -> tuple[int, Passage | None]:
    """The result that the longest reading matches, and the nearest end that means the same."""
    slashes = "" if text[start] == "/" else "//"
    schemes = ("",) if _SCHEME.match(text, start) else (f"https:{slashes}", f"http:{slashes}")
    chosen, best = ends[0], None
    for end in ends:
        for scheme in schemes:
            if (result := results.get(address_of(scheme + text[start:end]))) is not None:
                if result is not best:
                    chosen, best = end, result
                break
    return chosen, best


def _addresses(text: str) -> Iterator[tuple[int, list[int]]]:
    """Each address's start, and its possible ends from nearest to farthest."""
    position = 0
    while opening := _START.search(text, position):
        position, ends = _extent(text, opening.start(), opening.end())
        # A bare `https://` names the scheme and cites nothing.
        if ends := [end for end in ends if any(map(str.isalnum, text[opening.end() : end]))]:
            yield opening.start(), ends


def _extent(text: str, start: int, body: int) -> tuple[int, list[int]]:
    before = text[max(0, start - 3) : start]
    is_delimited = _DELIMITED.search(before) is not None
    limit, stopped_by = len(text), ""
    pause = script = None
    depth, in_fragment = 0, False
    for event in _EVENT.finditer(text, body):
        kind, at = event.lastgroup, event.start()
        if kind == "start":
            # An archive's or a redirect's address holds another, and so does `https://www.`.
            is_inside = text[at - 1] in ("/=" if event[0][0] in "hH" else "/=.@_-")
            is_end = not is_inside or in_fragment or pause is not None or script is not None
        else:
            depth += (kind == "opener") - (kind == "closer")
            is_end = kind == "stop" or depth < 0 or (event[0][0] == "'" and before.endswith("'"))
        if is_end:
            limit, stopped_by = at, text[at]
            break
        in_fragment |= event[0] == "#"
        if pause is None:
            if kind == "pause":
                pause = at
            elif kind == "script" and script is None:
                script = at
            elif event[0] == "/":
                script = None
    # Slack writes a link as `<address|label>`.
    has_label = before.endswith("<") and pause is not None and text[pause] == "|"
    if is_delimited and stopped_by and stopped_by in ")>\"' " and not has_label:
        return limit, [limit]
    cuts = [limit] if pause is None else [limit, pause]
    # Other words follow only in East Asian prose. Elsewhere, `/wiki/2024年` is all address.
    if script is not None and (
        re.search(_WIDE, before)
        or pause is not None
        or limit - script > 3
        or _KOREAN_PARTICLE.match(text, script)
    ):
        cuts.append(script)
    return limit, sorted({end for cut in cuts for end in _ends_before(text, body, cut)})


def _ends_before(text: str, body: int, cut: int) -> list[int]:
    """Where the address ends if the punctuation and citation marks before `cut` are the sentence's."""
    bare = body + len(text[body:cut].rstrip(_TRAILING))
    while text[bare - 1] == "]" and (mark := text.rfind("[", max(body, bare - 40), bare)) > 0:
        if not CITATION_MARK.fullmatch(text, mark, bare):
            break
        bare = mark
        while text[bare - 1] in _TRAILING and bare > body:
            bare -= 1
    return [*range(bare, min(cut, bare + _MOST_TRAILING_KEPT) + 1), cut]
