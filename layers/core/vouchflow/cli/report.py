"""An execution as a person reads it: its steps, its output, what was checked, and what it cost."""

from rich.text import Text

from vouchflow.base.jsondata import Json
from vouchflow.base.model import Failure
from vouchflow.cli import terminal
from vouchflow.cli.terminal import Part
from vouchflow.client.vouchflow import Vouchflow
from vouchflow.service import views
from vouchflow.workflow.documents import to_yaml

_SKIP_REASONS = {"dependency_failed": "a dependency failed", "condition_false": "its condition is false"}
_MOST_FAILED_CHECKS = 5


def readable(value: Json) -> str:
    return value if isinstance(value, str) else to_yaml(value)


def step_cells(step: views.Step, mark: Part | None = None) -> list[Part]:
    return [
        terminal.text("  ", mark or terminal.mark(step.status), " ", step.id),
        (step.capability, "dim"),
        (step.provider or "", "dim"),
        terminal.duration(step.duration_ms),
        terminal.money(step.cost_usd) if step.cost_usd else "",
        (", ".join(_remarks(step)), "dim"),
    ]


def step_table(execution: views.Execution) -> Text:
    return terminal.table(map(step_cells, execution.steps))


def _remarks(step: views.Step) -> list[str]:
    remarks = []
    if step.elements:
        remarks.append(f"{step.elements.done} of {step.elements.total}")
        if step.elements.failed:
            remarks.append(f"{step.elements.failed} failed")
    if step.skip_reason:
        remarks.append(f"skipped: {_SKIP_REASONS[step.skip_reason]}")
    if step.status in ("waiting", "cancelled"):
        remarks.append(step.status)
    if step.error and step.status == "failed":
        remarks.append(step.error.code)
    if step.reused:
        remarks.append("reused")
    if step.repairs:
        remarks.append(terminal.count(step.repairs, "repair"))
    remarks += [f"after {fallback.provider} failed" for fallback in step.fallbacks]
    return remarks


def elapsed_ms(execution: views.ExecutionSummary) -> float | None:
    if execution.started_at and execution.finished_at:
        return (execution.finished_at - execution.started_at).total_seconds() * 1000
    return None


def status_text(status: str) -> Text:
    symbol, style = terminal.mark(status)
    return terminal.text((f"{symbol} {status}", style))


async def show_outcome(flow: Vouchflow, execution: views.Execution) -> None:
    if execution.output is not None:
        terminal.show_document(readable(execution.output))
        terminal.show()
    for step in execution.steps:
        await show_findings(flow, step)
    if execution.error and not any(step.status == "failed" for step in execution.steps):
        terminal.show(terminal.mark(execution.status), " ", execution.error.message)
    took = terminal.duration(elapsed_ms(execution))
    terminal.show(
        (execution.status.capitalize(), f"bold {terminal.mark(execution.status)[1]}"),
        f" in {took}" if took else "",
        f" · cost {terminal.money(execution.cost_usd)}",
        terminal.mock_badge(execution.is_mock, " · "),
        (f" · {execution.id}", "dim"),
    )


async def show_findings(flow: Vouchflow, step: views.Step) -> None:
    """A step's verification summary, word for word, and why it failed if it did."""
    if step.verification:
        terminal.show_item(terminal.verdict(step.verification.passed), step.id, step.verification.summary)
    failed_checks = []
    if step.verification and step.verification_id and not step.verification.passed:
        checks = (await flow.verification(step.verification_id)).checks
        failed_checks = [check for check in checks if not check.passed]
    for check in failed_checks[:_MOST_FAILED_CHECKS]:
        terminal.show_item(" ", check.type, check.message)
    if len(failed_checks) > _MOST_FAILED_CHECKS:
        terminal.show((f"  and {len(failed_checks) - _MOST_FAILED_CHECKS} more", "dim"))
    is_explained = failed_checks and step.error and step.error.code == "verification_failed"
    if step.error and step.status == "failed" and not is_explained:
        terminal.show_item(terminal.mark("failed"), step.id, step.error.message)


def waiting_steps(execution: views.Execution) -> list[views.Step]:
    return [step for step in execution.steps if step.status == "waiting"]


def note_approval(step: views.Step) -> None:
    if step.approval:
        terminal.note(terminal.mark("waiting"), (f" {step.id}: ", "bold"), step.approval.message)
        if step.approval.data is not None:
            terminal.note("    ", readable(step.approval.data).rstrip().replace("\n", "\n    "))


def note_next_steps(execution: views.Execution) -> None:
    for step in waiting_steps(execution):
        note_approval(step)
        for answer in ("approve", "reject"):
            _suggest(f"To {answer}:", f"executions {answer} {execution.id} {step.id}")
    if execution.status in ("failed", "cancelled", "interrupted"):
        if failed := [step for step in execution.steps if step.status == "failed"]:
            _suggest("To look closer:", f"executions show {execution.id} --step {failed[0].id}")
        _suggest("To go on from here:", f"executions resume {execution.id} [--file FILE]")


def _suggest(purpose: str, command: str) -> None:
    terminal.note((f"{purpose} ", "dim"), f"vouchflow {command}")


def why_not_succeeded(execution: views.Execution) -> Failure | None:
    if execution.status == "succeeded" or execution.error:
        return execution.error
    if steps := waiting_steps(execution):
        return Failure(code="waiting", message=f"The step {steps[0].id} is waiting for approval.")
    return Failure(code=execution.status, message=f"The execution was {execution.status}.")
