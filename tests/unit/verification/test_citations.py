import pytest

from tests.unit.verification.helpers import cite, criterion, mentioned, searched
from vouchflow.verification.verify import Sources, StepSource, check

URL = "https://example.org/p/7"

SURROUNDINGS = [
    "{}", "(see {}).", "{}, and", "{}...", "{}?", "{}; {{", "[x]({})", '[x]({} "A title")', "[x](<{}>)",
    "![x]({})", "[1]: {}", "[{}]", "<{}>", "`{}`", "```\n{}\n```", "_{}_", "__{}__.", "*{}*", "**{}**:",
    "**{}**and", "~~{}~~", "|{}|next|", "{}[1]", "{}.[1][2]", "{}[^3]", "{}—and so on", "{}’s page",
    '"{}"', "'{}'", "“{}”", "«{}»", "see:{}", "source{}", "{}👍", "{}\xa0x", "{}\u200b x", "{}<br>", "{}&nbsp;x",
    '<a href="{}">x</a>', "<a href='{}'>x</a>", "<a href={}>x</a>", "&lt;{}&gt;", "href=&quot;{}&quot;",
    "url({})", '{{"url":"{}"}}', '{{\\"url\\":\\"{}\\"}}', "{}\\nNext line", "\\url{{{}}}",
    "来源：{}，另见", "（{}）", "「{}」", "【{}】", "见{}。", "详见{}了解更多", "{}を参照してください", "출처 {}에서",
    "见{},另见", "{}، و", "{}를 참고", "{}¹", "<{}|a label>",
]  # fmt: skip


@pytest.mark.parametrize("surrounding", SURROUNDINGS)
def test_finds_exactly_the_address_wherever_it_stands(surrounding):
    text = surrounding.format(URL)
    assert cite(text, URL).passed
    invented = cite(text, "https://example.org/p", "https://example.org/p/77", minCitations=0)
    assert not invented.passed
    assert [each.rstrip("\u200b") for each in mentioned(invented)] == [URL]


@pytest.mark.parametrize(
    ("retrieved", "text"),
    [
        ("https://example.org/map/12.5,48.1/view", "https://example.org/map/12.5,48.1/view, then"),
        ("https://example.org/q3", "(see https://example.org/q3)."),
        ("https://example.org/Tin_(metal)", "[x](https://example.org/Tin_(metal))"),
        ("https://example.org/Tin_(metal)", "(https://example.org/Tin_(metal))."),
        ("https://example.org/Tin_(metal)", r"[x](https://example.org/Tin\_\(metal\))"),
        ("https://example.org/Tin_(metal)", "https://example.org/Tin_%28metal%29"),
        ("https://example.org/n?id=4&utm_medium=feed", "https://example.org/n?id=4#top"),
        ("https://example.org/n", "https://example.org/n/?gclid=1&fbclid=2"),
        ("https://example.org/", "HTTPS://Example.ORG:443"),
        ("http://example.org:80/a", "http://example.org/a/"),
        ("https://www.example.org/a", "see www.example.org/a."),
        ("http://www.example.org/a", "WWW.example.org/a"),
        ("https://example.org/a?x=1&y=2", '<a href="https://example.org/a?x=1&amp;y=2">'),
        ("https://example.org/a?x=1&copy=2", "https://example.org/a?x=1&copy=2"),
        ("https://example.org/a?x=1&y=2", r'"https:\/\/example.org\/a?x=1\u0026y=2"'),
        ("https://example.org/a", r"https:\\/\\/example.org\\/a"),
        ("https://example.org/a", "&#104;ttps&colon;&#x2F;&#x2F;example.org/a"),
        ("https://xn--bcher-kva.example/a", "https://BÜCHER.example/a"),
        ("https://例え.テスト/a", "https://xn--r8jz45g.xn--zckzah/a"),
        ("https://example.org/wiki/%E4%BA%AC%E9%83%BD", "见https://example.org/wiki/京都。"),
        ("https://example.org/wiki/2024年", "见https://example.org/wiki/2024年。"),
        ("https://example.org/wiki/京都（市）", "见 https://example.org/wiki/京都（市） 。"),
        ("https://example.org/wiki/Moore's_law", "https://example.org/wiki/Moore's_law."),
        ("https://example.org/wiki/Acme_Inc.", "https://example.org/wiki/Acme_Inc., a firm"),
        ("https://example.org/wiki/1990–91", "https://example.org/wiki/1990–91"),
        ("https://example.org/a?t[]=1", "https://example.org/a?t[]=1"),
        (
            "https://example.org/2020/https://www.example.com/a",
            "https://example.org/2020/https://www.example.com/a",
        ),
        ("http://[2001:db8::1]/a", "http://[2001:db8::1]:80/a"),
    ],
)
def test_another_spelling_of_a_retrieved_address_passes(retrieved, text):
    outcome = cite(text, retrieved)
    assert outcome.passed, outcome.message
    assert outcome.evidence.found == 1


@pytest.mark.parametrize(
    ("retrieved", "text"),
    [
        ("https://example.org/map/12.5,48.1/view", "https://example.org/map/12.5"),
        ("https://example.org/map/12.5", "https://example.org/map/12.5,48.1/view"),
        ("https://example.org/n?id=4&utm_medium=feed", "https://example.org/n?id=5"),
        ("https://example.org/a", "`https://example.org/b`"),
        ("https://example.org/a", "https://example.org/A"),
        ("https://example.org/a", "http://example.org/a"),
        ("https://example.org/a", "www.example.org/a"),
        ("https://example.org/a", "https://example.org:8443/a"),
        ("https://example.org/a", "https://example.org/a?page=2"),
        ("https://example.org/a", "[x](https://example.org/a.)"),
        ("https://example.org/a/b", "https://example.org/a%2Fb"),
        ("https://example.org", "https://example.org.example.com"),
        ("https://example.org", "https://example.org@example.com"),
        ("https://example.com", "https://example.org@example.com"),
        ("https://fass.example", "https://faß.example"),
        ("https://example.org/Tin_", "https://example.org/Tin_(metal)"),
        ("https://example.org/wiki/", "见https://example.org/wiki/京都。"),
        ("https://example.org/wiki/京都", "见https://example.org/wiki/京都府。"),
        ("https://example.org/wiki/2024", "see https://example.org/wiki/2024年 too"),
        ("https://example.org/wiki/2024", "见[年表](https://example.org/wiki/2024年)。"),
        ("https://example.org/wiki/Moore", "https://example.org/wiki/Moore's_law"),
    ],
)
def test_another_address_fails(retrieved, text):
    outcome = cite(text, retrieved, minCitations=0)
    assert not outcome.passed
    assert (outcome.evidence.found, outcome.evidence.traced) == (1, 0)


@pytest.mark.parametrize(
    "between", ["，另见", ",", ";", "和", "|", "](", ")(", "#x=", "，来源=", "\\n", "&#32;"]
)
@pytest.mark.parametrize("second", ["https://example.org/p/8", "www.example.org/p/8"])
def test_an_address_cannot_hide_behind_a_retrieved_one(between, second):
    outcome = cite(f"来源：{URL}{between}{second}。", URL)
    assert not outcome.passed
    assert outcome.evidence.mentions[0].text == second
    assert (outcome.evidence.found, outcome.evidence.traced) == (2, 1)


def test_fails_when_nothing_was_retrieved():
    outcome = cite("See https://example.org/a.")
    assert not outcome.passed
    assert "not retrieved by `find`: “https://example.org/a”" in outcome.message


def test_a_scheme_alone_is_no_citation():
    assert cite("Use https:// or `http://`, as in https://... Awww.Nice", minCitations=0).evidence.found == 0


def test_one_address_cited_twice_counts_once():
    other = "https://example.org/b"
    assert not cite("No links.", URL).passed
    assert "cites 1" in cite(f"{URL} {URL}#again", URL, other, minCitations=2).message
    assert cite(f"{URL} {other}", URL, other, minCitations=2).passed


def test_reads_nested_json_and_its_keys():
    outcome = cite({"rows": [{"note": f"😀 {URL}"}], "https://example.org/key": 1}, URL)
    in_key, in_value = outcome.evidence.mentions
    assert (in_key.path, in_key.in_key, in_key.match) == ('text["https://example.org/key"]', True, None)
    assert (in_value.path, in_value.start, in_value.end) == ("text.rows[0].note", 2, 2 + len(URL))
    assert in_value.match.model_dump(include={"source_step", "path", "url", "title"}) == {
        "sourceStep": "find",
        "path": "results[0].url",
        "url": URL,
        "title": "Result 0",
    }


def test_with_a_wildcard_every_element_must_cite():
    each_cites = criterion({"type": "urls_in_step", "path": "claims[*]", "sourceStep": "find"})
    outcome = check(each_cites, {"claims": [URL, "Trust me."]}, searched(URL))
    assert not outcome.passed
    assert outcome.message.startswith("`claims[1]` must cite at least 1 URL")


def test_only_what_a_retrieval_step_returned_counts():
    pages = [None, {"url": "https://example.org/page", "title": "", "content": "https://example.org/inside"}]
    sources = Sources(
        {
            "read": StepSource("web.extract", {"items": pages}, is_for_each=True),
            "repo": StepSource("github.repo", {"url": "https://example.org/repo", "fullName": "a/b"}),
            "note": StepSource("llm.extract", {"url": "https://example.org/made-up"}),
        }
    )
    cited = criterion({"type": "urls_in_step", "path": "", "sourceStep": ["read", "repo", "note", "skipped"]})
    text = " ".join(f"https://example.org/{name}" for name in ("page", "repo", "inside", "made-up"))
    paths = [each.match and each.match.path for each in check(cited, text, sources).evidence.mentions]
    assert paths == [None, None, "items[1].url", "url"]


@pytest.mark.parametrize("link", ["[x]({})", "[x](//{})", '<a href="{}">x</a>', "<a href='//{}'>x</a>"])
def test_a_link_without_its_scheme_is_a_citation(link):
    assert cite(link.format("example.org/p/7"), URL).passed
    for invented in ("example.org/p/8", "invented.com", "news.invented.example/a"):
        assert not cite(f"{URL} {link.format(invented)}", URL).passed


def test_a_link_within_a_document_is_no_citation():
    assert mentioned(cite("[a](README.md) [b](#top) [c](docs/a.md) [d](../a.b/c) example.org/a", URL)) == []
