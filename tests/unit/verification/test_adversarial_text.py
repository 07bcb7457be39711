"""The tracers on text made to trip them. The benchmark shows their speed; here a slow one meets the timeout."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.benchmarks.verification import AWKWARD_TEXTS
from tests.unit.verification.helpers import cite, seeded, trace

URL = "https://example.org/a"
PIECES = [
    URL, "http://", "www.", "a", "word ", "one two three four", "京", "é", "😀", "\n", "\n\n", "\n> ", "1", "200", "٢",
    ",000", "e9", " million", "&amp;", "&#0;", "&#1114112;", "\\u0041", "\\ud83d", "\\n", "\u200b", "<q>", "[1]", "](",
    *" .,-$%'\"“”«»「()[]<>*_#/=\\，—\xa0\x00",
]  # fmt: skip
TEXT = st.lists(st.sampled_from(PIECES), max_size=25).map("".join)


def traced(text, source):
    return [cite(text, URL), trace("quotes_in_step", text, source), trace("numbers_in_step", text, source)]


@seeded
@given(TEXT, TEXT)
def test_offsets_always_point_at_what_was_found(text, padding):
    source = f"{padding} {text}"
    for outcome in traced(text, source):
        for mention in outcome.evidence.mentions:
            assert text[mention.start : mention.end] == mention.text != ""
            if (match := mention.match) and match.source:
                assert (
                    source[match.start : match.end]
                    == match.excerpt[match.excerpt_start : match.excerpt_end]
                    != ""
                )


@seeded
@given(TEXT, TEXT)
def test_no_surroundings_hide_an_invented_address(before, after):
    outcome = cite(f"{before}https://invented.example/x{after}", URL, minCitations=0)
    assert any(each.match is None and "invented.example" in each.text for each in outcome.evidence.mentions)


@seeded
@given(TEXT)
def test_a_text_supports_its_own_figures(text):
    assert trace("numbers_in_step", text, text).passed


@pytest.mark.timeout(120)
@pytest.mark.parametrize("name", AWKWARD_TEXTS)
def test_long_awkward_text_is_read_to_its_end(name):
    text = (
        AWKWARD_TEXTS[name](60_000)
        + "\n\nSee https://invented.example/x, 987654 and 「nobody said these words」."
    )
    for outcome in traced(text, text[:60_000]):
        assert outcome.evidence.traced < outcome.evidence.found
