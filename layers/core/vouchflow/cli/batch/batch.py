"""`run --each`: one execution for each row, in a way that can be stopped at any moment and run again."""

import asyncio
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

from vouchflow.base import jsondata
from vouchflow.base.errors import ConflictError, InvalidError
from vouchflow.base.jsondata import JsonObject
from vouchflow.cli import terminal
from vouchflow.cli.batch.journal import Entry, Header, Result, folder_for, open_journal
from vouchflow.cli.batch.pool import work_through
from vouchflow.cli.batch.results import check_suffix, file_digest, write_results
from vouchflow.cli.batch.row_runner import RowRunner
from vouchflow.cli.batch.rows import START_OVER, Rows
from vouchflow.cli.batch.summary import Summary, summarise
from vouchflow.cli.inputs.fields import Fields
from vouchflow.cli.inputs.uploads import content_digest, uploaded
from vouchflow.cli.workflow_files import require_providers
from vouchflow.client.vouchflow import DRAFT_SUFFIX, Vouchflow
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

    async def run(self, *, parallel: int, retry_failed: bool, restart: bool) -> Summary:
        basis = await self._basis()
        if self._out.exists() and not folder_for(self._out).exists():
            raise ConflictError(f"{self._out} exists, and is not from a batch. Choose another --out.")
        with open_journal(self._out, afresh=restart) as self._journal:
            await self._prepare(basis)
            try:
                await self._run_unfinished(parallel, retry_failed)
            except asyncio.CancelledError:
                terminal.note("Run the same command again to go on from here.")
                raise
            finally:
                await self._write_results()
            return await summarise(self._journal)

    async def _run_unfinished(self, parallel: int, retry_failed: bool) -> None:
        finished = {"succeeded"} if retry_failed else {"succeeded", "failed"}
        statuses = (await summarise(self._journal)).statuses
        total, done = statuses.total(), sum(statuses[status] for status in finished)
        if done:
            terminal.note((f"Skipping {terminal.count(done, 'row')} finished earlier.", "dim"))
        if done == total:
            return
        shared = await uploaded(self._flow, self._shared)
        resumable = {"cancelled", "interrupted", "failed"} - finished
        runner = RowRunner(self._flow, self._workflow, self._journal, self._rows, shared, resumable)
        entries = (each async for each in self._journal.entries() if each.result.status not in finished)
        title = self._workflow.name.removesuffix(DRAFT_SUFFIX)
        await work_through(
            entries, partial(self._settle, runner), parallel=parallel, title=title, total=total, done=done
        )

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

    async def _settle(self, runner: RowRunner, entry: Entry) -> bool:
        await runner.run(entry)
        went_well = entry.result.status in ("succeeded", "waiting")
        if not went_well:
            self._note_fault(entry.result)
        if time.monotonic() > self._next_checkpoint:
            # A spreadsheet may have the file open. If that lasts, the last write says so.
            with suppress(ConflictError, PermissionError):
                await self._write_results()
        return went_well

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
