"""What the mock takes from its prompt and documents, so that its answers trace to them."""

import re
from itertools import islice

from vouchflow.sdk.numbers import read_number

LABEL = "[MOCK]"

_MOST_CITATIONS = 3
_RESULT_URL = re.compile(r'"url": ?"(https?://[^"\\]+)"')
_ANY_URL = re.compile(r"""https?://[^\s"'<>`\\\]]+""")
_QUOTABLE = r"((?:[^\W\d_]{1,30} ){3,11}[^\W\d_]{1,30})(?!\w)"
_QUOTABLE_IN_PROMPT = re.compile(
    rf'(?:"(?:snippet|content|readme)": ?"(?:\[MOCK\] )?|\[MOCK\] (?=This text)){_QUOTABLE}'
)
_QUOTABLE_IN_DOCUMENT = re.compile(rf"(?<!\S){_QUOTABLE}")
# A figure stands alone: it is no part of a date, a time, a code or a URL.
_FIGURE = re.compile(r"(?<![^\s$€£¥(])\d(?:[\d.,]{0,30}\d)?(?![\w/:-]|[.,]\d)")
_NAME_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+")


class Material:
    def __init__(self, prompt: str, documents: list[str]) -> None:
        # A repair quotes the answer that failed, which is no source.
        self._prompt = prompt.partition("<earlier_answer>")[0]
        self.documents = "\n".join(documents)
        self.text = f"{self.documents}\n{self._prompt}"

    @property
    def urls(self) -> list[str]:
        """Those of results, if it has any: a URL that is only mentioned in a page was not retrieved."""
        found = _RESULT_URL.findall(self.text) or [_trim(url) for url in _ANY_URL.findall(self.text)]
        return list(dict.fromkeys(found))[:_MOST_CITATIONS]

    @property
    def quotation(self) -> str | None:
        found = _QUOTABLE_IN_PROMPT.search(self.text) or _QUOTABLE_IN_DOCUMENT.search(self.documents)
        return found[1] if found else None

    @property
    def note(self) -> str:
        """An answer that quotes and cites its sources, and has no figure of its own."""
        note = f"{LABEL} No model wrote this answer."
        if quotation := self.quotation:
            note += f' One source says "{quotation}".'
        if urls := self.urls:
            note += "\n\nSources:\n" + "\n".join(f"- {url}" for url in urls)
        return note

    def line_about(self, name: str) -> str:
        """The rest of the first line that names the field: `dueDate` finds `Due date: 2027-03-04`."""
        words = _NAME_WORD.findall(name)
        for label in ("[ _-]?".join(words), *reversed(words)) if words else ():
            if found := re.search(
                rf"\b{label}\b[ \t:#=]*(.{{1,200}})", self.documents or self.text, re.IGNORECASE
            ):
                return found[1].strip()
        return ""

    def figures(self, name: str) -> list[int | float]:
        """Figures that it states, those on the field's own line first."""
        own = _FIGURE.findall(self.line_about(name))
        others = [each[0] for each in islice(_FIGURE.finditer(self.documents or self.text), 50)]
        return [number for each in (*reversed(own), *others) if (number := read_number(each)) is not None]


def _trim(url: str) -> str:
    url = url.rstrip(".,;:!?")
    return url[:-1].rstrip(".,;:!?") if url.endswith(")") and "(" not in url else url
