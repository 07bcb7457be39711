"""The two ends of a `forEach` step: its list, and the result that its elements add up to."""

import time

from vouchflow.base import jsondata, limits
from vouchflow.base.errors import InvalidError, LimitError
from vouchflow.base.jsondata import Json, JsonObject
from vouchflow.base.model import Failure
from vouchflow.execution.failures import failure_of
from vouchflow.execution.job import Job
from vouchflow.execution.results import Result
from vouchflow.execution.tally import combine_tallies
from vouchflow.storage import executions
from vouchflow.storage.bodies import Bodies
from vouchflow.storage.state import ExecutionState
from vouchflow.verification.verify import combine
from vouchflow.workflow.plan import PlannedStep
from vouchflow.workflow.wording import describe


def list_of(job: Job) -> list[Json]:
    """It depends only on stored results, so whoever renders it gets the same list."""
    assert job.step.for_each
    items = job.step.for_each.render(job.scope, limit=limits.ALL_ELEMENTS_BYTES)
    if not isinstance(items, list):
        raise InvalidError(f"forEach must give a list, not {describe(items)}.", code="template_error")
    if len(items) > limits.ELEMENTS_PER_STEP:
        raise LimitError(
            f"forEach gives {len(items)} elements, over the limit of {limits.ELEMENTS_PER_STEP} a step."
        )
    return items


def check_input_sizes(job: Job, items: list[Json]) -> None:
    total = 0
    for index, item in enumerate(items):
        try:
            total += len(job.for_element(index, item).render_input()[1])
        except InvalidError:
            continue  # That element fails by itself when its turn comes.
        limits.check_size("The rendered input of all the elements", total, limits.ALL_ELEMENTS_BYTES)


def summarise(step_id: str, elements: list[Result], started_at: float) -> Result:
    """The step's result so far, without its output."""
    assessments = [element.assessment for element in elements if element.assessment]
    return Result(
        step_id=step_id,
        status="running",
        started_at=started_at,
        tally=combine_tallies([element.tally for element in elements if element.tally]),
        repairs=sum(element.repairs for element in elements),
        reused=bool(elements) and all(element.reused for element in elements),
        passed=all(element.passed is not False for element in elements) if assessments else None,
        assessment=combine(assessments) if assessments else None,
    )


async def gathered(
    bodies: Bodies, state: ExecutionState, step: PlannedStep, elements: list[Result]
) -> Result:
    result = summarise(step.id, elements, state.running_since[step.position])
    errors = {index: element.error for index, element in enumerate(elements) if element.error}
    may_lose_some = step.definition.continue_on_error
    if errors and (not may_lose_some or len(errors) == len(elements)):
        index, first = next(iter(errors.items()))
        message = f"{len(errors)} of {len(elements)} elements failed. Element {index}: {first.message}"
        result.error = Failure(code=first.code, message=message)
    try:
        size = state.fans[step.position].output_bytes
        limits.check_size("The output of all the elements", size, limits.ALL_ELEMENTS_BYTES)
    except LimitError as error:
        result.error = failure_of(error)
    else:
        kept = [None if element.error else element.output for element in elements]
        output: JsonObject = {"items": await bodies.load_all(kept)}
        if may_lose_some:
            output["errors"] = [{"index": index, **error.model_dump()} for index, error in errors.items()]
        result.output = await bodies.store(executions.folder(state.id), jsondata.encode(output))
    result.status, result.finished_at = "failed" if result.error else "succeeded", time.time()
    return result
