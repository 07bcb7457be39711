"""What a local home and a deployment each answer in their own way. All else is written once, on these."""

from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import TypeVar

from vouchflow.base.jsondata import Json, JsonObject
from vouchflow.base.settings import Role
from vouchflow.providers.status import ProbeResult
from vouchflow.service import views
from vouchflow.storage.state import ExecutionStatus

_Item = TypeVar("_Item")

PAGE_SIZE = 100


async def paged(read: Callable[[str | None], Awaitable[views.Page[_Item]]]) -> AsyncIterator[_Item]:
    """Every item of a list, reading the page at each cursor only when it is reached."""
    cursor = None
    while True:
        page = await read(cursor)
        for item in page.items:
            yield item
        if (cursor := page.next_cursor) is None:
            return


class Operations(ABC):
    """Lists are async iterators, newest first. Failures are the errors of `vouchflow.base.errors`."""

    @abstractmethod
    async def me(self) -> views.Me:
        """The caller's name, role and permissions."""

    @abstractmethod
    async def providers(self) -> views.ProviderListing:
        """The providers and capabilities, with the setting that each missing one needs."""

    @abstractmethod
    async def probe(self) -> list[ProbeResult]:
        """Try each provider with a call that costs nothing. For admins."""

    @abstractmethod
    async def _validate(self, definition: Json) -> views.Validation: ...

    @abstractmethod
    async def _create(self, definition: Json) -> views.Workflow: ...

    @abstractmethod
    async def _replace(
        self, workflow_id: str, definition: Json, if_version: int | None
    ) -> views.Workflow: ...

    @abstractmethod
    async def workflow(self, workflow_id: str, version: int | None = None) -> views.Workflow:
        """A workflow as it is now, or at an earlier version."""

    @abstractmethod
    def workflows(self, name: str | None = None) -> AsyncIterator[views.Workflow]:
        """The workflows that the caller can see or, with `name`, the caller's own of that name."""

    @abstractmethod
    async def delete_workflow(self, workflow_id: str) -> None:
        """Remove a workflow with its executions and schedules."""

    @abstractmethod
    async def start(
        self,
        workflow_id: str,
        values: JsonObject | None = None,
        *,
        version: int | None = None,
        webhook_url: str | None = None,
        idempotency_key: str | None = None,
    ) -> str:
        """Start an execution with `values` as its input, and give its id. The same key gives the same one."""

    @abstractmethod
    async def _read(self, execution_id: str, wait: int = 0, after: int | None = None) -> views.Execution:
        """One look at an execution, in which large values may have given way to URLs.

        So do all the steps' outputs if it is still running after a `wait`, or each look would bring them again.
        """

    @abstractmethod
    async def _complete(self, execution: views.Execution) -> views.Execution:
        """Fetch whatever gave way to a URL."""

    @abstractmethod
    def executions(
        self, workflow_id: str | None = None, status: ExecutionStatus | None = None
    ) -> AsyncIterator[views.ExecutionSummary]:
        """Executions without their steps."""

    @abstractmethod
    async def step(self, execution_id: str, step_id: str, index: int | None = None) -> views.StepDetail:
        """A step with its rendered input and its calls, or one element of a `forEach` step."""

    @abstractmethod
    async def cancel(self, execution_id: str) -> views.ExecutionSummary:
        """Stop an execution, dropping its calls in flight."""

    @abstractmethod
    async def resume(
        self,
        execution_id: str,
        *,
        workflow_id: str | None = None,
        version: int | None = None,
        idempotency_key: str | None = None,
    ) -> str:
        """Start again with the same input, reusing each unchanged call's result, and give the new id."""

    @abstractmethod
    async def decide(
        self, execution_id: str, step_id: str, *, approved: bool, comment: str | None = None
    ) -> views.ExecutionSummary:
        """Approve or reject a step that is waiting for a person."""

    @abstractmethod
    async def verification(self, verification_id: str) -> views.Verification:
        """A step's checks, with their evidence."""

    @abstractmethod
    async def _add_schedule(self, workflow_id: str, request: JsonObject) -> views.Schedule: ...

    @abstractmethod
    async def _replace_schedule(self, schedule_id: str, request: JsonObject) -> views.Schedule: ...

    @abstractmethod
    async def schedule(self, schedule_id: str) -> views.Schedule:
        """A schedule with its next run and recent ticks."""

    @abstractmethod
    def schedules(self, workflow_id: str | None = None) -> AsyncIterator[views.Schedule]:
        """All schedules, or one workflow's."""

    @abstractmethod
    async def delete_schedule(self, schedule_id: str) -> None:
        """Remove a schedule. Its executions stay."""

    @abstractmethod
    async def _upload(self, name: str, content_type: str, data: bytes) -> str: ...

    @abstractmethod
    async def delete_file(self, file_id: str) -> None:
        """Remove an uploaded file."""

    @abstractmethod
    async def create_token(self, name: str, role: Role = "user") -> views.NewToken:
        """Make a token, which is shown this once. For admins."""

    @abstractmethod
    def tokens(self) -> AsyncIterator[views.Token]:
        """The tokens, without their secrets. For admins."""

    @abstractmethod
    async def revoke_token(self, token_id: str) -> None:
        """End a token. For admins."""

    @abstractmethod
    async def metrics(self, window_hours: int = 24) -> views.Metrics:
        """Requests, provider calls, cost and executions. For admins."""

    @abstractmethod
    def audit_events(self) -> AsyncIterator[views.AuditEvent]:
        """Who did what to which record. For admins."""
