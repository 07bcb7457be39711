"""What every Lambda function keeps between invocations: the ports, the settings and one event loop."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from vouchflow.aws.blobs import S3Blobs
from vouchflow.aws.clients import AwsError, Clients
from vouchflow.aws.dispatcher import StepFunctionsDispatcher
from vouchflow.aws.resources import Resources
from vouchflow.aws.stack_secret import read_settings
from vouchflow.aws.table import DynamoTable
from vouchflow.aws.telemetry import Meter, MeteredProviders, configure_logging
from vouchflow.base.jsondata import Json
from vouchflow.base.logs import log_context
from vouchflow.base.redaction import redact
from vouchflow.base.settings import Settings
from vouchflow.execution.assembly import Runtime
from vouchflow.providers.manager import ProviderManager
from vouchflow.storage.format import migrate

if TYPE_CHECKING:
    from vouchflow.service.assembly import Service

logger = logging.getLogger(__name__)

_LOGGED_IDS = {"executionId": "execution_id", "stepId": "step_id", "scheduleId": "schedule_id"}


class FunctionError(Exception):
    """Lambda logs what a handler raises, and Step Functions stores it. So this holds only redacted text."""


@dataclass
class _Configured:
    """All that was made from one version of the secret."""

    secret: str
    settings: Settings
    providers: ProviderManager
    runtime: Runtime | None = None
    service: "Service | None" = None


class Function:
    def __init__(self, environment: Mapping[str, str]) -> None:
        configure_logging()
        self.resources = Resources.from_environment(environment)
        self._environment = environment
        self._clients = Clients()
        self.table = DynamoTable(self._clients, self.resources.table)
        self.blobs = S3Blobs(self._clients, self.resources.bucket)
        self.dispatcher = StepFunctionsDispatcher(self._clients, self.resources)
        self.meter = Meter(self.resources.name)
        self._configured: _Configured | None = None
        self._read_secret_at = 0.0
        # Connection pools belong to the loop that opened them, and Mangum uses the thread's own.
        self.loop = asyncio.new_event_loop()
        asyncio.set_event_loop(self.loop)

    def run(self, work: Callable[["Function", Any], Awaitable[Json]], event: Json, context: Any) -> Json:
        ids = {name: event[key] for key, name in _LOGGED_IDS.items() if key in event}
        with log_context(function=context.function_name, invocation_id=context.aws_request_id, **ids):
            try:
                return self.loop.run_until_complete(work(self, event))
            except Exception as error:
                logger.exception("The function failed")
                self.meter.count("FunctionFailures")
                failure = FunctionError(redact(f"{type(error).__name__}: {error}"))
        raise failure

    async def settings(self) -> Settings:
        return (await self._current()).settings

    async def runtime(self) -> Runtime:
        made = await self._current()
        if made.runtime is None:
            made.runtime = Runtime(made.settings, self.table, self.blobs, self.dispatcher, made.providers)
        return made.runtime

    async def service(self) -> "Service":
        made = await self._current()
        if made.service is None:
            # Imported here, because running a step needs none of it.
            from vouchflow.aws.timers import SchedulerTimers
            from vouchflow.service.assembly import Service

            timers = SchedulerTimers(self._clients, self.resources)
            made.service = Service(
                made.settings, self.table, self.blobs, self.dispatcher, timers, made.providers
            )
        return made.service

    async def _current(self) -> _Configured:
        earlier, now = self._configured, time.time()
        if earlier and now - self._read_secret_at < int(self._environment["STACK_SECRET_SECONDS"]):
            return earlier
        try:
            reply = await self._clients.call(
                "secretsmanager", "get_secret_value", SecretId=self.resources.secret
            )
        except AwsError:
            if earlier is None:
                raise
            logger.warning(
                "The secret could not be read again, so its last value stays in use", exc_info=True
            )
            reply = {"SecretString": earlier.secret}
        if earlier is None:
            await migrate(self.table)
        if earlier and earlier.secret == reply["SecretString"]:
            current = earlier
        else:
            current = self._configure(reply["SecretString"])
        self._configured, self._read_secret_at = current, now
        if earlier and earlier is not current:
            await earlier.providers.close()
        return current

    def _configure(self, secret: str) -> _Configured:
        # As with a local .env file, the real environment wins.
        environment = {**read_settings(secret), **self._environment}
        settings = Settings.from_environment(environment)
        logging.getLogger("vouchflow").setLevel(settings.log_level)
        return _Configured(secret, settings, MeteredProviders(self.meter, settings, environment, self.table))
