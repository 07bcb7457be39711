"""Which processes on a home are alive. Each holds a file lock, which the system lets go of however it dies."""

from pathlib import Path

from filelock import FileLock, Timeout

from vouchflow.base.ids import is_id, new_id
from vouchflow.local.database import explain


class Presence:
    def __init__(self, folder: Path) -> None:
        self.name = new_id("process")
        self._folder = folder
        self._gone: set[str] = set()
        self._lock = self._lock_of(self.name)
        try:
            folder.mkdir(mode=0o700, exist_ok=True)
            self._lock.acquire()
        except OSError as error:
            raise explain(error, folder) from error

    def is_alive(self, name: str | None) -> bool:
        if name == self.name:
            return True
        if name is None or name in self._gone or not is_id(name, "process"):
            return False
        try:
            # Two processes that ask at once may each see the other's hold. That delays a takeover, no more.
            with self._lock_of(name).acquire(blocking=False):
                self._gone.add(name)
        except Timeout:
            return True
        self._path_of(name).unlink(missing_ok=True)
        return False

    def leave(self) -> None:
        self._lock.release()
        self._path_of(self.name).unlink(missing_ok=True)

    def _lock_of(self, name: str) -> FileLock:
        return FileLock(self._path_of(name), mode=0o600, thread_local=False)

    def _path_of(self, name: str) -> Path:
        return self._folder / f"{name}.lock"
