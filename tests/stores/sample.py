"""A small store with every kind of record, and everything that its owner can read from it.

When the format changes, `python -m tests.stores.sample` adds a folder for the new one. Old folders never change.
"""

import asyncio
import base64
import gzip
import json
import tempfile
from contextlib import asynccontextmanager
from datetime import UTC, datetime
from pathlib import Path

from pydantic_core import to_jsonable_python

from vouchflow.base.settings import Settings
from vouchflow.local.blobs import FileBlobs
from vouchflow.local.dispatcher import TaskDispatcher
from vouchflow.local.presence import Presence
from vouchflow.local.table import SqliteTable
from vouchflow.local.timers import StoredTimers
from vouchflow.providers.manager import ProviderManager
from vouchflow.service.assembly import Service
from vouchflow.service.callers import Caller
from vouchflow.service.paging import PageRequest
from vouchflow.service.schedules import ScheduleRequest
from vouchflow.storage import rollups
from vouchflow.storage.format import FORMAT, migrate

HERE = Path(__file__).parent
OWNER = Caller("ada", "admin", "req-sample")
EVERYTHING = PageRequest(limit=100)

DEFINITION = {
    "name": "Sample 京都",
    "budgetUsd": 1,
    "inputSchema": {"type": "object", "properties": {"paper": {"type": "string", "format": "file"}}},
    "steps": [
        {
            "id": "find",
            "capability": "web.search",
            "input": {"query": "tin", "count": 2},
            "cacheSeconds": 31_536_000,
        },
        {
            "id": "notes",
            "capability": "llm.generate",
            "dependsOn": ["find"],
            "forEach": "{{steps.find.output.results}}",
            "input": {"prompt": "Cite {{item.url}}", "attachments": [{"file": "{{input.paper}}"}]},
            "verification": {"criteria": [{"type": "urls_in_step", "path": "text", "sourceStep": "find"}]},
        },
        {"id": "large", "capability": "text.rerank", "input": {"query": "q", "documents": ["tin " * 17_000]}},
        {
            "id": "mended",
            "capability": "llm.generate",
            "continueOnError": True,
            "input": {"prompt": "Say it"},
            "verification": {"repair": 1, "criteria": [{"type": "contains", "path": "text", "value": "§"}]},
        },
        {
            "id": "never",
            "capability": "web.search",
            "input": {"query": "q"},
            "when": [{"type": "required", "path": "input.paper", "not": True}],
        },
        {"id": "ask", "capability": "human.approve", "dependsOn": ["notes"], "input": {"message": "Send?"}},
    ],
    "output": "{{steps.notes.output.items[*].text}}",
}


@asynccontextmanager
async def serving(table, folder):
    """The service over any table, with the blobs in `folder`. It runs steps as tasks, and never sweeps."""
    await migrate(table)
    environment = {
        "VOUCHFLOW_PROVIDER_MOCK_OUTPUT_USD_PER_MTOK": "1",
        "VOUCHFLOW_PROVIDER_MOCK_INPUT_USD_PER_MTOK": "1",
    }
    settings = Settings.from_environment({"ENABLE_MOCK_PROVIDERS": "true"})
    with tempfile.TemporaryDirectory() as scratch:
        presence = Presence(Path(scratch))
        dispatcher, providers = TaskDispatcher(presence), ProviderManager(settings, environment, table)
        blobs = FileBlobs(folder / "blobs")
        dispatcher.service = Service(settings, table, blobs, dispatcher, StoredTimers(table), providers)
        try:
            yield dispatcher.service
        finally:
            await dispatcher.close(10)
            presence.leave()


async def fill(service):
    await service.tokens.create(OWNER, OWNER.name, "admin")
    paper = await service.files.upload(OWNER, "paper.txt", "text/plain", "Tin melts at 232 °C.".encode())
    workflow = await service.workflows.create(OWNER, DEFINITION | {"name": "First name"})
    await service.workflows.replace(OWNER, workflow.id, DEFINITION)

    async def waiting(execution_id):
        assert (await service.executions.get(OWNER, execution_id, wait=60)).status == "waiting"
        return execution_id

    for approved in (True, False):
        execution_id = await service.executions.start(
            OWNER, workflow.id, {"paper": paper}, idempotency_key=str(approved)
        )
        await service.executions.decide(OWNER, await waiting(execution_id), "ask", approved, "A comment.")
    await service.executions.cancel(
        OWNER, await waiting(await service.executions.resume(OWNER, execution_id))
    )
    request = ScheduleRequest(cron="0 9 * * MON", timezone="Europe/Berlin", input={"paper": paper})
    schedule = await service.schedules.create(OWNER, workflow.id, request)
    await service.schedules.tick(schedule.id, datetime(2027, 1, 4, 8, tzinfo=UTC))
    await waiting((await service.schedules.get(OWNER, schedule.id)).recent_ticks[0].execution_id)


async def read_all(service):
    (workflow,) = (await service.workflows.list(OWNER, EVERYTHING)).items
    seen = {
        "me": await service.access.me(OWNER),
        "versions": [await service.workflows.get(OWNER, workflow.id, version) for version in (1, 2)],
        "schedules": [
            each.model_dump(exclude={"next_run_at"})
            for each in (await service.schedules.list(OWNER, EVERYTHING)).items
        ],
        "tokens": await service.tokens.list(OWNER, EVERYTHING),
        "audit": await service.audit.list(OWNER, EVERYTHING),
        "rollups": await rollups.since(service.store.table, 0),
        "executions": [],
        "steps": [],
        "verifications": [],
    }
    for listed in (await service.executions.list(OWNER, EVERYTHING)).items:
        execution = await service.executions.get(OWNER, listed.id)
        seen["executions"].append(execution)
        for step in execution.steps:
            for index in [None, *range(step.elements.total if step.elements else 0)]:
                detail = await service.executions.step(OWNER, execution.id, step.id, index)
                seen["steps"].append(detail)
                if detail.verification_id:
                    seen["verifications"].append(
                        await service.executions.verification(OWNER, detail.verification_id)
                    )
    return to_jsonable_python(seen)


async def _record(table, folder):
    async with serving(table, folder) as service:
        await fill(service)
        expected = json.dumps(await read_all(service), ensure_ascii=False).encode()
    (folder / "expected.json.gz").write_bytes(gzip.compress(expected, mtime=0))


async def main():
    from tests.support.emulator import running_emulator

    sqlite, dynamodb = HERE / f"format-{FORMAT}/sqlite", HERE / f"format-{FORMAT}/dynamodb"
    sqlite.mkdir(parents=True)
    dynamodb.mkdir()
    table = SqliteTable(sqlite / "store.sqlite3")
    await _record(table, sqlite)
    table.close()
    (sqlite / "store.lock").unlink(missing_ok=True)
    with running_emulator() as emulator:
        await _record(emulator.new_table(), dynamodb)
        client = emulator.client("dynamodb")
        items = client.scan(TableName=client.list_tables()["TableNames"][0])["Items"]
        lines = [
            json.dumps({"Item": item}, default=lambda data: base64.b64encode(data).decode()) for item in items
        ]
        (dynamodb / "items.jsonl.gz").write_bytes(gzip.compress("\n".join(lines).encode(), mtime=0))


if __name__ == "__main__":
    asyncio.run(main())
