from io import BytesIO

from pypdf import PdfWriter
from pypdf.generic import ContentStream, DictionaryObject, NameObject


def pdf_with(*lines):
    """A one-page PDF whose text layer holds these lines, which must have no parentheses."""
    writer = PdfWriter()
    page = writer.add_blank_page(595, 842)
    font = _dictionary(Type="/Font", Subtype="/Type1", BaseFont="/Helvetica")
    page[NameObject("/Resources")] = _dictionary(Font=_dictionary(F1=font))
    content = ContentStream(None, None)
    shown = " ".join(f"({line}) Tj T*" for line in lines)
    content.set_data(f"BT /F1 12 Tf 16 TL 72 770 Td {shown} ET".encode())
    page.replace_contents(content)
    file = BytesIO()
    writer.write(file)
    return file.getvalue()


def _dictionary(**members):
    named = {key: NameObject(value) if isinstance(value, str) else value for key, value in members.items()}
    return DictionaryObject({NameObject(f"/{key}"): value for key, value in named.items()})
