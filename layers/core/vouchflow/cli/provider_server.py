"""`vouchflow providers serve`."""

from contextlib import closing

from vouchflow.api.server import serve_app
from vouchflow.base.logs import configure_logging
from vouchflow.base.settings import Settings
from vouchflow.base.tokens import new_token
from vouchflow.cli import terminal
from vouchflow.local.home import Home
from vouchflow.local.table import SqliteTable
from vouchflow.providers.manager import ProviderManager
from vouchflow.providers.serve import create_provider_app

# Not the admin's token: whoever holds this one can call the providers, and nothing else.
_TOKEN = "VOUCHFLOW_SERVE_PROVIDERS_TOKEN"


async def serve_providers(home: Home, host: str, port: int, mock: bool) -> None:
    if _TOKEN not in home.environment():
        home.save_settings({_TOKEN: new_token()})
    environment = home.environment() | ({"ENABLE_MOCK_PROVIDERS": "true"} if mock else {})
    settings = Settings.from_environment(environment)
    configure_logging(settings.log_level)

    def on_ready(url: str) -> None:
        # A service's output ends up in logs, where the token must not.
        token = environment[_TOKEN] if terminal.results.is_terminal else f"<{_TOKEN}>"
        terminal.note("Serving this machine's providers. Ctrl-C stops it. On the other machine, set:")
        terminal.show(f"VOUCHFLOW_PROVIDER_REMOTE_BASE_URL={url}\nVOUCHFLOW_PROVIDER_REMOTE_TOKEN={token}")

    # The manager keeps only the providers' health here.
    with closing(SqliteTable(home.path / "served-providers.sqlite3")) as table:
        manager = ProviderManager(settings, environment, table, force_mock=mock)
        try:
            await serve_app(create_provider_app(manager, environment[_TOKEN]), port, on_ready, host=host)
        finally:
            await manager.close()
