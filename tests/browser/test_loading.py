"""Signing in, links, and how the console behaves when the server is slow, throttled or gone."""

import asyncio

from playwright.async_api import expect

from tests.browser import scenes
from tests.browser.driver import MARKS
from tests.support.client import data
from tests.support.definitions import approval, ask, flow

pytestmark = MARKS


async def test_a_shared_link_survives_signing_in(tab, local_deployment, provider):
    ada = local_deployment.ada
    execution = ada.run(flow(ask("only")))
    tab.expect_failure(401)
    await tab.page.goto(f"{ada.origin}/console/#/executions/{execution['id']}?step=only")
    await tab.sign_in("not-a-token")
    await expect(tab.page.get_by_role("alert")).to_contain_text("That token is not valid.")
    await tab.sign_in(f" {ada.token} ")
    await expect(tab.region("Step")).to_contain_text("re: only")


async def test_a_revoked_token_leads_back_to_the_same_view(tab, local_deployment):
    admin, user = local_deployment.admin, local_deployment.new_user()
    await tab.open(user)
    [token] = [each for each in admin.every("/tokens") if each["name"] == user.name]
    data(admin.delete(f"/tokens/{token['id']}"))
    tab.expect_failure(401, 429)
    await tab.follow("Workflows")
    await tab.sees("It may have been revoked.")

    await tab.page.route("**/me", lambda route: route.fulfill(status=429), times=1)
    await tab.sign_in("mistyped")
    await tab.press("Use another token")
    await tab.sign_in(local_deployment.ada.token)
    await expect(tab.heading("Workflows")).to_be_visible()


async def test_the_token_is_kept_in_the_tab_alone(tab, local_deployment):
    await tab.open(local_deployment.ada)
    assert tab.page.url == f"{local_deployment.url}/console/#/"
    assert await tab.page.context.storage_state() == {"cookies": [], "origins": []}
    await tab.press("Sign out")
    await expect(tab.heading("Sign in")).to_be_visible()
    assert await tab.page.evaluate("sessionStorage.length") == 0


async def test_views_with_nothing_to_show_say_why(tab, local_deployment, provider):
    theirs = local_deployment.bob.run(flow(ask("only")))
    tab.expect_failure(404)
    await tab.open(local_deployment.new_user())
    for path, text in {
        "/workflows": "No workflows yet",
        "/executions": "No executions yet",
        "/executions?status=failed": "No executions match",
        f"/executions/{theirs['id']}": "belong to someone else",
        "/metrics": "This page is for admins",
        "/nowhere": "There is no such page",
    }.items():
        await tab.go(path)
        await tab.sees(text)


async def test_a_view_shows_that_it_loads_and_can_be_tried_again(tab, local_deployment):
    await tab.open(local_deployment.new_user())
    held = asyncio.Queue()
    await tab.page.route("**/api/v1/workflows", lambda route: held.put_nowait(route), times=1)
    tab.expect_failure("ERR_FAILED")
    await tab.follow("Workflows")
    await expect(tab.page.get_by_role("status", name="Loading")).to_be_visible()
    await (await held.get()).abort()
    await tab.sees("The server could not be reached.")
    await tab.press("Try again")
    await tab.sees("No workflows yet")


async def test_a_live_view_outlasts_a_restart_of_the_server(tab, own_server):
    deployment = own_server()
    execution = deployment.ada.run(flow(approval()))
    await tab.open(deployment.ada, f"/executions/{execution['id']}")
    await tab.page.get_by_label("Comment").fill("Half written")
    tab.expect_failure("ERR_CONNECTION", "ERR_EMPTY_RESPONSE")
    deployment.host.kill()
    await tab.sees("This page may be out of date.")
    deployment.host.start()
    await expect(tab.page.get_by_label("Comment")).to_have_value("Half written")
    await tab.press("Reject")
    await tab.has_status("Failed")
    await expect(tab.page.get_by_text("The server could not be reached.")).to_have_count(0)


async def test_the_first_load_is_small_and_the_second_fetches_no_asset(tab, local_deployment, provider):
    ada = local_deployment.ada
    execution = ada.run(scenes.brief(provider))
    transfers = "performance.getEntries().filter((e) => e.transferSize).map((e) => [e.name, e.transferSize])"
    await tab.open(ada, f"/executions/{execution['id']}")
    first = await tab.page.evaluate(transfers)
    files = [(name, size) for name, size in first if "/api/" not in name and not name.endswith(".svg")]
    assert 20_000 < sum(size for _, size in first) < 150_000
    assert len(files) == len(dict(files)), "A module was fetched twice."
    assert not any("editor.js" in name for name, _ in files)

    await tab.page.reload()
    await tab.has_status("Succeeded")
    assert [name for name, _ in await tab.page.evaluate(transfers) if "/assets/" in name] == []


async def test_modules_are_fetched_a_few_at_a_time_and_again_when_throttled(tab, local_deployment):
    throttled, waiting, crowds = set(), [], []

    async def gateway(route):
        request = route.request
        if request.resource_type != "fetch" or request.url in throttled:
            return await route.continue_()
        throttled.add(request.url)
        waiting.append(request)
        crowds.append(len(waiting))
        await asyncio.sleep(0.05)
        waiting.remove(request)
        return await route.fulfill(status=503)

    await tab.page.route("**/assets/**", gateway)
    tab.expect_failure(503)
    await tab.open(local_deployment.ada)
    assert len(throttled) > 8
    assert max(crowds) <= 4
