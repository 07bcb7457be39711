"""Watching an execution: what it says while it runs and once it has stopped, and how often it asks."""

import re
import time

from playwright.async_api import expect

from tests.browser import scenes
from tests.browser.driver import MARKS
from tests.fakes.exa import FakeExa
from tests.support.definitions import ask, ask_each, flow, search
from tests.support.provider import prices

pytestmark = MARKS


async def test_a_running_step_claims_no_cost_and_a_cancellation_is_no_alarm(tab, local_deployment, provider):
    ada = local_deployment.ada
    provider.hold("slow")
    execution = ada.start(flow(ask("slow")))
    provider.wait_for("slow")
    await tab.open(ada, f"/executions/{execution}?step=slow")
    await tab.press("Attempts")
    await expect(tab.region("Step")).to_contain_text("This appears when the step ends.")
    await expect(tab.region("Step")).not_to_contain_text("$0.00")

    ada.cancel(execution)
    await tab.sees("ada cancelled it.")
    await expect(tab.region("Step")).not_to_contain_text("This appears")
    await expect(tab.page.get_by_role("alert")).to_have_count(0)


async def test_following_a_run_does_not_fetch_its_outputs_again(tab, local_deployment, provider):
    ada = local_deployment.ada
    gate = provider.hold("second")
    provider.hold("third")
    execution = ada.start(flow(ask("first"), ask("second", after=["first"]), ask("third", after=["second"])))
    provider.wait_for("second")
    await tab.open(ada, f"/executions/{execution}?step=second")
    await expect(tab.region("Step")).to_contain_text("This appears when the step ends.")
    async with tab.page.expect_response(re.compile("after=")) as poll:
        gate.open()

    assert [step["output"] for step in (await (await poll.value).json())["data"]["steps"]] == [None] * 3
    await expect(tab.region("Step")).to_contain_text("re: second")
    ada.cancel(execution)


async def test_a_success_whose_checks_failed_does_not_look_clean(tab, local_deployment, provider):
    ada = local_deployment.ada
    await tab.open(ada, f"/executions/{ada.run(scenes.brief(provider))['id']}")
    await tab.has_status(re.compile("Succeeded.*Checks failed"))
    await expect(tab.node("note")).to_have_accessible_name(re.compile("succeeded, but its checks failed"))
    await expect(tab.node("find")).to_have_accessible_name(re.compile("succeeded$"))


async def test_a_fallback_and_an_unknown_price_are_shown(tab, own_server, provider):
    provider.on("find", provider.failure(503, retry_after=0))
    with FakeExa() as exa:
        ada = own_server(**exa.environment, **prices(), PROVIDER_ROUTING="web.search=tavily,exa").ada
        execution = ada.run(flow(search("find"), ask("note")))
    await tab.open(ada, f"/executions/{execution['id']}?step=find")
    await expect(tab.region("Progress")).to_contain_text("Estimated costUnknown")
    await expect(tab.region("Step")).to_contain_text("Fell back fromtavily")
    await tab.press("Attempts")
    await expect(tab.region("Step").get_by_role("listitem")).to_contain_text(["tavily", "exa"])
    await tab.node("note").click()
    await expect(tab.region("Step")).to_contain_text("CostUnknown")


async def test_the_focus_goes_to_a_step_and_back(tab, local_deployment, provider):
    ada = local_deployment.ada
    await tab.open(ada, f"/executions/{ada.run(scenes.chain(3))['id']}")
    await tab.node("step-1").press("Enter")
    await expect(tab.region("Step")).to_be_focused()
    await tab.page.keyboard.press("Tab")
    await tab.page.keyboard.press("Enter")
    await expect(tab.region("Step")).to_have_count(0)
    await expect(tab.node("step-1")).to_be_focused()


async def test_a_held_arrow_key_stays_within_the_rate_limit(tab, local_deployment, provider):
    ada = local_deployment.ada
    execution = ada.run(flow(ask_each()), {"items": [*range(31)]})
    await tab.open(ada, f"/executions/{execution['id']}?step=each&index=0")
    await tab.page.get_by_label("Element 0: succeeded").focus()
    requests, start = [], time.monotonic()
    tab.page.on("request", lambda request: "/api/" in request.url and requests.append(request))
    for _ in range(30):
        await tab.page.keyboard.press("ArrowRight", delay=30)
    await expect(tab.region("Step")).to_contain_text("re: item 30")
    assert len(requests) <= 2 + 4 * (time.monotonic() - start)
