import pytest

from tests.cli.command_line import CommandLine


@pytest.fixture
def here(tmp_path, provider):
    """The command line on a new home, with the scripted provider."""
    return CommandLine(tmp_path, provider.environment)


@pytest.fixture
def bare(tmp_path):
    """The command line as a newcomer has it: no keys and no settings."""
    return CommandLine(tmp_path, {})


@pytest.fixture(params=["store", "local", pytest.param("aws", marks=pytest.mark.aws)])
def vouchflow(request, tmp_path, provider):
    """The command line on the local store, a local server and the emulated stack, as a user with no records.

    `admin` holds the settings that make a command an admin's.
    """
    if request.param == "store":
        command_line = request.getfixturevalue("here")
        command_line.admin = {}
    else:
        deployment = request.getfixturevalue(f"{request.param}_deployment")
        settings = {"VOUCHFLOW_URL": deployment.url, "VOUCHFLOW_TOKEN": deployment.new_user().token}
        command_line = CommandLine(tmp_path, settings)
        command_line.admin = {"VOUCHFLOW_TOKEN": deployment.admin.token}
    return command_line
