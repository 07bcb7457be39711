
import typer

from vouchflow.cli import terminal
from vouchflow.cli.failures import FAILED
from vouchflow.cli.session import AsJson, commands, connect, synchronous
from vouchflow.cli.terminal import Part
from vouchflow.providers.status import CapabilityStatus, ProviderStatus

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
    terminal.show(terminal.table(map(_capability_cells, listing.capabilities), ("CAPABILITY", "GOES TO")))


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
    missing = (capability.message or "", "dim")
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
