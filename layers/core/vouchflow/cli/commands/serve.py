import html
import os
import sys
import threading
import webbrowser
from typing import Annotated

import typer

from vouchflow.api.server import serve as serve_api
from vouchflow.base.logs import configure_logging
from vouchflow.cli import terminal
from vouchflow.cli.keys import offer_setup
from vouchflow.cli.session import Mock, Port, commands, synchronous
from vouchflow.local.deployment import open_local
from vouchflow.local.files import write_durably
from vouchflow.local.home import Home

app = commands()


@app.command()
def serve(
    port: Port = 8700,
    no_open: Annotated[bool, typer.Option("--no-open", help="Do not open the browser.")] = False,
    mock: Mock = False,
) -> None:
    """Serve the API and console on 127.0.0.1, and open the console signed in.

    It migrates the store, fires schedules, and goes on with executions whose process has gone.
    """
    home = Home()
    if terminal.is_interactive() and not mock:
        offer_setup(home)
    _serve(home, port, no_open, mock)


@synchronous
async def _serve(home: Home, port: int, no_open: bool, mock: bool) -> None:
    def on_ready(url: str) -> None:
        terminal.show("Vouchflow is at ", (url, "bold"), terminal.mock_badge(mock, "  "))
        terminal.note(
            (f"Sign in at {url}/console/ with what `vouchflow token` prints. Ctrl-C stops it.", "dim")
        )
        if not no_open and _has_browser():
            _open_console(home, url)

    configure_logging("WARNING")
    async with open_local(home, mock=mock, serve=True) as service:
        # On a screen, a line for each request would soon push the address out of sight.
        if "LOG_LEVEL" in home.environment() or not terminal.progress.is_terminal:
            configure_logging(service.settings.log_level)
        await serve_api(service, port, on_ready)


def _has_browser() -> bool:
    # Without a display, a text browser would take over the terminal, and could not show the console.
    return sys.platform != "linux" or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")))


def _open_console(home: Home, url: str) -> None:
    # Other users of this machine can read a browser's arguments, so the token goes through a private file.
    link = html.escape(f"{url}/console/#token={home.token()}")
    page = home.path / "open-console.html"
    write_durably(page, f'<!doctype html><meta http-equiv="refresh" content="0;url={link}">'.encode())
    threading.Thread(target=webbrowser.open, args=(page.as_uri(),), daemon=True).start()
