import re
from datetime import UTC, datetime
from typing import Literal, get_args

from vouchflow.base import limits
from vouchflow.base.errors import ConflictError, InvalidError, NotFoundError
from vouchflow.base.ids import is_id, new_id
from vouchflow.base.jsondata import Json
from vouchflow.base.model import Failure
from vouchflow.execution import events
from vouchflow.execution.assembly import Runtime
from vouchflow.execution.results import Results, Unit
from vouchflow.execution.reuse import Reuse
from vouchflow.service import views
from vouchflow.service.access import Access
from vouchflow.service.callers import Caller
from vouchflow.service.paging import PageRequest, read_slice
from vouchflow.service.presenting import Presenter, summary
from vouchflow.service.starts import Order, Starts
from vouchflow.service.workflows import Workflows
from vouchflow.storage import executions
from vouchflow.storage.state import ExecutionState, ExecutionStatus
from vouchflow.workflow.definition import ApprovalOutput
from vouchflow.workflow.plan import PlannedStep

_VERIFICATION_ID = re.compile(r"ver_(\w{26})\.([\w-]{1,64}(?:\.\d{3})?)", re.ASCII)
_LONGEST_COMMENT = 4000


class Executions:
    def __init__(self, runtime: Runtime, access: Access, workflows: Workflows, starts: Starts) -> None:
        self._runtime = runtime
        self._engine = runtime.engine
        self._store = runtime.store
        self._access = access
        self._workflows = workflows
        self._starts = starts
        self._presenter = Presenter(runtime)
        self._results = Results(runtime.store.table)

    async def start(
        self,
        caller: Caller,
        workflow_id: str,
        values: Json,
        *,
        workflow_version: int | None = None,
        webhook_url: str | None = None,
        idempotency_key: str | None = None,
    ) -> str:
        order = Order(
            workflow_id=workflow_id, input=values, workflow_version=workflow_version, webhook_url=webhook_url
        )
        return await self._starts.start(caller, order, idempotency_key)

    async def start_from_state_machine(self, workflow_id: str, values: Json, runner_arn: str) -> str:
        """Run a workflow as its owner, for someone whom IAM let start the state machine."""
        head = await self._store.workflows.head(workflow_id) if is_id(workflow_id, "wf") else None
        if head is None:
            raise NotFoundError("There is no such workflow.")
        owner = await self._access.acting_for(head.owner, new_id("req"))
        order = Order(workflow_id=head.id, input=values, trigger="step_functions", runner=runner_arn)
        return await self._starts.start(owner, order, idempotency_key=runner_arn)

    async def resume(
        self,
        caller: Caller,
        execution_id: str,
        *,
        workflow_id: str | None = None,
        workflow_version: int | None = None,
        idempotency_key: str | None = None,
    ) -> str:
        state = await self._state(caller, execution_id)
        request = await self._store.executions.request(state.id)
        if request is None or not state.has_ended:
            raise ConflictError(f"The execution is {state.status}; only one that has ended can be resumed.")
        if workflow_id is not None and workflow_id != state.workflow_id:
            other = await self._workflows.head(caller, workflow_id)
            if other.owner not in (caller.name, state.owner):
                raise InvalidError(
                    f"That workflow is {other.owner}'s, and resuming would show it to {state.owner}."
                )
        order = Order(
            workflow_id=workflow_id or state.workflow_id,
            workflow_version=workflow_version,
            input=await self._store.bodies.load(request.input),
            webhook_url=request.webhook_url,
            # Another date would change every call that mentions it, and have it paid for again.
            date=request.date,
            resumes=state,
            reusable=await Reuse(self._store).left_by(state.id, request),
        )
        return await self._starts.start(caller, order, idempotency_key)

    async def cancel(self, caller: Caller, execution_id: str) -> views.ExecutionSummary:
        state = await self._state(caller, execution_id)
        event = events.Stopped("cancelled", Failure(code="cancelled", message=f"{caller.name} cancelled it."))
        cancelled = await self._engine.apply(
            state.id, event, writes=[caller.did("execution.cancel", state.id)]
        )
        if cancelled is None:
            raise ConflictError("The execution has already ended.")
        return summary(cancelled)

    async def decide(
        self, caller: Caller, execution_id: str, step_id: str, approved: bool, comment: str | None = None
    ) -> views.ExecutionSummary:
        state, step = await self._step(caller, execution_id, step_id)
        if len(comment or "") > _LONGEST_COMMENT:
            raise InvalidError(f"The comment is over the limit of {_LONGEST_COMMENT} characters.")
        decision = ApprovalOutput(approved=approved, by=caller.name, comment=comment, at=datetime.now(UTC))
        action = "approval.approve" if approved else "approval.reject"
        audited = caller.did(action, state.id, stepId=step.id, comment=comment)
        decided = await self._runtime.approvals.decide(state, step.position, decision, audited)
        if decided is None:
            raise ConflictError(f"Step {step.id!r} is not waiting for approval, or has been decided.")
        return summary(decided)

    async def get(
        self,
        caller: Caller,
        execution_id: str,
        *,
        wait: float = 0,
        after: int | None = None,
        early_outputs: bool = True,
        size_limit: int | None = None,
    ) -> views.Execution:
        """With `wait`, hold the answer until it ends or waits for a person; with `after` too, until it changes."""

        def is_news(state: ExecutionState) -> bool:
            return state.has_ended or (state.status == "waiting" if after is None else state.revision > after)

        state = await self._state(caller, execution_id)
        if wait and not is_news(state):
            state = await self._access.owned(
                caller, "execution", await self._engine.watchers.wait(state, is_news, wait)
            )
        return await self._presenter.execution(state, size_limit, early_outputs or state.status != "running")

    async def step(
        self,
        caller: Caller,
        execution_id: str,
        step_id: str,
        index: int | None = None,
        size_limit: int | None = None,
    ) -> views.StepDetail:
        state, step = await self._step(caller, execution_id, step_id, index)
        return await self._presenter.step(state, step, index, size_limit)

    async def download(
        self,
        caller: Caller,
        execution_id: str,
        step_id: str | None,
        part: Literal["input", "output"],
        index: int | None = None,
    ) -> views.Download:
        """A step's input or output, or with no step the execution's output."""
        if step_id is None:
            state = await self._state(caller, execution_id)
            body, whose = await self._engine.output(state), f"The execution ({state.status})"
        else:
            state, step = await self._step(caller, execution_id, step_id, index)
            body = getattr(await self._results.one(state.id, Unit(step.id, index)), part, None)
            whose = f"Step {step.id!r} ({state.steps[step.position]})" if index is None else "The element"
        if body is None:
            raise NotFoundError(f"{whose} has no {part}.")
        url = self._store.bodies.url(body) if body.size > limits.REPLY_BYTES // 2 else None
        return views.Download(url=url) if url else views.Download(value=await self._store.bodies.load(body))

    async def verification(
        self, caller: Caller, verification_id: str, size_limit: int | None = None
    ) -> views.Verification:
        match = _VERIFICATION_ID.fullmatch(verification_id)
        state = await self._state(caller, f"exe_{match[1]}" if match else "", "verification")
        result = await self._results.one(state.id, match[2]) if match else None
        if result is None or result.evidence is None:
            raise NotFoundError("There is no such verification.")
        return await self._presenter.verification(state, await self._engine.plan(state), result, size_limit)

    async def list(
        self,
        caller: Caller,
        page: PageRequest,
        *,
        workflow_id: str | None = None,
        status: ExecutionStatus | None = None,
        owner: str | None = None,
    ) -> views.Page[views.ExecutionSummary]:
        if status not in (None, *get_args(ExecutionStatus)):
            raise InvalidError(f"status must be one of {', '.join(get_args(ExecutionStatus))}.")
        if workflow_id is not None:
            await self._workflows.head(caller, workflow_id)
        listing = executions.listing(status, owner=caller.sees_only or owner, workflow_id=workflow_id)
        found = await read_slice(self._store.table, listing, "exe", page)
        states = await self._store.executions.states(found.ids)
        existing = await self._store.workflows.heads([state.workflow_id for state in states])
        shown = [
            summary(state)
            for state in states
            if state.workflow_id in existing
            and caller.sees_only in (None, state.owner)
            and owner in (None, state.owner)
            and status in (None, state.status)
        ]
        return views.Page(items=shown, next_cursor=found.next_cursor)

    async def _state(self, caller: Caller, execution_id: str, kind: str = "execution") -> ExecutionState:
        state = await self._engine.state(execution_id) if is_id(execution_id, "exe") else None
        # A deleted workflow's executions are gone for callers before the purge reaches them.
        if state and state.has_ended and not await self._store.workflows.head(state.workflow_id):
            state = None
        return await self._access.owned(caller, kind, state)

    async def _step(
        self, caller: Caller, execution_id: str, step_id: str, index: int | None = None
    ) -> tuple[ExecutionState, PlannedStep]:
        state = await self._state(caller, execution_id)
        steps = (await self._engine.plan(state)).by_id
        step = steps.get(step_id)
        if step is None:
            raise NotFoundError(f"The execution has no such step. It has {', '.join(steps)}.")
        fan = state.fans.get(step.position)
        if index is not None and not (fan and 0 <= index < fan.total):
            raise NotFoundError(f"Step {step.id!r} has no such element.")
        return state, step
