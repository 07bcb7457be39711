from pathlib import Path
from typing import Annotated, TypeAlias

import typer

from vouchflow.base.errors import ConflictError, InvalidError
from vouchflow.cli import report, terminal
from vouchflow.cli.following import attend, conclude, follow
from vouchflow.cli.session import AsJson, Mock, commands, connect, synchronous
from vouchflow.cli.workflow_files import save_draft
from vouchflow.client.vouchflow import Vouchflow
from vouchflow.storage.state import ExecutionStatus

app = commands("Look at executions, and cancel, resume, approve or reject them.")

ExecutionId: TypeAlias = Annotated[str, typer.Argument(metavar="ID", help="An execution's id.")]
WaitingStep: TypeAlias = Annotated[
    str | None, typer.Argument(metavar="STEP", help="Needed only if several steps are waiting.")
]
Comment: TypeAlias = Annotated[str | None, typer.Option(metavar="TEXT", help="Recorded with the decision.")]


@app.command("list")
@synchronous
async def list_executions(
    workflow: Annotated[str | None, typer.Option(metavar="NAME", help="Only this workflow's.")] = None,
    status: Annotated[
        ExecutionStatus | None,
        typer.Option("--status", metavar="STATUS", help="Only those with this status, such as waiting."),
    ] = None,
    limit: Annotated[int, typer.Option(min=1, metavar="N", help="The most to list.")] = 20,
    as_json: AsJson = False,
) -> None:
    """List executions, newest first."""
    executions = []
    async with connect() as flow:
        workflow_id = (await flow.find(workflow)).id if workflow else None
        async for execution in flow.executions(workflow_id, status):
            executions.append(execution)
            if len(executions) == limit:
                break
    if as_json:
        terminal.show_json(executions)
        return
    rows = [
        (
            each.id,
            report.status_text(each.status),
            terminal.moment(each.created_at),
            terminal.mock_badge(each.is_mock)
            if each.is_mock and not each.cost_usd
            else terminal.money(each.cost_usd),
            each.workflow_name,
        )
        for each in executions
    ]
    terminal.show_table(rows, ("ID", "STATUS", "CREATED", "COST", "WORKFLOW"), if_empty="There are none.")


@app.command()
@synchronous
async def show(
    execution_id: ExecutionId,
    step: Annotated[str | None, typer.Option(metavar="ID", help="Show this step's input and output.")] = None,
    index: Annotated[
        int | None, typer.Option(min=0, metavar="N", help="With --step, one element of it.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Show an execution's steps, output, verification summaries and cost."""
    if index is not None and step is None:
        raise InvalidError("--index needs --step.")
    async with connect() as flow:
        if step is not None:
            await _show_step(flow, execution_id, step, index, as_json)
            return
        execution = await flow.execution(execution_id)
        if as_json:
            terminal.show_json(execution)
            return
        terminal.show((execution.workflow_name, "bold"), (f"  version {execution.workflow_version}", "dim"))
        terminal.show(report.step_table(execution), "\n")
        await report.show_outcome(flow, execution)
    report.note_next_steps(execution)


async def _show_step(
    flow: Vouchflow, execution_id: str, step_id: str, index: int | None, as_json: bool
) -> None:
    step = await flow.step(execution_id, step_id, index)
    if as_json:
        terminal.show_json(step)
        return
    terminal.show(terminal.table([report.step_cells(step)]), terminal.mock_badge(step.is_mock, "  "))
    for title, value in (("Input", step.input), ("Output", step.output)):
        if value is not None:
            terminal.show("\n", (title, "bold"))
            terminal.show_document(report.readable(value))
    terminal.show()
    for item in step.items:
        if item.error:
            terminal.show(
                terminal.mark(item.status), (f" element {item.index}: ", "bold"), item.error.message
            )
    await report.show_findings(flow, step)


@app.command()
@synchronous
async def cancel(execution_id: ExecutionId, as_json: AsJson = False) -> None:
    """Stop an execution, dropping its calls in flight."""
    async with connect() as flow:
        execution = await flow.cancel(execution_id)
    if as_json:
        terminal.show_json(execution)
    else:
        terminal.show(f"Cancelled {execution.id}.")


@app.command()
@synchronous
async def resume(
    execution_id: ExecutionId,
    file: Annotated[
        Path | None, typer.Option("--file", metavar="FILE", help="Run this file, as its working copy.")
    ] = None,
    mock: Mock = False,
    as_json: AsJson = False,
) -> None:
    """Run an ended execution again. A step whose call is unchanged is reused, and costs nothing."""
    async with connect(mock=mock, runs=True) as flow:
        if file is None:
            resuming = flow.resume(execution_id)
        else:
            workflow = await save_draft(flow, file)
            resuming = flow.resume(execution_id, workflow_id=workflow.id, version=workflow.version)
        await follow(flow, resuming, as_json=as_json)


@app.command()
@synchronous
async def approve(
    execution_id: ExecutionId, step: WaitingStep = None, comment: Comment = None, as_json: AsJson = False
) -> None:
    """Approve a waiting step, and follow the execution from there. Ctrl-C does not cancel it."""
    await _decide(execution_id, step, comment, approved=True, as_json=as_json)


@app.command()
@synchronous
async def reject(
    execution_id: ExecutionId, step: WaitingStep = None, comment: Comment = None, as_json: AsJson = False
) -> None:
    """Reject a waiting step, which fails the execution."""
    await _decide(execution_id, step, comment, approved=False, as_json=as_json)


async def _decide(
    execution_id: str, step_id: str | None, comment: str | None, *, approved: bool, as_json: bool
) -> None:
    async with connect(runs=True) as flow:
        step_id = step_id or await _only_waiting_step(flow, execution_id)
        await flow.decide(execution_id, step_id, approved=approved, comment=comment)
        # Locally the rest runs in this process, so it has to stay. Reaching another approval is no failure.
        wanted = ("succeeded" if approved else "failed", "waiting")
        await conclude(flow, await attend(flow, execution_id), as_json=as_json, wanted=wanted)


async def _only_waiting_step(flow: Vouchflow, execution_id: str) -> str:
    execution = await flow.execution(execution_id)
    waiting = [step.id for step in report.waiting_steps(execution)]
    if not waiting:
        raise ConflictError(
            f"No step of {execution_id} is waiting for approval. Its status is {execution.status}."
        )
    if len(waiting) > 1:
        raise InvalidError(f"Several steps are waiting. Name one: {', '.join(waiting)}.")
    return waiting[0]
