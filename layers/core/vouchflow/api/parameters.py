"""What routes ask for in their signatures."""

from typing import Annotated, Self, TypeAlias

from fastapi import Depends, Path
from pydantic import ConfigDict, Field, model_validator
from pydantic_core import PydanticCustomError
from starlette.requests import Request

from vouchflow.api.faults import UNKNOWN_KEY
from vouchflow.base.model import Model
from vouchflow.service.assembly import Service
from vouchflow.service.callers import Caller
from vouchflow.service.paging import MOST_OFFSET, MOST_PER_PAGE, PageRequest


async def current_service(request: Request) -> Service:
    if not hasattr(request.state, "service"):
        request.state.service = await request.app.state.get_service()
    service: Service = request.state.service
    return service


async def _current_caller(request: Request) -> Caller:
    caller: Caller = request.state.caller
    return caller


UseCases: TypeAlias = Annotated[Service, Depends(current_service)]
SignedIn: TypeAlias = Annotated[Caller, Depends(_current_caller)]
Id: TypeAlias = Annotated[str, Path(alias="id")]
Version: TypeAlias = Annotated[int, Field(ge=1, le=999_999_999)]


class Parameters(Model):
    """A misspelt key is an error, because ignoring it would give a wrong answer that looks right."""

    # FastAPI's own wrappers of a deferred model warn when they are built.
    model_config = ConfigDict(extra="forbid", validate_by_name=False, defer_build=False)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_key(cls, given: object) -> object:
        """pydantic would report every one, however many, and none with the keys to choose from."""
        known = [field.alias or name for name, field in cls.model_fields.items()]
        for key in given if isinstance(given, dict) else ():
            if key not in known:
                raise PydanticCustomError(
                    UNKNOWN_KEY, "Unknown key", {"key": key[:100], "known": ", ".join(known)}
                )
        return given


class RequestBody(Parameters):
    """Nothing is converted: `"no"` is not a boolean."""

    model_config = ConfigDict(strict=True)


class Paging(Parameters):
    limit: int = Field(default=50, ge=1, le=MOST_PER_PAGE, description="The most records to give.")
    cursor: str | None = Field(default=None, description="The previous page's `meta.page.nextCursor`.")
    offset: int = Field(default=0, ge=0, le=MOST_OFFSET, description="Records to skip, in place of a cursor.")

    @model_validator(mode="after")
    def _check_one_start(self) -> Self:
        if self.cursor and self.offset:
            raise ValueError("Give `cursor` or `offset`, not both")
        return self

    @property
    def page(self) -> PageRequest:
        return PageRequest(limit=self.limit, cursor=self.cursor or None, offset=self.offset)


class Reference(Model):
    id: str


class Deleted(Reference):
    deleted: bool = True
