import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.unit.verification.helpers import criterion, mentioned, seeded, trace
from vouchflow.verification.verify import Sources, StepSource, check


def figures(text, source=""):
    return trace("numbers_in_step", text, source)


@pytest.mark.parametrize(
    ("answer", "source"),
    [
        ("1,200", "1200"), (1200, "1,200.00"), (1200, "1 200"), (1200, "1\u202f200"), (1200, "CHF 1'200"),
        ("1 200", 1200), (120000, "₹1,20,000"), (4250, "$4,250"), (-4250.75, "-$4,250.75"), (-5, "$-5"),
        (-5, "it was −5 °C"), (-1200, "(1,200)"), (1200, "staff (1,200)"), ("($1,200)", -1200), (64.9, "64,90 €"),
        (1234.56, "1.234,56"), (1234.56, "1,234.56"), (0.125, "0.125"), (3.141, "3.141"), (0.5, "p = .5"),
        (0, "0.00"), ("12%", "12 percent"), (1500000, "1.5e6"), (1e21, "1,000,000,000,000,000,000,000"),
        (1200, "1.200 Stück zu 64,90 €"), ("1.200 Stück", "1.200 Stück zu 64,90 €"), (1.25, "1,250 kg für 3,99 €"),
        ("$4.2 billion", "4,200,000,000"), ("$4.2bn", "4,200 million"), ("$5m", "5M"), (4.2, "4.2 billion"),
        ("120 million", "1.2亿"), ("3,5 Mio.", 3500000), (2024, "２０２４年"), (2024, "٢٠٢٤"), (2024, "FY2024"),
        (20, "10-20"), (20, "$10-$20"), (20, "10%-20%"), (5, "- 5 apples"), (150, "Widget 2 150.00"),
        (45, "widget,3,45"), (3.5, "2024,15,3.5"), ("4 March 2027", "04.03.2027"), (500, "Rs.500"), (500, {"n": [500]}),
        ("**4.2** million", 4200000), ("$2 million to $3 million", "$2-3 million"), ("2-3 million", "2M or 3M"),
        ("2 million", "between 2 and 3 million"), ("15%", "| Share | 15 |"), ("$15", "15 USD"), ("15%", "$15 or 15 %"),
        ("$15", "15 € or 15%"), ("COVID-19", "COVID-19"), ("March 12", "on 2026-03-12"), ("$5", "Pen 5 $2.00"),
    ],
)  # fmt: skip
def test_the_same_value_passes(answer, source):
    outcome = figures(answer, source)
    assert outcome.passed, outcome.message
    assert outcome.evidence.found >= 1


@pytest.mark.parametrize(
    ("answer", "source"),
    [
        (120, "1,200"), (200, "1,200"), (12, "120 and 1.2"), (125, "0.125"), (3141, "3.141"), (1.2, "1,200"),
        (5, "-5"), ("-5", "5"), (-20, "10-20"), (5, "p = .5"), ("4.2 billion", "4.2 million"), ("5 million", "5"),
        ("5M", "5m of rope"), (1250, "1,250 kg für 3,99 €"), (4.2, "4.23"), (7, "https://example.org/p/7"),
        (7, "as shown [7]"), (7, "7. The last point"), (8217, "it&#8217;s"), (1200, ["1", "200"]),
        (10**40 + 1, str(10**40 + 2)), ("USD500", "400"), ("1 200", "1 and 200"),
        ("**4.2** million", "4.2 billion"), ("4.2 **million**", "4.2 billion"), ("15%", "$15"), ("$15", "15 percent"),
        ("15 percent", "15 €"), ("12%", "on 2026-03-12"), ("$12", "on March 12, 2026"), ("19%", "COVID-19"),
        ("3%", "in Q3"), ("15 million", "aged 15 and 30 million more"), ("FY2019", "FY2024"),
        ("12 markets", "2027-03-12"),
        (3, {"index": 3, "score": 3, "document": ""}),
    ],
)  # fmt: skip
def test_another_value_fails(answer, source):
    assert not figures(answer, source).passed


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1. One\n2) Two\n  (3) Three\n## 4. Four\n**5.** Five\n### 5.1 More\n6、六\n> 7. Seven", []),
        ("(1) this or (2) that.", []),
        ("## Step 9: Go\n## Part 3\n**Part 2.** See Table 3, Figure 11 (Source 4).", []),
        ("Section 230 and Phase 3 trials. Table 12.5% and Step 100", ["230", "3", "12.5", "100"]),
        ("| # | Units |\n|---|---|\n| 1 | 7 |\n| 2 | 8 |", ["7", "8"]),
        ("| Rank | Name |\n|---|---|\n| 4 | a |\n| 9 | b |", ["4", "9"]),
        ('<td colspan="2" style="width: 30%">7</td>', ["7"]),
        ("Either (1) this or (2) that.", []),
        ("So [1], [2, 3], [4-6], [^7], 【8】, ⁹ and [10](https://example.org/11).", []),
        ("https://example.org/2024/Tin_(50)?a=1 and www.example.org/9", []),
        ("In Q3, H2O and v1.2.3", []),
        ("1. Sales rose 12% to $4.2 billion [1].", ["12", "$4.2 billion"]),
        ("3.5 percent is a lot.\n2024. That was the year.", ["3.5", "2024"]),
        ("42.", ["42"]),
        ("[1,200] and [2024] and [120, 450]", ["1,200", "2024", "120", "450"]),
        ("In Q3 200 left, in 2024 300.", ["200", "2024", "300"]),
        ("见https://example.org/p/7，增长15%", ["15"]),
        ("|https://example.org/a|15|", ["15"]),
    ],
)
def test_what_counts_as_a_figure(text, expected):
    assert mentioned(figures(text)) == expected


def test_evidence_points_at_both_places():
    source = {"pages": ["Cover", "Total due: -$4,250.75 by May"]}
    untraced, traced = figures({"total": -4250.75, "note": "😀 about 9"}, source).evidence.mentions
    assert (untraced.path, untraced.start, untraced.end, untraced.match) == ("text.note", 8, 9, None)
    assert (traced.path, traced.text) == ("text.total", "-4250.75")
    assert (traced.match.source, traced.match.path) == ("input.doc", "pages[1]")
    assert source["pages"][1][traced.match.start : traced.match.end] == "-$4,250.75"


RESULT = {
    "title": "Top 40",
    "url": "https://example.org/55",
    "snippet": "",
    "publishedAt": "2027-03-12T10:00:00Z",
}
STEPS = {
    "find": StepSource("web.search", {"results": [RESULT]}),
    "rank": StepSource("text.rerank", {"results": [{"index": 17, "score": 0.93, "document": "Sold 600"}]}),
    "repo": StepSource("github.repo", {"url": "https://example.org/a/b", "stars": 1500}),
    "note": StepSource("llm.generate", {"text": "About 70", "model": "model-88"}),
    "embed": StepSource("text.embed", {"embeddings": [[0.25]], "dimensions": 768}),
}


@pytest.mark.parametrize(
    ("answer", "passes"),
    [
        *(
            (text, True)
            for text in ("40", "600", "1.5k stars", "70", "in 2027", "March 12, 2027", "2027-03-12")
        ),
        *(
            (text, False)
            for text in ("55", "17", "0.93", "88", "0.25", "768", "up 12%", "10 times", "March 13")
        ),
    ],
)
def test_only_what_a_source_says_supports_a_figure(answer, passes):
    traced = criterion({"type": "numbers_in_step", "path": "", "sourceStep": list(STEPS)})
    assert check(traced, answer, Sources(STEPS)).passed is passes


@seeded
@given(st.decimals(-(10**12), 10**12, places=2), st.sampled_from([",.", ".,", " ,", "'."]))
def test_any_amount_is_found_in_any_convention(amount, marks):
    source = f"Total {format(amount, ',.2f').translate(str.maketrans(',.', marks))} due"
    assert figures(float(amount), source).passed
    assert not figures(float(abs(amount) * 10 + 1000), source).passed
