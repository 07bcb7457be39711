import re

import pytest

from tests.cli.workflows import greeting
from vouchflow.cli.main import COMMANDS


def imported(command_line, *arguments):
    timings = command_line(*arguments, PYTHONPROFILEIMPORTTIME="1").stderr
    return set(re.findall(r"^import time:.*\| +(\w+)", timings, re.MULTILINE))


def test_help_imports_no_command(bare):
    modules = imported(bare, "--help")

    assert "typer" in modules
    assert modules.isdisjoint({"pydantic", "rich", "asyncio", "sqlite3"})


def test_a_mock_run_imports_no_server_and_no_vendor(bare):
    modules = imported(bare, "run", bare.write("w.json", greeting()), "-i", "who=Ada", "--mock")

    assert "sqlite3" in modules
    assert modules.isdisjoint(
        {"fastapi", "uvicorn", "httpx2", "anthropic", "botocore", "genai_prices", "mcp"}
    )


def test_help_lists_every_command(bare):
    listed = re.findall(r"^  (\w+)  +[A-Z]", bare("--help").stdout, re.MULTILINE)

    assert listed == list(COMMANDS)
    assert "Did you mean 'validate'" in bare("valdiate", status=2).stderr


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("vouchflow ex", ["executions"]),
        ("vouchflow executions re", ["resume", "reject"]),
        ("vouchflow run w.yaml --mo", ["--mock"]),
        ("vouchflow new tic", ["ticket-triage"]),
    ],
)
def test_the_shell_completes(bare, typed, offered):
    request = {
        "_VOUCHFLOW_COMPLETE": "complete_bash",
        "COMP_WORDS": typed,
        "COMP_CWORD": str(typed.count(" ")),
    }

    assert bare(**request).stdout.split() == offered
