"""The entry point: finds the command, and turns an expected failure into a message and an exit status."""

import atexit
import gc
import io
import sys
import threading
from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup

from vouchflow.base import collector
from vouchflow.base.errors import VouchflowError

COMMANDS = {
    "new": ("new", "Write a starter workflow."),
    "validate": ("validate", "Check workflow files, without running them."),
    "run": ("run", "Run a workflow file once, or once for each row."),
    "eval": ("evaluate", "Run test cases against a workflow file."),
    "serve": ("serve", "Serve the API and console on this machine."),
    "setup": ("setup", "Store provider keys."),
    "providers": ("providers", "List, probe, check and serve providers."),
    "push": ("push", "Save workflow files under their names."),
    "pull": ("pull", "Print a saved workflow."),
    "executions": ("executions", "List, show, cancel, resume, approve and reject."),
    "schedules": ("schedules", "Add, list and remove schedules."),
    "token": ("token", "Print the local token, or manage tokens."),
    "mcp": ("mcp", "Serve saved workflows as MCP tools."),
    "schema": ("schema", "Print the JSON Schema of a workflow, for editors."),
    "migrate": ("migrate", "Bring the store up to this release's format."),
}
"""Each command's module in `commands`, and its line in the help."""

_START_UP_SECONDS = 1


def load_command(name: str) -> Any:
    module, summary = COMMANDS[name]
    command = typer.main.get_command(import_module(f"vouchflow.cli.commands.{module}").app)
    command.name, command.short_help = name, summary
    return command


class _LazyGroup(TyperGroup):
    """Lists its commands by name and summary alone, and loads only the one that is chosen."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.commands = {name: TyperCommand(name, short_help=line) for name, (_, line) in COMMANDS.items()}

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        if args[0] in COMMANDS:
            self.commands[args[0]] = load_command(args[0])
        return super().resolve_command(ctx, args)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"vouchflow {version('vouchflow')}")
        raise typer.Exit


app = typer.Typer(cls=_LazyGroup, rich_markup_mode=None, pretty_exceptions_enable=False)


@app.callback(invoke_without_command=True, context_settings={"help_option_names": ["-h", "--help"]})
def _vouchflow(
    context: typer.Context,
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Runs declarative AI workflows and shows its evidence.

    Without a command, it serves the console. Data and keys live in ~/.vouchflow (VOUCHFLOW_HOME).
    With VOUCHFLOW_URL and VOUCHFLOW_TOKEN set, the commands work against that deployment.
    """
    if context.invoked_subcommand is None:
        import_module("vouchflow.cli.commands.serve").serve()


def _put_off_garbage_collection() -> None:
    """A short command allocates little but modules. Searching them would take a quarter of its time."""
    gc.disable()
    collector.spare_imports()
    timer = threading.Timer(_START_UP_SECONDS, gc.enable)
    timer.daemon = True
    timer.start()
    # Spares the last collection, on the way out.
    atexit.register(gc.freeze)


def main() -> None:
    _put_off_garbage_collection()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    arguments = sys.argv[1:]
    if arguments and arguments[0].partition("=")[0] in ("--port", "--no-open", "--mock"):
        arguments.insert(0, "serve")
    try:
        app(arguments, prog_name="vouchflow")
    except (VouchflowError, OSError) as error:
        from vouchflow.cli.failures import explain

        sys.exit(explain(error))
