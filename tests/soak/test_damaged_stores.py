"""A full disk, a store from a newer release, and a corrupt store."""

import json
import random
import resource
import shutil
import sqlite3
import time
from contextlib import closing

import pytest

from tests.cli.command_line import CommandLine
from tests.soak.capped import cap
from tests.soak.records import Records, assert_intact, query, store_of
from tests.soak.sizes import bounded, report, sized
from tests.support.client import error
from tests.support.definitions import ask, flow, text_of
from vouchflow.base.errors import UnavailableError
from vouchflow.local.deployment import local_caller, open_local
from vouchflow.local.home import Home
from vouchflow.service.paging import PageRequest
from vouchflow.storage.format import FORMAT

pytestmark = bounded

PAGE_BYTES = 4096
LONG = "and so on " * 7000
WORKFLOW = flow(ask("one"), ask("two", f"two {text_of('one')}", after=["one"]))
COMMANDS = [("run", "workflow.json", "--mock"), ("serve", "--port", "0", "--no-open"), ("migrate",)]


def _fill_the_disk(process):
    """No file of the process can grow, which it cannot tell from a disk that is full."""
    cap(process.pid, resource.RLIMIT_FSIZE, 0)


@pytest.mark.parametrize("answer", ["short", LONG], ids=["an answer in a row", "an answer in a file"])
def test_a_server_on_a_full_disk_says_so_and_keeps_the_answer_it_paid_for(own_server, provider, answer):
    server = own_server()
    provider.on("one", answer)
    gate = provider.hold("one")
    workflow_id = server.ada.save(WORKFLOW)
    started = server.ada.start(workflow_id)
    [call] = provider.wait_for("one")

    _fill_the_disk(server.host.process)
    before = Records.of_home(server.host.home).rows
    gate.open()
    refusal = error(server.ada.post(f"/workflows/{workflow_id}/executions", json={"input": {}}), 503)
    time.sleep(sized(1, 20))

    assert "free space" in refusal["message"]
    assert call.request.answered
    assert Records.of_home(server.host.home).rows == before

    cap(server.host.process.pid, resource.RLIMIT_FSIZE)

    assert server.ada.finish(started)["status"] == "succeeded"
    assert provider.prompts() == ["one", f"two {answer}"]
    assert len(server.ada.read("/executions")) == 1
    assert list(server.host.home.rglob(".partial-*")) == []
    Records.of_home(server.host.home).assert_at_rest()
    assert_intact(server.host.home)


def test_a_command_on_a_full_disk_says_so_and_keeps_what_it_had_stored(tmp_path, provider):
    vouchflow, gate = CommandLine(tmp_path, provider.environment), provider.hold("two*")
    file = vouchflow.write("workflow.json", WORKFLOW)

    with vouchflow.start("run", file) as process:
        provider.wait_for("two*")
        _fill_the_disk(process)
        gate.open()
        assert "free space" in vouchflow.finish(process, status=1).stderr

    assert_intact(vouchflow.home)
    [cut_short] = Records.of_home(vouchflow.home).states()
    assert vouchflow.json("executions", "show", cut_short.id)["steps"][0]["status"] == "succeeded"


@pytest.fixture
async def used_home(tmp_path):
    """A home in which a few executions have run, and that no process has open."""
    async with open_local(Home(tmp_path / "home"), mock=True, environment={}) as service:
        user = local_caller()
        workflow = await service.workflows.create(user, WORKFLOW)
        for number in range(10):
            started = await service.executions.start(user, workflow.id, {"notes": LONG * (number % 2)})
            await service.executions.get(user, started, wait=25)
    return tmp_path / "home"


def _change(home, statement, *values):
    with closing(sqlite3.connect(store_of(home))) as connection, connection:
        connection.execute(statement, values)


def _newer_format(home):
    stamp = json.dumps({"format": FORMAT + 1, "addedLater": True}).encode()
    _change(home, "UPDATE rows SET body = ? WHERE partition = 'store' AND sort = 'format'", stamp)


def _newer_layout(home):
    _change(home, "PRAGMA user_version = 1000")


def _overwritten(home):
    store_of(home).write_bytes(random.Random(0).randbytes(20 * PAGE_BYTES))


def _cut_short(home):
    content = store_of(home).read_bytes()
    store_of(home).write_bytes(content[: len(content) // 2])


def _blanked(home):
    content = store_of(home).read_bytes()
    store_of(home).write_bytes(content[:PAGE_BYTES].ljust(len(content), b"\0"))


def _data_in(home):
    return {path: path.read_bytes() for path in [store_of(home), *home.glob("blobs/*/*/*")]}


DAMAGES = {
    _newer_format: "newer release",
    _newer_layout: "newer release",
    _overwritten: "is damaged",
    _cut_short: "is damaged",
    _blanked: "is damaged",
}


@pytest.mark.parametrize(
    ("damage", "command"),
    [
        (damage, command)
        for number, damage in enumerate(DAMAGES)
        for command in sized([COMMANDS[number % len(COMMANDS)]], COMMANDS)
    ],
    ids=lambda value: value[0] if isinstance(value, tuple) else value.__name__.strip("_"),
)
def test_a_store_that_cannot_be_opened_is_named_and_left_as_it_is(used_home, damage, command):
    vouchflow = CommandLine(used_home.parent, {})
    vouchflow.write("workflow.json", WORKFLOW)
    damage(used_home)
    before = _data_in(used_home)

    assert DAMAGES[damage] in " ".join(vouchflow(*command, status=1).stderr.split())
    assert _data_in(used_home) == before


async def _read_everything(home):
    user, page = local_caller(), PageRequest()
    async with open_local(Home(home), mock=True, environment={}, recover="none") as service:
        await service.workflows.list(user, page)
        await service.audit.list(user, page)
        await service.metrics.read(user)
        listed = await service.executions.list(user, page)
        return [await service.executions.get(user, each.id) for each in listed.items]


async def _refusal_or_same(home, whole):
    """Gives whether the damage was met."""
    before = _data_in(home)
    try:
        assert await _read_everything(home) == whole
        return False
    except UnavailableError as refusal:
        assert refusal.code == "store_corrupt", refusal.message  # noqa: PT017
        return True
    finally:
        assert _data_in(home) == before


@pytest.mark.parametrize("filling", ["zeros", "noise"])
async def test_damage_to_any_one_page_is_reported_if_it_is_read(used_home, tmp_path, filling):
    whole, content, chance = (
        await _read_everything(used_home),
        store_of(used_home).read_bytes(),
        random.Random(0),
    )
    starts = range(0, len(content), PAGE_BYTES)
    met = 0

    for start in starts:
        home = shutil.copytree(used_home, tmp_path / f"copy-{start}")
        page = bytes(PAGE_BYTES) if filling == "zeros" else chance.randbytes(PAGE_BYTES)
        store_of(home).write_bytes(content[:start] + page + content[start + PAGE_BYTES :])
        met += await _refusal_or_same(home, whole)

    assert met > len(starts) / 2
    report(f"Pages of {filling}", pages=len(starts), reported=met, never_read=len(starts) - met)


@pytest.mark.parametrize("content", [None, b"", b'{"notes": "and so'], ids=["gone", "empty", "cut short"])
async def test_a_damaged_file_is_reported(used_home, content):
    whole = await _read_everything(used_home)
    blob = next(used_home.glob("blobs/*/*/*"))
    blob.unlink() if content is None else blob.write_bytes(content)

    assert await _refusal_or_same(used_home, whole)


async def test_a_damaged_record_of_any_kind_is_reported(used_home):
    whole = await _read_everything(used_home)
    kinds = query(
        used_home, "SELECT rowid, body FROM rows WHERE length(body) > 2 GROUP BY substr(body, 1, 6)"
    )
    met = 0

    for rowid, body in kinds:
        _change(used_home, "UPDATE rows SET body = ? WHERE rowid = ?", body[:-3], rowid)
        met += await _refusal_or_same(used_home, whole)
        _change(used_home, "UPDATE rows SET body = ? WHERE rowid = ?", body, rowid)

    assert met >= 5
