"""Runs the llama.cpp that scripts/model-setup installs."""

import socket
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx2

ROOT = Path(__file__).parents[2]
KEY = "local-model-key"

_FOLDER = ROOT / ".tools" / "model"
_START_SECONDS = 120


@contextmanager
def serving(model, log, *options):
    """Serve `<model>.gguf` on loopback, and give the server's address."""
    weights = _FOLDER / f"{model}.gguf"
    assert weights.exists(), f"{weights} is missing. Run `make test-model`, which sets it up."
    with socket.create_server(("127.0.0.1", 0)) as vacant:
        port = vacant.getsockname()[1]
    command = [
        *(_FOLDER / "llama" / "bin" / "llama-server", "--model", weights, "--alias", model),
        *("--host", "127.0.0.1", "--port", str(port), "--api-key", KEY, "--offline", "--no-webui"),
        # One request at a time and no sampling, so that a run can be repeated.
        *("--parallel", "1", "--temp", "0", "--repeat-penalty", "1.1", *options),
    ]
    with log.open("w") as output, subprocess.Popen(command, stdout=output, stderr=output) as server:
        try:
            url = f"http://127.0.0.1:{port}"
            _wait_until_ready(server, url, log)
            yield url
        finally:
            server.kill()


def _wait_until_ready(server, url, log):
    deadline = time.monotonic() + _START_SECONDS
    while server.poll() is None and time.monotonic() < deadline:
        with suppress(httpx2.TransportError):
            if httpx2.get(f"{url}/health", trust_env=False).is_success:
                return
        time.sleep(0.2)
    raise AssertionError(f"llama-server did not start:\n{log.read_text()[-2000:]}")
