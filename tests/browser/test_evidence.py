import re

import pytest
from playwright.async_api import expect

from tests.browser import scenes
from tests.browser.driver import MARKS
from tests.fakes.web import Page
from tests.support.definitions import ask, ask_each, flow

pytestmark = MARKS

MARKUP = '<img src=x onerror="alert(1)"><b>bold</b>'


@pytest.fixture
def ada(local_deployment):
    return local_deployment.ada


async def open_evidence(tab, client, definition, values=None):
    step = client.run(definition, values)["steps"][-1]
    await tab.open(client, f"/evidence/{step['verificationId']}")
    return client.read(f"/verifications/{step['verificationId']}")


def marks(tab, tone):
    return tab.page.locator(f".answer .mark.{tone}")


async def test_marks_stand_in_place_and_lead_to_their_sources(tab, ada, provider):
    verification = await open_evidence(tab, ada, scenes.brief(provider))

    assert await tab.page.locator(".answer").text_content() == scenes.NOTE
    await expect(marks(tab, "bad")).to_have_text([re.compile("41"), "https://example.org/market/prices"])
    await expect(marks(tab, "good")).to_have_count(6)
    await expect(tab.region("Assessment")).to_contain_text("2 of 8 not traced")
    await expect(tab.page.locator(".summary")).to_have_text(verification["assessment"]["summary"])
    await expect(tab.page.locator(".part", has=tab.heading("Truth"))).to_contain_text("Not checked")
    await expect(tab.card("Sources")).to_contain_text("No figure in the sources has this value.")

    await marks(tab, "good").filter(has_text="older houses").press("Enter")
    await expect(tab.page.locator(".excerpt mark")).to_have_text("The older houses surprised us most")
    await tab.page.reload()
    await expect(tab.card("Sources")).to_contain_text("A winter field trial")


async def test_a_citation_shows_what_was_retrieved_from_its_address(tab, ada, provider):
    await open_evidence(tab, ada, scenes.brief(provider))
    await marks(tab, "good").filter(has_text="field-trial").click()
    await expect(tab.page.locator(".excerpt")).to_have_text(scenes.PAGES[1].text)


async def test_a_passage_that_was_cut_short_says_so(tab, ada, provider):
    await open_evidence(tab, ada, scenes.brief(provider))
    await marks(tab, "good").get_by_text("1,200").click()
    await expect(tab.page.locator(".excerpt")).to_have_text(re.compile("^The programme .*…$"))
    await marks(tab, "good").get_by_text("28").click()
    await expect(tab.page.locator(".excerpt")).to_have_text(re.compile(r"^… .* saved little\.$"))


async def test_in_a_long_answer_the_reader_keeps_their_place(tab, ada, provider):
    note = "It was 41.\n" + "And so on.\n" * 80 + "It was 1,200.\n" + "And so on.\n" * 80
    await open_evidence(tab, ada, scenes.brief(provider, note))
    mark = marks(tab, "good").get_by_text("1,200")
    await mark.click()
    await tab.follow("Overview")
    await expect(tab.heading("Overview")).to_be_visible()
    await tab.page.go_back()
    await expect(mark).to_be_in_viewport()
    await expect(tab.page.locator(".excerpt mark")).to_be_in_viewport()

    await tab.resize(320)
    await mark.press("Enter")
    await expect(tab.region("Source").locator("mark")).to_be_in_viewport()
    await expect(mark).to_be_in_viewport()
    await tab.page.keyboard.press("Escape")
    await expect(tab.region("Source")).to_be_hidden()
    await expect(mark).to_be_focused()


@pytest.mark.parametrize(
    ("note", "verdict"),
    [("It was 1,200.", "Nothing cited"), (f"See {scenes.PAGES[0].url}", "1 check failed")],
)
async def test_too_few_citations_do_not_read_as_all_traced(tab, ada, provider, note, verdict):
    criteria = [scenes.TRACING[0] | {"minCitations": 2}, *scenes.TRACING[1:]]
    await open_evidence(tab, ada, scenes.brief(provider, note, criteria=criteria))
    await expect(tab.page.locator(".part.bad .verdict")).to_have_text(verdict)


async def test_an_answer_with_too_many_figures_to_mark_says_so(tab, ada, provider):
    verification = await open_evidence(tab, ada, scenes.brief(provider, "of 1200 and " * 3000))
    figures = verification["checks"][-1]["evidence"]
    await expect(tab.card("Answer")).to_contain_text(
        f"{3000 - len(figures['mentions']):,} more are in the counts"
    )


async def test_offsets_count_code_points(tab, ada, provider):
    pages = [Page("https://example.org/a", "A page", "🔥🔥🔥 𠮷 sold 1200 units")]
    await open_evidence(tab, ada, scenes.brief(provider, "🎉🎉 𠮷 sold 1,200 🎉 of 77.", pages))
    await expect(marks(tab, "bad")).to_have_text(["77"])
    await marks(tab, "good").get_by_text("1,200", exact=True).click()
    await expect(tab.page.locator(".excerpt mark")).to_have_text("1200")


async def test_no_part_of_an_untraced_quotation_looks_traced(tab, ada, provider):
    note = 'She said "we removed 1200 heat pumps" there.'
    await open_evidence(tab, ada, scenes.brief(provider, note, required=True))
    await expect(marks(tab, "bad")).to_have_text([re.compile("we removed 1200 heat pumps")])
    await expect(marks(tab, "good")).to_have_count(0)
    await expect(tab.region("Assessment")).to_contain_text("1 of 2 not traced")


async def test_marks_reach_into_structured_output(tab, ada, provider):
    provider.on("rows", {"rows": [{"odd. key": "about 12 tonnes", "weight": 99}]})
    checks = {"criteria": [{"type": "numbers_in_step", "path": "json", "source": "input.text"}]}
    definition = flow(ask("rows", input={"schema": {"type": "object"}}, verification=checks))
    await open_evidence(tab, ada, definition, {"text": "It weighs 12 tonnes."})
    await expect(marks(tab, "good")).to_have_text(["12"])
    await expect(marks(tab, "bad")).to_have_text(["99"])
    await expect(tab.page.locator(".tally", has_text="Citations")).to_contain_text("not checked")


async def test_an_answer_that_was_repaired_can_still_be_read(tab, ada, provider):
    definition = scenes.brief(provider, repair=1, required=True)
    provider.on("*Write a note*", scenes.NOTE, scenes.NOTE.rpartition("\n\n")[0])
    await open_evidence(tab, ada, definition)
    await expect(tab.region("Assessment")).to_contain_text("6 of 6 traced")
    await tab.press("Answer 1")
    await expect(marks(tab, "bad")).to_have_count(2)
    await expect(tab.page.locator(".page-header")).to_contain_text("Checks failed")


async def test_each_element_has_its_own_evidence(tab, ada, provider):
    provider.on("item 5", "It is 6.")
    checks = {"criteria": [{"type": "numbers_in_step", "path": "text", "source": "item"}], "required": False}
    execution = ada.run(flow(ask_each(verification=checks)), {"items": [4, 5]})
    await tab.open(ada, f"/executions/{execution['id']}")
    await expect(tab.card("Evidence")).to_contain_text(execution.step("each")["verification"]["summary"])
    await tab.press("Choose an element")
    await tab.page.get_by_label("Element 1: succeeded, but its checks failed").check()
    await expect(tab.heading("each[1]")).to_be_visible()
    await tab.region("Step").get_by_role("link", name="Read the evidence").click()
    await expect(tab.heading("Evidence for each[1]")).to_be_visible()
    await expect(marks(tab, "bad")).to_have_text(["6"])


async def test_markup_and_script_links_show_as_text(tab, ada, provider):
    pages = [Page("javascript:alert(1)", MARKUP, f"{MARKUP} 31 units"), *scenes.PAGES]
    note = f"{MARKUP} [click](javascript:alert(1)) 31 units"
    execution = ada.run(scenes.brief(provider, note, pages, name=MARKUP))
    run, workflow = f"/executions/{execution['id']}", f"/workflows/{execution['workflowId']}"
    evidence = f"/evidence/{execution.step('note')['verificationId']}"
    await tab.open(ada)

    for path in ("/", "/workflows", workflow, "/executions", run, f"{run}?step=find", evidence):
        await tab.go(path)
        await tab.sees(MARKUP)
        if path == evidence:
            await marks(tab, "good").get_by_text("31", exact=True).click()
            await expect(tab.card("Sources")).to_contain_text(MARKUP)
        if path.endswith("find"):
            await expect(tab.region("Step")).to_contain_text("javascript:alert(1)")
        await expect(tab.page.locator("main :is(img, b, script, [href^='javascript' i])")).to_have_count(0)


async def test_what_came_from_the_mock_says_so(tab, own_server, provider):
    ada = own_server(ENABLE_MOCK_PROVIDERS="true").ada
    verification = await open_evidence(tab, ada, scenes.brief(provider))
    await expect(tab.page.locator(".page-header .mock")).to_have_text("MOCK")
    await tab.go(f"/executions/{verification['executionId']}?step=note")
    await expect(tab.page.locator(".page-header .mock")).to_have_text("MOCK")
    await expect(tab.region("Step").locator(".mock")).to_have_text("MOCK")
    await tab.go("/executions")
    await expect(tab.page.locator("tbody .mock")).to_have_text("MOCK")
