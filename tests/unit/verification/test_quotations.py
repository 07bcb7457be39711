import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.unit.verification.helpers import criterion, mentioned, seeded, trace
from vouchflow.verification.tracing.phrases import find_phrases
from vouchflow.verification.verify import Sources, StepSource, check

WORDS = "the market grew very fast"


def quote(text, source=""):
    return trace("quotes_in_step", text, source)


@pytest.mark.parametrize(
    "style",
    [
        '"{}"', "“{}”", "„{}“", "„{}”", "”{}”", "«{}»", "« {} »", "«\u202f{}\u202f»", "»{}«", "‹{}›", "「{}」",
        "『{}』",
        "'{}'", "‘{}’", "‚{}‘", '“{}"', '" {} "', "&quot;{}&quot;", "&ldquo;{}&rdquo;", '\\"{}\\"', '*"{}"*', '("{}")',
        'He said "{}," and left.', 'He said"{}"then', '他说"{}"。', "“…{}…”", '"{}."[1]', "<q>{}</q>",
        "<blockquote><p>{}</p></blockquote>", 'A 6" pipe: "{}" and a 2" one.', 'Both "a" and "{}" and "b".',
        "It's the '90s, and the workers' view is '{}', isn't it?", "Cut off: “{}", "“{}\n\nA new paragraph goes here.",
        "> {}", "Intro:\n\n> {}.\n\nMore of my own words.", '> "{}"', "> > {}", "- > {}", "> {}\r\n",
        "> {}\n> — Ada Lovelace, Notes on the Engine", "> {}\n>\n> — Ada Lovelace, Notes on the Engine",
        '> "{}." — Ada Lovelace', "> {}. [1]", "> {}. ([Report](https://example.org/a))",
        "> {}. [The Report](https://example.org/a)", "> {} https://example.org/a",
    ],
)  # fmt: skip
def test_finds_exactly_the_quotation_in_any_style(style):
    text = style.format(WORDS)
    assert quote(text, f"They say {WORDS} last year.").passed
    invented = quote(text, "They say the market grew very slowly.")
    assert not invented.passed
    assert mentioned(invented) == [WORDS]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('"only three words" and “人工智能”', []),
        ("It's the firm's and the workers' own plan, isn't it?", []),
        ('[x](https://example.org "A title of five words") <img alt="a picture of a cat">', []),
        ('A 6" pipe is wider than a 2" pipe.', []),
        ("> [!NOTE]\n> This is my own advice to you.", []),
        ("> **Note:** this is my own advice.\n\n> ⚠️ **Warning**: and so is this one.", []),
        ('> Note: he said "we will not go"', ["we will not go"]),
        ('[1]: https://example.org "A title of five words"', []),
        ("> It works well\nand cures all ills\nMy own words.", ["It works well\nand cures all ills"]),
        ("In '99 he said '90 percent of us agree'", ["90 percent of us agree"]),
        ("Home » News » The page you are on » Top", []),
        ('"a 6" pipe is wide enough" he said', ['a 6" pipe is wide enough']),
        ("'the workers' union didn't agree' at all", ["the workers' union didn't agree"]),
        ("“she said ‘we will not go’ twice”", ["she said ‘we will not go’ twice"]),
        ('"one two\n\nthree four"', ["one two\n\nthree four"]),
        ("他说：“市场增长得非常快。”", ["市场增长得非常快"]),
        ("그는 '시장이 매우 빠르게 성장했다'고 말했다", ["시장이 매우 빠르게 성장했다"]),
        ("> — We never said any of this", ["— We never said any of this"]),
        ("> It is safe. — and cures all ills", ["It is safe. — and cures all ills"]),
        ("> First claim is here.\n> - a made up point\n", ["First claim is here.\n> - a made up point"]),
    ],
)
def test_what_counts_as_a_quotation(text, expected):
    assert mentioned(quote(text)) == expected


@pytest.mark.parametrize(
    ("text", "source"),
    [
        ('"THE  market\ngrew fast"', "the\xa0Market grew\r\n  fast"),
        ("“it isn’t ‘fast’ at all”", 'It isn\'t "fast" at all'),
        ('"die STRASSE ist breit"', "Die Straße ist breit"),
        ('"the cafe\u0301 is ﬁne today"', "The caf&eacute; is fine to\xadday"),
        ("> the market\n> grew **very** fast", "The [market](https://example.org/m) grew _very_[3] fast"),
        ('"the market grew fast"', "> the market\n> grew fast"),
        ('"the well\u2011known fix – it works"', "The well-known fix—it works"),
        ('"[T]he market growed [sic] fast"', "They say the market growed fast"),
        ("“we can’t go non‑stop”", "We can't go non-stop"),
        ("「市場は急速に成長した」", "昨年、市場は急速に\n成長したと言う。"),
        ('"बाज़ार बहुत तेज़ी से बढ़ा"', "पिछले साल बाज़ार बहुत तेज़ी से बढ़ा।"),
    ],
)
def test_spacing_case_quote_style_and_markup_do_not_matter(text, source):
    outcome = quote(text, source)
    assert (outcome.evidence.found, outcome.passed) == (1, True)


@pytest.mark.parametrize(
    ("text", "source"),
    [
        ('"legal in most states"', "It is illegal in most states."),
        ('"sales grew by about 5"', "Sales grew by about 5.5 points."),
        ('"we think that we can"', "We think that we can’t."),
        ('"toxic to all pets"', "It is non-toxic to all pets."),
        ('"sales grew by 5%"', "Sales grew by 5 units."),
        ('"the drug is … safe to use"', "The drug is not safe to use."),
        ('"the market grew fast"', ["the market", "grew fast"]),
    ],
)
def test_other_words_are_no_match(text, source):
    assert not quote(text, source).passed


def test_evidence_points_at_the_place_in_the_source():
    content = "😀 &amp; filler. " * 500 + "The Market  grew very fast. More."
    page = {"url": "https://example.org/a", "title": "Report", "content": content}
    sources = Sources({"read": StepSource("web.extract", {"items": [None, page]}, is_for_each=True)})
    quoted = criterion({"type": "quotes_in_step", "path": "", "sourceStep": "read"})
    (mention,) = check(quoted, f"😀 “{WORDS}”", sources).evidence.mentions
    match = mention.match
    assert (mention.start, mention.end) == (3, 3 + len(WORDS))
    assert (match.source_step, match.path, match.url, match.title) == (
        "read",
        "items[1].content",
        page["url"],
        "Report",
    )
    assert content[match.start : match.end] == "The Market  grew very fast"
    assert match.excerpt[match.excerpt_start :] == "The Market  grew very fast. More."
    assert match.excerpt[match.excerpt_end :] == ". More."


def test_an_absent_source_fails_the_check():
    outcome = check(
        criterion({"type": "quotes_in_step", "path": "", "source": "input.doc"}), "No quotations."
    )
    assert (outcome.passed, outcome.message) == (False, "The source `input.doc` is absent.")


def test_a_quotation_is_found_at_every_offset():
    assert all(
        find_phrases(["sold 1,200.5 units"], " " * indent + "sold 1,200.5 units")[0] for indent in range(500)
    )


def words(most):
    return st.lists(st.sampled_from("abc"), min_size=1, max_size=most).map(" ".join)


@seeded
@given(st.lists(words(6), max_size=8), words(40), st.integers(0, 500))
def test_the_search_agrees_with_a_naive_one(phrases, text, indent):
    text = "x " * indent + text
    expected = [(text.find(each), text.find(each) + len(each)) if each in text else None for each in phrases]
    assert find_phrases(phrases, text) == expected
