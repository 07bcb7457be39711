"""Finding a type among installed packages. Only the package that declares the named type is imported."""

import json
import logging
import os
import site
import sys
from collections.abc import Sequence
from importlib import metadata
from importlib.machinery import PathFinder
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from vouchflow.base.errors import ConfigurationError

GROUP = "vouchflow.providers"

_log = logging.getLogger(__name__)


def load_entry_point(type_name: str, search_path: str) -> tuple[Any, str, str] | None:
    """What the type's entry point names, with its package's name and version; or None if there is none."""
    folders = [folder.strip() for folder in search_path.split(os.pathsep) if folder.strip()]
    for folder in folders:
        if not (Path(folder).is_absolute() and Path(folder).is_dir()):
            raise ConfigurationError(
                f"VOUCHFLOW_PROVIDER_PATH: {folder} is not an absolute path to a folder."
            )

    found: dict[str, tuple[metadata.Distribution, metadata.EntryPoint, str]] = {}
    for folder in [*_installed_folders(), *folders]:
        for package in metadata.distributions(path=[folder]):
            for entry in package.entry_points.select(group=GROUP, name=type_name):
                found.setdefault(package.name, (package, entry, folder))
    if not found:
        return None
    if len(found) > 1:
        raise ConfigurationError(f"The packages {' and '.join(found)} each declare the type {type_name}.")

    [(package, entry, folder)] = found.values()
    if folder not in sys.path:
        # Last, so that nothing in the folder can replace a library that the host uses.
        sys.path.append(folder)
    subject = f"The type {type_name} of the package {package.name}"
    if not _belongs_to(package, _locate(entry.module)):
        raise ConfigurationError(
            f"{subject} is refused: {entry.module} does not resolve to a file of its own."
        )
    try:
        return entry.load(), package.name, package.version
    except Exception as error:
        _log.exception("A provider package could not be imported", extra={"package": package.name})
        cause = f"it needs {error.name}" if isinstance(error, ModuleNotFoundError) else type(error).__name__
        raise ConfigurationError(f"{subject} could not be imported: {cause}.") from error


def _installed_folders() -> list[str]:
    """The import path without the working directory, which `python -m` and others put on it."""
    here = Path.cwd()
    return [
        folder
        for folder in sys.path
        if Path(folder).is_absolute() and (Path(folder).resolve() != here or folder in site.getsitepackages())
    ]


def _locate(module: str) -> Path | None:
    """The file that importing the module would run, found without running it or its parents."""
    top, *rest = module.split(".")
    try:
        spec = find_spec(top)
    except (ImportError, ValueError):
        return None
    for name in rest:
        within: Sequence[str] = list(spec.submodule_search_locations or ()) if spec else ()
        spec = PathFinder.find_spec(name, within)
    return Path(spec.origin).resolve() if spec and spec.origin and spec.has_location else None


def _belongs_to(package: metadata.Distribution, file: Path | None) -> bool:
    if file is None:
        return False
    source = json.loads(package.read_text("direct_url.json") or "{}")
    if source.get("dir_info", {}).get("editable"):
        from urllib.request import url2pathname

        project = Path(url2pathname(urlsplit(source["url"]).path)).resolve()
        # The project's folder may also hold its virtual environment, full of other packages.
        return file.is_relative_to(project) and "site-packages" not in file.relative_to(project).parts
    named = [each for each in package.files or () if each.name == file.name]
    return any(Path(each.locate()).resolve() == file for each in named)
