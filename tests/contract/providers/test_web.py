"""Search and page extraction: Tavily, Exa and Jina's Reader."""

from datetime import UTC, datetime

import pytest

from tests.contract.providers.samples import READERS, name_of
from tests.fakes.exa import FakeExa
from tests.fakes.jina import FakeJina
from tests.fakes.server import Reply
from tests.fakes.tavily import FakeTavily
from tests.fakes.web import PAGES, Page

searchers = pytest.mark.parametrize("vendor", [FakeTavily, FakeExa], ids=name_of)
readers = pytest.mark.parametrize("vendor", READERS, ids=name_of)


@pytest.mark.parametrize(("vendor", "cost"), [(FakeTavily, 0.008), (FakeExa, 0.007)], ids=name_of)
async def test_a_search_gives_results_and_its_cost(connect, vendor, cost):
    link = await connect(vendor)
    results = (await link.call("web.search", count=2))["results"]
    assert [(each["url"], each["title"], each["snippet"]) for each in results] == list(PAGES[:2])
    assert link.record.cost_usd == cost


@searchers
async def test_finding_nothing_is_a_success(connect, vendor):
    link = await connect(vendor)
    link.fake.pages = []
    assert await link.call("web.search") == {"results": []}


@pytest.mark.parametrize(("vendor", "since"), [(FakeTavily, "start_date"), (FakeExa, "startPublishedDate")])
async def test_days_become_a_date(connect, vendor, since):
    link = await connect(vendor)
    await link.call("web.search", days=7)
    assert (datetime.now(UTC) - datetime.fromisoformat(link.sent[since]).replace(tzinfo=UTC)).days == 7


async def test_tavily_gets_both_domain_lists_and_its_dates_become_iso(connect):
    link = await connect(FakeTavily)
    dates = ["Mon, 30 Nov 2026 08:00:00 GMT", "2026-11-30", None]
    link.fake.script(Reply({"results": [{"url": PAGES[0].url, "published_date": date} for date in dates]}))
    output = await link.call("web.search", includeDomains=["a.org"], excludeDomains=["b.a.org"])
    assert (link.sent["include_domains"], link.sent["exclude_domains"]) == (["a.org"], ["b.a.org"])
    assert [each["publishedAt"] for each in output["results"]] == ["2026-11-30T08:00:00+00:00", *dates[1:]]


async def test_exa_gets_one_domain_list_and_the_other_is_applied_here(connect):
    link = await connect(FakeExa)
    link.fake.pages = [Page(f"https://{host}/", "", "") for host in ("b.a.org", "c.b.a.org", "cb.a.org")]
    output = await link.call("web.search", includeDomains=["a.org"], excludeDomains=["b.a.org"])
    assert (link.sent["includeDomains"], "excludeDomains" in link.sent) == (["a.org"], False)
    assert [each["url"] for each in output["results"]] == ["https://cb.a.org/"]


async def test_exa_is_priced_from_its_list_when_it_reports_no_cost(connect):
    link = await connect(FakeExa)
    link.fake.script(Reply({"results": [{"url": PAGES[0].url, "title": None}] * 12}))
    await link.call("web.search", count=12)
    assert link.record.cost_usd == pytest.approx(0.009)


@pytest.mark.parametrize(("status", "requests"), [(432, 1), (433, 1), (434, 3)])
async def test_tavilys_own_statuses_fall_back(connect, status, requests):
    link = await connect(FakeTavily, FakeExa)
    link.fake.always(link.fake.error(status, "No.").but(headers={"retry-after": "0"}))
    assert (await link.call("web.search"))["results"]
    assert len(link.fake.requests) == requests
    assert link.record.error.code == ("provider_unavailable" if status == 434 else "quota_exceeded")


async def test_tavilys_probe_finds_spent_credits_and_keeps_its_answer(connect):
    link = await connect(FakeTavily)
    link.fake.has_credit = False
    assert {(await link.probe()).error.code for _ in range(12)} == {"quota_exceeded"}
    assert len(link.fake.requests) == 1


@pytest.mark.parametrize(
    ("vendor", "cost"), [(FakeJina, 0.0001), (FakeTavily, 0.0016), (FakeExa, 0.001)], ids=name_of
)
async def test_a_page_is_read_with_its_address_intact(connect, vendor, cost):
    link = await connect(vendor)
    url = "https://example.org/a%2Fb/../京都?x=1&y=2#part"
    output = await link.call("web.extract", url=url)
    assert (output["url"], output["content"]) == (url, f"The text of {url}.")
    assert link.record.cost_usd == pytest.approx(cost)


@readers
async def test_the_pages_own_404_is_a_failure_and_not_content(connect, vendor):
    link = await connect(vendor)
    assert (await link.failure("web.extract", url="https://example.org/missing")).code == "not_found"
    assert len(link.fake.requests) == 1


async def test_a_page_that_one_reader_cannot_get_goes_to_the_next(connect):
    link = await connect(*READERS)
    jina, tavily, _ = link.fakes
    jina.script(jina.page(PAGES[0]._replace(text="Forbidden"), "Cached.\nTarget URL returned error 403: No"))
    tavily.script(Reply({"results": [{"url": PAGES[0].url, "raw_content": " "}]}))
    assert (await link.call("web.extract"))["content"] == PAGES[0].text
    assert [record.error and record.error.code for record in link.records] == [*["provider_error"] * 2, None]


async def test_exa_names_why_a_crawl_failed(connect):
    link = await connect(FakeExa)
    link.fake.script(link.fake.crawl_failure(PAGES[0].url, "CRAWL_TIMEOUT", None))
    error = await link.failure("web.extract")
    assert (error.code, error.message) == ("provider_error", "Exa could not read the page: CRAWL_TIMEOUT")


async def test_a_provider_with_a_mistyped_address_gives_way_to_the_next(connect):
    link = await connect(FakeTavily, FakeExa, TAVILY_BASE_URL="127.0.0.1")
    assert (await link.call("web.search"))["results"]
    assert [record.provider for record in link.records] == ["tavily", "exa"]
