"""What a run of digits in a text is worth, given its marks and what stands around it."""

import re
from collections.abc import Callable, Iterator
from decimal import Decimal
from typing import Literal, NamedTuple, TypeAlias

from vouchflow.sdk.numbers import read_digits

Value: TypeAlias = tuple[bool, str, int]
"""Whether it is negative, its significant digits, and its power of ten. Exact, however long."""

Unit: TypeAlias = Literal["percent", "money"] | None
UNITS: tuple[Unit, ...] = (None, "percent", "money")

_NO_BREAK = "\xa0\u202f\u2009"
RUN = re.compile(rf"\d\d*+(?:[.,]\d++|['’ {_NO_BREAK}]\d{{3}}(?!\d))*+(?:[eE][-+]?\d{{1,3}}(?!\w))?")

_MARKS = str.maketrans({**dict.fromkeys(_NO_BREAK, " "), "E": "e"})
_NOT_DIGITS = re.compile(r"e.*|\D", re.IGNORECASE)
_EITHER_CONVENTION = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_DECIMAL_COMMA = re.compile(r",(?<=\d,)(?:\d\d(?![.,]?\d)|\d\s?[%€M])")
_DECIMAL_POINT = re.compile(r"\.(?<=\d\.)(?<!\.\d\d\.)\d\d?(?![.,]?\d|\.)")

_CURRENCY = r"(?:[A-Z]{0,2}\$|[£¥€₹₩₽₺₪]|USD|EUR|GBP|JPY|CNY|RMB|CHF|CAD|AUD|INR|Rs\.?)"
# A hyphen after a word or a number joins them, as in `GPT-4` and `10-20`.
_PREFIX = re.compile(
    rf"""
    (?<! [A-Za-z\d%)\]/.€$£-] )
    (?P<bracket>\()? (?P<sign>[-−–])? (?P<currency>{_CURRENCY}\s?)? (?P<late_sign>[-−])? (?P<point>\.)? \Z
    """,
    re.VERBOSE,
)
_LONGEST_PREFIX = 8
_SCALES = {
    3: r"\s?(?i:thousand|tausend|tsd)\b|[kK]\b|\s?千(?![万萬米克瓦])",
    4: r"\s?[万萬](?![亿億])",
    5: r"\s?(?i:lakhs?)\b",
    6: r"[\s-]?(?i:million(?:s|en)?|millones|millón|milion[ei]|mio|mln|mn|млн)\b|M\b|\s?百[万萬]",
    7: r"\s?(?i:crores?)\b|\s?千[万萬]",
    8: r"\s?[亿億]",
    9: r"[\s-]?(?i:billions?|milliard(?:s|en?)?|miliard[oi]|mrd|bn|млрд)\b|B\b",
    12: r"[\s-]?(?i:trillions?|tn)\b|\s?(?:兆|[万萬][亿億])",
}
_SCALE_WORDS = "|".join(f"(?P<e{power}>{words})" for power, words in _SCALES.items())
# Markdown's emphasis may stand between a number and its "million".
_SCALE = re.compile(rf"(?:\s?[*_]{{1,3}})?(?:{_SCALE_WORDS})")
_RANGE_END = re.compile(
    rf"(?:\s?[-–]\s?| to | or |(?P<and> and )){_CURRENCY}?(?P<digits>\d{{1,3}}(?:\.\d{{1,3}})?)"
)
_PERCENT = re.compile(r"[*_]*+\s?(?:[%％]|per ?cent\b)")
_CURRENCY_AFTER = re.compile(rf"[ {_NO_BREAK}]?{_CURRENCY}(?!\w|\s?\d)")
# Without a currency before them, these are metres, bytes and teslas.
_MONEY_SCALE = re.compile(r"(?P<e6>m\b)|(?P<e9>b\b)|(?P<e12>T\b)")
_NEGATING_END = re.compile(r"\s?[%€]?\)")


class Numeral(NamedTuple):
    start: int
    end: int
    values: list[Value]
    """It may mean any of these: `(1,200)` is an aside, or an accountant's -1200."""
    unscaled: list[Value]
    """The same without its "million"."""
    unit: Unit


def significant_digits(digits: str) -> str:
    bare = _NOT_DIGITS.sub("", digits)
    return (bare if bare.isascii() else "".join(str(int(digit)) for digit in bare)).strip("0")


def uses_decimal_comma(text: str) -> bool:
    return len(_DECIMAL_COMMA.findall(text)) > len(_DECIMAL_POINT.findall(text))


def is_one_number(run: str) -> bool:
    return read_digits(run.translate(_MARKS).partition("e")[0]) is not None


def parts(run: str, start: int) -> Iterator[tuple[str, int]]:
    """A run, cut at the loosest of its marks: the cells of a row, or the parts of a date or a version."""
    mark = next(mark for mark in f" {_NO_BREAK}'’,." if mark in run)
    for part in run.split(mark):
        yield part, start
        start += len(part) + 1


def read_numeral(text: str, start: int, end: int, has_decimal_comma: Callable[[], bool]) -> Numeral:
    """Read the one number whose digits are at this place."""
    digits, _, exponent = text[start:end].translate(_MARKS).partition("e")
    prefix = _PREFIX.search(text, max(0, start - _LONGEST_PREFIX), start)
    marks = prefix.groupdict() if prefix else {}
    if marks.get("point") and digits.isdecimal():
        digits = "." + digits
    is_negative = bool(marks.get("sign") or marks.get("late_sign"))
    scale = _SCALE.match(text, end) or (_MONEY_SCALE.match(text, end) if marks.get("currency") else None)
    if scale:
        end = scale.end()
    is_money = marks.get("currency") or _CURRENCY_AFTER.match(text, end)
    unit: Unit = "percent" if _PERCENT.match(text, end) else "money" if is_money else None
    if prefix:
        start = prefix.end("bracket") if marks["bracket"] else prefix.start()
    signs = [False, True] if marks.get("bracket") and _NEGATING_END.match(text, end) else [False]

    spellings = []
    if _EITHER_CONVENTION.fullmatch(digits):
        # Whatever `1.200` means, it means the same as another `1.200`.
        spellings.append(digits)
        if has_decimal_comma():
            digits = digits.replace(".", "").replace(",", ".")
    amount = read_digits(digits) or Decimal(0)
    significant = significant_digits(digits)

    def values(power: int) -> list[Value]:
        if not significant:
            return [(False, "", 0)]
        forms = [(significant, amount.adjusted()), *((spelling, 0) for spelling in spellings)]
        return [(is_negative or sign, form, own + power) for sign in signs for form, own in forms]

    power = int(exponent or 0)
    if scale:
        return Numeral(start, end, values(power + _power_of(scale)), values(power), unit)
    shared = _scale_of_range(text, start, end, amount)
    return Numeral(start, end, values(power) + (values(_power_of(shared)) if shared else []), [], unit)


def _scale_of_range(text: str, start: int, end: int, amount: Decimal) -> re.Match[str] | None:
    """In `2-3 million`, the million may be the 2's as well."""
    upper = _RANGE_END.match(text, end)
    if not upper or amount >= Decimal(upper["digits"]):
        return None
    if upper["and"] and not text.endswith("etween ", 0, start):
        return None
    return _SCALE.match(text, upper.end())


def _power_of(scale: re.Match[str]) -> int:
    return int((scale.lastgroup or "e0")[1:])
