import json
import os
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[3]
EXAMPLE = ROOT / "examples" / "vouchflow-handbook"
TUTORIAL = (ROOT / "docs" / "provider-sdk.md").read_text()


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_the_tutorial_shows_the_example_as_it_is():
    for name in ("pyproject.toml", "vouchflow_handbook/__init__.py", "two-sites.yaml"):
        assert (EXAMPLE / name).read_text() in TUTORIAL


def test_installed_into_a_clean_environment_it_conforms_and_runs_as_two_instances(tmp_path):
    programs = tmp_path / "venv" / "bin"
    run(sys.executable, "-m", "uv", "venv", "--python", sys.executable, programs.parent)
    run(sys.executable, "-m", "uv", "pip", "install", "--python", programs / "python", ROOT, EXAMPLE)
    settings = dict(re.findall(r"^export (\w+)=(\S+)$", TUTORIAL, re.MULTILINE))
    options = {
        "cwd": tmp_path,
        "env": {"PATH": os.defpath, "VOUCHFLOW_HOME": str(tmp_path / "home"), **settings},
    }

    output = json.loads(run(programs / "vouchflow", "run", EXAMPLE / "two-sites.yaml", "--json", **options))[
        "output"
    ]
    [staff], [public] = output["staff"], output["public"]
    assert (staff["url"], public["url"]) == (
        "https://staff.example.org/leave",
        "https://www.example.org/handbook/leave",
    )
    assert staff["snippet"].endswith("two weeks ahead.")
    assert public["snippet"] == "Everyone has thirty "

    [own_test] = re.findall(r"```python\n(import asyncio.*?)```", TUTORIAL, re.DOTALL)
    run(programs / "python", "-c", f"{own_test}\ntest_it_conforms()", **options)
