"""Running one case against one workflow, and judging what came of it."""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from vouchflow.base.errors import ConflictError, InvalidError, LimitError, VouchflowError
from vouchflow.base.jsondata import JsonObject
from vouchflow.cli.evaluation.cases import Case
from vouchflow.cli.evaluation.decisions import Decision, decisions
from vouchflow.cli.following import cancelled_on_interrupt
from vouchflow.cli.inputs.fields import Fields
from vouchflow.cli.inputs.spelling import Spelling
from vouchflow.cli.inputs.uploads import replacing_files, uploaded, with_paths
from vouchflow.cli.report import elapsed_ms, why_not_succeeded
from vouchflow.client.files import content_type_of, read_upload
from vouchflow.client.vouchflow import Vouchflow
from vouchflow.providers.calls import File
from vouchflow.service import views
from vouchflow.verification.criteria import Criterion
from vouchflow.verification.paths import ABSENT, parse_path, resolve
from vouchflow.verification.verify import Sources, StepSource, check


class Trial(NamedTuple):
    """What is kept of one run: its verdicts, not its outputs. It passed if it has no `failures`."""

    failures: list[str]
    checks: list[tuple[str, bool]]
    decisions: list[Decision]
    execution_id: str | None = None
    cost_usd: float | None = 0.0
    milliseconds: float | None = None
    is_mock: bool = False


async def run_trial(
    flow: Vouchflow, workflow: views.Workflow, fields: Fields, case: Case, folder: Path
) -> Trial:
    if case.fault:
        return Trial([case.fault], [], [])
    try:
        values = with_paths(fields.read(case.input, Spelling()), fields, folder)
        starting = flow.start(workflow.id, await uploaded(flow, values), version=workflow.version)
        async with cancelled_on_interrupt(flow, starting) as execution_id:
            execution = await flow.wait(execution_id)
    except (InvalidError, LimitError) as error:
        return Trial([error.message], [(_label(criterion), False) for criterion in case.expect], [])
    if execution.status == "waiting":
        # Nobody should be asked to approve a test.
        with suppress(ConflictError):
            await flow.cancel(execution.id)
    scope = _scope(execution)
    sources = await _sources(workflow.definition, execution, case, {**execution.input, **values})
    checks = [(_label(criterion), check(criterion, scope, sources)) for criterion in case.expect]
    failures = [outcome.message for _, outcome in checks if not outcome.passed]
    if (failure := why_not_succeeded(execution)) and not _is_expected(execution, case):
        failures = [failure.message]
    return Trial(
        failures,
        [(label, outcome.passed) for label, outcome in checks],
        list(decisions(workflow.definition, case.expect, scope)),
        execution.id,
        execution.cost_usd,
        elapsed_ms(execution),
        execution.is_mock,
    )


def _label(criterion: Criterion) -> str:
    return f"{criterion.path} {'not ' if criterion.negated else ''}{criterion.type}"


def _scope(execution: views.Execution) -> JsonObject:
    """As templates see it: what has no output has no such key."""

    def output_of(record: views.Execution | views.Step) -> JsonObject:
        return {} if record.output is None else {"output": record.output}

    steps = {step.id: {"status": step.status, **output_of(step)} for step in execution.steps}
    return {"steps": steps, **output_of(execution)}


def _is_expected(execution: views.Execution, case: Case) -> bool:
    """An execution need not succeed if the case speaks of the status of each step that stopped it."""
    named = {parse_path(criterion.path) for criterion in case.expect}
    stopped = [step.id for step in execution.steps if step.status in ("failed", "waiting")]
    return bool(stopped) and all(("steps", step_id, "status") in named for step_id in stopped)


async def _sources(
    definition: JsonObject, execution: views.Execution, case: Case, values: JsonObject
) -> Sources:
    fanned = {step["id"] for step in definition["steps"] if step.get("forEach")}
    steps = {
        step.id: StepSource(step.capability, step.output, step.id in fanned)
        for step in execution.steps
        if step.output is not None
    }
    read: JsonObject = {}
    for source in {source for criterion in case.expect for source in criterion.source_paths}:
        if (value := resolve(parse_path(source), {"input": values})) is not ABSENT:
            # A file with no text is left out, which fails the check that needs it.
            with suppress(VouchflowError):
                read[source] = await replacing_files(value, _text_of)
    return Sources(steps, read)


async def _text_of(path: Path) -> str:
    from vouchflow.providers.documents import file_text

    return await file_text(File(path.name, content_type_of(path), read_upload(path)))
