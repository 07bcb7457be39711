from pathlib import Path
from typing import Annotated

import typer

from vouchflow.base.errors import InvalidError
from vouchflow.cli import terminal
from vouchflow.cli.failures import BAD_INPUT, problem_line
from vouchflow.cli.session import AsJson, commands, connect, synchronous
from vouchflow.cli.workflow_files import read_workflow
from vouchflow.client.sources import Source
from vouchflow.client.vouchflow import DRAFT_SUFFIX, Vouchflow

app = commands()


@app.command()
@synchronous
async def push(
    paths: Annotated[
        list[Path], typer.Argument(metavar="PATH...", help="Workflow files, or folders of them.")
    ],
    as_json: AsJson = False,
) -> None:
    """Save each workflow under its name, making a new version only if its definition changed.

    A folder gives its .yaml, .yml and .json files that have `steps`, at any depth.
    If any file is invalid, nothing is saved.
    """
    sources = _find(paths)
    pushed = []
    async with connect() as flow:
        await _check(flow, sources)
        for file, source in sources.items():
            workflow, change = await flow.push(source)
            pushed.append({"file": str(file), "change": change, **workflow.model_dump()})
            if not as_json:
                terminal.show(
                    (f"{change.capitalize():<11}", "dim" if change == "unchanged" else "green"),
                    workflow.name,
                    (f"  version {workflow.version}  {workflow.id}", "dim"),
                )
    if as_json:
        terminal.show_json(pushed)


def _find(paths: list[Path]) -> dict[Path, Source]:
    sources = {}
    for path in paths:
        if not path.is_dir():
            sources[path] = read_workflow(path)
            continue
        files = [
            file
            for file in sorted(path.rglob("*"))
            if file.suffix.lower() in (".yaml", ".yml", ".json")
            and file.is_file()
            and not any(part.startswith(".") for part in file.relative_to(path).parts)
        ]
        found = {file: source for file in files if _is_workflow(source := read_workflow(file))}
        if not found:
            raise InvalidError(f"{path} holds no workflow file.")
        for file in files:
            if file not in found:
                terminal.note((f"Skipped {file}, which has no steps.", "dim"))
        sources.update(found)
    return sources


def _is_workflow(source: Source) -> bool:
    return isinstance(source.data, dict) and "steps" in source.data


async def _check(flow: Vouchflow, sources: dict[Path, Source]) -> None:
    is_valid = True
    named: dict[str, Path] = {}
    for file, source in sources.items():
        for problem in (await flow.validate(source)).errors:
            terminal.note(problem_line(file, problem))
            is_valid = False
        if source.name and not named.setdefault(source.name, file).samefile(file):
            raise InvalidError(f"{named[source.name]} and {file} are both named {source.name!r}.")
        if source.name and source.name.endswith(DRAFT_SUFFIX):
            raise InvalidError(f"{file}: A name that ends in{DRAFT_SUFFIX} is kept for `vouchflow run`.")
    if not is_valid:
        terminal.note("Nothing was pushed.")
        raise typer.Exit(BAD_INPUT)
