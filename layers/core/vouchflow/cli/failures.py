"""How an expected failure is shown, and which exit status it gives."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import typer
from rich.text import Text

from vouchflow.base.errors import ConfigurationError, InvalidError, RateLimitedError, VouchflowError
from vouchflow.cli import terminal
from vouchflow.client.sources import problems_of
from vouchflow.workflow.problems import Problem

FAILED = 1
BAD_INPUT = 2

_ADVICE = {
    "no_provider": "`vouchflow setup` asks for keys. On this machine, --mock runs without any.",
    "unknown_name": "`vouchflow push FILE` saves a workflow under its name. `run` saves it as `NAME (draft)`.",
    "unreachable": "VOUCHFLOW_URL, in the shell or the home's .env, names the deployment. Is it running?",
    "unauthenticated": "VOUCHFLOW_TOKEN must be a token of the deployment at VOUCHFLOW_URL.",
}


def explain(error: VouchflowError | OSError) -> int:
    """Print the error, and give the exit status."""
    if isinstance(error, OSError):
        where = f"{error.filename}: " if error.filename else ""
        _complain(f"{where}{error.strerror or error}.")
        return BAD_INPUT if error.filename else FAILED
    _complain(error.message)
    for problem in problems_of(error):
        if problem.message.rstrip(".") not in error.message:
            terminal.note(f"  {problem.path}: {problem.message}")
    if advice := _ADVICE.get(error.code):
        terminal.note((advice, "dim"))
    is_callers = error.status < 500 and not isinstance(error, RateLimitedError)
    return BAD_INPUT if is_callers or isinstance(error, ConfigurationError) else FAILED


def _complain(message: str) -> None:
    # A screen gets line breaks between words; a log gets one line.
    line = terminal.text(("Error: ", "bold red"), message)
    terminal.progress.print(line, soft_wrap=not terminal.progress.is_terminal)


def problem_line(file: Path, problem: Problem, severity: str = "error") -> Text:
    """In the form that editors and CI recognise."""
    place = f":{problem.line}:{problem.column}" if problem.line else ""
    return terminal.text(
        (f"{file}{place}: ", "bold"),
        (f"{severity}: ", "red" if severity == "error" else "yellow"),
        f"{problem.path}: " if problem.path else "",
        problem.message,
    )


@contextmanager
def problems_in(file: Path) -> Iterator[None]:
    """End the command on faults in this file, showing each at its line and column."""
    try:
        yield
    except InvalidError as error:
        if not (problems := problems_of(error)):
            raise
        for problem in problems:
            terminal.note(problem_line(file, problem))
        raise typer.Exit(BAD_INPUT) from None
