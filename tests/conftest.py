import signal

import pytest
from hypothesis import settings

pytest_plugins = ["tests.support.deployments"]

# A shell's background job ignores Ctrl-C, and so would the commands that tests start in order to interrupt them.
if signal.getsignal(signal.SIGINT) is signal.SIG_IGN:
    signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _own_home(tmp_path_factory, monkeypatch):
    """No test may touch the home of whoever runs it."""
    monkeypatch.setenv("VOUCHFLOW_HOME", str(tmp_path_factory.getbasetemp() / "default-home"))
