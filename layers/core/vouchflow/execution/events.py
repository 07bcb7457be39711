"""What can happen to an execution. `step` is a position in its plan, and `element` one in a `forEach`."""

from typing import Literal, TypeAlias

from msgspec import Struct

from vouchflow.base.model import Failure

Outcome: TypeAlias = Literal["succeeded", "failed", "skipped"]


class Admitted(Struct, frozen=True):
    """It has a slot."""


class StepEnded(Struct, frozen=True):
    """A running step ended. `skipped` means that its `when` did not hold."""

    step: int
    status: Outcome
    error: Failure | None = None
    cost_usd: float | None = 0.0


class FannedOut(Struct, frozen=True):
    step: int
    total: int


class ElementEnded(Struct, frozen=True):
    step: int
    element: int
    failed: bool
    cost_usd: float | None = 0.0
    output_bytes: int = 0


class Spent(Struct, frozen=True):
    """Calls were made for work that has no outcome: it is being repaired, or was dropped."""

    step: int
    element: int | None
    cost_usd: float | None


class ApprovalAsked(Struct, frozen=True):
    step: int
    expires_at: float


class ApprovalEnded(Struct, frozen=True):
    """Approved, or with an `error` rejected or expired."""

    step: int
    error: Failure | None = None


class Stopped(Struct, frozen=True):
    status: Literal["cancelled", "interrupted"]
    error: Failure


class DeadlineChecked(Struct, frozen=True):
    """Ends the execution if its time is up."""


Event: TypeAlias = (
    Admitted
    | StepEnded
    | FannedOut
    | ElementEnded
    | Spent
    | ApprovalAsked
    | ApprovalEnded
    | Stopped
    | DeadlineChecked
)
