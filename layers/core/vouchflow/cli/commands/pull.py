from typing import Annotated

import typer

from vouchflow.cli import terminal
from vouchflow.cli.session import AsJson, WorkflowName, commands, connect, synchronous
from vouchflow.workflow.documents import to_yaml

app = commands()


@app.command()
@synchronous
async def pull(
    name: WorkflowName,
    version: Annotated[int | None, typer.Option(min=1, metavar="N", help="An earlier version.")] = None,
    as_json: AsJson = False,
) -> None:
    """Print a saved workflow's definition as YAML. The comments of the file that was pushed are not kept."""
    async with connect() as flow:
        workflow = await flow.find(name)
        if version is not None:
            workflow = await flow.workflow(workflow.id, version)
    if as_json:
        terminal.show_json(workflow)
    else:
        terminal.show_document(to_yaml(workflow.definition))
