"""Checks an answer, and asks the model again with the checks that it failed."""

import asyncio
from collections.abc import Awaitable, Callable

from vouchflow.base.errors import UnavailableError, VouchflowError
from vouchflow.base.jsondata import JsonObject
from vouchflow.execution.recorder import Recorder
from vouchflow.execution.results import Round
from vouchflow.providers.calls import Repair
from vouchflow.sdk import ProviderError
from vouchflow.verification.criteria import VerificationSpec
from vouchflow.verification.report import Check
from vouchflow.verification.verify import Sources, verify


async def ask_until_verified(
    ask: Callable[[Repair | None], Awaitable[JsonObject]],
    spec: VerificationSpec,
    sources: Sources,
    recorder: Recorder,
) -> None:
    """Leave the last answer and its report in `recorder`, which may start with a reused or a rejected one."""
    absent = [path for path in spec.source_paths if path not in sources.values]
    if absent and spec.required:
        raise VouchflowError(
            f"The source `{absent[0]}` is absent, so no answer could pass.", code="verification_failed"
        )
    most_repairs = 0 if absent else spec.repair

    misfits: list[Check] = []
    if recorder.rounds:
        # An earlier delivery died during a repair. Going back to the answer that it rejected gives the same end.
        rejected = recorder.rounds.pop()
        recorder.output, misfits = rejected.output, _misfits_of(rejected, spec)
    elif recorder.reused is None:
        recorder.output, misfits = await _answer(ask, recorder.rounds)
    while True:
        # Tracing a long answer takes long enough to hold up every other step.
        report = recorder.report = await asyncio.to_thread(verify, spec, recorder.output, sources, misfits)
        if report.passed:
            return
        if len(recorder.rounds) >= most_repairs:
            break
        recorder.rounds.append(Round(output=recorder.output, checks=report.checks))
        await recorder.checkpoint()
        try:
            recorder.output, misfits = await _answer(ask, recorder.rounds)
        except VouchflowError as error:
            if spec.required or misfits or isinstance(error, UnavailableError):
                raise
            # The step would have succeeded without asking for better.
            return
    # Later steps rely on the call's own schema, so breaking that fails the step even if checks are optional.
    if spec.required or misfits:
        raise VouchflowError(" ".join(_problems(report.checks)), code="verification_failed")


async def _answer(
    ask: Callable[[Repair | None], Awaitable[JsonObject]], rounds: list[Round]
) -> tuple[JsonObject, list[Check]]:
    """An answer, with a failed check if it does not fit the schema that the call asked for."""
    try:
        return await ask(Repair(rounds[-1].output, _problems(rounds[-1].checks)) if rounds else None), []
    except ProviderError as error:
        if error.code != "malformed_response" or error.output is None:
            raise
        return error.output, [Check(type="schema", path="", passed=False, message=error.message)]


def _misfits_of(rejected: Round, spec: VerificationSpec) -> list[Check]:
    """A report lists them first, and then one check for the verification's schema and each criterion."""
    own_checks = len(spec.criteria) + (spec.schema_ is not None)
    return rejected.checks[: len(rejected.checks) - own_checks]


def _problems(checks: list[Check]) -> list[str]:
    return [check.message for check in checks if not check.passed]
