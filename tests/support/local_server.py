"""The local deployment in a process that a test may kill. Run as a script, this is that process."""

import asyncio
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlsplit


class LocalServer:
    def __init__(self, folder: Path, settings):
        self.home = folder / "home"
        self.url = "http://127.0.0.1:0"
        self._log = folder / "server.log"
        # Nothing is inherited, so that a developer's own keys can never be spent.
        self.environment = {"VOUCHFLOW_HOME": str(self.home), **settings}

    def start(self):
        """After the first time, on the same port."""
        with self._log.open("ab") as log:
            self.process = subprocess.Popen(
                [sys.executable, "-P", __file__, str(urlsplit(self.url).port)],
                env=self.environment,
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
            )
        with self.process.stdout as output:
            self.url = output.readline().strip()
        assert self.url, f"The server did not start:\n{self.logs()}"

    def kill(self):
        self.process.kill()
        self.process.wait()

    def logs(self):
        return self._log.read_text()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.process.terminate()
        try:
            self.process.wait(30)
        finally:
            self.kill()


async def _serve(port):
    from vouchflow.api.server import serve
    from vouchflow.base.logs import configure_logging
    from vouchflow.local.deployment import open_local
    from vouchflow.local.home import Home

    async with open_local(Home(), serve=True) as service:
        configure_logging(service.settings.log_level)
        await serve(service, port, lambda url: print(url, flush=True))


if __name__ == "__main__":
    asyncio.run(_serve(int(sys.argv[1])))
