"""Starting an execution. The API, schedules, the Step Functions console and resuming all come through here."""

import asyncio
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from vouchflow.base import jsondata
from vouchflow.base.errors import ConflictError, InvalidError, NotFoundError
from vouchflow.base.ids import new_id
from vouchflow.base.jsondata import Json, JsonObject
from vouchflow.execution.assembly import Runtime
from vouchflow.execution.reuse import Origin
from vouchflow.sdk import ProviderError
from vouchflow.service.access import Access
from vouchflow.service.callers import Caller
from vouchflow.service.readiness import require_ready, uses_of
from vouchflow.service.webhooks import Webhooks
from vouchflow.service.workflows import Workflows
from vouchflow.storage import executions, workflows
from vouchflow.storage.executions import Request
from vouchflow.storage.ports import ABSENT, Key, Put, Require, Write
from vouchflow.storage.records import Record, retry_on_conflict
from vouchflow.storage.state import ExecutionState, Trigger
from vouchflow.workflow.definition import APPROVAL
from vouchflow.workflow.plan import Plan
from vouchflow.workflow.problems import Problem

_LONGEST_WEBHOOK_URL = 2048


@dataclass(frozen=True, kw_only=True)
class Order:
    """What to start. `date` defaults to today in UTC, and `runner` to a new one."""

    workflow_id: str
    input: Json
    workflow_version: int | None = None
    webhook_url: str | None = None
    trigger: Trigger = "api"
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
        self._webhooks = webhooks
        self._runtime = runtime
        self._store = runtime.store
        self._access = access
        self._workflows = saved

    async def start(self, caller: Caller, order: Order, idempotency_key: str | None = None) -> str:
        """With a key, the same order gives the same execution for as long as its workflow exists."""
        execution_id = new_id("exe")
        if idempotency_key is None:
            await retry_on_conflict(lambda: self.try_once(caller, order, execution_id))
            return execution_id

        await self._workflows.head(caller, order.workflow_id)
        jsondata.check(order.input, "The input")
        key = Key(
            workflows.partition(order.workflow_id), f"start:{jsondata.digest([caller.name, idempotency_key])}"
        )
        digest = jsondata.digest([order.input, order.webhook_url, order.resumes and order.resumes.id])
        claim = _Claim(execution_id=execution_id, order_sha256=digest)

        async def attempt() -> _Claim:
            if row := await self._store.table.get(key):
                return _Claim.decode(row)
            await self.try_once(caller, order, execution_id, [Put(key, claim.encode(), expect=ABSENT)])
            return claim

        first = await retry_on_conflict(attempt)
        if first.order_sha256 != digest:
            raise ConflictError(
                "This Idempotency-Key was used for a different request.", code="idempotency_conflict"
            )
        return first.execution_id

    async def try_once(
        self, caller: Caller, order: Order, execution_id: str, writes: Sequence[Write] = ()
    ) -> None:
        """Check the order, and store the execution with `writes`. Raises `WriteConflictError` on a lost race."""
        runtime = self._runtime
        head = await self._workflows.head(caller, order.workflow_id)
        version = order.workflow_version or head.version
        plan = await runtime.engine.plans.get(head.id, version)
        # Resuming keeps the owner, whose files the input names and whose results are reused.
        owner = caller
        if order.resumes and order.resumes.owner != caller.name:
            owner = await self._access.acting_for(order.resumes.owner, caller.request_id)
        uses = uses_of(plan)
        await self._access.require_capabilities(owner, (name for name, _ in uses), head.id)
        values = await self.checked_input(plan, order.input, owner.name)
        allowed = self._access.allowed_capabilities(owner)
        state = ExecutionState(
            id=execution_id,
            owner=owner.name,
            workflow_id=head.id,
            workflow_version=version,
            workflow_name=plan.definition.name,
            request_id=caller.request_id,
            trigger=order.trigger,
            resumed_from=order.resumes.id if order.resumes else None,
            force_mock=runtime.forces_mock or bool(order.resumes and order.resumes.force_mock),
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
            for capability, pinned in uses:
                if capability != APPROVAL:
                    await asyncio.to_thread(providers.require_prices, capability, pinned)
        # Any other URL was checked when it was given, and a passing DNS fault should not cost a run.
        if order.trigger == "api" and not order.resumes:
            await self.check_webhook_url(order.webhook_url)

        store, folder = self._store.bodies.store, executions.folder(execution_id)
        request = Request(
            input=await store(folder, jsondata.encode(values)),
            date=order.date or datetime.now(UTC).date().isoformat(),
            webhook_url=order.webhook_url,
            reusable=await store(folder, jsondata.encode(order.reusable)) if order.reusable else None,
        )
        details = {"workflowId": head.id, "workflowVersion": version, "trigger": order.trigger}
        if order.resumes:
            details["resumedFrom"] = order.resumes.id
        audited = caller.did(
            "execution.resume" if order.resumes else "execution.start", execution_id, **details
        )
        await runtime.engine.create(state, request, [Require(workflows.head_key(head.id)), audited, *writes])

    async def checked_input(self, plan: Plan, given: Json, owner: str) -> JsonObject:
        """The input with its defaults. A missing file is refused now, not after earlier steps were paid for."""
        values = plan.prepare_input(given)
        for name, file_id in _files_in(values, plan.definition.input_schema or {}):
            try:
                await self._store.uploads.sealed(file_id, owner)
            except (NotFoundError, ConflictError, InvalidError) as error:
                problem = Problem(path=f"input.{name}", code="invalid_input", message=error.message)
                raise InvalidError(
                    f"{problem.path}: {error.message}", details=[problem.model_dump()]
                ) from None
        return values

    async def check_webhook_url(self, url: str | None) -> None:
        if url is None:
            return
        if len(url) > _LONGEST_WEBHOOK_URL:
            raise InvalidError(f"webhookUrl is over the limit of {_LONGEST_WEBHOOK_URL} characters.")
        try:
            await self._webhooks.check_url(url)
        except ProviderError as error:
            raise InvalidError(f"webhookUrl cannot be used. {error.message}", code="blocked_url") from None


def _files_in(values: JsonObject, schema: JsonObject) -> Iterator[tuple[str, str]]:
    """Each file id, with its property, where the schema asks for a file or a list of them."""
    for name, declared in schema.get("properties", {}).items():
        value = values.get(name)
        if isinstance(value, list) and isinstance(declared, dict):
            declared = declared.get("items")
        if isinstance(declared, dict) and declared.get("format") == "file":
            listed = value if isinstance(value, list) else [value]
            yield from {(name, each) for each in listed if isinstance(each, str)}
