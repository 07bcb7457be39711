"""Builds the Lambda layer: aws_layer.py TARGET ARCHITECTURE [PROVIDER_PACKAGE]...

It runs on the Python version of the functions, because it ships bytecode: Lambda's disk is read-only,
so whatever is not compiled here is compiled again at every cold start.
"""

import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
REQUIREMENTS = ROOT / "requirements" / "layer.txt"
CACHE = ROOT / ".tools" / "layer"

UV_RELEASE = "uv==0.14.0"
PLATFORMS = {"arm64": "aarch64-manylinux_2_34", "x86_64": "x86_64-manylinux_2_34"}
AWS_SERVICES = {"dynamodb", "lambda", "s3", "scheduler", "secretsmanager", "stepfunctions", "sts"}
COMMAND_LINE_PARTS = ("__main__.py", "api/server.py", "cli", "client", "local")


def build(target: Path, architecture: str, provider_packages: list[str]) -> None:
    CACHE.mkdir(parents=True, exist_ok=True)
    shutil.copytree(dependencies(architecture), target, dirs_exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        ours, excluded = Path(scratch, "python"), Path(scratch, "excluded.txt")
        if provider_packages:
            # A provider depends on this very package, which must not come from a registry instead.
            excluded.write_text("vouchflow\n")
            install(
                ours, architecture, "-c", str(REQUIREMENTS), "--excludes", str(excluded), *provider_packages
            )
        install(ours, architecture, "--no-deps", str(ROOT))
        finish(ours, [ours / "bin", *(ours / "vouchflow" / part for part in COMMAND_LINE_PARTS)])
        shutil.copytree(ours, target, dirs_exist_ok=True)


def dependencies(architecture: str) -> Path:
    """The pinned libraries, compiled. They are kept for the next build."""
    recipe = hashlib.sha256(REQUIREMENTS.read_bytes() + Path(__file__).read_bytes()).hexdigest()[:12]
    kept = CACHE / f"{architecture}-{recipe}"
    if not kept.exists():
        with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
            folder = Path(scratch, "python")
            install(folder, architecture, "--no-deps", "--only-binary", ":all:", "-r", str(REQUIREMENTS))
            # A provider package that uses botocore brings a whole copy of it.
            models = [path for path in (folder / "botocore" / "data").iterdir() if path.is_dir()]
            finish(folder, [folder / "bin", *(path for path in models if path.name not in AWS_SERVICES)])
            # Another build may have been quicker.
            if not kept.exists():
                folder.rename(kept)
    return kept


def install(folder: Path, architecture: str, *arguments: str) -> None:
    platform = ["--python", sys.executable, "--python-platform", PLATFORMS[architecture]]
    subprocess.run([uv(), "pip", "install", "--quiet", "--target", folder, *platform, *arguments], check=True)


def uv() -> str:
    """Unlike pip, it can resolve for Lambda's platform from any other, and leave one package out."""
    fetched = CACHE / "uv"
    found = shutil.which("uv", path=f"{fetched / 'bin'}{os.pathsep}{os.environ['PATH']}")
    if not found:
        subprocess.run([sys.executable, "-m", "pip", "install", "-q", "-t", fetched, UV_RELEASE], check=True)
    return found or str(fetched / "bin" / "uv")


def finish(folder: Path, unused: list[Path]) -> None:
    for path in filter(Path.exists, unused):
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    # SAM's zip resets every file's date, which would invalidate ordinary bytecode. And without -I,
    # PYTHONPYCACHEPREFIX or PYTHONOPTIMIZE would put the bytecode where Lambda does not look.
    options = ["-q", "-f", "-j", "0", "--invalidation-mode", "unchecked-hash"]
    subprocess.run([sys.executable, "-I", "-m", "compileall", *options, folder], check=True)


if __name__ == "__main__":
    if sys.argv[2] not in PLATFORMS:
        sys.exit(f"LAYER_ARCHITECTURE must be {' or '.join(PLATFORMS)}, not {sys.argv[2]}.")
    build(Path(sys.argv[1]), sys.argv[2], sys.argv[3:])
