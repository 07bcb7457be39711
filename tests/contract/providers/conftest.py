import logging
import time
from contextlib import AsyncExitStack

import pytest

from tests.contract.providers.samples import CHAT_VENDORS, FILES, INPUTS
from vouchflow.base.settings import Settings
from vouchflow.local.table import SqliteTable
from vouchflow.providers.calls import CallContext
from vouchflow.providers.manager import ProviderManager
from vouchflow.providers.url_guard import UrlGuard
from vouchflow.sdk import ProviderError


class Link:
    """The real provider manager, with its adapters pointed at fakes. `fake` is the first of them."""

    def __init__(self, manager, fakes):
        self.manager = manager
        self.fakes = fakes
        self.fake = fakes[0]
        self.records = []

    async def call(self, capability, **changes):
        """Call with the capability's sample input, apart from `changes`."""
        self.records = []
        context = CallContext(deadline=time.time() + 120, calls=self.records, read_file=_read_file)
        return await self.manager.call(capability, INPUTS[capability] | changes, context)

    async def failure(self, capability, **changes):
        with pytest.raises(ProviderError) as raised:
            await self.call(capability, **changes)
        return raised.value

    async def probe(self):
        [result] = await self.manager.probe()
        return result

    @property
    def record(self):
        return self.records[0]

    @property
    def sent(self):
        """The body of the last request."""
        return self.fake.requests[-1].json


async def _read_file(file_id):
    return FILES[file_id]


async def _resolve_as_public(host):
    return ["93.184.216.34"]


@pytest.fixture
async def connect(tmp_path, caplog):
    """Gives `await connect(*fake_classes, **variables)`. A variable may hold `{url}`, the first fake's."""
    caplog.set_level(logging.DEBUG, logger="vouchflow")
    async with AsyncExitStack() as stack:
        table = SqliteTable(tmp_path / "store.db")
        stack.callback(table.close)

        async def connect(*vendors, **variables):
            fakes = [await stack.enter_async_context(vendor()) for vendor in vendors]
            environment = {name: value for fake in fakes for name, value in fake.environment.items()}
            environment |= {name: value.format(url=fakes[0].url) for name, value in variables.items()}
            guard = UrlGuard(resolver=_resolve_as_public)
            manager = ProviderManager(Settings.from_environment(environment), environment, table, guard=guard)
            stack.push_async_callback(manager.close)
            return Link(manager, fakes)

        yield connect


@pytest.fixture(params=CHAT_VENDORS, ids=lambda vendor: vendor.type)
def chat_vendor(request):
    return request.param


@pytest.fixture
async def chat(connect, chat_vendor):
    return await connect(chat_vendor)
