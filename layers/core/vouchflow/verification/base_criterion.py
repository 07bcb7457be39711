"""What every criterion has."""

from typing import Annotated, ClassVar, TypeAlias, get_args

from pydantic import AfterValidator, ConfigDict, Field

from vouchflow.base.errors import InvalidError
from vouchflow.base.jsondata import Json
from vouchflow.base.model import Model
from vouchflow.verification.paths import ABSENT, WILDCARD, Path, parse_path
from vouchflow.verification.values import JsonType, json_type


def _check_path(text: str) -> str:
    try:
        parse_path(text)
    except InvalidError as error:
        raise ValueError(error.message) from None
    return text


PathText: TypeAlias = Annotated[str, Field(max_length=1000), AfterValidator(_check_path)]


class Written(Model):
    """What a person wrote. A misspelt key or a value of another type is an error, never a guess."""

    model_config = ConfigDict(extra="forbid", strict=True, validate_by_name=False, frozen=True)


class BaseCriterion(Written):
    accepts: ClassVar[tuple[JsonType, ...]] = get_args(JsonType)
    """The types of value that it can judge. Any other fails, with or without `not`."""

    type: str
    path: PathText = Field(description="The value to check. With `[*]`, every element must pass.")
    negated: bool = Field(default=False, alias="not", description="Pass where the check would fail.")

    def can_judge(self, place: Path, value: Json) -> bool:
        """False for an absent value, one of the wrong type, and a `[*]` that met an empty list."""
        return value is not ABSENT and WILDCARD not in place and json_type(value) in self.accepts

    @property
    def source_steps(self) -> tuple[str, ...]:
        return ()

    @property
    def source_paths(self) -> tuple[str, ...]:
        return ()
