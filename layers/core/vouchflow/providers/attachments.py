"""Turns a step's attachments into documents that the chosen provider can read."""

from vouchflow.base import limits
from vouchflow.providers.calls import CallContext
from vouchflow.providers.documents import file_text, is_pdf, read_pdf
from vouchflow.providers.worst_case import TOKENS_PER_PDF_PAGE
from vouchflow.sdk import Attachment, Document


async def read_attachments(
    attachments: list[Attachment], context: CallContext, accepts_pdf: bool
) -> tuple[list[Document], int]:
    """The documents and, under a budget, an upper bound on the tokens of the PDFs that are left whole."""
    documents = []
    text_bytes = file_bytes = pdf_tokens = 0
    for position, attachment in enumerate(attachments, 1):
        document = Document(label=attachment.label or f"Document {position}", text=attachment.text)
        if attachment.file is not None:
            file = await context.read_file(attachment.file)
            file_bytes += len(file.data)
            limits.check_size("The size of one call's files", file_bytes, limits.FILE_BYTES)
            document.label = attachment.label or file.name
            if accepts_pdf and is_pdf(file):
                pages = await read_pdf(file, with_text=context.budget is not None)
                document.pdf, document.pages = file.data, len(pages)
                pdf_tokens += sum(TOKENS_PER_PDF_PAGE + len(page.encode()) for page in pages)
            else:
                document.text = await file_text(file)
        text_bytes += len((document.text or "").encode())
        limits.check_size("The text of one call's attachments", text_bytes, limits.CALL_BYTES)
        documents.append(document)
    return documents, pdf_tokens
