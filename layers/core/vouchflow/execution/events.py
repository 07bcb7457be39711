"""What can happen to an execution. `step` is a position in its plan, and `element` one in a `forEach`."""

from typing import Literal, NamedTuple, TypeAlias

from vouchflow.base.model import Failure

Outcome: TypeAlias = Literal["succeeded", "failed", "skipped"]


class Admitted(NamedTuple):
    """It has a slot."""


class StepEnded(NamedTuple):
    """A running step ended. `skipped` means that its `when` did not hold."""

    step: int
    status: Outcome
    error: Failure | None = None
    cost_usd: float | None = 0.0


class FannedOut(NamedTuple):
    step: int
    total: int


class ElementEnded(NamedTuple):
    step: int
    element: int
    failed: bool
    cost_usd: float | None = 0.0
    output_bytes: int = 0


class Spent(NamedTuple):
    """Calls were made for work that has no outcome: it is being repaired, or was dropped."""

    step: int
    element: int | None
    cost_usd: float | None


class ApprovalAsked(NamedTuple):
    step: int
    expires_at: float


class ApprovalEnded(NamedTuple):
    """Approved, or with an `error` rejected or expired."""

    step: int
    error: Failure | None = None


class Stopped(NamedTuple):
    status: Literal["cancelled", "interrupted"]
    error: Failure


class DeadlineChecked(NamedTuple):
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
