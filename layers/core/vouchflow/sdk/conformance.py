"""`check_provider`: does a provider keep the contract? It makes a few small, real requests."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from typing import Any

from vouchflow.base.errors import VouchflowError
from vouchflow.base.model import Model
from vouchflow.base.redaction import redact
from vouchflow.sdk.errors import ProviderError
from vouchflow.sdk.loader import plan_providers

_INSTANCE_NAME = "conformance-check"


class CheckFailure(Model):
    check: str
    message: str


class ConformanceReport(Model):
    """`checks` names those that were run, which depends on what the provider offers."""

    checks: list[str]
    failures: list[CheckFailure]

    @property
    def passed(self) -> bool:
        return not self.failures


async def check_provider(
    definition: Any,
    options: Mapping[str, Any] | None = None,
    *,
    environment: Mapping[str, str] | None = None,
    name: str = _INSTANCE_NAME,
    timeout: float = 120,
) -> ConformanceReport:
    """Check a definition, or a type by its name, as an instance called `name`. `timeout` is for each check."""
    # Every process imports the SDK, and few need the sample requests.
    from vouchflow.sdk.conformance_checks import CHECKS, Subject

    report = ConformanceReport(checks=[], failures=[])
    subject = Subject()

    async def run(check: str, perform: Callable[[Subject], Awaitable[None]]) -> bool:
        report.checks.append(check)
        try:
            async with asyncio.timeout(timeout):
                await perform(subject)
        except Exception as error:
            report.failures.append(CheckFailure(check=check, message=redact(_describe(error))))
            return False
        return True

    async def plan(subject: Subject) -> None:
        entry = {"name": name, "type": definition, "options": options}
        [subject.plan] = plan_providers([entry], environment)

    if await run("definition", plan) and await run("instance", Subject.create):
        for check in CHECKS:
            if check.applies(subject):
                await run(check.name, check.perform)
    for instance in subject.created:
        with suppress(Exception):
            await instance.close()
    return report


def _describe(error: Exception) -> str:
    if isinstance(error, VouchflowError):
        return f"{error.code}: {error.message}" if isinstance(error, ProviderError) else error.message
    return (
        "It did not finish in time."
        if isinstance(error, TimeoutError)
        else f"{type(error).__name__}: {error}"
    )
