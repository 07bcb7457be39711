"""Reading a number as people write it. What could mean two things is not read."""

import re
import unicodedata
from decimal import Decimal

_LONGEST = 100

# The marks that group digits, each with the decimal marks that go with it.
_SPELLINGS = [
    (re.compile(pattern), decimal_mark)
    for pattern, decimal_mark in (
        (r"\d+(?:\.\d+)?|\.\d+", "."),
        (r"[1-9]\d{0,2}(?:,\d{3})+(?:\.\d+)?", "."),
        (r"[1-9]\d?(?:,\d\d)+,\d{3}(?:\.\d+)?", "."),
        (r"[1-9]\d{0,2}(?:[ '’]\d{3})+(?:\.\d+)?", "."),
        (r"[1-9]\d{0,2}(?:[ '’.]\d{3})+(?:,\d+)?", ","),
        (r"\d+,\d+", ","),
    )
]
_UNIT = re.compile(
    r"""
      (?<![a-z])
      (?: usd|eur|gbp|jpy|cny|rmb|chf|cad|aud|nzd|inr|krw|sek|nok|dkk|pln|czk|huf|brl|mxn|zar|sgd|hkd|try|aed
        | dollars?|euros?|kr\.?|rs\.?|zł|kč )
      (?![a-z])
    | (?: us|ca?|au?|nz|hk|s|r|mx )? \$
    | [£¥€₹₩₽₺₪₫฿₴₦₱円元%]
    """,
    re.VERBOSE,
)
_SIGNED = re.compile(
    r"(?P<sign>[-+]?) *(?P<digits>[\d.][\d.,'’ ]*?)(?:e(?P<power>[-+]?\d{1,2}))?(?P<after>-?)"
)


def read_digits(text: str) -> Decimal | None:
    """The value of bare digits and their marks: `1,234.56`, `1.234,56`, `1 234`.

    A single point is always the decimal mark. A single comma is one unless it groups three digits.
    """
    for spelling, decimal_mark in _SPELLINGS:
        if spelling.fullmatch(text):
            whole, _, fraction = text.partition(decimal_mark)
            return Decimal(f"{''.join(filter(str.isdecimal, whole)) or 0}.{fraction}")
    return None


def read_number(text: str) -> int | float | None:
    """The one number that a text states, with any sign, currency or percent: `-$4,250.75`, `(1,200)`."""
    if len(text) > _LONGEST or any(unicodedata.category(character) == "No" for character in text):
        # Normalising would turn 10² into 102.
        return None
    plain = unicodedata.normalize("NFKC", text).lower().replace("−", "-").replace("–", "-")
    # The mark left behind keeps `5 € 100` from becoming one number.
    plain = re.sub(r"^([-+( ]*)\0|\0([-) ]*)$", r"\1\2", _UNIT.sub("\0", plain)).strip()
    bracketed = plain.startswith("(") and plain.endswith(")")
    match = _SIGNED.fullmatch(plain[1:-1].strip() if bracketed else plain)
    if not match or bracketed + bool(match["sign"]) + bool(match["after"]) > 1:
        return None
    value = read_digits(match["digits"].strip())
    if value is None:
        return None
    negative = bracketed or "-" in (match["sign"], match["after"])
    value = Decimal(f"{'-' if negative else ''}{value:f}e{match['power'] or 0}")
    return int(value) if value == int(value) else float(value)
