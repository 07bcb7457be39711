"""DBOS on SQLite (WAL, FULL), with one connection, which spares its writers SQLite's busy waits."""

import asyncio
import sys
import time

import sqlalchemy
from dbos import DBOS

from tests.benchmarks.engines.graphs import GRAPHS, TEXT
from tests.benchmarks.engines.worker import (
    BE_DURABLE,
    DURABILITY,
    FULLY_DURABLE,
    each_step_when_ready,
    obey,
    obey_in_threads,
)

_connections = []


@sqlalchemy.event.listens_for(sqlalchemy.Engine, "connect")
def _be_durable(connection, _):
    connection.executescript(BE_DURABLE)
    _connections.append(connection)


@DBOS.step()
def blocking_step(text, ms):
    if ms:
        time.sleep(ms / 1000)
    return text


@DBOS.workflow()
def one_after_another(name):
    """With steps that take no time, running them in turn is quicker than running them at once."""
    for node in GRAPHS[name].values():
        blocking_step(TEXT, node.ms)


@DBOS.step()
async def async_step(text, ms):
    if ms:
        await asyncio.sleep(ms / 1000)
    return text


@DBOS.workflow()
async def each_when_ready(name):
    return await each_step_when_ready(GRAPHS[name], async_step)


if __name__ == "__main__":
    folder, variant = sys.argv[1:]
    url = f"sqlite:///{folder}/store.sqlite"
    DBOS(config={"name": "bench", "system_database_url": url, "sys_db_pool_size": 1, "log_level": "ERROR"})
    DBOS.launch()
    if variant == "async":
        asyncio.run(obey(each_when_ready))
    else:
        obey_in_threads(one_after_another)
    assert _connections[-1].execute(DURABILITY).fetchone() == FULLY_DURABLE
    DBOS.destroy()
