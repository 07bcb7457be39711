"""The built layer, with nothing else on the path. On the emulator, handlers also see its own packages."""

import json
import tomllib

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from scripts.aws_tools import ROOT

MIB = 2**20

# Notes every source file that is compiled, which on Lambda's read-only disk happens at each cold start.
PROBE = """
import json
from importlib.machinery import SourceFileLoader as Loader
compiled, to_code = [], Loader.source_to_code
Loader.source_to_code = lambda self, *given, **more: compiled.append(self.path) or to_code(self, *given, **more)
%s
print(json.dumps({"modules": list(sys.modules), "compiled": [path for path in compiled if sys.argv[2] in path]}))
"""


@pytest.fixture
def run_alone(stack):
    def run(function, code="import handler; handler.handle"):
        return json.loads(stack.run_alone(PROBE % code, stack.build / function, stack.layer).splitlines()[-1])

    return run


def test_the_pins_cover_the_projects_dependencies():
    def read(name):
        lines = (ROOT / "requirements" / name).read_text().splitlines()
        return [Requirement(line) for line in lines if not line.startswith("#")]

    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    pinned = {each.name: next(iter(each.specifier)).version for each in read("layer.txt")}
    excluded = {each.name for each in read("layer-excluded.txt")}

    for needed in map(Requirement, project["dependencies"] + project["optional-dependencies"]["aws"]):
        name = canonicalize_name(needed.name)
        is_pinned = name in pinned and pinned[name] in needed.specifier
        assert is_pinned or name in excluded, f"Run `make aws-requirements` to pin {name}."


@pytest.mark.aws
@pytest.mark.parametrize("function", ["Api", "Control", "Events", "WebSearch"])
def test_a_handler_imports_from_bytecode_with_only_the_layer(run_alone, function):
    found = run_alone(f"{function}Function")

    assert found["compiled"] == []
    assert ("fastapi" in found["modules"]) == (function == "Api")
    assert not {"anthropic", "genai_prices", "jsonschema", "pypdf", "sqlite3", "yaml"} & set(found["modules"])


@pytest.mark.aws
def test_every_module_in_the_layer_finds_what_it_imports(run_alone):
    code = """
import importlib, pkgutil, vouchflow
for module in pkgutil.walk_packages(vouchflow.__path__, "vouchflow."):
    importlib.import_module(module.name)
"""
    assert {"anthropic", "pypdf", "vouchflow.aws.gateway"} <= set(run_alone("ApiFunction", code)["modules"])


@pytest.mark.aws
def test_a_search_imports_only_the_adapter_that_it_calls(run_alone, provider):
    code = """
import handler, time
from vouchflow.providers.calls import CallContext
runtime = handler.function.loop.run_until_complete(handler.function.runtime())
call = runtime.provider_manager.call("web.search", {"query": "tides"}, CallContext(time.time() + 60))
handler.function.loop.run_until_complete(call)
"""
    modules = set(run_alone("WebSearchFunction", code)["modules"])

    assert provider.prompts() == ["tides"]
    vendors = ("anthropic", "exa", "gemini", "github", "jev", "jina", "openai", "remote", "tavily")
    assert [name for name in vendors if f"vouchflow.providers.builtin.{name}" in modules] == ["tavily"]
    assert not {"anthropic", "fastapi", "vouchflow.service"} & modules


@pytest.mark.aws
def test_the_layer_is_small_and_its_bytecode_survives_being_zipped(stack):
    layer = stack.layer
    files = [path for path in layer.rglob("*") if path.is_file()]
    unchecked_hash = (1).to_bytes(4, "little")

    assert sum(path.stat().st_size for path in files) < 125 * MIB
    bytecode = [
        path.parent / "__pycache__" / f"{path.stem}.cpython-313.pyc" for path in files if path.suffix == ".py"
    ]
    assert {path.read_bytes()[4:8] for path in bytecode} == {unchecked_hash}
    assert not [name for name in ("rich", "typer", "uvicorn", "vouchflow/cli") if (layer / name).exists()]
