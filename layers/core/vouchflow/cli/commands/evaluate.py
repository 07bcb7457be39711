from collections.abc import AsyncIterator, Sequence
from itertools import product
from pathlib import Path
from typing import Annotated

import typer

from vouchflow.base.errors import InvalidError
from vouchflow.cli import terminal
from vouchflow.cli.batch.pool import work_through
from vouchflow.cli.evaluation.cases import Case, read_cases, with_known_inputs
from vouchflow.cli.evaluation.junit import write_junit
from vouchflow.cli.evaluation.scores import Score, score
from vouchflow.cli.evaluation.tables import show_scores
from vouchflow.cli.evaluation.trials import Trial, run_trial
from vouchflow.cli.failures import FAILED
from vouchflow.cli.inputs.fields import Fields
from vouchflow.cli.session import AsJson, Mock, Parallel, WorkflowFile, commands, connect, synchronous
from vouchflow.cli.workflow_files import require_providers, save_draft
from vouchflow.client.vouchflow import Vouchflow

app = commands()


@app.command()
@synchronous
async def evaluate(
    file: WorkflowFile,
    cases_file: Annotated[
        Path, typer.Argument(metavar="CASES", help="JSON Lines, or a list in YAML or JSON.")
    ],
    against: Annotated[
        Path | None, typer.Option(metavar="OTHER", help="Run the cases on this workflow too, to compare.")
    ] = None,
    min_pass_rate: Annotated[
        float,
        typer.Option(min=0, max=1, metavar="RATE", help="Fail if FILE passes a smaller share of its runs."),
    ] = 1,
    junit: Annotated[
        Path | None, typer.Option(metavar="PATH", help="Write FILE's results as JUnit XML.")
    ] = None,
    repeat: Annotated[int, typer.Option(min=1, max=100, metavar="N", help="Runs of each case.")] = 1,
    parallel: Parallel = 8,
    mock: Mock = False,
    as_json: AsJson = False,
) -> None:
    """Run test cases, and report the pass rate for each case and each check, the cost and the time.

    A case is {"input": {...}, "expect": [criteria]}, with paths that start at output or steps.
    """
    if not (cases := list(read_cases(cases_file))):
        raise InvalidError(f"{cases_file} has no cases.")
    async with connect(mock=mock, runs=True) as flow:
        scores = await _run(flow, [file, against] if against else [file], cases, cases_file, repeat, parallel)
    has_passed = scores[0].pass_rate >= min_pass_rate
    if as_json:
        terminal.show_json({"passed": has_passed, "minPassRate": min_pass_rate, "workflows": scores})
    else:
        terminal.note()
        show_scores(scores, cases_file)
    if junit:
        write_junit(junit, scores[0], cases_file)
    if not has_passed:
        terminal.note(
            f"\n{file} passed {scores[0].passed} of {scores[0].runs}, below --min-pass-rate {min_pass_rate:g}."
        )
        raise typer.Exit(FAILED)


async def _run(
    flow: Vouchflow,
    files: Sequence[Path],
    cases: Sequence[Case],
    cases_file: Path,
    repeat: int,
    parallel: int,
) -> list[Score]:
    # Two files of one name share a working copy. FILE goes last, so that it is the one left there.
    workflows = [await save_draft(flow, file) for file in reversed(files)][::-1]
    for workflow in workflows:
        await require_providers(flow, workflow)
    fields = [Fields(workflow.definition) for workflow in workflows]
    cases = [with_known_inputs(case, fields) for case in cases]
    trials: list[list[list[Trial]]] = [[[] for _ in cases] for _ in files]

    async def runs() -> AsyncIterator[tuple[int, int]]:
        # The workflows take turns, so that a provider's slow minute counts against both.
        for case, _, side in product(range(len(cases)), range(repeat), range(len(files))):
            yield side, case

    async def run(which: tuple[int, int]) -> bool:
        side, case = which
        trial = await run_trial(flow, workflows[side], fields[side], cases[case], cases_file.parent)
        trials[side][case].append(trial)
        return not trial.failures

    total = len(cases) * repeat * len(files)
    await work_through(runs(), run, parallel=parallel, title=cases_file.name, total=total)
    return [score(str(file), cases, its) for file, its in zip(files, trials, strict=True)]
