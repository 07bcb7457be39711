from vouchflow.base.model import Model


class Problem(Model):
    """A fault in a definition or an input, at a path such as `steps[1].input.prompt`.

    The path is empty for the document as a whole. `line` and `column` count from 1.
    """

    path: str
    code: str
    message: str
    line: int | None = None
    column: int | None = None


MOST_VALUES = 50_000
"""In a definition. A megabyte can hold ten times as many, and each wrong one takes a kilobyte to report."""
TOO_MANY_VALUES = (
    f"It has more than the limit of {MOST_VALUES:,} values. Pass large data as input or as a file."
)

MOST_PROBLEMS = 200
"""Checking stops here, which bounds both its time and its reply."""
