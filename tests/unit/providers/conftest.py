import time

import pytest

from vouchflow.base.settings import Settings
from vouchflow.local.table import SqliteTable
from vouchflow.providers.calls import CallContext
from vouchflow.providers.manager import ProviderManager
from vouchflow.providers.url_guard import UrlGuard
from vouchflow.sdk import CAPABILITIES, Provider, Setting, define_provider


class CountingTable(SqliteTable):
    reads = writes = 0

    async def page(self, *args, **options):
        self.reads += 1
        return await super().page(*args, **options)

    async def write(self, writes):
        self.writes += 1
        await super().write(writes)


class Script:
    """A provider that gives its replies in turn and repeats the last. One may be an error or an async function."""

    def __init__(self, name, capabilities, *replies, options=None, attributes=None, **declared):
        self.replies, self.requests, self.times = list(replies), [], []
        capabilities = capabilities.split()

        def create(setup):
            provider = Provider(setup)
            methods = {CAPABILITIES[each].method: self._answer for each in capabilities}
            vars(provider).update(methods | (attributes or {}))
            return provider

        settings = {"model": Setting(default="scripted-1"), "apiKey": Setting(secret=True)}
        definition = define_provider(
            name=name, capabilities=capabilities, settings=settings, create=create, **declared
        )
        self.entry = {"type": definition, "options": options}

    async def _answer(self, request, call):
        self.requests.append(request)
        self.times.append(time.monotonic())
        reply = self.replies.pop(0) if len(self.replies) > 1 else self.replies[0]
        if isinstance(reply, Exception):
            raise reply
        return await reply(request, call) if callable(reply) else reply


@pytest.fixture
def script():
    return Script


@pytest.fixture
def table(tmp_path):
    table = CountingTable(tmp_path / "store.db")
    yield table
    table.close()


@pytest.fixture
async def manage(table):
    """Makes managers that share a table, as Lambdas do. Names resolve with no network."""
    made = []

    async def resolve(host):
        return ["10.0.0.7" if host.startswith("inside.") else "93.184.215.14"]

    def make(*scripts, force_mock=False, resolver=resolve, **environment):
        settings = Settings.from_environment(environment)
        guard = UrlGuard(settings.url_allowlist, settings.url_denylist, resolver=resolver)
        entries = [each.entry for each in scripts]
        made.append(
            ProviderManager(settings, environment, table, entries=entries, force_mock=force_mock, guard=guard)
        )
        return made[-1]

    yield make
    for manager in made:
        await manager.close()


@pytest.fixture
def context():
    return CallContext(deadline=time.time() + 120, request_id="req-12345678")
