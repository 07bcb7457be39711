"""Runs `vouchflow` as its user does: in a process of its own, from a pipe or at a terminal."""

import json
import os
import pty
import re
import select
import subprocess
import sys
from contextlib import contextmanager, suppress

from tests.support.waiting import PATIENCE_SECONDS, until

PROGRAM = (sys.executable, "-P", "-m", "vouchflow")


class CommandLine:
    def __init__(self, folder, settings):
        self.folder = folder
        self.home = folder / "home"
        # Nothing is inherited, so that a developer's own keys can never be spent.
        self.environment = {"VOUCHFLOW_HOME": str(self.home), "LANG": "C.UTF-8", "TZ": "UTC", **settings}

    def write(self, name, content):
        """Make a file of bytes, of text, or of anything else as JSON."""
        if not isinstance(content, str | bytes):
            content = json.dumps(content, indent=2)
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    def write_lines(self, name, objects):
        return self.write(name, "".join(f"{json.dumps(each)}\n" for each in objects))

    def read_lines(self, name):
        return [json.loads(line) for line in (self.folder / name).read_bytes().splitlines()]

    def __call__(self, *arguments, status=0, stdin="", **settings):
        with self.start(*arguments, **settings) as process:
            return self.finish(process, status, stdin)

    def json(self, *arguments, **options):
        return json.loads(self(*arguments, "--json", **options).stdout)

    @contextmanager
    def start(self, *arguments, streams=subprocess.PIPE, **settings):
        with subprocess.Popen(
            [*PROGRAM, *arguments],
            cwd=self.folder,
            env=self.environment | settings,
            stdin=streams,
            stdout=streams,
            stderr=streams,
            encoding="utf-8",
            start_new_session=True,
        ) as process:
            try:
                yield process
            finally:
                process.kill()

    def finish(self, process, status=0, stdin=""):
        stdout, stderr = process.communicate(stdin, timeout=PATIENCE_SECONDS)
        assert "Traceback" not in stderr, stderr
        assert process.returncode == status, f"{stdout}\n{stderr}"
        return subprocess.CompletedProcess(process.args, status, stdout, stderr)

    @contextmanager
    def at_terminal(self, *arguments, **settings):
        ours, theirs = pty.openpty()
        try:
            with self.start(*arguments, streams=theirs, TERM="xterm", COLUMNS="200", **settings) as process:
                os.close(theirs)
                yield Terminal(process, ours)
        finally:
            os.close(ours)


class Terminal:
    def __init__(self, process, descriptor):
        self.process = process
        self._descriptor = descriptor
        self.raw = b""

    @property
    def text(self):
        """All that was shown so far, without colours and cursor movements."""
        with suppress(OSError):  # Once the process has gone, Linux says so with an error.
            while select.select([self._descriptor], [], [], 0)[0] and (
                more := os.read(self._descriptor, 65536)
            ):
                self.raw += more
        return re.sub(r"\x1b\[[?\d;]*[A-Za-z]", "", self.raw.decode(errors="replace"))

    def expect(self, text):
        until(lambda: self.process.poll() is not None or text in self.text, repr(text))
        assert text in self.text

    def answer(self, question, line):
        self.expect(question)
        os.write(self._descriptor, f"{line}\n".encode())

    def status(self):
        until(lambda: self.text is not None and self.process.poll() is not None, "the command to end")
        assert "Traceback" not in self.text
        return self.process.returncode
