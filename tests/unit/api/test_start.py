import subprocess
import sys

PROGRAM = """
import sys
from vouchflow.api.app import OPERATIONS, create_app
from vouchflow.base.settings import Settings
from vouchflow.service.views import Execution

create_app(None, Settings())
assert not any("route" in vars(operation) for operation in OPERATIONS)
assert not Execution.__pydantic_complete__
heavy = {"vouchflow.api.openapi", "uvicorn", "jsonschema", "yaml", "httpx2", "anthropic", "genai_prices"}
assert not heavy & sys.modules.keys(), heavy & sys.modules.keys()
"""


def test_making_the_app_builds_no_route_or_schema_and_imports_nothing_heavy():
    run = subprocess.run([sys.executable, "-c", PROGRAM], capture_output=True, text=True)

    assert run.returncode == 0, run.stderr
