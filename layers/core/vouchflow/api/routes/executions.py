from __future__ import annotations

from typing import Annotated, TypeAlias

from fastapi import Header, Path, Query
from pydantic import Field
from starlette.requests import Request

from vouchflow.api.operations import Routes
from vouchflow.api.parameters import (
    Id,
    Paging,
    Parameters,
    Reference,
    RequestBody,
    SignedIn,
    UseCases,
    Version,
)
from vouchflow.base import limits
from vouchflow.base.jsondata import JsonObject
from vouchflow.service.views import Download, Execution, ExecutionSummary, Page, StepDetail, Verification
from vouchflow.storage.state import ExecutionStatus

routes = Routes()

# API Gateway gives up on a request after 30 seconds.
_LONGEST_WAIT_SECONDS = 25

StepId: TypeAlias = Annotated[str, Path(alias="stepId")]
IdempotencyKey: TypeAlias = Annotated[
    str | None,
    Header(
        alias="Idempotency-Key",
        min_length=1,
        max_length=255,
        description="A repeat of this request with the same key gives the same execution.",
    ),
]


class StartRequest(RequestBody):
    input: JsonObject = Field(default_factory=dict)
    webhook_url: str | None = None
    workflow_version: Version | None = Field(default=None, description="By default, the current one.")


class ResumeRequest(RequestBody):
    workflow_id: str | None = Field(default=None, description="Another of the owner's workflows to run.")
    workflow_version: Version | None = Field(default=None, description="By default, the current one.")


class ApprovalRequest(RequestBody):
    approved: bool
    comment: str | None = None


class ExecutionFilter(Paging):
    workflow_id: str | None = None
    status: ExecutionStatus | None = None
    owner: str | None = Field(default=None, max_length=64, description="For admins: only this user's.")


class LongPoll(Parameters):
    wait: float = Field(
        default=0,
        ge=0,
        allow_inf_nan=False,
        description="Seconds to hold the reply until the execution ends or waits for a person. "
        f"More than {_LONGEST_WAIT_SECONDS} counts as {_LONGEST_WAIT_SECONDS}.",
    )
    after: int | None = Field(
        default=None, ge=0, description="With `wait`, reply as soon as the revision is past this one."
    )
    early_outputs: bool = Field(
        default=True, description="If false, steps' outputs give way to `outputUrl` while the execution runs."
    )


class ElementChoice(Parameters):
    index: int | None = Field(default=None, ge=0, description="One element of a `forEach` step.")


Element: TypeAlias = Annotated[ElementChoice, Query()]


@routes("POST", "/workflows/{id}/executions", "owner", status=202, errors=(403, 409), allowance="execution")
async def start_execution(
    service: UseCases,
    caller: SignedIn,
    workflow_id: Id,
    body: StartRequest | None = None,
    idempotency_key: IdempotencyKey = None,
) -> Reference:
    """Start an execution."""
    body = body or StartRequest()
    execution_id = await service.executions.start(
        caller,
        workflow_id,
        body.input,
        webhook_url=body.webhook_url,
        workflow_version=body.workflow_version,
        idempotency_key=idempotency_key,
    )
    return Reference(id=execution_id)


@routes("GET", "/executions", "user", errors=(404,))
async def list_executions(
    service: UseCases, caller: SignedIn, query: Annotated[ExecutionFilter, Query()]
) -> Page[ExecutionSummary]:
    """List executions."""
    return await service.executions.list(
        caller, query.page, workflow_id=query.workflow_id, status=query.status, owner=query.owner
    )


@routes("GET", "/executions/{id}", "owner")
async def get_execution(
    request: Request,
    service: UseCases,
    caller: SignedIn,
    execution_id: Id,
    poll: Annotated[LongPoll, Query()],
) -> Execution:
    """Read an execution with its steps, or wait for it."""
    request.state.waited = poll.wait > 0
    return await service.executions.get(
        caller,
        execution_id,
        wait=min(poll.wait, _LONGEST_WAIT_SECONDS),
        after=poll.after,
        early_outputs=poll.early_outputs,
        size_limit=limits.REPLY_BYTES,
    )


@routes("GET", "/executions/{id}/output", "owner")
async def get_execution_output(service: UseCases, caller: SignedIn, execution_id: Id) -> Download:
    """Read an execution's output, whatever its size."""
    return await service.executions.download(caller, execution_id, None, "output")


@routes("GET", "/executions/{id}/steps/{stepId}", "owner")
async def get_step(
    service: UseCases, caller: SignedIn, execution_id: Id, step_id: StepId, element: Element
) -> StepDetail:
    """Read a step with its rendered input, its provider calls and its elements."""
    return await service.executions.step(
        caller, execution_id, step_id, element.index, size_limit=limits.REPLY_BYTES
    )


@routes("GET", "/executions/{id}/steps/{stepId}/input", "owner")
async def get_step_input(
    service: UseCases, caller: SignedIn, execution_id: Id, step_id: StepId, element: Element
) -> Download:
    """Read a step's rendered input, whatever its size."""
    return await service.executions.download(caller, execution_id, step_id, "input", element.index)


@routes("GET", "/executions/{id}/steps/{stepId}/output", "owner")
async def get_step_output(
    service: UseCases, caller: SignedIn, execution_id: Id, step_id: StepId, element: Element
) -> Download:
    """Read a step's output, whatever its size."""
    return await service.executions.download(caller, execution_id, step_id, "output", element.index)


@routes("POST", "/executions/{id}/steps/{stepId}/approval", "owner", errors=(409,))
async def decide_approval(
    service: UseCases, caller: SignedIn, execution_id: Id, step_id: StepId, body: ApprovalRequest
) -> ExecutionSummary:
    """Approve or reject a step that waits for a person."""
    return await service.executions.decide(caller, execution_id, step_id, body.approved, body.comment)


@routes("POST", "/executions/{id}/cancel", "owner", errors=(409,))
async def cancel_execution(service: UseCases, caller: SignedIn, execution_id: Id) -> ExecutionSummary:
    """Cancel an execution that has not ended."""
    return await service.executions.cancel(caller, execution_id)


@routes("POST", "/executions/{id}/resume", "owner", status=202, errors=(403, 409), allowance="execution")
async def resume_execution(
    service: UseCases,
    caller: SignedIn,
    execution_id: Id,
    body: ResumeRequest | None = None,
    idempotency_key: IdempotencyKey = None,
) -> Reference:
    """Run an ended execution's input again on the current version, reusing unchanged calls."""
    body = body or ResumeRequest()
    resumed_id = await service.executions.resume(
        caller,
        execution_id,
        workflow_id=body.workflow_id,
        workflow_version=body.workflow_version,
        idempotency_key=idempotency_key,
    )
    return Reference(id=resumed_id)


@routes("GET", "/verifications/{id}", "owner")
async def get_verification(service: UseCases, caller: SignedIn, verification_id: Id) -> Verification:
    """Read a verification's checks, evidence and assessment."""
    return await service.executions.verification(caller, verification_id, size_limit=limits.REPLY_BYTES)
