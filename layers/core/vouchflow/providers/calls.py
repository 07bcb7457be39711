"""What the engine hands the provider manager for a call, and what it learns back."""

from collections.abc import Awaitable, Callable
from datetime import datetime
from typing import NamedTuple, Protocol

from msgspec import Struct

from vouchflow.base.errors import NotFoundError
from vouchflow.base.jsondata import Json
from vouchflow.base.model import Copied, Failure
from vouchflow.sdk import Usage
from vouchflow.storage.records import Record


class Route(NamedTuple):
    provider: str
    model: str | None
    is_mock: bool


class Fallback(Copied):
    """A provider that failed, after which another was tried."""

    provider: str
    error: Failure


class CallRecord(Record, kw_only=True):
    """One provider's part in a call. Callers are shown it as `views.CallRecord`."""

    capability: str
    provider: str
    model: str | None = None
    is_mock: bool = False
    started_at: datetime
    latency_ms: int = 0
    attempts: int = 0
    usage: Usage | None = None
    cost_usd: float | None = None
    error: Failure | None = None


class File(NamedTuple):
    name: str
    content_type: str
    data: bytes


class Repair(NamedTuple):
    """An earlier output of the same call, and the checks that it failed."""

    answer: Json
    problems: list[str]


class Budget(Protocol):
    async def reserve(self, worst_case_usd: float, seconds: float) -> str:
        """Hold this much for a request that ends within `seconds`. May wait, or raise `budget_exceeded`."""
        ...

    async def settle(self, reservation: str, cost_usd: float | None) -> None:
        """None means that the request may have been billed and we cannot know, so its worst case counts."""
        ...


async def _no_files(file_id: str) -> File:
    raise NotFoundError(f"There is no file {file_id}.")


async def _go_ahead() -> None:
    pass


class CallContext(Struct):
    deadline: float
    """In epoch seconds."""

    request_id: str = ""

    provider: str | None = None
    """The instance that the step pins."""

    calls: list[CallRecord] = []
    """The manager adds to these, also when the call fails or is cancelled."""

    read_file: Callable[[str], Awaitable[File]] = _no_files

    may_use: Callable[[str], bool] = lambda capability: True
    """Whether the caller may use a capability as a research tool."""

    budget: Budget | None = None

    confirm: Callable[[], Awaitable[None]] = _go_ahead
    """Awaited before each request. It raises if the call is no longer wanted."""
