import json

import pytest
from playwright.async_api import expect

from tests.browser.driver import MARKS
from tests.support.client import data
from tests.support.definitions import ask, flow

pytestmark = MARKS

LONG_INTEGER = 12345678901234567890123


@pytest.fixture
def user(local_deployment, provider):
    return local_deployment.new_user()


async def rewrite(tab, old, new):
    editor = tab.page.get_by_label("Definition")
    await editor.fill((await editor.input_value()).replace(old, new))


async def test_a_definition_is_edited_as_json_compared_and_restored(tab, user):
    first = flow(ask("only", "An old prompt"), output={"account": LONG_INTEGER})
    path = f"/workflows/{user.save(first)}"
    await tab.open(user, path)
    await tab.press("JSON")
    await expect(tab.button("JSON")).to_have_attribute("aria-pressed", "true")
    assert json.loads(await tab.page.get_by_label("Definition").input_value()) == first
    await rewrite(tab, "old", "new")
    await tab.page.keyboard.press("Control+s")
    await tab.sees("Saved as version 2")

    await tab.follow("Versions")
    await expect(tab.page.locator("del")).to_contain_text("An old prompt")
    await expect(tab.page.locator("ins")).to_contain_text("An new prompt")
    await tab.page.get_by_label("Version").select_option("1")
    await tab.press("Restore this version")
    await tab.sees("Restored as version 3")
    assert user.read(path)["definition"] == first


async def test_unsaved_text_is_kept_and_never_overwrites_a_newer_version(tab, user):
    path = f"/workflows/{user.save(flow(ask('only', 'first')))}"
    await tab.open(user, path)
    await rewrite(tab, "first", "mine")
    theirs = flow(ask("only", "theirs"))
    data(user.put(path, json=theirs))
    await tab.page.reload()
    await expect(tab.page.locator(".lines")).to_contain_text("mine")

    tab.expect_failure(412)
    await tab.press("Save")
    await tab.confirm("Close")
    assert user.read(path)["definition"] == theirs
    await tab.press("Discard changes")
    await tab.confirm("Discard")
    await expect(tab.page.locator(".lines")).to_contain_text("theirs")


@pytest.mark.parametrize(
    "text",
    [
        "name: x\nsteps: [",
        "- 1",
        "name: x\nsteps: [null, 3, {id: a, dependsOn: a}, {id: a, capability: {}}]",
        "name: x\nsteps: [{id: a, dependsOn: [b, a, 4]}, {id: b, dependsOn: [a]}]",
    ],
)
async def test_a_half_written_definition_gets_errors_and_is_not_saved(tab, user, text):
    await tab.open(user, "/workflows/draft")
    await tab.page.get_by_label("Definition").fill(text)
    await tab.press("Save")
    await tab.sees("Not saved")
    await expect(tab.card("Checks").get_by_role("button").first).to_contain_text("Line")
    assert user.every("/workflows") == []


async def test_the_form_gives_each_value_its_declared_type(tab, user):
    properties = {
        "postCode": {"type": "string", "pattern": "^[0-9]+$"},
        "prefix": {"type": "string", "default": "Dear"},
        "copies": {"type": "integer", "default": 5},
        "account": {"type": "integer"},
        "share": {"type": "number"},
        "urgent": {"type": "boolean", "default": True},
        "size": {"enum": [1, "large"]},
        "tags": {"type": "array", "items": {"type": "string"}},
        "extra": {"type": "object"},
        "unused": {"type": "string"},
    }
    workflow = user.save(flow(ask("only"), inputSchema={"properties": properties, "required": ["postCode"]}))
    await tab.open(user, f"/workflows/{workflow}/run")
    typed = {"Post code": "x", "Prefix": "", "Copies": "0", "Account": str(LONG_INTEGER), "Share": ".5"}
    for label, text in (typed | {"Tags": "oak\n\n elm \n", "Extra": "{oops"}).items():
        await tab.page.get_by_label(label).fill(text)
    await tab.page.get_by_label("Urgent").select_option(label="No")
    await tab.page.get_by_label("Size").select_option(label="1")

    tab.expect_failure(422)
    await tab.press("Run workflow")
    await expect(tab.page.get_by_role("alert")).to_contain_text("Extra is not valid JSON.")
    await tab.page.get_by_label("Extra").fill('{"a": [1]}')
    await tab.press("Run workflow")
    await expect(tab.page.get_by_role("alert")).to_contain_text("postCode")
    await tab.page.get_by_label("Post code").fill("01234")
    await tab.press("Run workflow")
    await tab.has_status("Succeeded")
    await tab.follow("Run again")
    await tab.press("Run workflow")
    await tab.has_status("Succeeded")

    expected = {"postCode": "01234", "prefix": "", "copies": 0, "account": LONG_INTEGER, "share": 0.5}
    expected |= {"urgent": False, "size": 1, "tags": ["oak", "elm"], "extra": {"a": [1]}}
    assert [user.execution(each["id"])["input"] for each in user.every("/executions")] == [expected] * 2


async def test_a_missing_provider_is_named_once(tab, user):
    step = {"id": "facts", "capability": "github.repo", "input": {"repo": "example/example"}}
    await tab.open(user, f"/workflows/{user.save(flow(step))}/run")
    tab.expect_failure(409)
    await tab.press("Run workflow")
    assert (await tab.page.get_by_role("alert").inner_text()).count("GITHUB_TOKEN") == 1


async def test_executions_are_filtered_paged_and_kept_up_to_date(tab, user, provider):
    provider.on("broken", provider.failure(400))
    often = user.save(flow(ask("fine"), name="Often"))
    user.run(flow(ask("broken"), name="Broken"))
    for execution in [user.start(often) for _ in range(50)]:
        user.finish(execution)
    rows = tab.page.locator("tbody tr")
    await tab.open(user, "/executions")
    await expect(rows).to_have_count(50)
    await tab.press("Show more")
    await expect(rows).to_have_count(51)

    await tab.page.get_by_label("Status").press("f")
    await expect(rows).to_have_count(1)
    await expect(tab.page.get_by_label("Status")).to_be_focused()
    user.run(flow(ask("broken"), name="Later"))
    await expect(rows).to_contain_text(["Later", "Broken"])
    await tab.page.get_by_label("Workflow").select_option(label="Often")
    await tab.sees("No executions match")


async def test_a_schedule_is_edited_and_removed_and_then_its_workflow(tab, user):
    path = f"/workflows/{user.save(flow(ask('only')))}"
    data(user.post(f"{path}/schedules", json={"cron": "0 9 1 1 *", "input": {"a": 1}}), 201)
    await tab.open(user, f"{path}/schedules")
    await tab.press("Edit")
    tab.expect_failure(422)
    await tab.page.get_by_label("Cron expression").fill("every day")
    await tab.press("Save schedule")
    await expect(tab.page.get_by_role("alert")).to_be_visible()
    await tab.page.get_by_label("Cron expression").fill("5 4 3 2 *")
    await tab.press("Save schedule")
    await expect(tab.card("Custom schedule")).to_contain_text("5 4 3 2 *")
    assert user.every("/schedules")[0]["input"] == {"a": 1}

    await tab.press("Remove")
    await tab.confirm("Remove")
    await tab.sees("No schedules")
    await tab.follow("Definition")
    await tab.press("Delete")
    await tab.confirm("Delete")
    await tab.sees("No workflows yet")
