"""Looks for many phrases in one pass over a text: the Aho-Corasick algorithm, on words.

Words match whole, so "legal in most states" is not found in "illegal in most states".
"""

import re
import unicodedata
from bisect import bisect_right
from collections import deque
from collections.abc import Iterator, Sequence
from itertools import islice

from vouchflow.verification.tracing.text import UNSPACED

QUOTE_MARKS = "\"'“”„‟‘’‚‛«»‹›「」『』〝〞〟＂ʼ´"

_PUNCTUATION = (
    r"\x00-/:-@\[-`{-\xa9\xab-\xb1\xb4\xb6-\xb8\xbb\xbf\xd7\xf7\u02bc\u060c\u061b\u061f\u0964\u0965\u1680"
    r"\u2000-\u200a\u2010-\u206f\u20a0-\u20cf\u2190-\u2bff\u3000-\u303f\u30fb\ud800"
    r"\uff01-\uff0f\uff1a-\uff20\uff3b-\uff40\uff5b-\uff65"
)
# A letter is whatever is not punctuation, because `\w` leaves out the combining marks of many scripts.
_LETTER = rf"[^{_PUNCTUATION}{UNSPACED}]"
# `5.5`, `can't` and `non-toxic` are each one token, since half of one says something else.
_JOINT = r"[-.,'’ʼ‐‑](?:(?<=\d[.,])(?=\d)|(?<=[nN]['’ʼ])(?=[tT]\b)|(?<=\b(?i:non)[-‐‑]))"
# Markdown's emphasis and brackets are no tokens.
_TOKEN = re.compile(rf"{_LETTER}++(?:{_JOINT}{_LETTER}++)*+|[^\s*_`\[\]][\u3099\u309a]?")
_PLAIN_MARKS = str.maketrans(dict.fromkeys(QUOTE_MARKS, '"') | dict.fromkeys("‐‑‒–—―−", "-"))
_BLOCK_LENGTH = 400
_LONGEST_WORD = 100


class _Folded(dict[str, str]):
    """Tokens without their letter case and style of marks. Most repeat, and a lookup is quickest."""

    def __missing__(self, token: str) -> str:
        folded = token.translate(_PLAIN_MARKS).casefold()
        # Normalising takes quadratic time on a long run of accents.
        if len(folded) <= _LONGEST_WORD:
            folded = unicodedata.normalize("NFC", folded)
        self[token] = folded
        return folded


class _Tokens:
    """A text's tokens, read a block at a time. Offsets are worked out only for the few that are asked for."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._offsets = [0]
        self._counts = [0]

    def blocks(self) -> Iterator[tuple[int, list[str]]]:
        """Each block's tokens, with the number of those before it."""
        while (start := self._offsets[-1]) < len(self._text):
            # The first token found from an arbitrary offset may be the comma inside a number.
            last = next(islice(_TOKEN.finditer(self._text, start + _BLOCK_LENGTH), 1, None), None)
            self._offsets.append(last.end() if last else len(self._text))
            tokens = _TOKEN.findall(self._text, start, self._offsets[-1])
            self._counts.append(self._counts[-1] + len(tokens))
            yield self._counts[-2], tokens

    def span(self, number: int) -> tuple[int, int]:
        block = bisect_right(self._counts, number) - 1
        tokens = _TOKEN.finditer(self._text, self._offsets[block], self._offsets[block + 1])
        return next(islice(tokens, number - self._counts[block], None)).span()


class _Automaton:
    def __init__(self, phrases: Sequence[list[str]]) -> None:
        self.moves: list[dict[str, int]] = [{}]
        self.finals = [self._add(phrase) for phrase in phrases]
        # For each state, the longest end of its words that begins another phrase.
        self.fallbacks = [0] * len(self.moves)
        self.by_depth: list[int] = []
        waiting = deque(self.moves[0].values())
        while waiting:
            self.by_depth.append(state := waiting.popleft())
            for token, following in self.moves[state].items():
                fallback = self.fallbacks[state]
                while fallback and token not in self.moves[fallback]:
                    fallback = self.fallbacks[fallback]
                self.fallbacks[following] = self.moves[fallback].get(token, 0)
                waiting.append(following)

    def _add(self, phrase: list[str]) -> int:
        state = 0
        for token in phrase:
            state = self.moves[state].setdefault(token, len(self.moves))
            if state == len(self.moves):
                self.moves.append({})
        return state


def find_phrases(phrases: Sequence[str], text: str) -> list[tuple[int, int] | None]:
    """Where each phrase first stands in the text, apart from spacing, case and the style of quotes and dashes."""
    fold = _Folded().__getitem__
    wanted = [list(map(fold, _TOKEN.findall(phrase))) for phrase in phrases]
    automaton = _Automaton(wanted)
    moves, fallbacks = automaton.moves, automaton.fallbacks
    tokens = _Tokens(text)
    first_reached: dict[int, int] = {}
    state = 0
    for passed, block in tokens.blocks():
        for number, token in enumerate(map(fold, block), passed):
            while state and token not in moves[state]:
                state = fallbacks[state]
            state = moves[state].get(token, 0)
            if state not in first_reached:
                first_reached[state] = number
    # Reaching a state also reaches every phrase that its words end with.
    for state in reversed(automaton.by_depth):
        if (reached := first_reached.get(state)) is not None:
            first_reached[fallbacks[state]] = min(reached, first_reached.get(fallbacks[state], reached))
    spans = {
        final: (tokens.span(last - length + 1)[0], tokens.span(last)[1])
        for final, length in dict(zip(automaton.finals, map(len, wanted), strict=True)).items()
        if length and (last := first_reached.get(final)) is not None
    }
    return [spans.get(final) for final in automaton.finals]
