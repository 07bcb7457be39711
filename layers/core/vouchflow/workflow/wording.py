"""The pieces that messages about a definition are made of."""

import difflib
import heapq
import re
from collections.abc import Collection, Iterable
from itertools import islice

from vouchflow.base.jsondata import Json
from vouchflow.verification.values import clip, preview

_SEPARATORS = re.compile(r"[\s_-]")
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_LONGEST_NAME = 64
_MOST_NAMES = 1000
_MOST_LISTED = 12


def shorten(text: str) -> str:
    """A user's text on one short line, with no control character left to act on a terminal."""
    return _CONTROLS.sub(" ", clip(text))


def quote(value: Json) -> str:
    return shorten(preview(value, 80))


def describe(value: Json) -> str:
    if isinstance(value, dict | list):
        return "an object" if isinstance(value, dict) else "a list"
    if isinstance(value, str):
        return f"the text {quote(value)}"
    return quote(value)


def sentence(text: str) -> str:
    return text if text.endswith((".", "?")) else f"{text}."


def join(words: Iterable[str], conjunction: str = "and") -> str:
    *most, last = words
    return f"{', '.join(most)} {conjunction} {last}" if most else last


def nearest(name: str, known: Collection[str]) -> str | None:
    """The known name that was most likely meant."""
    if len(name) > _LONGEST_NAME:
        return None
    wanted = fold(name)
    by_spelling = {fold(each): each for each in islice(known, _MOST_NAMES) if len(each) <= _LONGEST_NAME}
    # Comparing is slow, so only the few names with the most similar letters are compared.
    letters = set(wanted)
    likely = heapq.nsmallest(
        _MOST_LISTED, by_spelling, key=lambda each: len(letters.symmetric_difference(each))
    )
    close = [wanted] if wanted in by_spelling else difflib.get_close_matches(wanted, likely, n=1, cutoff=0.65)
    return by_spelling[close[0]] if close else None


def suggest(name: str, known: Collection[str]) -> str:
    """A sentence to follow "... is unknown.", with its leading space; empty if nothing is known."""
    if (meant := nearest(name, known)) is not None:
        return f" Did you mean {quote(meant)}?"
    if not known:
        return ""
    names = [quote(each) for each in islice(known, _MOST_LISTED)]
    return f" Choose from {join([*names, 'others'] if len(known) > _MOST_LISTED else names)}."


def fold(name: str) -> str:
    return _SEPARATORS.sub("", name).casefold()
