import pytest

from vouchflow.local.deployment import open_local
from vouchflow.local.home import Home


@pytest.fixture
async def service(tmp_path, webhooks):
    """With the mock, and no sweep of its own."""
    settings = {"WEBHOOK_TRUSTED_ORIGINS": webhooks.url, "URL_ALLOWLIST": "nothing.invalid"}
    async with open_local(Home(tmp_path), mock=True, environment=settings, recover="none") as opened:
        yield opened
