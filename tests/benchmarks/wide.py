"""Every capability, route and command, at its usual size and at ten times that.

Providers are fakes that answer at once over real HTTP, so the times are the product's own. A growth of
up to 10 is linear. With --aws, the capabilities and routes run on the emulator's Lambda functions instead.
"""

import asyncio
import time
from contextlib import AsyncExitStack, contextmanager
from statistics import median

from tests.benchmarks.bystander import standing_by
from tests.benchmarks.harness import UNLIMITED, heading, ms, options, row, scratch
from tests.benchmarks.vendors import running_vendors
from tests.benchmarks.workloads import records, routes
from tests.benchmarks.workloads.commands import Tour
from tests.benchmarks.workloads.executions import WORKLOADS
from tests.cli.command_line import CommandLine
from tests.support.client import Client
from tests.support.local_server import LocalServer
from vouchflow import Vouchflow
from vouchflow.base import limits
from vouchflow.local.home import Home
from vouchflow.workflow.definition import CONTRACTS

PARTS = ("executions", "routes", "commands")


def both_sizes(large, shrink):
    return max(large // shrink // 10, 1), large // shrink


def growth(usual, large):
    return f"{ms(usual)}, {ms(large)} ({large / usual:.1f}x)"


@contextmanager
def deployment(settings, folder, on_aws):
    """Gives its URL and an admin's token."""
    if on_aws:
        from tests.support.stack import running_stack

        with running_stack(settings) as stack:
            yield stack.url, stack.token
    else:
        with LocalServer(folder, settings) as server:
            yield server.url, Home(server.home).token()


async def measure(run, rounds):
    samples = []
    for _ in range(rounds):
        started = time.perf_counter()
        await run()
        samples.append(time.perf_counter() - started)
    return median(samples)


async def time_executions(given, settings, folder, url, token):
    """The last column is the slowest reply that another user of the server got, at the larger size."""
    remote = Vouchflow.remote(url, token)
    clients = {"Lambda" if given.aws else "HTTP": remote}
    if not given.aws:
        clients["Python"] = Vouchflow.local(folder / "in-process", environment=settings)
    heading("Execution", "Sizes", *clients, *([] if given.aws else ["Longest wait of another request"]))
    rounds = 1 if given.aws or given.shrink > 1 else 3
    async with AsyncExitStack() as opened:
        for client in clients.values():
            await opened.enter_async_context(client)
        longest_wait = None if given.aws else opened.enter_context(standing_by(url, token))
        for workload in WORKLOADS:
            if given.named not in workload.name or (given.aws and not workload.fits_the_emulator):
                continue
            sizes, cells, waits = both_sizes(workload.large, given.shrink), [], []
            for client in clients.values():
                usual, large = [await workload.prepare(client, size, folder) for size in sizes]
                await usual()  # Imports and cold starts have a benchmark of their own.
                cells.append(growth(await measure(usual, rounds), await measure(large, rounds)))
                if longest_wait and client is remote:
                    waits.append(ms(await longest_wait(large)))
            row(workload.name, "{:,}, {:,}".format(*sizes), *cells, *waits)
        if not given.named:
            used = {
                step["capability"] async for each in remote.workflows() for step in each.definition["steps"]
            }
            assert used == CONTRACTS.keys(), f"Without a workload: {CONTRACTS.keys() - used}"


def time_routes(given, sizes, url, token):
    rounds, tours = 1 if given.aws or given.shrink > 1 else 5, []
    with Client(url, token=token) as client:
        routes.tour(client, 1)
        for size in sizes:
            routes.fill_lists(client, size)
            tours.append([routes.tour(client, size) for _ in range(rounds)])
    heading("Route", "Lambda" if given.aws else "HTTP")
    for route in routes.ROUTES:
        row(f"`{route}`", growth(*(median(each[route] for each in samples) for samples in tours)))
    print(f"\nAt the larger size a page has {sizes[1]} records, and a file {40 * sizes[1]:,} KB.")


def time_commands(sizes, settings, folder):
    usual, large = (
        Tour(CommandLine(_made(folder / f"size-{size}"), settings), size).take() for size in sizes
    )
    heading("Command", "From process start", "CPU")
    for command in usual:
        row(f"`vouchflow {command}`", *map(growth, usual[command], large[command]))
    size = sizes[1]
    print(f"\nThe larger has a push of {size + 1} files, a batch of {20 * size:,} rows, {4 * size} cases.")


def _made(folder):
    folder.mkdir()
    return folder


def main():
    parser = options(__doc__)
    parser.add_argument("--aws", action="store_true", help="on the emulated stack")
    parser.add_argument("--only", choices=PARTS)
    parser.add_argument("--named", default="", metavar="TEXT", help="only executions with this in their name")
    given = parser.parse_args()
    parts = [given.only] if given.only else PARTS[: 2 if given.aws else 3]
    sizes = both_sizes(limits.STEPS, given.shrink)

    with scratch() as folder, running_vendors() as vendors:
        settings = vendors | UNLIMITED
        with deployment(settings, folder, given.aws) as (url, token):
            if "executions" in parts:
                asyncio.run(time_executions(given, settings, folder, url, token))
            if parts != ["executions"]:
                print(f"\nRoutes and commands work on {', then on '.join(map(records.describe, sizes))}.")
            if "routes" in parts:
                time_routes(given, sizes, url, token)
        if "commands" in parts:
            time_commands(sizes, settings, folder)


if __name__ == "__main__":
    main()
