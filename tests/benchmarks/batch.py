"""A batch's memory at two sizes, and a batch that is killed halfway and run again.

python -m tests.benchmarks.batch [--rows 10000]
"""

import argparse
import asyncio
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.cli.command_line import CommandLine
from tests.cli.workflows import taking
from tests.support.definitions import ask, flow, text_of
from vouchflow import Vouchflow

COMMAND = ("run", "w.json", "--each", "rows.csv", "--out", "out.jsonl", "--mock")


def prepared(folder, rows):
    command_line = CommandLine(folder, {})
    schema = taking(["number"], number={"type": "integer"}, text={"type": "string"})
    command_line.write("w.json", flow(ask("a", "{{input.text}}"), inputSchema=schema, output=text_of("a")))
    command_line.write(
        "rows.csv", "number,text\n" + "".join(f"{n},row {n} {'x' * 1000}\n" for n in range(rows))
    )
    return command_line


def measure(command_line):
    """The seconds and the peak memory, in MB, of one run."""
    began = time.perf_counter()
    with command_line.start(*COMMAND) as process:
        peak = 0
        # The kernel's own figure for a child would include what this process held when it started it.
        while process.poll() is None:
            usage = subprocess.run(["ps", "-o", "rss=", "-p", str(process.pid)], capture_output=True).stdout
            peak = max(peak, int(usage or 0))
            time.sleep(0.1)
        command_line.finish(process)
    return time.perf_counter() - began, peak / 1024


async def count_executions(home):
    async with Vouchflow.local(home, environment={}, recover="none") as client:
        return sum([1 async for _ in client.executions()])


def kill_halfway(command_line, rows):
    with command_line.start(*COMMAND) as process:
        next(line for line in process.stderr if f"{-(-rows // 2):,} of" in line)
        process.kill()
    skipped = command_line(*COMMAND).stderr.splitlines()[0]
    results = [(each["input"]["number"], each["status"]) for each in command_line.read_lines("out.jsonl")]
    executions = asyncio.run(count_executions(command_line.home))
    print(f"Killed halfway and run again. {skipped} {len(results):,} results from {executions:,} executions.")
    return results == [(number, "succeeded") for number in range(rows)] and executions == rows


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=10_000)
    rows = parser.parse_args().rows
    with tempfile.TemporaryDirectory() as scratch:
        for size in (rows // 10, rows // 2, rows):
            seconds, megabytes = measure(prepared(Path(scratch, str(size)), size))
            print(
                f"{size:>7,} rows  {seconds:6.1f} s  {size / seconds:5.0f} rows/s  peak memory {megabytes:.1f} MB"
            )
        if not kill_halfway(prepared(Path(scratch, "killed"), rows), rows):
            sys.exit("A row was lost, repeated or out of order.")


if __name__ == "__main__":
    main()
