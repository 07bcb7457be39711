"""Our own parsers on text made of their own marks: no crash, no hang, and in the full size no fast growth."""

import gc
import random
import time
from contextlib import suppress
from datetime import UTC, datetime

import pytest

from tests.soak.sizes import IS_FULL, bounded, report, sized
from tests.unit.verification.helpers import cite, trace
from vouchflow.base import jsondata
from vouchflow.base.errors import InvalidError, LimitError
from vouchflow.cli.inputs.fields import Fields
from vouchflow.cli.inputs.lines import json_lines
from vouchflow.cli.inputs.sheets import Sheet
from vouchflow.sdk import ProviderError, parse_json_object
from vouchflow.sdk.numbers import read_number
from vouchflow.service.cron import Cron
from vouchflow.verification.paths import parse_path, resolve
from vouchflow.workflow.documents import parse_document
from vouchflow.workflow.templates import Template
from vouchflow.workflow.validation import validate_definition

pytestmark = bounded

SHORT_TEXTS = sized(500, 30_000)
LONG_TEXTS = sized(10, 400)
LENGTH = 8000
GROWTH = 8
# Time in proportion to the text grows 8 times, and quadratic time 64 times.
MOST_GROWTH = 24
LEAST_MEASURABLE_SECONDS = 0.002

URL = "https://example.org/a"
DATA = {"a": {"a": [{"a": 1}, [2]]}, "0": "zero"}
COLUMNS = {
    "a": {"type": "string"},
    "n": {"type": "number"},
    "i": {"type": "integer"},
    "d": {"type": "string", "format": "date"},
    "l": {"type": "array"},
    "b": {"type": "boolean"},
}
FIELDS = Fields({"inputSchema": {"properties": COLUMNS}, "steps": []})

ANY = ["a", " ", "\n", "\r", "\t", "\x00", "\\", "京", "😀", "\u0301", "\u2028", "\ufeff", "²", "٢"]
NUMBERS = [*"019.,-+e()%$€'’\xa0", "000", ",000", "e99", "e999", "9" * 30, " million", "USD", "½", "−"]
PATHS = [*".[]*\"'01-", "[*]", "[0]", '["a"]', ".a", "9" * 30]
JSON = [*'{}[]":,1-', '{"a":', '"a"', "{}", '\\"', "\\u0041", "\\ud800", "```json\n", "```", "NaN", "1e999"]
TEMPLATES = [
    *PATHS,
    *JSON,
    "{{",
    "}}",
    "??",
    "input",
    "{{input.a",
    "{{input}}",
    "steps.a.output",
    "item",
    "null",
]
ADDRESSES = [
    *"/:.,?#=&%@()[]<>`_*\"'，。",
    "http://",
    "www.",
    URL,
    "](",
    "%2F",
    "&amp;",
    "[::1]",
    ":443",
    "xn--",
]
QUOTES = [*"\"'“”‘’«»「」>*_…—.[]", "\n> ", "\n\n", "...", "one two three four", "<q>", "&quot;", "ß", "ﬁ"]
ROWS = [*NUMBERS, *',;|"=/[]', '""', "n", "d", "31/12/2027", "1st May", " 00:00", "true"]
YAML = [*JSON, *"#&*!|>'?%", "- ", "a: ", "&a ", "*a", "<<: ", "\n  ", "---\n", "!!str ", "0x", "{{"]
CRON = [*"*/,-0179L#", " * ", "*/5", "MON", "JAN", "59", "9" * 30]


def _saved(text, file):
    file.write_bytes(text.encode())
    return file


def _template(text, _):
    validate_definition(
        {"name": "a", "steps": [{"id": "a", "capability": "llm.generate", "input": {"prompt": text}}]}
    )
    return Template(text).render({"input": DATA, "steps": {}, "item": 1})


# Each with the marks that it knows, and the starts that take a text past its first checks.
PARSERS = {
    "templates": (_template, TEMPLATES, ["{{", "{{input", "{{input.z ?? "]),
    "paths": (lambda text, _: resolve(parse_path(text), DATA), PATHS, ["a"]),
    "citations": (lambda text, _: cite(text, URL), ADDRESSES, ["https://", URL]),
    "retrieved addresses": (lambda text, _: cite(URL, text or URL), ADDRESSES, ["https://", URL]),
    "quotations": (lambda text, _: trace("quotes_in_step", text, text), QUOTES, ["“", "> "]),
    "figures": (lambda text, _: trace("numbers_in_step", text, text), NUMBERS + ADDRESSES, ["1"]),
    "numbers": (lambda text, _: jsondata.check(read_number(text), "It"), NUMBERS, ["1"]),
    "JSON in text": (lambda text, _: parse_json_object(text), JSON, ['{"a":', '{"']),
    "CSV rows": (
        lambda text, file: list(Sheet(_saved(text, file), FIELDS)),
        ROWS,
        ["a,n,i\n", "d;l;b\n", *(f"{name}\n" for name in COLUMNS)],
    ),
    "JSON rows": (lambda text, file: list(json_lines(_saved(text, file))), JSON, ['{"a":', "{}\n"]),
    "documents": (lambda text, _: jsondata.encode(parse_document(text).data), YAML, ["a: ", '{"a":']),
    "cron": (
        lambda text, _: Cron(text, "UTC").next_after(datetime(2027, 1, 1, tzinfo=UTC)),
        CRON,
        ["* * * * "],
    ),
}


class Fuzzer:
    def __init__(self, name, file):
        self._parse, marks, self._starts = PARSERS[name]
        self._pieces = ANY + marks * 2
        self._file = file
        self._chance = random.Random(name)

    def start(self):
        return self._chance.choice(["", *self._starts * 2])

    def text(self, least, most):
        return "".join(self._chance.choices(self._pieces, k=self._chance.randint(least, most)))

    def read(self, text):
        try:
            with suppress(InvalidError, LimitError, ProviderError):
                self._parse(text, self._file)
        except Exception as error:
            raise AssertionError(f"It crashed on {text[:200]!r}, of {len(text)} characters.") from error

    def seconds(self, text, tries):
        def once():
            started = time.process_time()
            self.read(text)
            return time.process_time() - started

        gc.disable()
        try:
            return min(once() for _ in range(tries))
        finally:
            gc.enable()

    def growth(self, start, unit, end, length, tries):
        short, long = (start + unit * (size // len(unit)) + end for size in (length, length * GROWTH))
        return self.seconds(long, tries) / max(self.seconds(short, tries), LEAST_MEASURABLE_SECONDS / GROWTH)


@pytest.fixture(params=PARSERS)
def fuzzer(request, tmp_path):
    return Fuzzer(request.param, tmp_path / "rows")


def test_a_short_text_is_read_or_refused(fuzzer):
    for _ in range(SHORT_TEXTS):
        fuzzer.read(fuzzer.start() + fuzzer.text(0, 12))


def test_a_few_marks_repeated_take_time_in_proportion(request, fuzzer):
    growths = {}
    for _ in range(LONG_TEXTS):
        start, unit, end = fuzzer.start() + fuzzer.text(0, 2), fuzzer.text(1, 3), fuzzer.text(0, 2)
        if not IS_FULL:
            fuzzer.read(start + unit * (LENGTH // len(unit)) + end)
            continue
        growth = fuzzer.growth(start, unit, end, LENGTH, tries=1)
        if growth > MOST_GROWTH / 2:
            # One short measurement is noisy.
            growth = fuzzer.growth(start, unit, end, 2 * LENGTH, tries=3)
        growths[start, unit, end] = round(growth, 1)

    if IS_FULL:
        report(request.node.callspec.id, texts=len(growths), worst_growth=max(growths.values()))
        assert {text: growth for text, growth in growths.items() if growth > MOST_GROWTH} == {}
