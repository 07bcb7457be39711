from typing import Annotated

import typer

from vouchflow.cli import terminal
from vouchflow.cli.failures import FAILED
from vouchflow.cli.session import AsJson, Mock, Port, commands, connect, synchronous
from vouchflow.cli.terminal import Part
from vouchflow.local.home import Home
from vouchflow.providers.status import CapabilityStatus, ProviderStatus
from vouchflow.sdk import CAPABILITIES, check_provider

app = commands("Without a command, list the providers and capabilities.")

_PROBE_MARKS = {"ok": "succeeded", "failed": "failed", "unsupported": "skipped"}


@app.callback(invoke_without_command=True)
def list_by_default(context: typer.Context, as_json: AsJson = False) -> None:
    if context.invoked_subcommand is None:
        list_providers(as_json)


@app.command("list")
@synchronous
async def list_providers(as_json: AsJson = False) -> None:
    """Show what is configured, and the setting that each missing provider needs."""
    async with connect() as flow:
        listing = await flow.providers()
    if as_json:
        terminal.show_json(listing)
        return
    terminal.show(
        terminal.table(map(_provider_cells, listing.providers), ("PROVIDER", "MODEL", "STATE")), "\n"
    )
    served = [each for each in listing.capabilities if each.name in CAPABILITIES]
    terminal.show(terminal.table(map(_capability_cells, served), ("CAPABILITY", "GOES TO")))


def _named(name: str, is_ready: bool) -> Part:
    return terminal.text(terminal.mark("succeeded" if is_ready else "pending"), " ", name)


def _provider_cells(provider: ProviderStatus) -> list[Part]:
    missing = " or ".join(provider.missing)
    state: Part = (f"set {missing}", "dim")
    if provider.configured:
        health = provider.health.status if provider.health else "configured"
        state = terminal.text(health, (f"; for more, set {missing}" if missing else "", "dim"))
    return [
        _named(provider.name, provider.configured),
        (provider.model or "") if provider.configured else "",
        state,
    ]


def _capability_cells(capability: CapabilityStatus) -> list[Part]:
    route = terminal.text(", ".join(capability.providers), terminal.mock_badge(capability.is_mock, "  "))
    missing = (
        (capability.message or "").removeprefix(f"No provider is set up for {capability.name}. "),
        "dim",
    )
    return [_named(capability.name, capability.available), route if capability.available else missing]


@app.command()
@synchronous
async def probe(as_json: AsJson = False) -> None:
    """Try each configured provider with a call that costs nothing."""
    async with connect() as flow:
        results = await flow.probe()
    if as_json:
        terminal.show_json(results)
    else:
        rows = [
            (
                terminal.text(terminal.mark(_PROBE_MARKS[each.status]), " ", each.provider),
                terminal.duration(each.latency_ms),
                each.message,
            )
            for each in results
        ]
        terminal.show_table(rows, (), if_empty="No provider is configured. `vouchflow setup` asks for keys.")
    if any(each.status == "failed" for each in results):
        raise typer.Exit(FAILED)


@app.command()
@synchronous
async def check(
    kind: Annotated[
        str, typer.Argument(metavar="TYPE", help="A built-in type, or one of an installed package.")
    ],
    as_json: AsJson = False,
) -> None:
    """Check on this machine that a provider keeps the contract.

    It makes a few small, real requests with your settings, which the provider may charge for.
    """
    # Named after its type, the instance gets the settings that VOUCHFLOW_PROVIDER_<TYPE>_... gives.
    report = await check_provider(kind, environment=Home().environment(), name=kind)
    failures = {failure.check: failure.message for failure in report.failures}
    if as_json:
        terminal.show_json({"passed": report.passed, **report.model_dump()})
    else:
        for name in report.checks:
            terminal.show_item(terminal.verdict(name not in failures), name, failures.get(name, ""))
    if failures:
        raise typer.Exit(FAILED)


@app.command()
@synchronous
async def serve(
    port: Port = 8701,
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="It speaks plain HTTP: beyond loopback, put TLS in front.")
    ] = "127.0.0.1",
    mock: Mock = False,
) -> None:
    """Serve this machine's providers to the `remote` type on another, behind a token.

    The token is made on first use, and kept in the home's .env as VOUCHFLOW_SERVE_PROVIDERS_TOKEN.
    """
    from vouchflow.cli.provider_server import serve_providers

    await serve_providers(Home(), host, port, mock)
