"""Numbers and dates as people spell them. What could mean two things is settled by its file, or refused."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date, datetime

from vouchflow.base.errors import InvalidError
from vouchflow.base.jsondata import parse
from vouchflow.sdk.numbers import read_number

_DIGITS = re.compile(r"[\d.,]*\d")
_THOUSANDS_OR_DECIMALS = re.compile(r"([1-9]\d{0,2})([.,])(\d{3})")
_SCIENTIFIC = re.compile(r"([-+]?\d+)[.,](\d+[eE][-+]?\d+)")
_JSON_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?")
_MIDNIGHT = re.compile(r"[ T](?:0?0:00(?::00(?:\.0+)?)?Z?|12:00(?::00)? ?AM)$", re.IGNORECASE)
_YEAR_LAST = re.compile(r"(\d\d?)([./-]) ?(\d\d?)\2 ?(\d{4})")
_DATE_FORMATS = ("%Y %m %d", "%d %B %Y", "%d %b %Y", "%B %d %Y", "%b %d %Y")


@dataclass
class Spelling:
    """What the unambiguous values of a file have shown. `usual_mark` counts if they showed nothing."""

    usual_mark: str | None = "."
    decimal_marks: set[str] = field(default_factory=set)
    day_first: set[bool] = field(default_factory=set)

    def learn_number(self, text: str) -> None:
        digits = _digits_of(text)
        marks = re.findall("[.,]", digits)
        if marks and not _THOUSANDS_OR_DECIMALS.fullmatch(digits) and read_number(text) is not None:
            # A mark that comes twice groups thousands.
            self.decimal_marks.add(marks[-1] if marks.count(marks[-1]) == 1 else _other(marks[-1]))

    def learn_date(self, text: str) -> None:
        if found := _YEAR_LAST.fullmatch(_MIDNIGHT.sub("", text)):
            first, second = int(found[1]), int(found[3])
            if (first > 12) != (second > 12):
                self.day_first.add(first > 12)

    def read_number(self, text: str, *, whole: bool) -> int | float:
        if "%" in text:
            raise InvalidError("is a percentage, which could mean two numbers. Write the number itself")
        if found := _SCIENTIFIC.fullmatch(text):
            # Before an exponent, no mark groups thousands.
            text = f"{found[1]}.{found[2]}"
        elif found := _THOUSANDS_OR_DECIMALS.fullmatch(_digits_of(text)):
            thousands, decimals = found[1] + found[3], f"{found[1]}.{found[3]}"
            mark = self._decimal_mark(found[2], whole)
            if mark is None:
                raise InvalidError(f"could be {thousands} or {decimals}. Write {thousands} or {decimals}0")
            text = text.replace(found[0], decimals if mark == found[2] else thousands)
        number = parse(text, "It") if _JSON_NUMBER.fullmatch(text) else read_number(text)
        if number is None or (whole and number != int(number)):
            raise InvalidError("is not a whole number" if whole else "is not a number")
        # So that 64.00 and 64 give the same input.
        return int(number) if number == int(number) and abs(number) < 2**53 else number

    def _decimal_mark(self, written: str, whole: bool) -> str | None:
        if self.decimal_marks:
            return next(iter(self.decimal_marks)) if len(self.decimal_marks) == 1 else None
        if whole:
            return None if written == self.usual_mark else _other(written)
        return written if written == self.usual_mark else None

    def read_date(self, text: str) -> str:
        """The date as 2027-03-04."""
        text = _MIDNIGHT.sub("", text)
        with suppress(ValueError):
            if found := _YEAR_LAST.fullmatch(text):
                first, second = int(found[1]), int(found[3])
                day, month = (
                    (first, second) if self._is_day_first(first, found[2], second) else (second, first)
                )
                return date(int(found[4]), month, day).isoformat()
            return date.fromisoformat(text).isoformat()
        words = " ".join(re.split(r"[\s,./-]+", re.sub(r"(?<=\d)(?:st|nd|rd|th)\b", "", text)))
        for spelling in _DATE_FORMATS:
            with suppress(ValueError):
                return datetime.strptime(f"{words} Z", f"{spelling} %z").date().isoformat()
        raise InvalidError("is not a date. Write it as 2027-03-04")

    def _is_day_first(self, first: int, separator: str, second: int) -> bool:
        if first > 12 or second > 12 or first == second:
            return second <= 12
        if len(self.day_first) == 1:
            return next(iter(self.day_first))
        if separator == "." and not self.day_first:
            return True
        raise InvalidError("could have its day or its month first. Write it as 2027-03-04")


def _digits_of(text: str) -> str:
    found = _DIGITS.search(text[:100])
    return found[0] if found else ""


def _other(mark: str) -> str:
    return "," if mark == "." else "."
