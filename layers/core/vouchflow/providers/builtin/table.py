"""Every built-in type, in the order in which those that keys turn on are tried."""

from vouchflow.providers.builtin.lazy import adapter
from vouchflow.providers.builtin.vendors import VENDORS
from vouchflow.sdk import CAPABILITIES, Price, Setting, define_provider

# A test keeps this equal to the package's version, which is slow to look up.
VERSION = "0.1.0"

REMOTE = define_provider(
    name="remote",
    title="Remote Vouchflow",
    description="The providers of another machine, which runs `vouchflow providers serve`.",
    capabilities=list(CAPABILITIES),
    settings={
        "baseUrl": Setting(required=True, description="The address that the server prints."),
        "token": Setting(required=True, secret=True, description="The server's token."),
    },
    create=adapter("remote"),
)

MOCK = define_provider(
    name="mock",
    title="Mock",
    description="Labelled, repeatable answers that need no key and no network.",
    capabilities=list(CAPABILITIES),
    settings={
        "latencyMs": Setting(env="MOCK_LATENCY_MS", type="number", default=0, description="A call's delay."),
        "model": Setting(default="mock", description="The model that its answers name."),
        "embedModel": Setting(default="mock", description="The model that its vectors name."),
        # It has no connection pool to protect.
        "maxConcurrency": Setting(type="number", default=10_000, description="Calls in flight."),
    },
    price=Price(),
    create=adapter("mock"),
)

BUILT_INS = {definition.name: definition for definition in (*VENDORS, REMOTE, MOCK)}
