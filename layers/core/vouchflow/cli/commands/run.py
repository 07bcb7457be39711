from pathlib import Path
from typing import Annotated

import typer

from vouchflow.base.errors import InvalidError
from vouchflow.cli.failures import FAILED
from vouchflow.cli.following import follow
from vouchflow.cli.inputs.arguments import InputFile, InputPairs, read_input, require_inputs
from vouchflow.cli.inputs.fields import Fields
from vouchflow.cli.inputs.uploads import uploaded
from vouchflow.cli.session import AsJson, Mock, Parallel, WorkflowFile, commands, connect, synchronous
from vouchflow.cli.workflow_files import save_draft

app = commands()


@app.command()
@synchronous
async def run(
    file: WorkflowFile,
    pairs: InputPairs = None,
    input_file: InputFile = None,
    mock: Mock = False,
    as_json: AsJson = False,
    each: Annotated[
        Path | None,
        typer.Option(metavar="ROWS", help="Run once for each row of this CSV or JSON Lines file."),
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="RESULTS", help="Where --each writes: a .csv or .jsonl file.")
    ] = None,
    parallel: Parallel = 8,
    retry_failed: Annotated[
        bool, typer.Option("--retry-failed", help="With --each, also resume the rows that failed last time.")
    ] = False,
    restart: Annotated[
        bool, typer.Option("--restart", help="With --each, discard the earlier results and run every row.")
    ] = False,
) -> None:
    """Run a workflow file, and print its output, each verification's summary and the cost.

    The file runs as a working copy named "NAME (draft)", so a pushed workflow is never changed.
    Ctrl-C cancels. With --each, running the same command again skips the rows that are finished.
    """
    if (each is None) != (out is None) or (each is None and (retry_failed or restart)):
        raise InvalidError("A batch needs both --each ROWS and --out RESULTS.")
    async with connect(mock=mock, runs=True) as flow:
        workflow = await save_draft(flow, file)
        fields = Fields(workflow.definition)
        values = read_input(fields, pairs, input_file)
        if each is None or out is None:
            require_inputs(fields, values)
            values = await uploaded(flow, values)
            await follow(flow, flow.start(workflow.id, values, version=workflow.version), as_json=as_json)
        else:
            from vouchflow.cli.batch.batch import Batch
            from vouchflow.cli.batch.summary import show_summary

            batch = Batch(flow, workflow, values, each, out)
            summary = await batch.run(parallel=parallel, retry_failed=retry_failed, restart=restart)
            show_summary(summary, out, as_json=as_json)
            if set(summary.statuses) != {"succeeded"}:
                raise typer.Exit(FAILED)
