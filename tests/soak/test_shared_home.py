"""A server and several `vouchflow run` processes on one home."""

import signal
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from tests.cli.command_line import CommandLine
from tests.soak.records import Records, assert_intact, logged_errors
from tests.soak.sizes import bounded, report, sized
from tests.soak.vendors import Vendors, tagged, tagged_element
from tests.support.definitions import ask, ask_each, flow

pytestmark = bounded

TERMINALS = sized(3, 6)
COMMANDS_EACH = sized(1, 10)
ROWS = sized(8, 25)
# Fewer than the processes want, so that each keeps admitting the executions of the others.
SLOTS = "3"

WORKFLOW = flow(
    ask("first", tagged("first")),
    ask_each("each", tagged_element("each"), after=["first"], forEach='{{["oak", "elm", "ash"]}}'),
    ask("last", tagged("last", "{{input.owner}}"), after=["each"]),
    inputSchema={"type": "object", "properties": {"owner": {"type": "string"}, "row": {}}},
)
CALLS = 5


def _beside(server):
    return CommandLine(server.host.home.parent, server.host.environment)


def test_each_process_runs_its_own_executions_and_none_meets_a_lock(own_server):
    with Vendors(seconds=0.01) as vendors, ThreadPoolExecutor(TERMINALS) as threads:
        # Each process asks for a model of its own name, which shows who made each call.
        settings = vendors.environment | {"OPENAI_MODEL": "server", "LOG_LEVEL": "WARNING"}
        server = own_server(**settings, MAX_CONCURRENT_EXECUTIONS=SLOTS)
        vouchflow = _beside(server)
        file = vouchflow.write("workflow.json", WORKFLOW)
        owners = {}

        def use_a_terminal(number):
            for turn in range(COMMANDS_EACH):
                name = f"command-{number}-{turn}"
                rows = vouchflow.write_lines(f"{name}.jsonl", [{"row": row} for row in range(ROWS)])
                batch = ["--each", rows, "--out", f"{name}-results.jsonl"]
                vouchflow("run", file, "--input", f"owner={name}", *batch, OPENAI_MODEL=name)
                for result in vouchflow.read_lines(f"{name}-results.jsonl"):
                    owners[result["executionId"]] = name

        terminals = [threads.submit(use_a_terminal, number) for number in range(TERMINALS)]
        workflow_id = server.ada.save(WORKFLOW)
        while not all(terminal.done() for terminal in terminals):
            owners[server.ada.run(workflow_id, {"owner": "server"})["id"]] = "server"
        for terminal in terminals:
            terminal.result()

    records = Records.of_home(server.host.home)
    records.assert_at_rest()
    assert_intact(server.host.home)
    assert len(set(owners.values())) == TERMINALS * COMMANDS_EACH + 1
    assert {state.id: state.status for state in records.states()} == dict.fromkeys(owners, "succeeded")
    callers = Counter(
        (execution_id, result.tally.model)
        for (execution_id, unit), result in records.results().items()
        if unit != "each"
    )
    assert callers == dict.fromkeys(owners.items(), CALLS)
    assert vendors.total == CALLS * len(owners)
    assert logged_errors(server) == []
    assert "locked" not in server.logs()
    assert (server.host.home / "vouchflow.log").read_text() == ""
    report("One home", commands=TERMINALS * COMMANDS_EACH, at_once=TERMINALS, executions=len(owners))


def test_an_execution_is_taken_over_only_once_its_owner_is_dead(own_server, provider):
    server = own_server()
    vouchflow, gate = _beside(server), provider.hold("two")
    file = vouchflow.write("workflow.json", flow(ask("one"), ask("two", after=["one"])))

    with vouchflow.start("run", file) as owner:
        provider.wait_for("two")
        [started] = server.admin.read("/executions")
        # As after Ctrl-Z: it shows no sign of life while the server sweeps, several times over.
        owner.send_signal(signal.SIGSTOP)
        time.sleep(sized(2.5, 30))
        assert provider.prompts() == ["one", "two"]
    gate.open()

    assert server.admin.finish(started["id"])["status"] == "succeeded"
    assert provider.prompts() == ["one", "two", "two"]
    Records.of_home(server.host.home).assert_at_rest()
