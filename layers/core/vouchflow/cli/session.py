"""What every command starts from: its declaration, and the home or deployment that it works on."""

import asyncio
import functools
import os
from collections.abc import AsyncIterator, Callable, Coroutine, Iterator
from contextlib import asynccontextmanager, contextmanager, redirect_stderr
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Any, NamedTuple, ParamSpec, TypeAlias

import typer

from vouchflow.base.errors import ConfigurationError, InvalidError
from vouchflow.base.logs import configure_logging
from vouchflow.cli import terminal
from vouchflow.cli.failures import FAILED
from vouchflow.client.vouchflow import Vouchflow
from vouchflow.local.home import Home

_Parameters = ParamSpec("_Parameters")

AsJson: TypeAlias = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
Mock: TypeAlias = Annotated[
    bool, typer.Option("--mock", help="Send every call to the mock provider, which costs nothing.")
]
WorkflowFile: TypeAlias = Annotated[Path, typer.Argument(metavar="FILE", help="A workflow, in YAML or JSON.")]
WorkflowName: TypeAlias = Annotated[
    str, typer.Argument(metavar="NAME", help="A saved workflow's name or id.")
]
Port: TypeAlias = Annotated[int, typer.Option(min=0, max=65535, metavar="N", help="0 takes any free port.")]
Parallel: TypeAlias = Annotated[int, typer.Option(min=1, max=256, metavar="N", help="Executions at once.")]


def commands(description: str | None = None) -> typer.Typer:
    """The `app` of a module in `commands`. A group of commands takes a description."""
    return typer.Typer(help=description, add_completion=False, rich_markup_mode=None)


def synchronous(command: Callable[_Parameters, Coroutine[Any, Any, None]]) -> Callable[_Parameters, None]:
    """Run an async command. Ctrl-C cancels its task, so it can tidy up; a second Ctrl-C does not wait."""

    @functools.wraps(command)
    def run(*args: _Parameters.args, **kwargs: _Parameters.kwargs) -> None:
        try:
            asyncio.run(command(*args, **kwargs))
        except KeyboardInterrupt:
            terminal.note("Stopped.")
            raise typer.Exit(FAILED) from None

    return run


def require_extra(extra: str, module: str) -> None:
    if find_spec(module) is None:
        raise ConfigurationError(
            f'This needs the `{extra}` extra. In the clone, run: pip install ".[{extra}]"'
        )


class Deployment(NamedTuple):
    url: str
    token: str


def chosen_deployment() -> Deployment | None:
    """The deployment that the settings point at, or None for the local home."""
    # A token in the home's .env is for the URL beside it, and must not go to one that the shell names.
    settings = os.environ if "VOUCHFLOW_URL" in os.environ else Home().environment()
    if not (url := settings.get("VOUCHFLOW_URL", "").strip()):
        return None
    if not (token := settings.get("VOUCHFLOW_TOKEN")):
        where = "this shell" if settings is os.environ else "the home's .env"
        raise ConfigurationError(f"VOUCHFLOW_URL is set in {where}, so set VOUCHFLOW_TOKEN there too.")
    return Deployment(url, token)


@asynccontextmanager
async def connect(*, mock: bool = False, runs: bool = False) -> AsyncIterator[Vouchflow]:
    """A command that `runs` executions also sweeps, as those of a process that is gone may hold slots."""
    if deployment := chosen_deployment():
        if mock:
            raise InvalidError(
                "--mock runs on this machine only, and the deployment at VOUCHFLOW_URL would use its real "
                "providers. Nothing was run. Unset VOUCHFLOW_URL to use the mock."
            )
        async with Vouchflow.remote(*deployment) as flow:
            yield flow
    else:
        with _logging_to(Home().path / "vouchflow.log"):
            async with Vouchflow.local(mock=mock, recover="awaited" if runs else "none") as flow:
                yield flow


@contextmanager
def _logging_to(path: Path) -> Iterator[None]:
    """Keep warnings, and providers' tracebacks, out of the command's own output."""
    path.touch(mode=0o600)
    with path.open("a") as log:
        with redirect_stderr(log):
            configure_logging("WARNING")
        try:
            yield
        finally:
            configure_logging("WARNING")
