"""The resident memory of `vouchflow serve` over 10,000 executions that are started and read through HTTP.

Each searches, has a model write, and traces the citations, through the real adapters and the largest SDK.
"""

import re
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

from tests.benchmarks.harness import UNLIMITED, heading, options, row, scratch
from tests.benchmarks.vendors import running_vendors
from tests.cli.command_line import CommandLine
from tests.support.client import Client
from tests.support.definitions import ask, flow, search
from tests.support.waiting import until

EXECUTIONS = 10_000
EXECUTIONS_A_WORKFLOW = 20
CLIENTS = 10

_TRACED = {"criteria": [{"type": "urls_in_step", "path": "text", "sourceStep": "find"}]}
_DEFINITION = flow(
    search("find", "{{input.topic}}"),
    ask(
        "write",
        "{{input.topic}}: {{steps.find.output.results[*].url}}",
        after=["find"],
        provider="anthropic",
        verification=_TRACED,
    ),
    inputSchema={"type": "object", "properties": {"topic": {"type": "string"}}},
)


def megabytes(process):
    return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(process.pid)])) * 1024 / 1e6


def work(client, number):
    """Many workflows, so that whatever is kept for each would show too."""
    workflow_id = client.save(_DEFINITION | {"name": f"Note {number}"})
    for run in range(EXECUTIONS_A_WORKFLOW):
        execution = client.run(workflow_id, {"topic": f"Topic {number}.{run}"})
        assert execution["status"] == "succeeded", execution["error"]
    client.read("/executions")


def measure(server, client, executions):
    heading("Executions", "Resident memory", "After")
    row(0, f"{megabytes(server):.1f} MB", "")
    workflows, started, sizes = executions // EXECUTIONS_A_WORKFLOW, time.perf_counter(), []
    with ThreadPoolExecutor(CLIENTS) as clients:
        for done, _ in enumerate(clients.map(lambda number: work(client, number), range(workflows)), 1):
            if done % (workflows // 10) == 0:
                sizes.append(megabytes(server))
                row(
                    done * EXECUTIONS_A_WORKFLOW,
                    f"{sizes[-1]:.1f} MB",
                    f"{time.perf_counter() - started:.0f} s",
                )
    print(
        f"\nThe most was {max(sizes):.1f} MB. Over the second half it changed by {sizes[-1] - sizes[4]:+.1f} MB."
    )


def main():
    shrink = options(__doc__).parse_args().shrink
    with scratch() as folder, running_vendors() as vendors, (folder / "server.log").open("w+") as log:
        vouchflow = CommandLine(folder, vendors | UNLIMITED)
        token = vouchflow("token").stdout.strip()
        with vouchflow.start("serve", "--port", "0", "--no-open", streams=log) as server:
            url = until(
                lambda: re.search(r"http://[\d.:]+", (folder / "server.log").read_text()), "the server"
            )
            with Client(url[0], token=token) as client:
                measure(server, client, EXECUTIONS // shrink)


if __name__ == "__main__":
    main()
