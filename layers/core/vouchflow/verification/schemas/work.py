"""The limit on the work of one validation. A unit is a few microseconds."""

from typing import Any, TypeVar

from msgspec import Struct, field

from vouchflow.base.errors import LimitError
from vouchflow.base.jsondata import Json
from vouchflow.verification.values import preview

_Error = TypeVar("_Error")

MOST_UNITS = 3_000_000
ADMISSION_UNITS = 500_000
"""For checking a schema itself, or all those of one definition."""

_BASE_UNITS = 100_000
_UNITS_PER_VALUE = 100
_LONG_STRING = 200
# Some seconds at worst. The engine is usually far quicker, which is why these are not counted as units.
_MOST_PATTERN_STEPS = 400_000_000


def over_limit() -> LimitError:
    return LimitError(
        "Checking against the schema passed the work limit: "
        "its references loop or multiply, or it asks too much of so large a value."
    )


class Meter(Struct):
    """Allows work in proportion to the size of the value, up to `MOST_UNITS`."""

    allowed: float
    spent: float = 0
    pattern_steps: int = 0
    memo: dict[int, Any] = field(default_factory=dict)
    """What has been worked out about a value, by its `id`, so that it is paid for once."""

    @classmethod
    def for_value(cls, value: Json) -> "Meter":
        return cls(min(MOST_UNITS, _BASE_UNITS + _UNITS_PER_VALUE * weight(value)))

    def spend(self, units: float) -> None:
        self.spent += units
        if self.spent > self.allowed:
            raise over_limit()

    def pay_for_error(self, error: _Error) -> _Error:
        self.spend(3)
        return error

    def spend_on_match(self, worst_case_steps: int) -> None:
        """Before the match, which cannot be interrupted."""
        self.pattern_steps += worst_case_steps
        if self.pattern_steps > _MOST_PATTERN_STEPS:
            raise over_limit()


def weight(value: Json) -> float:
    """How many values this one is made of. A long string counts as several."""
    if isinstance(value, dict | list):
        return 1 + sum(map(weight, value.values() if isinstance(value, dict) else value))
    return 1 + len(value) / 1000 if isinstance(value, str) else 1


class _Brief:
    def __repr__(self) -> str:
        return preview(self, 80)


class _BriefDict(_Brief, dict[str, Any]): ...


class _BriefList(_Brief, list[Any]): ...


class _BriefString(_Brief, str): ...


def brief(value: Json) -> Json:
    """A copy that prints short. jsonschema prints the value into every error, even those it discards."""
    if isinstance(value, dict):
        return _BriefDict((brief(key), brief(member)) for key, member in value.items())
    if isinstance(value, list):
        return _BriefList(map(brief, value))
    return _BriefString(value) if isinstance(value, str) and len(value) > _LONG_STRING else value
