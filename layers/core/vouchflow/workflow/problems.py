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


MOST_PROBLEMS = 200
"""Checking stops here, which bounds both its time and its reply."""
