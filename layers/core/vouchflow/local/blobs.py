"""`Blobs` as files in a folder."""

import asyncio
import shutil
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from vouchflow.local.database import explain
from vouchflow.local.files import write_durably

_T = TypeVar("_T")


class FileBlobs:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    async def put(self, key: str, data: bytes) -> None:
        await self._off_loop(lambda: write_durably(self._folder / key, data))

    async def get(self, key: str) -> bytes | None:
        def read() -> bytes | None:
            with suppress(FileNotFoundError):
                return (self._folder / key).read_bytes()
            return None

        return await self._off_loop(read)

    async def delete_folder(self, folder: str) -> None:
        path = self._folder / folder

        def remove() -> None:
            # Another caller may be removing the same entries.
            while path.exists():
                with suppress(FileNotFoundError):
                    shutil.rmtree(path)

        if path.exists():
            await self._off_loop(remove)

    def upload_url(self, key: str, size: int) -> None:
        return None

    def download_url(self, key: str) -> None:
        return None

    async def _off_loop(self, work: Callable[[], _T]) -> _T:
        try:
            return await asyncio.to_thread(work)
        except OSError as error:
            raise explain(error, self._folder) from error
