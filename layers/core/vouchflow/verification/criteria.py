"""What a workflow can ask of a value. To add a criterion, write its class and list it in `Criterion`."""

from abc import abstractmethod
from typing import Annotated, Any, Literal, Self, TypeAlias

from pydantic import Field, NonNegativeInt, field_validator, model_validator

from vouchflow.base import limits
from vouchflow.base.jsondata import Json, JsonObject
from vouchflow.verification.base_criterion import BaseCriterion, Written
from vouchflow.verification.paths import ABSENT, WILDCARD, Path
from vouchflow.verification.trace_criteria import NumbersInStep, QuotesInStep, UrlsInStep
from vouchflow.verification.values import counted, identity, json_type, preview

MOST_CRITERIA = 100

_Number: TypeAlias = Annotated[float, Field(allow_inf_nan=False)]


class ValueCriterion(BaseCriterion):
    """A criterion that needs nothing but the value."""

    @property
    def forbids(self) -> bool:
        """Whether the value must fail `holds`."""
        return self.negated

    @abstractmethod
    def holds(self, value: Json) -> bool: ...

    @abstractmethod
    def demand(self) -> str:
        """What it asks, worded to follow "must" and "must not"."""

    def describe(self, value: Json) -> str:
        """What was found, worded to follow "it"."""
        return f"is {preview(value)}"


class Required(ValueCriterion):
    """The value is present and not null."""

    type: Literal["required"]

    def can_judge(self, place: Path, value: Json) -> bool:
        return value is ABSENT or WILDCARD not in place

    def holds(self, value: Json) -> bool:
        return value is not None and value is not ABSENT

    def demand(self) -> str:
        return "be present"


class _ItemCount(ValueCriterion):
    accepts = ("array",)

    def describe(self, value: Json) -> str:
        return f"has {counted(len(value), 'item')}"


class MinItems(_ItemCount):
    """The list has at least `min` items."""

    type: Literal["min_items"]
    min: NonNegativeInt

    def holds(self, value: Json) -> bool:
        return len(value) >= self.min

    def demand(self) -> str:
        return f"have at least {counted(self.min, 'item')}"


class MaxItems(_ItemCount):
    """The list has at most `max` items."""

    type: Literal["max_items"]
    max: NonNegativeInt

    def holds(self, value: Json) -> bool:
        return len(value) <= self.max

    def demand(self) -> str:
        return f"have at most {counted(self.max, 'item')}"


class _Bounded(ValueCriterion):
    min: _Number | None = None
    max: _Number | None = None

    @field_validator("min", "max", mode="wrap")
    @classmethod
    def _keep_whole_numbers_exact(cls, bound: Any, validate: Any) -> Any:
        validate(bound)
        return bound

    @model_validator(mode="after")
    def _check_bounds(self) -> Self:
        if self.min is None and self.max is None:
            raise ValueError(f"{self.type} needs min, max or both.")
        if self.min is not None and self.max is not None and self.min > self.max:
            raise ValueError(f"min ({self.min}) is greater than max ({self.max}), so nothing could pass.")
        return self

    def _includes(self, number: float) -> bool:
        return (self.min is None or self.min <= number) and (self.max is None or number <= self.max)

    def _bounds(self) -> str:
        if self.min is None:
            return f"at most {self.max}"
        return f"at least {self.min}" if self.max is None else f"between {self.min} and {self.max}"


class StringLength(_Bounded):
    """The string's length, in characters, is within the bounds."""

    accepts = ("string",)

    type: Literal["string_length"]
    min: NonNegativeInt | None = None
    max: NonNegativeInt | None = None

    def holds(self, value: Json) -> bool:
        return self._includes(len(value))

    def demand(self) -> str:
        return f"be {self._bounds()} characters long"

    def describe(self, value: Json) -> str:
        return f"has {counted(len(value), 'character')}"


class NumberRange(_Bounded):
    """The number is within the bounds, inclusive."""

    accepts = ("number",)

    type: Literal["number_range"]

    def holds(self, value: Json) -> bool:
        return self._includes(value)

    def demand(self) -> str:
        return f"be {self._bounds()}"


class _Containment(ValueCriterion):
    accepts = ("string", "array")

    value: Any = Field(description="A substring of a string, or an element of a list.")
    ignore_case: bool = False

    def can_judge(self, place: Path, value: Json) -> bool:
        return super().can_judge(place, value) and (isinstance(value, list) or isinstance(self.value, str))

    def holds(self, value: Json) -> bool:
        wanted = self._folded(self.value)
        if isinstance(value, str):
            return wanted in self._folded(value)
        return identity(wanted) in (identity(self._folded(element)) for element in value)

    def demand(self) -> str:
        return f"contain {preview(self.value)}{' in any letter case' if self.ignore_case else ''}"

    def describe(self, value: Json) -> str:
        return "does" if self.forbids else "does not"

    def _folded(self, value: Json) -> Json:
        return value.casefold() if self.ignore_case and isinstance(value, str) else value


class Contains(_Containment):
    """The string has `value` in it, or the list has it as an element."""

    type: Literal["contains"]


class NotContains(_Containment):
    """The string does not have `value` in it, or the list does not have it as an element."""

    type: Literal["not_contains"]

    @property
    def forbids(self) -> bool:
        return not self.negated


class Equals(ValueCriterion):
    """The value equals `value` as JSON: 1 equals 1.0, but not true."""

    type: Literal["equals"]
    value: Any

    def holds(self, value: Json) -> bool:
        return json_type(value) == json_type(self.value) and identity(value) == identity(self.value)

    def demand(self) -> str:
        return f"equal {preview(self.value)}"


Criterion: TypeAlias = Annotated[
    Required
    | MinItems
    | MaxItems
    | StringLength
    | Contains
    | NotContains
    | Equals
    | NumberRange
    | UrlsInStep
    | QuotesInStep
    | NumbersInStep,
    Field(discriminator="type"),
]


class VerificationSpec(Written):
    """How a step's output is checked."""

    # `schema` itself is a method of pydantic's models.
    schema_: JsonObject | None = Field(default=None, alias="schema", description="A JSON Schema for it.")
    criteria: list[Criterion] = Field(default=[], max_length=MOST_CRITERIA)
    required: bool = Field(default=True, description="Whether a failed verification fails the step.")
    repair: int = Field(
        default=0, ge=0, le=limits.REPAIRS, description="How often a model may be asked to mend its answer."
    )

    @property
    def source_steps(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(step for criterion in self.criteria for step in criterion.source_steps))

    @property
    def source_paths(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(path for criterion in self.criteria for path in criterion.source_paths))
