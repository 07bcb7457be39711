"""Times the tracing checks: `python -m tests.benchmarks.verification`.

First a 100 KB answer against 4 MiB of sources, and a quarter of each. Then text made to trip the parsers, at
two lengths. Time in proportion to the input shows as a ratio near 4, and quadratic time as one near 16.
"""

import random
import time
from functools import partial

from vouchflow.base.limits import MIB
from vouchflow.verification.criteria import VerificationSpec
from vouchflow.verification.verify import Sources, StepSource, verify

ANSWER_BYTES = 100_000
SOURCE_BYTES = 4 * MIB
PAGES = 200
CRITERIA = ("urls_in_step", "quotes_in_step", "numbers_in_step")


def repeated(start, unit):
    return lambda length: start + unit * (length // len(unit))


AWKWARD_TEXTS = {
    repr(start + unit): repeated(start, unit)
    for start, units in {
        "": ["http://", "www.", '"', "“", "'a ", "“a\n\n", "> ", "> a\n", "\n", " ", "\\", "&", "&amp;", "[", "[1,",
             "](", "](a(", "<a ", "<q ", "1", "1,", "1.", "111 ", "(1) a ", "1. ", "\n1.1",
             "a\u0301\u0323", "“a a a a ", "](a.", "| # |\n", "Step 1 ", "1-", "]: ", "non-"],
        "https://a.example/": [".", "(", "[1]", "[1].", "a京/", "=http://a", "，", "&a"],
        "https://": ["é"],
        "> a.": [" (", " —", " [", "\n> ", "\na"],
        '"a a a a': ["\u0301\u0323", ' 6" a"'],
    }.items()
    for unit in units
}  # fmt: skip


def fill(size, piece, separator=" "):
    pieces = []
    while size > 0:
        pieces.append(piece())
        size -= len(pieces[-1].encode()) + len(separator)
    return separator.join(pieces)


def english(rng):
    vocabulary = ["".join(rng.choices("etaoinshrdlucmfw", k=rng.randint(2, 8))) for _ in range(20_000)]
    return lambda: f"{' '.join(rng.choices(vocabulary, k=14)).capitalize()}, {rng.randint(1, 10**6):,}."


def chinese(rng):
    return lambda: "".join(chr(0x4E00 + rng.randrange(3000)) for _ in range(20)) + "。"


def table(rng):
    return lambda: f"| {rng.randint(1, 10**6) / 100:,.2f}"


def url(number):
    return f"https://example.org/page/{number}"


def quotation(rng, pages):
    page = rng.choice(pages)
    start = rng.randrange(len(page) - 200)
    words = " ".join(page[start : start + 200].split()[1:5]) if " " in page else page[start : start + 8]
    return f"“{words}”"


def figure(rng, pages):
    page = rng.choice(pages)
    start = rng.randrange(len(page) - 400)
    return next(word for word in page[start : start + 400].split()[1:] if word[0].isdigit()).rstrip(".")


# The criterion, the kind of source, a mention that is in the pages, and how to spoil it.
WORKLOADS = {
    "citations": ("urls_in_step", english, lambda rng, _: url(rng.randrange(PAGES)), lambda text: f"{text}x"),
    "quotations": ("quotes_in_step", english, quotation, lambda text: f"{text[:-1]} z”"),
    "quotations, Chinese": ("quotes_in_step", chinese, quotation, lambda text: f"{text[:-1]}あ”"),
    "figures": ("numbers_in_step", english, figure, lambda text: f"-{text}"),
    "figures, in a table of them": ("numbers_in_step", table, figure, lambda text: f"-{text}"),
}


def measure(criterion_types, answer, pages):
    """The best of three runs, in seconds of CPU, and the first check's evidence."""
    criteria = [{"type": each, "path": "text", "sourceStep": "read"} for each in criterion_types]
    spec = VerificationSpec.model_validate({"criteria": criteria})
    items = [{"url": url(number), "title": "A page", "content": page} for number, page in enumerate(pages)]
    sources = Sources({"read": StepSource("web.extract", {"items": items}, is_for_each=True)})
    timings = []
    for _ in range(3):
        started = time.process_time()
        report = verify(spec, {"text": answer}, sources)
        timings.append(time.process_time() - started)
    return min(timings), report.checks[0].evidence


def run_workload(workload, is_found, share):
    criterion_type, language, mention, spoil = workload
    rng = random.Random(1)
    sentence = language(rng)
    pages = [
        fill(SOURCE_BYTES * share / PAGES, sentence, "" if language is chinese else " ") for _ in range(PAGES)
    ]
    real = partial(mention, rng, pages)
    answer = fill(ANSWER_BYTES * share, real if is_found else lambda: spoil(real()), "; ")
    return measure([criterion_type], answer, pages)


def print_row(name, evidence, whole, quarter):
    print(f"{name:<30}{evidence.found:>9,}{evidence.traced:>8,}{whole:>9.2f}{whole / quarter:>16.1f}")


def run_records(criterion_type, share):
    """Against 80,000 small JSON records, in which nothing is found."""
    rng = random.Random(1)
    sentence = english(rng)
    records = [
        {"id": number, "name": sentence()[:16], "price": rng.randint(1, 10**6) / 100}
        for number in range(int(80_000 * share))
    ]
    answer = fill(ANSWER_BYTES * share, lambda: f"“{sentence()[:40]}” -{rng.choice(records)['price']}")
    return measure([criterion_type], answer, [records])


def main():
    print(f"{'100 KB against 4 MiB':<30}{'mentions':>9}{'traced':>8}{'seconds':>9}{'over a quarter':>16}")
    for name, workload in WORKLOADS.items():
        for is_found in (True, False):
            quarter, _ = run_workload(workload, is_found, 1 / 4)
            whole, evidence = run_workload(workload, is_found, 1)
            print_row(name, evidence, whole, quarter)
    for criterion_type in CRITERIA[1:]:
        (quarter, _), (whole, evidence) = (run_records(criterion_type, share) for share in (1 / 4, 1))
        print_row(f"{criterion_type}, JSON records", evidence, whole, quarter)

    rows = []
    for name, make in AWKWARD_TEXTS.items():
        texts = [make(length) + ' "one two three four" 5' for length in (25_000, 100_000)]
        short, long = (measure(CRITERIA, text, [text])[0] for text in texts)
        rows.append((long / short, long, name))
    print(
        f"\nAll three checks on {len(rows)} awkward texts of 100,000 characters; the steepest and the slowest"
    )
    for ratio, seconds, name in (*sorted(rows)[-3:], max(rows, key=lambda row: row[1])):
        print(f"{name:<47}{seconds:>9.2f}{ratio:>16.1f}")


if __name__ == "__main__":
    main()
