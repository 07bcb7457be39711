"""Failures as they are stored and shown."""

from vouchflow.base.errors import VouchflowError
from vouchflow.base.model import Failure
from vouchflow.base.redaction import redact

_LONGEST_MESSAGE = 2000

CRASHED = Failure(
    code="function_failed",
    message="The function that runs this step kept crashing or timing out. See its log.",
)


def failure_of(error: VouchflowError) -> Failure:
    return Failure(code=error.code, message=redact(error.message)[:_LONGEST_MESSAGE])


def timed_out(what: str, limit_ms: int) -> Failure:
    return Failure(code="timeout", message=f"The {what} passed its time limit of {limit_ms} ms.")
