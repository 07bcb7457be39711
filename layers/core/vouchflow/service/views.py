"""What the service gives back: the API's `data`, and the results of the Python client."""

from datetime import UTC, datetime
from typing import Generic, Literal, TypeVar

from vouchflow.base.jsondata import Json, JsonObject
from vouchflow.base.model import Failure, Model
from vouchflow.base.settings import Role
from vouchflow.providers.calls import Fallback
from vouchflow.providers.status import CapabilityStatus, ProviderStatus
from vouchflow.sdk import Usage
from vouchflow.storage.state import ExecutionStatus, SkipReason, StepStatus, Trigger
from vouchflow.verification.report import Assessment, Check
from vouchflow.workflow.problems import Problem

_Item = TypeVar("_Item")


class Page(Model, Generic[_Item]):
    """Newest first. Only a null `next_cursor` means the end: a page may be short before that."""

    items: list[_Item]
    next_cursor: str | None = None


class Me(Model):
    name: str
    role: Role
    permissions: list[str]
    webhook_secret: str


class CapabilityOffer(CapabilityStatus):
    input_schema: JsonObject
    output_schema: JsonObject
    allowed_for_caller: bool


class ProviderListing(Model):
    providers: list[ProviderStatus]
    capabilities: list[CapabilityOffer]


class Readiness(Model):
    """Whether the steps that use a capability could run now. `message` names what is missing."""

    capability: str
    available: bool
    provider: str | None = None
    is_mock: bool = False
    message: str | None = None


class Validation(Model):
    valid: bool
    errors: list[Problem]
    warnings: list[Problem]
    stages: list[list[str]]
    readiness: list[Readiness]


class Draft(Model):
    """A definition's text, read and validated, with lines and columns in its problems."""

    definition: Json
    validation: Validation


class Workflow(Model):
    id: str
    name: str
    version: int
    owner: str
    definition: JsonObject
    created_at: datetime
    updated_at: datetime


class Approval(Model):
    message: str
    data: Json = None
    expires_at: datetime


class Elements(Model):
    """How far a `forEach` step has come."""

    total: int
    done: int
    failed: int


class Verdict(Model):
    """A verification in short."""

    passed: bool
    summary: str


class Work(Model):
    """What is recorded of a step, and of each element of a `forEach` step."""

    status: StepStatus
    provider: str | None = None
    model: str | None = None
    attempts: int = 0
    repairs: int = 0
    fallbacks: list[Fallback] = []
    started_at: datetime | None = None
    finished_at: datetime | None = None
    duration_ms: int | None = None
    error: Failure | None = None
    verification_id: str | None = None
    verification: Verdict | None = None
    usage: Usage | None = None
    cost_usd: float | None = 0.0
    reused: bool = False
    is_mock: bool = False


class Element(Work):
    index: int


class Step(Work):
    id: str
    capability: str
    depends_on: list[str]
    output: Json = None
    output_url: str | None = None
    skip_reason: SkipReason | None = None
    approval: Approval | None = None
    elements: Elements | None = None


class CallRecord(Model):
    """One provider's part in a call. `attempts` counts the requests sent; a null cost is unknown."""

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


class StepDetail(Step):
    """A step with its rendered input and its calls; or, where `index` is set, one of its elements."""

    index: int | None = None
    input: Json = None
    input_url: str | None = None
    calls: list[CallRecord] = []
    items: list[Element] = []


class ExecutionSummary(Model):
    id: str
    workflow_id: str
    workflow_version: int
    workflow_name: str
    owner: str
    status: ExecutionStatus
    revision: int
    trigger: Trigger
    resumed_from: str | None = None
    error: Failure | None = None
    cost_usd: float | None
    is_mock: bool
    created_at: datetime
    started_at: datetime | None = None
    finished_at: datetime | None = None


class Execution(ExecutionSummary):
    """`steps` is in the order of the definition."""

    input: Json
    output: Json = None
    output_url: str | None = None
    state_machine_url: str | None = None
    steps: list[Step]


class Download(Model):
    """One input or output: its value, or where it is too large for a reply, a short-lived URL that serves it."""

    value: Json = None
    url: str | None = None


class Round(Model):
    """An answer that failed its checks, after which the model was asked again."""

    output: Json
    """Null where it would make the reply too large."""
    checks: list[Check]


class Verification(Model):
    id: str
    execution_id: str
    step_id: str
    index: int | None = None
    passed: bool
    required: bool
    is_mock: bool
    checks: list[Check]
    assessment: Assessment
    rounds: list[Round] = []


class Tick(Model):
    """One firing of a schedule: the execution that it started, or why it started none."""

    at: datetime
    execution_id: str | None = None
    skipped: Failure | None = None


class Schedule(Model):
    id: str
    workflow_id: str
    owner: str
    cron: str
    timezone: str
    input: Json
    enabled: bool
    webhook_url: str | None = None
    next_run_at: datetime | None
    recent_ticks: list[Tick]
    created_at: datetime


class Upload(Model):
    """`upload_url` takes one PUT, with no authorization header. It may be relative to the API's origin."""

    id: str
    upload_url: str


class Token(Model):
    """`source` is `settings` for an entry of AUTH_TOKENS, which only a change of settings revokes."""

    id: str
    name: str
    role: Role
    source: Literal["store", "settings"]
    created_at: datetime | None = None


class NewToken(Token):
    token: str
    auth_tokens_entry: str


class AuditEvent(Model):
    id: str
    at: datetime
    actor: str
    action: str
    target: str | None = None
    request_id: str
    details: JsonObject = {}


class Latency(Model):
    """Percentiles are the upper bounds of histogram buckets."""

    mean_ms: float | None
    p50_ms: int | None
    p95_ms: int | None


class HttpMetrics(Model):
    requests: int
    statuses: dict[str, int]
    latency: Latency


class ProviderMetrics(Model):
    """`cost_usd` leaves out the `unpriced_calls`."""

    provider: str
    capability: str
    calls: int
    errors: int
    input_tokens: int
    output_tokens: int
    cost_usd: float
    unpriced_calls: int
    is_mock: bool
    latency: Latency


class Spender(Model):
    owner: str
    executions: int
    cost_usd: float


class Hour(Model):
    start: datetime
    requests: int
    server_errors: int
    http_latency: Latency
    calls: int
    call_errors: int
    call_latency: Latency
    cost_usd: float
    executions: dict[str, int]


class Metrics(Model):
    """`executions` counts those `started`, and those ended, by final status. `hours` is oldest first."""

    window_hours: int
    http: HttpMetrics
    providers: list[ProviderMetrics]
    executions: dict[str, int]
    users: list[Spender]
    cost_usd: float
    hours: list[Hour]


def moment(epoch_seconds: float) -> datetime:
    return datetime.fromtimestamp(epoch_seconds, UTC)
