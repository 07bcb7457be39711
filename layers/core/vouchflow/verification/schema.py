"""Users' JSON Schemas, which are untrusted. jsonschema is slow to import, so it loads at the first use."""

from functools import cached_property, lru_cache
from typing import TYPE_CHECKING

from vouchflow.base import limits
from vouchflow.base.jsondata import Json, decode, encode
from vouchflow.verification.report import Violation

if TYPE_CHECKING:
    from vouchflow.verification.schemas.evaluation import Evaluator

__all__ = ["Schema", "Violation", "compile_schema"]


class Schema:
    def __init__(self, source: bytes) -> None:
        self._source = source
        self._is_admitted = False

    def violations(self, value: Json) -> list[Violation]:
        """The first ways in which a value breaks the schema. Raises `LimitError` past the work limit."""
        return self._evaluator.violations(value)

    @cached_property
    def _evaluator(self) -> "Evaluator":
        from vouchflow.verification.schemas.evaluation import Evaluator

        return Evaluator(decode(self._source))

    def _admit(self) -> None:
        from vouchflow.verification.schemas.guard import admit

        if not self._is_admitted:
            admit(decode(self._source))
            self._is_admitted = True


_cached_schema = lru_cache(maxsize=256)(Schema)


def compile_schema(schema: Json, *, already_validated: bool = False) -> Schema:
    """Raises `InvalidError` (`invalid_schema` or `unsafe_schema`), or `LimitError`.

    Pass `already_validated` for a schema that this function has accepted before, such as one in a saved
    workflow. That skips the slow checks of the schema itself; using it is no less limited.
    """
    source = encode(schema)
    limits.check_size("The schema", len(source), limits.SCHEMA_BYTES)
    compiled = _cached_schema(source)
    if not already_validated:
        compiled._admit()
    return compiled
