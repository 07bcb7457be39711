"""Lists as much of the evidence as there is room for."""

from collections.abc import Iterable
from typing import TypeVar

from vouchflow.base import limits
from vouchflow.base.jsondata import encode
from vouchflow.base.model import Model
from vouchflow.verification.paths import format_path
from vouchflow.verification.report import Match, Mention
from vouchflow.verification.sources import Place, Sources, Trace
from vouchflow.verification.values import clip

# For all the checks of one report. A reply holds a report for each round of repair.
EVIDENCE_BYTES = 400 * limits.KIB

_CONTEXT = 80
_LONGEST_TEXT = 400
_LONGEST_URL = 2000

_Entry = TypeVar("_Entry", bound=Model)


def fitting(entries: Iterable[_Entry], room: int) -> list[_Entry]:
    """The first entries, as many as fit in `room` bytes."""
    listed = []
    for entry in entries:
        room -= len(encode(entry)) + 1
        if room < 0:
            break
        listed.append(entry)
    return listed


def mention_of(trace: Trace, sources: Sources) -> Mention:
    passage, start, end = trace.mention
    return Mention(
        text=clip(passage.text[start:end], _LONGEST_TEXT),
        path=clip(format_path(passage.path), _LONGEST_URL),
        in_key=passage.in_key,
        start=start,
        end=end,
        match=trace.match and _match_at(trace.match, sources),
    )


def _match_at(place: Place, sources: Sources) -> Match:
    passage, start, end = place
    before = passage.text[max(0, start - _CONTEXT) : start]
    matched = clip(passage.text[start:end], _LONGEST_TEXT)
    url, title = sources.result_of(passage)
    return Match(
        source_step=passage.step,
        source=passage.source,
        path=clip(format_path(passage.path), _LONGEST_URL),
        in_key=passage.in_key,
        start=start,
        end=end,
        excerpt=before + matched + passage.text[end : end + _CONTEXT],
        excerpt_start=len(before),
        excerpt_end=len(before) + len(matched),
        # An address that is cut short leads somewhere else.
        url=url if url and len(url) <= _LONGEST_URL else None,
        title=title and clip(title, _LONGEST_TEXT),
    )
