"""Starting an execution. The API, schedules, the Step Functions console and resuming all come through here."""

import asyncio
import time
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from vouchflow.base import jsondata
from vouchflow.base.errors import ConflictError, NotFoundError
from vouchflow.base.ids import new_id
from vouchflow.base.jsondata import Json
from vouchflow.execution.assembly import Runtime
from vouchflow.execution.reuse import Origin
from vouchflow.service.access import Access
from vouchflow.service.callers import Caller
from vouchflow.service.inputs import checked_input
from vouchflow.service.readiness import require_prices, require_ready
from vouchflow.service.webhooks import Webhooks
from vouchflow.service.workflows import Workflows
from vouchflow.storage import executions, workflows
from vouchflow.storage.executions import Request
from vouchflow.storage.ports import ABSENT, Key, Put, Require, Write, WriteConflictError
from vouchflow.storage.records import Record, retry_on_conflict, version_of
from vouchflow.storage.state import ExecutionState, Trigger


@dataclass(frozen=True, kw_only=True)
class Order:
    """What to start. `date` defaults to today in UTC, and `runner` to a new one."""

    workflow_id: str
    input: Json
    workflow_version: int | None = None
    webhook_url: str | None = None
    trigger: Trigger = "api"
    schedule_id: str | None = None
    date: str | None = None
    runner: str | None = None
    resumes: ExecutionState | None = None
    reusable: Sequence[Origin] = ()


class _Claim(Record):
    """What an idempotency key was first used for."""

    execution_id: str
    order_sha256: str


class Starts:
    def __init__(self, runtime: Runtime, access: Access, saved: Workflows, webhooks: Webhooks) -> None:
        self._runtime = runtime
        self._store = runtime.store
        self._access = access
        self._workflows = saved
        self._webhooks = webhooks

    async def start(self, caller: Caller, order: Order, idempotency_key: str | None = None) -> str:
        """With a key, the same order gives the same execution for as long as its workflow exists."""
        execution_id = new_id("exe")
        if idempotency_key is None:
            await self.create(caller, order, execution_id)
            return execution_id

        await self._workflows.head(caller, order.workflow_id)
        jsondata.check(order.input, "The input")
        key = Key(
            workflows.partition(order.workflow_id), f"start:{jsondata.digest([caller.name, idempotency_key])}"
        )
        # The version is left out, so a client that retries after an edit still finds what it started.
        digest = jsondata.digest([order.input, order.webhook_url, order.resumes and order.resumes.id])
        claim = _Claim(execution_id=execution_id, order_sha256=digest)

        async def attempt() -> _Claim:
            if row := await self._store.table.get(key):
                return _Claim.decode(row)
            await self.create(caller, order, execution_id, Put(key, claim.encode(), expect=ABSENT))
            return claim

        first = await retry_on_conflict(attempt)
        if first.order_sha256 != digest:
            raise ConflictError(
                "This Idempotency-Key was used for a different request.", code="idempotency_conflict"
            )
        return first.execution_id

    async def create(self, caller: Caller, order: Order, execution_id: str, claim: Put | None = None) -> None:
        """Check the order, and store the execution together with `claim`.

        A claim is a conditional write that only one of several deliveries can make. The others get
        `WriteConflictError`.
        """
        state, request = await self._prepare(caller, order, execution_id)
        writes: list[Write] = [
            Require(workflows.head_key(state.workflow_id)),
            _auditing(caller, order, state),
        ]
        if claim:
            writes.append(claim)

        async def attempt() -> Exception | None:
            """Gives what to raise if no retry could succeed. Most conflicts are only over the free slots."""
            try:
                await self._runtime.engine.create(state, request, writes)
            except WriteConflictError as conflict:
                if not await self._store.workflows.head(state.workflow_id):
                    return NotFoundError("There is no such workflow.")
                if claim and version_of(await self._store.table.get(claim.key)) != claim.expect:
                    return conflict
                raise
            return None

        if refusal := await retry_on_conflict(attempt):
            # No record leads to what was stored for it, so no purge would ever find that.
            if request.input.blob or request.reusable:
                await self._store.blobs.delete_folder(executions.folder(execution_id))
            raise refusal

    async def _prepare(
        self, caller: Caller, order: Order, execution_id: str
    ) -> tuple[ExecutionState, Request]:
        runtime, resumes = self._runtime, order.resumes
        head = await self._workflows.head(caller, order.workflow_id)
        version = order.workflow_version or head.version
        plan = await runtime.engine.plans.get(head.id, version)
        # Resuming keeps the owner, whose files the input names and whose results are reused.
        owner = await self._access.on_behalf_of(caller, resumes.owner if resumes else caller.name)
        await self._access.require_capabilities(owner, (name for name, _ in plan.uses), head.id)
        values = await checked_input(self._store.uploads, plan, order.input, owner.name)
        allowed = self._access.allowed_capabilities(owner)
        state = ExecutionState(
            id=execution_id,
            owner=owner.name,
            workflow_id=head.id,
            workflow_version=version,
            workflow_name=plan.definition.name,
            request_id=caller.request_id,
            trigger=order.trigger,
            resumed_from=resumes.id if resumes else None,
            force_mock=runtime.forces_mock or bool(resumes and resumes.force_mock),
            has_webhook=order.webhook_url is not None,
            allowed_capabilities=None if allowed is None else list(allowed),
            runner=order.runner or runtime.dispatcher.new_runner(execution_id),
            steps=["pending"] * len(plan.steps),
            created_at=time.time(),
            seconds_left=plan.definition.timeout_ms / 1000,
        )
        providers = runtime.providers_for(state)
        state.is_mock = require_ready(providers, plan)
        if plan.definition.budget_usd is not None:
            await asyncio.to_thread(require_prices, providers, plan)
        # Any other URL was checked when it was given, and a passing DNS fault should not cost a run.
        if order.webhook_url is not None and order.trigger == "api" and not resumes:
            await self._webhooks.check_url(order.webhook_url)

        store, folder = self._store.bodies.store, executions.folder(execution_id)
        return state, Request(
            input=await store(folder, jsondata.encode(values)),
            date=order.date or datetime.now(UTC).date().isoformat(),
            webhook_url=order.webhook_url,
            reusable=await store(folder, jsondata.encode(order.reusable)) if order.reusable else None,
        )


def _auditing(caller: Caller, order: Order, state: ExecutionState) -> Put:
    details = {
        "workflowId": state.workflow_id,
        "workflowName": state.workflow_name,
        "workflowVersion": state.workflow_version,
        "trigger": state.trigger,
        "scheduleId": order.schedule_id,
        "resumedFrom": state.resumed_from,
    }
    action = "execution.resume" if order.resumes else "execution.start"
    return caller.did(action, state.id, **{name: value for name, value in details.items() if value})
