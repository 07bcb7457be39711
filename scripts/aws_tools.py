"""Sets up the SAM CLI and the AWS emulator under .tools/. Run it with the project's own environment.

They pin versions of botocore that conflict with each other and with ours, so each has its own environment.
"""

import shutil
import subprocess
from pathlib import Path

from filelock import FileLock
from uv import find_uv_bin

ROOT = Path(__file__).resolve().parent.parent
TOOLS = ROOT / ".tools"
PYTHON = "3.13"


def tool(name: str) -> Path:
    """The bin folder of an environment that holds requirements/<name>.txt."""
    requirements = ROOT / "requirements" / f"{name}.txt"
    folder = TOOLS / name
    installed = folder / "installed.txt"
    TOOLS.mkdir(exist_ok=True)
    with FileLock(TOOLS / f"{name}.lock"):
        if not installed.exists() or installed.read_text() != requirements.read_text():
            _uv("venv", "--clear", "--no-project", "--python", _python(), folder)
            _uv("pip", "install", "--compile-bytecode", "--python", folder, "-r", requirements)
            shutil.copy(requirements, installed)
    return folder / "bin"


def _python() -> str:
    """uv finds a Python on the PATH, or else downloads one, but sees only the active one of pyenv's."""
    if shutil.which("pyenv"):
        found = subprocess.run(["pyenv", "prefix", PYTHON], capture_output=True, text=True)
        if found.returncode == 0:
            return found.stdout.strip()
    return PYTHON


def _uv(*arguments: str | Path) -> None:
    subprocess.run([find_uv_bin(), "--quiet", *arguments], check=True)


if __name__ == "__main__":
    tool("emulator")
    tool("sam")
