import io

import pytest
from pypdf import PdfReader, PdfWriter
from pypdf.generic import DecodedStreamObject

from vouchflow.base import limits
from vouchflow.base.errors import InvalidError, LimitError
from vouchflow.providers import pdf
from vouchflow.providers.calls import File
from vouchflow.providers.documents import file_text, read_pdf
from vouchflow.sdk.conformance_samples import pdf_of

INVOICE = pdf_of("Total: 42.50")


def rewritten(change, start=INVOICE):
    writer = PdfWriter(clone_from=PdfReader(io.BytesIO(start)) if start else None)
    change(writer)
    writer.write(stream := io.BytesIO())
    return stream.getvalue()


def blank(pages, start=None):
    return rewritten(lambda writer: [writer.add_blank_page(100, 100) for _ in range(pages)], start)


def bomb(writer):
    stream = DecodedStreamObject()
    stream.set_data(b" " * 20 * limits.MIB)
    writer.pages[0].replace_contents(stream.flate_encode())


def as_pdf(data):
    return File("invoice.pdf", "application/pdf", data)


@pytest.mark.parametrize(
    ("file", "text"),
    [
        (File("a.txt", "text/plain", "\ufeff京都".encode()), "京都"),
        (File("upload", "application/octet-stream", INVOICE), "Total: 42.50"),
        (as_pdf(rewritten(lambda writer: writer.encrypt("", "owner"))), "Total: 42.50"),
        (as_pdf(blank(1, INVOICE)), "Total: 42.50\n\n[This page has no text layer.]"),
    ],
    ids=["text", "undeclared", "locked-for-editing", "half-scanned"],
)
async def test_readable_files(file, text):
    assert await file_text(file) == text


@pytest.mark.parametrize(
    ("make", "kind", "cause"),
    [
        (lambda: INVOICE[:200], InvalidError, "damaged"),
        (lambda: b"", InvalidError, "damaged"),
        (lambda: rewritten(lambda writer: writer.encrypt("secret")), InvalidError, "encrypted"),
        (
            lambda: rewritten(lambda writer: writer.encrypt("secret", algorithm="AES-256")),
            InvalidError,
            "encrypted",
        ),
        (lambda: blank(2), InvalidError, "no text layer"),
        (lambda: blank(1001), LimitError, "1000 pages"),
        (lambda: INVOICE + b" " * limits.FILE_BYTES, LimitError, "20 MiB"),
        (lambda: rewritten(bomb), LimitError, "unpacks"),
    ],
)
async def test_an_unusable_pdf_is_named_with_its_fault(make, kind, cause):
    with pytest.raises(kind, match=rf"invoice\.pdf.*{cause}"):
        await file_text(as_pdf(make()))


@pytest.mark.parametrize("with_text", [True, False], ids=["reading", "opening"])
async def test_a_pdf_has_a_time_limit(monkeypatch, with_text):
    monkeypatch.setattr(pdf, "MOST_SECONDS", -1)
    with pytest.raises(LimitError, match="Reading the file"):
        await read_pdf(as_pdf(INVOICE), with_text=with_text)


@pytest.mark.parametrize("data", [b"\x89PNG\r\n", "Total".encode("utf-16-le")])
async def test_other_files_are_refused(data):
    with pytest.raises(InvalidError, match="neither a PDF nor UTF-8"):
        await file_text(File("a", "text/plain", data))


@pytest.fixture
def attach(manage, script, context):
    async def attach(data, accepts, copies=1):
        async def read_file(file_id):
            return as_pdf(data)

        context.read_file = read_file
        model = script("a", "llm.generate", {"text": ""}, attributes={"accepts": accepts})
        attachments = [{"text": "A note"}, *[{"file": "f"}] * copies]
        await manage(model).call("llm.generate", {"prompt": "Hi", "attachments": attachments}, context)
        return [(each.label, each.text, each.pdf) for each in model.requests[0].documents]

    return attach


async def test_a_provider_gets_the_pdf_or_else_its_text(attach):
    assert await attach(INVOICE, ["text"]) == [
        ("Document 1", "A note", None),
        ("invoice.pdf", "Total: 42.50", None),
    ]
    assert (await attach(blank(1), ["text", "pdf"]))[1] == ("invoice.pdf", None, blank(1))


async def test_damaged_or_too_many_files_are_not_sent_whole_either(attach):
    with pytest.raises(InvalidError, match="damaged"):
        await attach(INVOICE[:200], ["text", "pdf"])
    with pytest.raises(LimitError, match="one call's files"):
        await attach(pdf_of("x" * 11 * limits.MIB), ["text", "pdf"], copies=2)
