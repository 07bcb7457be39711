from pathlib import Path
from typing import Annotated

import typer

from vouchflow.base.errors import ConflictError, NotFoundError
from vouchflow.cli import terminal
from vouchflow.cli.inputs.arguments import input_options
from vouchflow.cli.inputs.fields import Fields
from vouchflow.cli.session import commands
from vouchflow.workflow.documents import parse_document
from vouchflow.workflow.starters import starters

app = commands()


def _names() -> list[str]:
    return [starter.name for starter in starters()]


@app.command()
def new(
    example: Annotated[
        str, typer.Argument(metavar="EXAMPLE", autocompletion=_names, help="The starter to copy.")
    ] = "research-brief",
    listing: Annotated[bool, typer.Option("--list", help="List the starters.")] = False,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Default: EXAMPLE.yaml.")] = None,
) -> None:
    """Write a starter workflow to a new file. An existing file is never overwritten."""
    if listing:
        terminal.show(terminal.table(((each.name, "bold"), each.description) for each in starters()))
        return
    starter = next((each for each in starters() if each.name == example.removesuffix(".yaml")), None)
    if starter is None:
        raise NotFoundError(f"There is no starter {example!r}. Choose from {', '.join(_names())}.")
    path = out or Path(f"{starter.name}.yaml")
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(starter.text)
    except FileExistsError:
        raise ConflictError(f"{path} exists already. Choose another name with --out.") from None
    fields = Fields(parse_document(starter.text).data)
    inputs = input_options(fields, fields.required)
    terminal.show(f"Wrote {path}.")
    terminal.note(("Try it: ", "dim"), f"vouchflow run {path} --mock {inputs}".rstrip())
