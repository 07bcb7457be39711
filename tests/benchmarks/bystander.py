"""Another user of a server, in a process of their own, who makes one small request after another."""

import os
import select
import subprocess
import sys
import time
from contextlib import contextmanager

from scripts.aws_tools import ROOT
from tests.support.client import Client

_PAUSE_SECONDS = 0.005


@contextmanager
def standing_by(url, token):
    """Gives a function that awaits `run()`, and gives the seconds that their slowest request took meanwhile."""
    command, environment = [sys.executable, "-m", __name__, url], {"TOKEN": token}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, cwd=ROOT, env=environment, text=True, **pipes) as process:

        def tell(word):
            print(word, file=process.stdin, flush=True)
            return process.stdout.readline()

        async def longest_wait(run):
            tell("start")
            await run()
            return float(tell("stop"))

        yield longest_wait


def _ask(client):
    while sys.stdin.readline():
        print("started", flush=True)
        waits = []
        while not waits or not select.select([sys.stdin], [], [], _PAUSE_SECONDS)[0]:
            started = time.perf_counter()
            client.get("/me").raise_for_status()
            waits.append(time.perf_counter() - started)
        sys.stdin.readline()
        print(max(waits), flush=True)


if __name__ == "__main__":
    with Client(sys.argv[1], token=os.environ["TOKEN"]) as signed_in:
        _ask(signed_in)
