"""Users' JSON Schemas, which are untrusted. jsonschema is slow to import, so it loads at the first use."""

from functools import cached_property, lru_cache
from typing import TYPE_CHECKING

from vouchflow.base import limits
from vouchflow.base.errors import LimitError
from vouchflow.base.jsondata import Json, decode, encode
from vouchflow.verification.report import Violation
from vouchflow.verification.schemas.work import ADMISSION_UNITS, Meter

if TYPE_CHECKING:
    from vouchflow.verification.schemas.evaluation import Evaluator

__all__ = ["Schema", "Violation", "compile_schema"]


class Schema:
    def __init__(self, source: bytes) -> None:
        self._source = source
        self._admission_units: float | None = None

    def violations(self, value: Json, meter: Meter | None = None) -> list[Violation]:
        """The first ways in which a value breaks the schema. Raises `LimitError` past the work limit."""
        return self._evaluator.violations(value, meter)

    @cached_property
    def _evaluator(self) -> "Evaluator":
        from vouchflow.verification.schemas.evaluation import Evaluator

        return Evaluator(decode(self._source))

    def _admit(self, meter: Meter) -> None:
        from vouchflow.verification.schemas.guard import admit

        before = meter.spent
        try:
            if self._admission_units is None:
                admit(decode(self._source), meter)
                self._admission_units = meter.spent - before
            else:
                # It costs the same as the first time, so that the verdict never depends on the cache.
                meter.spend(self._admission_units)
        except LimitError:
            if meter.spent <= meter.allowed:
                raise
            raise LimitError(
                f"{'This schema and those before it are' if before else 'The schema is'} over the work limit. "
                "Use fewer subschemas and patterns, or smaller repeat counts."
            ) from None


_cached_schema = lru_cache(maxsize=256)(Schema)


def compile_schema(schema: Json, *, already_validated: bool = False, meter: Meter | None = None) -> Schema:
    """Raises `InvalidError` (`invalid_schema` or `unsafe_schema`), or `LimitError`.

    Pass `already_validated` for a schema that this function has accepted before, such as one in a saved
    workflow. That skips the slow checks of the schema itself; using it is no less limited.
    Schemas that are given one `meter` share the work limit of those checks.
    """
    source = encode(schema)
    limits.check_size("The schema", len(source), limits.SCHEMA_BYTES)
    compiled = _cached_schema(source)
    if not already_validated:
        compiled._admit(meter or Meter(ADMISSION_UNITS))
    return compiled
