"""A file on this machine, read to be uploaded."""

import mimetypes
from pathlib import Path

from vouchflow.base import limits
from vouchflow.base.errors import InvalidError


def content_type_of(path: Path) -> str:
    return mimetypes.guess_type(path)[0] or "text/plain"


def read_upload(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(limits.FILE_BYTES + 1)
    except OSError as error:
        raise InvalidError(f"Cannot read {path}: {error.strerror}.", code="unreadable_file") from None
    limits.check_size(f"The file {path}", len(data), limits.FILE_BYTES)
    return data
