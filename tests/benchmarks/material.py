"""Seeded text, records and schemas of a given size, as mixed as people's own."""

import random
from functools import cache
from io import BytesIO

from pypdf import PdfWriter

from tests.fakes.pdf import pdf_with

_SENTENCES = (
    "The {thing} in {place} cost ${number:,}.{small:02}, or {small}% more than planned.",
    "“The {thing} at {place} was late again,” says report {number}.",
    "See [the {thing}](https://example.org/page/{small}) for {place}.",
    '\n\n## {place}\n\n- a 6" {thing}, kept in C:\\depot\\{number}\n',
    "{place}の設備は{number}台で、前年より{small}割増えた。",
    "Die Prüfung in {place} dauerte {small} Tage 🙂.",
    "Nobody in {place} could say who had ordered the {thing}, or why it had stood idle since.",
)
_THINGS = ("heat pump", "ferry", "kiln", "tram depot", "archive", "sluice", "orchard", "relay")
_PLACES = ("Tromsø", "京都", "Łódź", "Accra", "São Paulo", "Leeds", "Київ", "Perth")
_FIELDS = (
    {"type": "string", "maxLength": 200},
    {"type": "number", "minimum": 0},
    {"type": "boolean"},
    {"type": "string", "enum": ["open", "paid", "void"]},
    {"type": "array", "items": {"type": "object", "properties": {"label": {"type": "string"}}}},
)

RECORD_SCHEMA = {
    "type": "object",
    "required": ["id", "place"],
    "properties": {
        "id": {"type": "string", "pattern": "^R-[0-9]+$"},
        "place": {"enum": list(_PLACES)},
        "amount": {"type": "number", "minimum": 0},
        "tags": {"type": "array", "items": {"type": "string"}, "uniqueItems": True},
    },
}


@cache
def prose(kilobytes, seed=0):
    dice, sentences, size = random.Random(seed), [], 0
    while size < kilobytes * 1000:
        words = {"thing": dice.choice(_THINGS), "place": dice.choice(_PLACES)}
        figures = {"number": dice.randrange(10**6), "small": dice.randrange(20)}
        sentences.append(dice.choice(_SENTENCES).format(**words, **figures))
        size += len(sentences[-1].encode()) + 1
    return " ".join(sentences)


def records(count):
    dice = random.Random(count)
    return [
        {
            "id": f"R-{number}",
            "place": dice.choice(_PLACES),
            "amount": dice.randrange(10**6) / 100,
            "tags": dice.sample(_THINGS, 2),
        }
        for number in range(count)
    ]


def schema(fields):
    properties = {
        f"field{number}": _FIELDS[number % len(_FIELDS)] | {"description": f"Line {number} of the form."}
        for number in range(fields)
    }
    return {"type": "object", "properties": properties}


def pdf(pages):
    writer, file = PdfWriter(), BytesIO()
    for page in range(pages):
        lines = (f"Line {line} of page {page}: the ferry cost {page * 50 + line}." for line in range(45))
        writer.append(BytesIO(pdf_with(*lines)))
    writer.write(file)
    return file.getvalue()
