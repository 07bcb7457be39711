"""What ships: installed into an empty environment, outside the checkout, with no extras."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from uv import find_uv_bin

CHECKOUT = Path(__file__).parents[2]


def run(*command, cwd, status=0, env=None):
    done = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True)
    assert done.returncode == status, done.stdout + done.stderr
    return done


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """A repository of the files as they are now, committed or not."""
    copy = tmp_path_factory.mktemp("repository")
    listed = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=CHECKOUT).stdout
    for name in listed.split("\0"):
        if (CHECKOUT / name).is_file():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(CHECKOUT / name, copy / name, follow_symlinks=False)
    run("git", "init", "--quiet", cwd=copy)
    run("git", "add", ".", cwd=copy)
    identity = ("-c", "user.name=Test", "-c", "user.email=test@example.org", "-c", "commit.gpgsign=false")
    run("git", *identity, "commit", "--quiet", "--no-verify", "--message", "Everything", cwd=copy)
    return copy


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installation_runs_a_workflow(repository, bare, source):
    uv, folder = find_uv_bin(), bare.folder
    if source == "wheel":
        run(uv, "build", "--out-dir", "dist", repository, cwd=folder)
        [package] = (folder / "dist").glob("*.whl")
    else:
        package = f"git+{repository.as_uri()}"
    run(uv, "venv", "--python", sys.executable, "env", cwd=folder)
    run(uv, "pip", "install", "--python", "env", package, cwd=folder)

    def vouchflow(*arguments, status=0):
        return run(folder / "env/bin/vouchflow", *arguments, cwd=folder, env=bare.environment, status=status)

    vouchflow("new")
    assert "trace to what was retrieved" in vouchflow("run", "research-brief.yaml", "--mock").stdout
    assert "Serve the API" in vouchflow("serve", "--help").stdout
    assert list(folder.glob("env/lib/*/site-packages/vouchflow/console/*.html"))
    assert "[mcp]" in vouchflow("mcp", status=2).stderr
    assert "[aws]" in vouchflow("setup", "--stack", "any", status=2).stderr
