"""Finds the figures in a text, and looks for each in the sources by value."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import cache, partial
from itertools import product

from vouchflow.verification.sources import Passage, Place, Trace
from vouchflow.verification.tracing.numbering import answer_figures, source_figures
from vouchflow.verification.tracing.numerals import (
    RUN,
    UNITS,
    Numeral,
    Unit,
    is_one_number,
    parts,
    read_numeral,
    significant_digits,
    uses_decimal_comma,
)
from vouchflow.verification.tracing.text import Corpus

# The digits in `Q3` and `H2O` are part of a name; those in `USD500`, `FY2024` and `3x400` are not.
_NAME = re.compile(
    r"(?<=[A-Za-z])(?<!USD|EUR|GBP|JPY|CNY|RMB|CHF|CAD|AUD|INR)(?<!Rs)(?<!\d[xT])(?!(?<=FY)\d{4})"
)

_TIMESTAMP = re.compile(r"(\d{4})-(\d\d)-(\d\d)(?:[T ](\d\d):(\d\d)(?::(\d\d))?[\d.]*+(?:Z|[+-][\d:]++)?)?")
_MONTH = (
    r"(?i:jan(?:uary?)?|feb(?:ruary?)?|mar(?:ch)?|märz?|apr(?:il)?|ma[yi]|jun[ei]?|jul[yi]?|aug(?:ust)?"
    r"|sep(?:t|tember)?|o[ck]t(?:ober)?|nov(?:ember)?|de[cz](?:ember)?)\b\.?"
)
_DATE = re.compile(
    rf"""
    (?<!\d) (?: \d{{4}}-\d\d-\d\d (?:[T ]\d\d:[\d:]++)?
              | \d\d?[./]\d\d?[./]\d{{2,4}} | \d{{4}}[./]\d\d?[./]\d\d?
              | \d\d?(?:st|nd|rd|th|\.)?[ ](?:of[ ])?{_MONTH} | \b{_MONTH}[ ]\d\d?(?![\d%]) | \d\d?[月日] )
    """,
    re.VERBOSE,
)
_AFTER_CAPITAL = re.compile(r"(?<=[A-Z][-‐‑])")
_PLAIN_NUMBER = re.compile(r"(?:[0-9]++|[1-9][0-9]{0,2}(?:,[0-9]{3})++)(?:\.[0-9]++)?")


class _Numbers:
    """Passages, with everything blanked that has digits but is no figure."""

    def __init__(self, passages: Sequence[Passage], only_figures: Callable[[str], str]) -> None:
        self.corpus = Corpus(passages)
        self.text = only_figures(self.corpus.text)
        self._uses_decimal_comma = cache(uses_decimal_comma)

    def has_decimal_comma(self, offset: int) -> bool:
        return self._uses_decimal_comma(self.corpus.place(offset, offset).passage.text)


def trace_figures(texts: Sequence[Passage], sources: Sequence[Passage]) -> Iterator[Trace]:
    figures = list(_figures(_Numbers(texts, answer_figures)))
    if not figures:
        return
    search = _Search([(digits, keys) for _, digits, keys in figures])
    search.read([passage for passage in sources if not _TIMESTAMP.fullmatch(passage.text)])
    for passage in sources:
        if timestamp := _TIMESTAMP.fullmatch(passage.text):
            search.read_timestamp(passage, timestamp)
    for mention, _, keys in figures:
        yield Trace(mention, next((search.found[key] for key in keys if key in search.found), None))


def _figures(answer: _Numbers) -> Iterator[tuple[Place, str, list[Hashable]]]:
    """Each figure with its significant digits, and the keys that a source could match it by."""
    text = answer.text
    dates = _DATE.sub(lambda date: "\0" * len(date[0]), text)
    for run in RUN.finditer(text):
        pieces = [(run[0], run.start())]
        if _NAME.match(text, run.start()):
            pieces = list(parts(*pieces[0]))[1:] if " " in run[0] else []
        for digits, start in (number for piece in pieces for number in _numbers_in(*piece)):
            numeral = read_numeral(text, start, start + len(digits), partial(answer.has_decimal_comma, start))
            keys: list[Hashable] = [(value, numeral.unit) for value in numeral.values]
            if dates[start] == "\0":
                keys.append(digits.lstrip("0"))
            yield answer.corpus.place(numeral.start, numeral.end), significant_digits(digits), keys


def _numbers_in(run: str, start: int) -> Iterator[tuple[str, int]]:
    if _PLAIN_NUMBER.fullmatch(run) or is_one_number(run):
        yield run, start
    else:
        for part in parts(run, start):
            yield from _numbers_in(*part)


class _Search:
    """One pass over the sources. A number is read in full only if a missing figure has the same digits."""

    def __init__(self, figures: Sequence[tuple[str, list[Hashable]]]) -> None:
        self.found: dict[Hashable, Place] = {}
        self._missing: defaultdict[str, set[Hashable]] = defaultdict(set)
        for digits, keys in figures:
            self._missing[digits].update(keys)

    def read(self, passages: Sequence[Passage]) -> None:
        source = _Numbers(passages, source_figures)
        text, missing = source.text, self._missing
        seen: set[Hashable] = set()
        for digits, start, significant in _candidates(text):
            if not missing.get(significant):
                continue
            end = start + len(digits)
            if (
                surroundings := (text[max(0, start - 12) : start], text[start : end + 24], len(digits))
            ) in seen:
                continue
            seen.add(surroundings)
            numeral = read_numeral(text, start, end, partial(source.has_decimal_comma, start))
            keys = product(numeral.values + numeral.unscaled, _units_supported(text, numeral))
            for key in missing[significant].intersection(keys):
                missing[significant].remove(key)
                self.found[key] = source.corpus.place(numeral.start, numeral.end)

    def read_timestamp(self, passage: Passage, timestamp: re.Match[str]) -> None:
        """A result published on the 12th supports a date with that day in it, but not "12%"."""
        year = read_numeral(passage.text, 0, 4, lambda: False)
        self.found.setdefault((year.values[0], None), Place(passage, 0, 4))
        for group, digits in enumerate(timestamp.groups(), 1):
            if digits:
                self.found.setdefault(digits.lstrip("0"), Place(passage, *timestamp.span(group)))


def _units_supported(text: str, numeral: Numeral) -> Sequence[Unit]:
    """A bare number may have its unit in a table's heading. `$15`, a date and `COVID-19` are no "15%"."""
    if numeral.unit:
        return None, numeral.unit
    start, end = numeral.start, numeral.end
    if _NAME.match(text, start) or _AFTER_CAPITAL.match(text, start):
        return (None,)
    dates = _DATE.finditer(text, max(0, start - 12), end + 12) if end - start <= 4 else ()
    return (None,) if any(date.start() <= start and end <= date.end() for date in dates) else UNITS


def _candidates(text: str) -> Iterator[tuple[str, int, str]]:
    """Every number that a source may state, with its offset and its significant digits."""
    for run in RUN.finditer(text):
        digits, start = run[0], run.start()
        pieces = [(digits, start)]
        # `2 150.00` may be two cells of a table, and so may `3,45` between commas.
        if " " in digits or ("," in digits and _is_among_cells(text, start, run.end())):
            pieces = [*(pieces if is_one_number(digits) else ()), *parts(digits, start)]
        for digits, start in pieces:
            if _PLAIN_NUMBER.fullmatch(digits):
                yield digits, start, digits.replace(",", "").replace(".", "").strip("0")
            else:
                for number, offset in _numbers_in(digits, start):
                    yield number, offset, significant_digits(number)


def _is_among_cells(text: str, start: int, end: int) -> bool:
    return text[start - 1] == "," or (text[end] == "," and not text[end + 1].isspace())
