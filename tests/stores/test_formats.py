"""A store of every format so far opens, whole. No later release may change these stores or drop this test."""

import base64
import gzip
import json
import shutil

import pytest

from tests.stores.sample import HERE, OWNER, read_all, serving
from vouchflow.local.table import SqliteTable
from vouchflow.storage.format import FORMAT


@pytest.fixture(params=range(1, FORMAT + 1))
def stored_format(request):
    return HERE / f"format-{request.param}"


@pytest.fixture(params=["sqlite", pytest.param("dynamodb", marks=pytest.mark.aws)])
def store(request, stored_format, tmp_path):
    folder = shutil.copytree(stored_format / request.param, tmp_path / "store")
    if request.param == "sqlite":
        table = SqliteTable(folder / "store.sqlite3")
        yield table, folder
        table.close()
        return
    from tests.support.emulator import running_emulator

    with running_emulator() as emulator:
        table, client = emulator.new_table(), emulator.client("dynamodb")
        for line in gzip.decompress((folder / "items.jsonl.gz").read_bytes()).splitlines():
            item = json.loads(line)["Item"]
            if "body" in item:
                item["body"]["B"] = base64.b64decode(item["body"]["B"])
            client.put_item(TableName=client.list_tables()["TableNames"][0], Item=item)
        yield table, folder


def without_additions(found, expected):
    """A later release may tell more, but never less or otherwise."""
    if isinstance(found, dict) and isinstance(expected, dict):
        return {key: without_additions(found[key], expected[key]) for key in expected if key in found}
    if isinstance(found, list) and isinstance(expected, list) and len(found) == len(expected):
        return list(map(without_additions, found, expected))
    return found


async def test_a_store_opens_whole_and_goes_on_working(store):
    table, folder = store
    expected = json.loads(gzip.decompress((folder / "expected.json.gz").read_bytes()))
    async with serving(table, folder) as service:
        assert without_additions(await read_all(service), expected) == expected

        waiting, _, rejected, approved = expected["executions"]
        executions = service.executions
        assert (
            await executions.start(OWNER, approved["workflowId"], approved["input"], idempotency_key="True")
            == approved["id"]
        )
        assert (await executions.cancel(OWNER, waiting["id"])).status == "cancelled"
        resumed = await executions.get(OWNER, await executions.resume(OWNER, rejected["id"]), wait=60)
        assert [step.id for step in resumed.steps if step.reused] == ["find", "notes", "large"]
