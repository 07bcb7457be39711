"""An execution's live state: one small record, whose statuses only the scheduler changes."""

from typing import Literal, Self, TypeAlias

from msgspec.structs import replace

from vouchflow.base.model import Failure
from vouchflow.storage.records import Record

ExecutionStatus: TypeAlias = Literal[
    "queued", "running", "waiting", "succeeded", "failed", "cancelled", "interrupted"
]
StepStatus: TypeAlias = Literal[
    "pending", "running", "waiting", "succeeded", "failed", "skipped", "cancelled"
]
SkipReason: TypeAlias = Literal["dependency_failed", "condition_false"]
Trigger: TypeAlias = Literal["api", "schedule", "step_functions"]

ACTIVE: tuple[ExecutionStatus, ...] = ("queued", "running", "waiting")
UNFINISHED: tuple[StepStatus, ...] = ("pending", "running", "waiting")


class Fan(Record):
    """A `forEach` step's progress. Each lane works on one element at a time, and takes the next when done."""

    total: int
    lanes: list[int | None]
    done: int = 0
    failed: int = 0
    output_bytes: int = 0


class ExecutionState(Record, kw_only=True):
    """Times are epoch seconds. Steps are counted by their position in the plan's topological order."""

    id: str
    owner: str
    workflow_id: str
    workflow_version: int
    workflow_name: str
    request_id: str
    trigger: Trigger = "api"
    resumed_from: str | None = None
    is_mock: bool = False
    """Some of it goes to the mock."""
    has_mock_answer: bool = False
    """A remote provider can pass on a mock's answer, which nobody could know at the start."""
    force_mock: bool = False
    """Started under `--mock`: whichever process runs it must use the mock alone."""
    has_webhook: bool = False
    allowed_capabilities: list[str] | None = None
    """What its owner might use when it started, which binds a model's research tools. None is everything."""
    runner: str | None = None
    """What runs it: a local process, or the ARN of a state machine execution."""

    status: ExecutionStatus = "queued"
    revision: int = 0
    steps: list[StepStatus]
    running_since: dict[int, float] = {}
    skip_reasons: dict[int, SkipReason] = {}
    approvals_expire_at: dict[int, float] = {}
    fans: dict[int, Fan] = {}
    error: Failure | None = None
    was_stopped: bool = False
    """It was cancelled, interrupted or timed out, so work may still be in flight."""
    cost_usd: float | None = 0.0

    created_at: float
    started_at: float | None = None
    finished_at: float | None = None
    deadline: float | None = None
    seconds_left: float
    """What was left of `timeoutMs` when the clock last stopped. It runs only while the status is `running`."""

    @property
    def has_ended(self) -> bool:
        return self.status not in ACTIVE

    @property
    def is_labelled_mock(self) -> bool:
        return self.is_mock or self.has_mock_answer

    def may_use(self, capability: str) -> bool:
        return self.allowed_capabilities is None or capability in self.allowed_capabilities

    def is_overdue(self, now: float) -> bool:
        return self.deadline is not None and now >= self.deadline

    def next_revision(self) -> Self:
        """A copy that can be changed without touching this one."""
        return replace(
            self,
            revision=self.revision + 1,
            steps=self.steps.copy(),
            running_since=self.running_since.copy(),
            skip_reasons=self.skip_reasons.copy(),
            approvals_expire_at=self.approvals_expire_at.copy(),
            fans=self.fans.copy(),
        )
