"""One row's execution. Each move is in the journal first, so that a kill never leads to a second start."""

import uuid
from collections.abc import Awaitable, Collection
from dataclasses import dataclass

from vouchflow.base.errors import InvalidError, LimitError
from vouchflow.base.jsondata import JsonObject
from vouchflow.base.model import Failure
from vouchflow.cli.batch.journal import Entry, Journal, Order, Result
from vouchflow.cli.batch.rows import Rows
from vouchflow.cli.following import cancelled_on_interrupt
from vouchflow.cli.inputs.uploads import uploaded
from vouchflow.cli.report import why_not_succeeded
from vouchflow.client.vouchflow import Vouchflow
from vouchflow.providers.pricing import add_costs
from vouchflow.service import views


@dataclass
class RowRunner:
    """`shared` is the input that every row starts from, and `resumable` the ends that get another try."""

    flow: Vouchflow
    workflow: views.Workflow
    journal: Journal
    rows: Rows
    shared: JsonObject
    resumable: Collection[str]

    async def run(self, entry: Entry) -> None:
        """Take a row as far as it can go."""
        result = entry.result
        if result.status == "invalid":
            return
        try:
            await self._execute(entry)
        except (InvalidError, LimitError) as error:
            result.status, result.error = "invalid", Failure(code=error.code, message=error.message)
        await self.journal.save([entry])

    async def _execute(self, entry: Entry) -> None:
        flow, workflow, result = self.flow, self.workflow, entry.result
        is_new = result.status == "pending"
        if entry.order is None:
            values = {**self.shared, **await uploaded(flow, self.rows.with_paths(result.input))}
            entry.order, result.status = Order(idempotency_key=uuid.uuid4().hex, values=values), "running"
            await self.journal.save([entry])
        execution = await self._await(entry, self._started(result, entry.order))
        if execution.status in self.resumable and not is_new:
            key = f"batch-resume-{execution.id}"
            resuming = flow.resume(execution.id, version=workflow.version, idempotency_key=key)
            execution = await self._await(entry, resuming, execution.cost_usd)
        result.status, result.output, result.is_mock = execution.status, execution.output, execution.is_mock
        result.verifications = {step.id: step.verification for step in execution.steps if step.verification}
        result.error = why_not_succeeded(execution)
        result.cost_usd = add_costs(entry.earlier_cost_usd, execution.cost_usd)

    async def _started(self, result: Result, order: Order) -> str:
        return result.execution_id or await self.flow.start(
            self.workflow.id,
            order.values,
            version=self.workflow.version,
            idempotency_key=order.idempotency_key,
        )

    async def _await(
        self, entry: Entry, starting: Awaitable[str], spent: float | None = 0
    ) -> views.Execution:
        async with cancelled_on_interrupt(self.flow, starting) as execution_id:
            if entry.result.execution_id != execution_id:
                entry.result.execution_id, entry.result.status = execution_id, "running"
                entry.earlier_cost_usd = add_costs(entry.earlier_cost_usd, spent)
                await self.journal.save([entry])
            return await self.flow.wait(execution_id)
