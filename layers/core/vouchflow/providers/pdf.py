"""A PDF's pages, read within limits. It blocks, so it runs in a thread."""

import io
import logging
import threading
import time
from collections.abc import Callable

import pypdf
from pypdf.errors import DependencyError, FileNotDecryptedError, LimitReachedError

from vouchflow.base import limits
from vouchflow.base.errors import LimitError, VouchflowError
from vouchflow.providers.calls import File
from vouchflow.providers.documents import unreadable

MOST_PAGES = 1000
MOST_SECONDS = 60
_MOST_UNPACKED_BYTES = 16 * limits.MIB

# Its warnings quote the document, and documents are never logged.
logging.getLogger("pypdf").setLevel(logging.CRITICAL)


class _OutOfTime(BaseException):
    """Not an Exception, because pypdf carries on past those."""


class _TimedStream(io.BytesIO):
    """Opening a damaged file can take minutes, and its reads are the only place to stop that."""

    def __init__(self, data: bytes, check_time: Callable[[], None]) -> None:
        super().__init__(data)
        self._check_time = check_time

    def read(self, size: int | None = -1) -> bytes:
        self._check_time()
        return super().read(size)


def read_pages(file: File, with_text: bool, abandoned: threading.Event) -> list[str]:
    deadline = time.monotonic() + MOST_SECONDS

    def check_time(*_: object) -> None:
        if abandoned.is_set() or time.monotonic() > deadline:
            raise _OutOfTime

    bounds = {
        f"{kind}_maximum_output_length": _MOST_UNPACKED_BYTES
        for kind in ("array_based_stream", "brotli", "lzw", "run_length", "zlib")
    }
    try:
        with pypdf.apply_configuration(None, **bounds):
            pages = pypdf.PdfReader(_TimedStream(file.data, check_time)).pages
            if not pages:
                raise unreadable(file, "has no pages")
            if len(pages) > MOST_PAGES:
                raise LimitError(f"The file {file.name} is over the limit of {MOST_PAGES} pages.")
            if not with_text:
                return [""] * len(pages)
            texts, size = [], 0
            for page in pages:
                check_time()
                # A font's broken map can give half of a surrogate pair.
                text = page.extract_text(visitor_operand_before=check_time).strip().encode(errors="replace")
                size += len(text)
                limits.check_size(f"The text of {file.name}", size, limits.CALL_BYTES)
                texts.append(text.decode())
            return texts
    except VouchflowError:
        raise
    except _OutOfTime:
        raise LimitError(f"Reading the file {file.name} is over the limit of {MOST_SECONDS} s.") from None
    except LimitReachedError:
        raise LimitError(f"The file {file.name} unpacks to more than can be read safely.") from None
    except (FileNotDecryptedError, DependencyError):
        raise unreadable(file, "is encrypted. Save a copy without a password") from None
    except Exception:
        # A damaged file can raise nearly anything from inside the parser.
        raise unreadable(file, "is damaged, or is not a PDF") from None
