"""What the provider manager tells about its providers. None of it holds a setting's value but the model."""

from datetime import datetime
from typing import Literal

from vouchflow.base.model import Failure, Model


class ProviderHealth(Model):
    """From recent calls. `degraded` has just failed; `unhealthy` keeps failing, and is tried last."""

    provider: str
    status: Literal["healthy", "degraded", "unhealthy"] = "healthy"
    consecutive_failures: int = 0
    last_error: Failure | None = None
    last_failure_at: datetime | None = None


class ProviderStatus(Model):
    """`missing` names the variables, any of which would turn on more of it."""

    name: str
    type: str
    title: str
    description: str
    package: str
    version: str
    capabilities: list[str]
    model: str | None
    configured: bool
    missing: list[str]
    is_mock: bool
    health: ProviderHealth | None


class CapabilityStatus(Model):
    """`providers` are in the order they would be tried. If there are none, `message` says what to set."""

    name: str
    description: str
    available: bool
    providers: list[str]
    is_mock: bool
    message: str | None = None


class ProbeResult(Model):
    """`unsupported` means that the provider has no free probe. A kept answer has an earlier `checked_at`."""

    provider: str
    status: Literal["ok", "failed", "unsupported"]
    message: str
    error: Failure | None = None
    latency_ms: int | None = None
    checked_at: datetime
