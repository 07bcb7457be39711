"""Every view at every width, in light and dark, and at the largest sizes that a workflow can have."""

import itertools
import os
import re
from pathlib import Path

import pytest
from playwright.async_api import expect

from tests.browser import scenes
from tests.browser.driver import MARKS, WIDTHS
from tests.support.client import data
from tests.support.definitions import ask_each, flow

pytestmark = MARKS

BOXES = "(nodes) => nodes.map((node) => node.getBoundingClientRect().toJSON())"


async def check(tab, name):
    """With SCREENSHOTS set to a folder, this also keeps pictures of the view there."""
    await expect(tab.page.locator(".skeleton")).to_have_count(0)
    if folder := os.environ.get("SCREENSHOTS"):
        for width, scheme in ((320, "light"), (1440, "dark"), (1440, "light")):
            await tab.resize(width)
            await tab.page.emulate_media(color_scheme=scheme)
            await tab.page.screenshot(path=Path(folder, f"{name}-{scheme}-{width}.png"), full_page=True)
    return [f"{name}: {fault}" for fault in await tab.layout_faults()]


async def check_all(tab, views):
    faults = []
    for name, path in views.items():
        await tab.go(path)
        faults += await check(tab, name)
    return faults


async def test_the_pages_before_signing_in(tab, local_deployment):
    tab.expect_failure(404)
    faults = []
    for name, path in {"landing": "/", "sign-in": "/console/", "missing": "/nowhere"}.items():
        await tab.page.goto(local_deployment.url + path)
        await expect(tab.page.locator("h1")).to_be_visible()
        faults += await check(tab, name)
    assert faults == []


async def test_the_pages_of_workflows(tab, local_deployment, provider):
    user = local_deployment.new_user()
    user.save(scenes.release(provider) | {"name": "Unbroken" * 12})
    definition = scenes.brief(provider)
    workflow = f"/workflows/{user.save(definition)}"
    properties = {
        "subject": {"type": "string", "default": "heat pumps", "description": "What the note is about."},
        "sources": {"type": "integer", "default": 5},
        "tone": {"enum": ["plain", "formal"]},
        "report": {"type": "string", "format": "file"},
    }
    data(user.put(workflow, json=definition | {"name": "Brief", "inputSchema": {"properties": properties}}))
    data(user.post(f"{workflow}/schedules", json={"cron": "0 9 1 1 *", "input": {}}), 201)
    await tab.open(user)
    views = {name: f"{workflow}/{name}" for name in ("run", "versions", "schedules")}
    views |= {"overview-empty": "/", "workflows": "/workflows", "templates": "/workflows/new"}
    faults = await check_all(tab, views | {"editor": "/workflows/draft?template=deep-research"})

    editor = tab.page.get_by_label("Definition")
    await editor.fill((await editor.input_value()).replace("output.results", "output.resluts"))
    await expect(tab.card("Checks")).to_contain_text("error")
    assert faults + await check(tab, "editor-error") == []


async def test_the_pages_of_executions_and_admins(tab, own_server, provider):
    deployment = own_server()
    brief = deployment.ada.run(scenes.brief(provider))
    waiting = f"/executions/{deployment.bob.run(scenes.release(provider))['id']}"
    await tab.open(deployment.admin)
    views = {
        "overview": "/",
        "executions": "/executions",
        "execution": f"/executions/{brief['id']}",
        "waiting": f"{waiting}?step=translate",
        "step": f"/executions/{brief['id']}?step=find",
        "evidence": f"/evidence/{brief.step('note')['verificationId']}?mark=6",
    }
    faults = await check_all(tab, views | {name: f"/{name}" for name in ("metrics", "audit", "tokens")})
    await tab.go(waiting)
    await tab.press("Cancel")
    assert faults + await check(tab, "dialog") == []


@pytest.mark.parametrize("shape", [scenes.chain, scenes.fan, scenes.mesh])
async def test_fifty_steps_stay_readable(tab, local_deployment, provider, shape):
    await tab.open(local_deployment.ada, f"/executions/{local_deployment.ada.start(shape(50))}")
    await tab.has_status("Succeeded")
    nodes = tab.page.locator(".node")
    await expect(nodes).to_have_count(50)

    for width in WIDTHS:
        await tab.resize(width)
        for a, b in itertools.combinations(await nodes.evaluate_all(BOXES), 2):
            assert (
                a["right"] <= b["x"] or b["right"] <= a["x"] or a["bottom"] <= b["y"] or b["bottom"] <= a["y"]
            )
        names = nodes.locator("strong")
        assert await names.evaluate_all("(names) => names.every((n) => n.scrollWidth <= n.clientWidth)")
    await tab.node("step-37").click()
    await expect(tab.region("Step")).to_contain_text("re: step-37")
    assert await check(tab, shape.__name__) == []


async def test_two_hundred_elements_fill_in_with_few_requests(tab, local_deployment, provider):
    ada = local_deployment.ada
    provider.on("item 7", provider.failure(400))
    gate = provider.hold("item 1[5-9]?")
    execution = ada.start(flow(ask_each(continueOnError=True, itemParallelism=8)), {"items": [*range(200)]})
    requests = []
    tab.page.on("request", lambda request: "/executions/" in request.url and requests.append(request))
    await tab.open(ada, f"/executions/{execution}?step=each")
    await expect(tab.node("each")).to_contain_text("150/200")
    await expect(tab.page.get_by_role("radio")).to_have_count(200)

    await tab.page.get_by_label("Element 7: failed").check()
    await expect(tab.region("Step")).to_contain_text("bad_request")
    faults = await check(tab, "elements")
    await tab.page.keyboard.press("ArrowRight")
    await expect(tab.region("Step")).to_contain_text("re: item 8")

    gate.open()
    await expect(tab.page.get_by_role("radio", name=re.compile("succeeded"))).to_have_count(199)
    await expect(tab.page.get_by_label("Element 8: succeeded")).to_be_focused()
    assert faults == []
    assert len(requests) < 100, "The view must not ask once for each element."
