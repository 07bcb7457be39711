"""Reading an uploaded file as text."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor

from vouchflow.base import limits
from vouchflow.base.errors import InvalidError
from vouchflow.providers.calls import File

_PAGE_WITHOUT_TEXT = "[This page has no text layer.]"

# In the loop's own pool, a batch of PDFs would leave no thread for verification or for looking up a name.
_PDF_THREADS = ThreadPoolExecutor(4, thread_name_prefix="pdf")


def unreadable(file: File, fault: str) -> InvalidError:
    return InvalidError(f"The file {file.name} {fault}.", code="unreadable_file")


def is_pdf(file: File) -> bool:
    declared = file.content_type.lower().startswith("application/pdf") or file.name.lower().endswith(".pdf")
    return declared or file.data.startswith(b"%PDF-")


async def file_text(file: File) -> str:
    """A text file's content, or a PDF's text layer."""
    if is_pdf(file):
        pages = await read_pdf(file, with_text=True)
        if not any(pages):
            raise unreadable(
                file,
                "has no text layer, so it may be a scan. Run OCR on it, or use a provider that reads PDFs",
            )
        return "\n\n".join(page or _PAGE_WITHOUT_TEXT for page in pages)
    limits.check_size(f"The text of {file.name}", len(file.data), limits.CALL_BYTES)
    try:
        text = file.data.decode("utf-8-sig")
    except UnicodeDecodeError:
        text = None
    if text is None or "\0" in text:
        raise unreadable(file, "is neither a PDF nor UTF-8 text. Save it as one of those")
    return text


async def read_pdf(file: File, *, with_text: bool) -> list[str]:
    """Each page's text. Without `with_text` the pages are only counted, and each is empty."""
    limits.check_size(f"The file {file.name}", len(file.data), limits.FILE_BYTES)
    abandoned = threading.Event()

    def read() -> list[str]:
        from vouchflow.providers.pdf import read_pages

        return read_pages(file, with_text, abandoned)

    try:
        return await asyncio.get_running_loop().run_in_executor(_PDF_THREADS, read)
    finally:
        abandoned.set()
