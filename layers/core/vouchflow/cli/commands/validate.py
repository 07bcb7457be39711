from pathlib import Path
from typing import Annotated

import typer

from vouchflow.base.errors import InvalidError, LimitError
from vouchflow.cli import terminal
from vouchflow.cli.failures import BAD_INPUT, FAILED, problem_line
from vouchflow.cli.session import AsJson, commands, connect, synchronous
from vouchflow.client.sources import problems_of
from vouchflow.client.vouchflow import Vouchflow
from vouchflow.service import views
from vouchflow.workflow.problems import Problem

app = commands()


@app.command()
@synchronous
async def validate(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Workflows, in YAML or JSON.")],
    as_json: AsJson = False,
) -> None:
    """Print each file's errors with their lines and columns, and the stages in which its steps can run.

    It needs no keys and calls no provider. With --json, it prints one line for each file.
    """
    status = 0
    async with connect() as flow:
        for file in files:
            validation = await _validate(flow, file)
            if as_json:
                terminal.show_json({"file": str(file), **validation.model_dump()}, indent=None)
            else:
                _show(file, validation)
            if not validation.valid:
                status = max(status, BAD_INPUT if validation.errors[0].code == "unreadable_file" else FAILED)
    raise typer.Exit(status)


async def _validate(flow: Vouchflow, file: Path) -> views.Validation:
    try:
        return await flow.validate(file)
    except (InvalidError, LimitError) as error:
        problems = problems_of(error) or [Problem(path="", code=error.code, message=error.message)]
        return views.Validation(valid=False, errors=problems, warnings=[], stages=[], readiness=[])


def _show(file: Path, validation: views.Validation) -> None:
    for severity, problems in (("error", validation.errors), ("warning", validation.warnings)):
        for problem in problems:
            terminal.show(problem_line(file, problem, severity))
    found = "is valid" if validation.valid else f"has {terminal.count(len(validation.errors), 'error')}"
    terminal.show(terminal.verdict(validation.valid), f" {file} {found}.")
    if validation.valid:
        terminal.show(("  Stages: ", "dim"), " → ".join(", ".join(stage) for stage in validation.stages))
        for readiness in validation.readiness:
            if not readiness.available:
                terminal.show(("  Not ready: ", "yellow"), readiness.message or readiness.capability)
