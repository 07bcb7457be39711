from collections.abc import Iterator
from contextlib import contextmanager

from vouchflow.base.errors import VouchflowError
from vouchflow.workflow.locations import Location, format_location
from vouchflow.workflow.problems import MOST_PROBLEMS, Problem


class EnoughError(Exception):
    """Ends validation early. The last error noted says so."""


class Notes:
    """The problems found so far, each once."""

    def __init__(self) -> None:
        self.errors: list[Problem] = []
        self.warnings: list[Problem] = []
        self._error_count = 0
        self._seen: set[tuple[Location, str]] = set()

    def error(self, at: Location, code: str, message: str) -> None:
        # Repeats count too, since each took work to word.
        self._error_count += 1
        if self._error_count > MOST_PROBLEMS:
            message = f"Checking stopped after {MOST_PROBLEMS} errors. Mend these to see the rest."
            self.errors.append(Problem(path="", code="too_many_errors", message=message))
            raise EnoughError
        self._add(self.errors, at, code, message)

    def warn(self, at: Location, code: str, message: str) -> None:
        if len(self.warnings) < MOST_PROBLEMS:
            self._add(self.warnings, at, code, message)

    @contextmanager
    def catching(self, at: Location) -> Iterator[None]:
        """Note what the block raises as an error at that place."""
        try:
            yield
        except VouchflowError as error:
            self.error(at, error.code, error.message)

    def _add(self, problems: list[Problem], at: Location, code: str, message: str) -> None:
        if (at, message) not in self._seen:
            self._seen.add((at, message))
            problems.append(Problem(path=format_location(at), code=code, message=message))
