"""`run --each`: one execution for each row, in a way that can be stopped at any moment and run again."""

import asyncio
import time
import uuid
from collections import Counter
from collections.abc import Awaitable
from contextlib import suppress
from pathlib import Path

import typer

from vouchflow.base import jsondata
from vouchflow.base.errors import ConflictError, InvalidError, LimitError
from vouchflow.base.jsondata import JsonObject
from vouchflow.base.model import Failure
from vouchflow.cli import terminal
from vouchflow.cli.batch.journal import Entry, Header, Order, Result, folder_for, open_journal
from vouchflow.cli.batch.pool import work_through
from vouchflow.cli.batch.results import check_suffix, file_digest, write_results
from vouchflow.cli.batch.rows import START_OVER, Rows
from vouchflow.cli.failures import FAILED
from vouchflow.cli.files import require_providers
from vouchflow.cli.following import cancelled_on_interrupt
from vouchflow.cli.inputs.fields import Fields
from vouchflow.cli.inputs.uploads import content_digest, uploaded
from vouchflow.cli.report import why_not_succeeded
from vouchflow.client.vouchflow import DRAFT_SUFFIX, Vouchflow
from vouchflow.providers.pricing import add_costs
from vouchflow.service import views

_CHECKPOINT_SECONDS = 5
# Writing the results takes longer as they grow. Waiting this many times as long keeps its share small.
_CHECKPOINT_SPACING = 20
_MOST_FAULTS_SHOWN = 20


class Batch:
    """`shared` is the input that every row starts from."""

    def __init__(
        self, flow: Vouchflow, workflow: views.Workflow, shared: JsonObject, rows: Path, out: Path
    ) -> None:
        check_suffix(out)
        if out.exists() and rows.exists() and out.samefile(rows):
            raise InvalidError("--out must not be the file of rows itself.")
        self._flow = flow
        self._workflow = workflow
        self._shared = shared
        self._rows = Rows(rows, Fields(workflow.definition), shared)
        self._out = out
        self._faults = 0
        self._next_checkpoint = 0.0

    async def run(self, *, parallel: int, retry_failed: bool, restart: bool, as_json: bool) -> None:
        self._resumable = {"cancelled", "interrupted", *(["failed"] if retry_failed else [])}
        basis = await self._basis()
        if self._out.exists() and not folder_for(self._out).exists():
            raise ConflictError(f"{self._out} exists, and is not from a batch. Choose another --out.")
        with open_journal(self._out, afresh=restart) as self._journal:
            await self._prepare(basis)
            statuses, _ = await self._tally()
            total = statuses.total()
            done = sum(number for status, number in statuses.items() if self._is_finished(status))
            if done:
                terminal.note((f"Skipping {terminal.count(done, 'row')} finished earlier.", "dim"))
            self._shared = await uploaded(self._flow, self._shared) if done < total else {}
            entries = (
                each async for each in self._journal.entries() if not self._is_finished(each.result.status)
            )
            title = self._workflow.name.removesuffix(DRAFT_SUFFIX)
            try:
                await work_through(
                    entries, self._settle, parallel=parallel, title=title, total=total, done=done
                )
            except asyncio.CancelledError:
                terminal.note("Run the same command again to go on from here.")
                raise
            finally:
                await self._write_results()
            await self._conclude(as_json)

    def _is_finished(self, status: str) -> bool:
        return status in ("succeeded", "failed") and status not in self._resumable

    async def _basis(self) -> dict[str, str]:
        readiness = await require_providers(self._flow, self._workflow)
        return {
            "another version of the workflow": jsondata.digest(self._workflow.definition),
            "another home or deployment, or a workflow since deleted": self._workflow.id,
            "another --input": content_digest(self._shared),
            "other providers, real or mock": jsondata.digest(
                [(each.provider, each.is_mock) for each in readiness]
            ),
        }

    async def _prepare(self, basis: dict[str, str]) -> None:
        header = await self._journal.header()
        # Only a batch that has written nothing can have no header, so there is nothing to mix.
        self._header = header or Header(basis=basis)
        for change, digest in basis.items():
            if self._header.basis[change] != digest:
                raise ConflictError(
                    f"{self._out} holds results from {change}. {START_OVER}", code="batch_changed"
                )
        self._check_not_edited()
        await self._rows.check_against(self._journal)
        await self._rows.load_into(self._journal)
        await self._write_results()
        self._rows.note_layout()

    def _check_not_edited(self) -> None:
        if file_digest(self._out) not in ("", *self._header.written):
            raise ConflictError(
                f"{self._out} has been edited, and would be overwritten. Move it away, and run this again: "
                "the finished rows are kept.",
                code="results_edited",
            )

    async def _settle(self, entry: Entry) -> bool:
        """Take a row as far as it can go."""
        result = entry.result
        if result.status != "invalid":
            try:
                await self._execute(entry)
            except (InvalidError, LimitError) as error:
                result.status, result.error = "invalid", Failure(code=error.code, message=error.message)
            await self._journal.save([entry])
        went_well = result.status in ("succeeded", "waiting")
        if not went_well:
            self._note_fault(result)
        if time.monotonic() > self._next_checkpoint:
            # A spreadsheet may have the file open. If that lasts, the last write says so.
            with suppress(ConflictError, PermissionError):
                await self._write_results()
        return went_well

    async def _execute(self, entry: Entry) -> None:
        flow, workflow, result = self._flow, self._workflow, entry.result
        is_new = result.status == "pending"
        if entry.order is None:
            values = {**self._shared, **await uploaded(flow, self._rows.with_paths(result.input))}
            entry.order, result.status = Order(idempotency_key=uuid.uuid4().hex, values=values), "running"
            await self._journal.save([entry])
        execution = await self._await(entry, self._started(result, entry.order))
        if execution.status in self._resumable and not is_new:
            key = f"batch-resume-{execution.id}"
            resuming = flow.resume(execution.id, version=workflow.version, idempotency_key=key)
            execution = await self._await(entry, resuming, execution.cost_usd)
        result.status, result.output, result.is_mock = execution.status, execution.output, execution.is_mock
        result.verifications = {step.id: step.verification for step in execution.steps if step.verification}
        result.error = why_not_succeeded(execution)
        result.cost_usd = add_costs(entry.earlier_cost_usd, execution.cost_usd)

    async def _started(self, result: Result, order: Order) -> str:
        return result.execution_id or await self._flow.start(
            self._workflow.id,
            order.values,
            version=self._workflow.version,
            idempotency_key=order.idempotency_key,
        )

    async def _await(
        self, entry: Entry, starting: Awaitable[str], spent: float | None = 0
    ) -> views.Execution:
        async with cancelled_on_interrupt(self._flow, starting) as execution_id:
            if entry.result.execution_id != execution_id:
                entry.result.execution_id, entry.result.status = execution_id, "running"
                entry.earlier_cost_usd = add_costs(entry.earlier_cost_usd, spent)
                await self._journal.save([entry])
            return await self._flow.wait(execution_id)

    def _note_fault(self, result: Result) -> None:
        self._faults += 1
        if self._faults <= _MOST_FAULTS_SHOWN:
            message = result.error.message if result.error else result.status
            terminal.note((f"{self._rows.path}:{result.line}: ", "bold"), message)
        elif self._faults == _MOST_FAULTS_SHOWN + 1:
            terminal.note((f"Further faults are listed only in {self._out}.", "dim"))

    async def _write_results(self) -> None:
        began, self._next_checkpoint = time.monotonic(), float("inf")
        self._check_not_edited()
        await write_results(self._out, self._journal, self._header, self._rows.separator)
        ended = time.monotonic()
        self._next_checkpoint = ended + max(_CHECKPOINT_SECONDS, (ended - began) * _CHECKPOINT_SPACING)

    async def _tally(self) -> tuple[Counter[str], float | None]:
        statuses: Counter[str] = Counter()
        cost: float | None = 0.0
        self._is_mock = False
        async for entry in self._journal.entries():
            statuses[entry.result.status] += 1
            cost = add_costs(cost, entry.result.cost_usd)
            self._is_mock |= entry.result.is_mock
        return statuses, cost

    async def _conclude(self, as_json: bool) -> None:
        statuses, cost = await self._tally()
        if as_json:
            summary = {
                "rows": statuses.total(),
                "statuses": statuses,
                "costUsd": cost,
                "isMock": self._is_mock,
            }
            terminal.show_json({**summary, "results": str(self._out)})
        else:
            terminal.show(
                (terminal.count(statuses.total(), "row"), "bold"),
                ": " + ", ".join(f"{number:,} {status}" for status, number in statuses.most_common()),
                f" · cost {terminal.money(cost)}",
                terminal.mock_badge(self._is_mock, " · "),
                f" · {self._out}",
            )
        for status, advice in _ADVICE.items():
            if statuses[status]:
                terminal.note((advice, "dim"))
        if statuses["succeeded"] < statuses.total():
            raise typer.Exit(FAILED)


_ADVICE = {
    "invalid": "Mend the invalid rows where they stand, and run this again: only they will run.",
    "failed": "To resume the failed rows, run this again with --retry-failed.",
    "waiting": "`vouchflow executions list --status waiting` shows what needs approval. Then run this again.",
}
