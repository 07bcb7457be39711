import pytest


@pytest.fixture(scope="module")
def emulator():
    from tests.support.emulator import running_emulator

    with running_emulator() as emulator:
        yield emulator
