"""Logs and metrics through Powertools. Both leave through the function's log, with no call to AWS."""

import logging
import sys
from typing import Any

from aws_lambda_powertools.logging.formatter import LambdaPowertoolsFormatter
from aws_lambda_powertools.metrics import EphemeralMetrics, MetricUnit

from vouchflow.base.jsondata import JsonObject
from vouchflow.base.logs import RedactingFilter
from vouchflow.providers.calls import CallContext, CallRecord, Repair
from vouchflow.providers.manager import ProviderManager

logger = logging.getLogger(__name__)

NAMESPACE = "Vouchflow"

_LOGGED = ("capability", "provider", "model", "attempts", "latency_ms", "cost_usd")


def configure_logging() -> None:
    handler = logging.StreamHandler(sys.stdout)
    handler.addFilter(RedactingFilter())
    handler.setFormatter(LambdaPowertoolsFormatter(utc=True, use_rfc3339=True))
    # Below a warning, HTTP libraries log URLs and bodies, and botocore logs the secret itself.
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)


class Meter:
    """The stack's name is the only dimension, since CloudWatch bills each combination as a metric."""

    def __init__(self, stack_name: str) -> None:
        self._metrics = EphemeralMetrics(namespace=NAMESPACE, service=stack_name)

    def count(self, name: str) -> None:
        self._metrics.add_metric(name, MetricUnit.Count, 1)
        self._metrics.flush_metrics()

    def record_call(self, call: CallRecord) -> None:
        self._metrics.add_metadata("provider", call.provider)
        self._metrics.add_metadata("capability", call.capability)
        self._metrics.add_metric("ProviderErrors", MetricUnit.Count, int(call.error is not None))
        self._metrics.add_metric("ProviderLatency", MetricUnit.Milliseconds, call.latency_ms)
        if call.cost_usd is not None:
            self._metrics.add_metric("ProviderCostUsd", MetricUnit.NoUnit, call.cost_usd)
        self.count("ProviderCalls")


class MeteredProviders(ProviderManager):
    def __init__(self, meter: Meter, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._meter = meter

    async def call(
        self, capability: str, data: JsonObject, context: CallContext, repair: Repair | None = None
    ) -> JsonObject:
        earlier = len(context.calls)
        try:
            return await super().call(capability, data, context, repair)
        finally:
            for call in context.calls[earlier:]:
                self._meter.record_call(call)
                # A provider's own error message may quote the request, so only its code is logged.
                error = {"code": call.error.code} if call.error else None
                logger.info(
                    "Provider call", extra={name: getattr(call, name) for name in _LOGGED} | {"error": error}
                )
