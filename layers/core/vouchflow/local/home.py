"""The folder that holds a person's data and keys, readable by them only."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from dotenv import dotenv_values, set_key
from filelock import FileLock

from vouchflow.base.errors import ConfigurationError
from vouchflow.base.tokens import new_token
from vouchflow.local.files import write_durably


class Home:
    def __init__(self, path: str | Path | None = None) -> None:
        self.path = Path(path or os.environ.get("VOUCHFLOW_HOME") or "~/.vouchflow").expanduser().absolute()
        self.settings_file = self.path / ".env"
        with _explained(self.path):
            self.path.mkdir(mode=0o700, parents=True, exist_ok=True)

    def environment(self) -> dict[str, str]:
        """The home's `.env`, and over it the process's own variables."""
        with _explained(self.settings_file):
            # Keys may hold a `$`, which must not be taken for a variable.
            saved = dotenv_values(self.settings_file, interpolate=False, encoding="utf-8-sig")
        return {name: value for name, value in [*saved.items(), *os.environ.items()] if value}

    def save_settings(self, values: Mapping[str, str]) -> None:
        with _explained(self.settings_file):
            # Saved again without a byte-order mark, which `set_key` would take for part of the first name.
            text = self.settings_file.read_text("utf-8-sig") if self.settings_file.exists() else ""
            write_durably(self.settings_file, text.encode())
            for name, value in values.items():
                set_key(self.settings_file, name, value)

    def token(self) -> str:
        """The local admin's token, made on first use. Deleting its file replaces it."""
        path = self.path / "token"
        with _explained(path), FileLock(self.path / "token.lock", mode=0o600):
            if not path.exists():
                write_durably(path, new_token().encode())
            return path.read_text().strip()


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ConfigurationError(f"Cannot use {path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise ConfigurationError(f"{path} is not UTF-8 text. Save it again as UTF-8.") from error
