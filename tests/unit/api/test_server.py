import signal
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.client import error
from tests.support.definitions import ask, flow
from vouchflow.api.server import serve
from vouchflow.base.errors import ConfigurationError
from vouchflow.local.deployment import open_local
from vouchflow.local.home import Home


async def test_a_port_that_is_taken_is_named(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        async with open_local(Home(tmp_path), environment={}) as service:
            with pytest.raises(ConfigurationError, match=f"port {port}: Address already in use"):
                await serve(service, port, print)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_long_polls_and_stops_the_server_cleanly(own_server, provider, stop):
    server = own_server()
    gate = provider.hold("a")
    started = server.ada.start(flow(ask("a")))

    with ThreadPoolExecutor() as pool:
        poll = pool.submit(server.ada.get, f"/executions/{started}", params={"wait": 25})
        server.bob.run(flow(ask("b")))
        server.host.process.send_signal(stop)

        assert error(poll.result(), 503)["code"] == "unavailable"
    gate.open()
    assert server.host.process.wait() == 0
    assert "Traceback" not in server.logs()
