"""A tour of every command, on records of one size. Each is timed from the start of its process."""

import json
import resource
import time
from typing import NamedTuple

from tests.benchmarks.material import prose, records
from tests.benchmarks.workloads.records import report, report_input
from tests.support.definitions import approval, ask, flow, text_of
from vouchflow.cli.main import COMMANDS, load_command
from vouchflow.workflow.documents import to_yaml

_HELLO = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "tour", "version": "1"}}


class Cost(NamedTuple):
    seconds: float
    cpu: float


def every_command():
    for name in COMMANDS:
        yield from [f"{name} {child}" for child in getattr(load_command(name), "commands", ())] or [name]


def _clocks():
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.perf_counter(), used.ru_utime + used.ru_stime


class Tour:
    def __init__(self, vouchflow, size):
        self.vouchflow, self.size = vouchflow, size
        self.costs = {}

    def take(self):
        """The cost of each command."""
        for part in (self._housekeeping, self._workflows, self._approvals, self._rows, self._servers):
            part()
        missed = set(every_command()) - self.costs.keys()
        assert not missed, f"Not on the tour: {missed}"
        return self.costs

    def run(self, command, *arguments, **options):
        began = _clocks()
        done = self.vouchflow(*command.split(), *arguments, **options)
        self._note(command, began)
        return done.stdout

    def _note(self, name, began):
        self.costs[name] = Cost(*(now - then for now, then in zip(_clocks(), began, strict=True)))

    def _housekeeping(self):
        for command in ("--help", "migrate", "new", "schema", "providers list", "providers probe"):
            self.run(command)
        self.run("providers check", "tavily")
        self.run("setup", stdin="LOG_LEVEL=INFO\n")
        self.run("token create", "ada")
        self.run("token list")
        self.run("token revoke", "ada")

    def _workflows(self):
        definition, write = report(self.size), self.vouchflow.write
        file, name = write("report.yaml", to_yaml(definition)), definition["name"]
        values = "--input-file", write("input.yaml", to_yaml(report_input(self.size)))
        for number in range(self.size):
            write(f"flows/{number}.yaml", to_yaml(report(5) | {"name": f"Copy {number}"}))
        self.run("validate", file)
        self.run("push", file, "flows")
        self.run("pull", name)
        self.run("run", file, *values)
        execution_id = json.loads(self.run("run --json", file, *values))["id"]
        self.run("executions show", execution_id)
        self.run("executions resume", execution_id)
        schedule_id = json.loads(self.run("schedules add", name, "0 0 29 2 *", *values, "--json"))["id"]
        self.run("schedules list")
        self.run("schedules remove", schedule_id)

    def _approvals(self):
        file = self.vouchflow.write("review.json", flow(approval(input={"data": "{{input.rows}}"})))
        for command in ("approve", "reject", "cancel"):
            waiting = self.vouchflow.json("run", file, "--input-file", "input.yaml", status=1)
            self.run(f"executions {command}", waiting["id"])

    def _rows(self):
        step = ask("a", "{{input.place}}: {{input.note}}")
        file = self.vouchflow.write("row.json", flow(step, name="Row", output=text_of("a")))
        rows = records(20 * self.size)
        note = prose(1).replace('"', '""')
        self.vouchflow.write(
            "rows.csv", "place,note\n" + "".join(f'{each["place"]},"{note}"\n' for each in rows)
        )
        self.run("run --each", "rows.csv", file, "--out", "results.csv")
        cases = (
            {
                "input": {"place": each["place"], "note": note},
                "expect": [{"type": "contains", "path": "output", "value": each["place"]}],
            }
            for each in rows[: 4 * self.size]
        )
        self.run("eval", file, self.vouchflow.write_lines("cases.jsonl", cases))
        self.run("executions list", "--limit", str(4 * self.size))

    def _servers(self):
        """Until they say where they listen, or have listed their tools."""
        for command, *arguments in (("serve", "--no-open"), ("providers serve",)):
            began = _clocks()
            with self.vouchflow.start(*command.split(), "--port", "0", *arguments) as server:
                assert any("http://" in line for line in server.stdout), server.stderr.read()
            self._note(command, began)
        began = _clocks()
        with self.vouchflow.start("mcp") as server:
            for message in (
                {"id": 1, "method": "initialize", "params": _HELLO},
                {"method": "notifications/initialized"},
                {"id": 2, "method": "tools/list"},
            ):
                print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)
                reply = "id" in message and json.loads(server.stdout.readline())
            assert len(reply["result"]["tools"]) > self.size
        self._note("mcp", began)
