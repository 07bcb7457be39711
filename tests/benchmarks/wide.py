"""Every capability, route and command, at its usual size and at ten times that.

Providers are fakes that answer at once over real HTTP, so the times are the product's own. A growth of
up to 10 is linear. With --aws, the capabilities and routes run on the emulator's Lambda functions instead.
"""

import asyncio
import time
from contextlib import AsyncExitStack, contextmanager
from statistics import median

from tests.benchmarks.harness import UNLIMITED, heading, ms, options, row, scratch, watching_the_loop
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
    """The median of the time, and of the longest stall of this process's event loop."""
    samples = []
    for _ in range(rounds):
        async with watching_the_loop() as loop:
            started = time.perf_counter()
            await run()
            seconds = time.perf_counter() - started
        samples.append((seconds, loop.stall))
    return [*map(median, zip(*samples, strict=True))]


async def time_executions(given, settings, folder, url, token):
    clients = {"Lambda" if given.aws else "HTTP": Vouchflow.remote(url, token)}
    if not given.aws:
        clients["Python"] = Vouchflow.local(folder / "in-process", environment=settings)
    heading("Execution", "Sizes", *clients, *([] if given.aws else ["Longest stall of the event loop"]))
    rounds = 1 if given.aws or given.shrink > 1 else 3
    async with AsyncExitStack() as opened:
        for client in clients.values():
            await opened.enter_async_context(client)
        for workload in WORKLOADS:
            if given.named not in workload.name or (given.aws and not workload.fits_the_emulator):
                continue
            sizes, cells = both_sizes(workload.large, given.shrink), []
            for client in clients.values():
                runs = [await workload.prepare(client, size, folder) for size in sizes]
                await runs[0]()  # Imports and cold starts have a benchmark of their own.
                (usual, _), (large, stall) = [await measure(run, rounds) for run in runs]
                cells.append(growth(usual, large))
            row(workload.name, "{:,}, {:,}".format(*sizes), *cells, *([] if given.aws else [ms(stall)]))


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
