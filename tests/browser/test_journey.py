"""What a new team does on its first day, on a local server and through API Gateway."""

import re

from playwright.async_api import expect

from tests.browser.driver import MARKS
from tests.support.definitions import ask, flow

pytestmark = MARKS

INVOICE = b"Harbour Tools. Invoice HT-77, due 2027-03-04. Subtotal 3,500.00, tax 700.00, total 4,200.00 EUR."
EXTRACTED = {
    "supplier": "Harbour Tools",
    "invoiceNumber": "HT-77",
    "dueDate": "2027-03-04",
    "currency": "EUR",
    "amounts": {"subtotal": "3500", "tax": "700", "total": "4200"},
}


async def start_from_a_template_and_mend_a_mistake(tab):
    await tab.follow("Start from a template")
    await tab.follow("Invoice extraction")
    await expect(tab.card("Checks")).to_contain_text("Valid")
    await expect(tab.card("Readiness")).to_contain_text("openai")

    editor = tab.page.get_by_label("Definition")
    text = await editor.input_value()
    line = text[: text.index("dependsOn: [read]")].count("\n") + 1
    await editor.fill(text.replace("dependsOn: [read]", "dependsOn: [raed]"))
    await expect(tab.node("review")).to_have_accessible_name(re.compile("has a problem"))
    await expect(tab.page.locator(".lines .bad").first).to_contain_text("[raed]")
    await tab.page.get_by_role("button", name=re.compile(f"Line {line}.*raed")).click()

    # The caret is now on the mistake.
    for _ in "raed":
        await tab.page.keyboard.press("Delete")
    await tab.page.keyboard.type("read")
    await expect(editor).to_have_value(text)
    await expect(tab.card("Checks")).to_contain_text("Valid")


async def run_with_a_file_and_approve(tab, user, provider):
    provider.on("*Harbour Tools*", EXTRACTED)
    gate = provider.hold("*Harbour Tools*")
    await tab.press("Save and run")
    invoice = {"name": "invoice.txt", "mimeType": "text/plain", "buffer": INVOICE}
    await tab.page.get_by_label("Invoice", exact=True).set_input_files(invoice)
    await tab.press("Run workflow")
    await expect(tab.node("read")).to_have_accessible_name(re.compile("running"))
    await expect(tab.node("review")).to_have_accessible_name(re.compile("pending"))

    gate.open()
    [started] = user.every("/executions")
    assert user.settle(started["id"]).step("read")["error"] is None
    await expect(tab.region("Approval of review")).to_contain_text("for Harbour Tools?")
    await tab.page.get_by_label("Comment").fill("Matches the order.")
    await tab.press("Approve")
    await tab.has_status("Succeeded")
    await expect(tab.region("Approval of review")).to_have_count(0)

    await tab.node("review").click()
    await expect(tab.region("Step")).to_contain_text("Matches the order.")
    await tab.node("read").click()
    await expect(tab.region("Step")).to_contain_text("HT-77")
    await tab.press("Input")
    await expect(tab.region("Step")).to_contain_text("Do not calculate.")
    await tab.press("Attempts")
    await expect(tab.region("Step")).to_contain_text(re.compile(r"1 request.*cost \$0\.01"))


async def read_the_evidence(tab):
    await tab.follow("Read the evidence")
    await expect(tab.region("Assessment")).to_contain_text("3 of 3 traced")
    await tab.page.get_by_role("button", name=re.compile(r"^4200: figure, traced")).click()
    await expect(tab.page.locator(".excerpt mark")).to_have_text("4,200.00")


async def cancel_and_resume(tab, user, provider):
    gate = provider.hold("second")
    await tab.go(f"/workflows/{user.save(flow(ask('first'), ask('second', after=['first'])))}/run")
    await tab.press("Run workflow")
    await expect(tab.node("second")).to_have_accessible_name(re.compile("running"))
    await tab.press("Cancel")
    await tab.confirm("Cancel execution")
    await tab.has_status("Cancelled")

    gate.open()
    await tab.press("Resume")
    await tab.has_status("Succeeded")
    await tab.sees("Resumed from")
    await expect(tab.card("Timeline").get_by_role("button", name="first")).to_contain_text("reused")
    assert len(provider.calls("first")) == 1


async def schedule(tab, user):
    await tab.follow("Version 1")
    await tab.follow("Schedules")
    await tab.sees("No schedules")
    await tab.page.get_by_label("Repeats").select_option(label="Mondays at 09:00")
    await tab.page.get_by_label("Time zone").fill("Europe/Berlin")
    await tab.press("Add schedule")
    await expect(tab.card("Mondays at 09:00")).to_contain_text("Europe/Berlin")
    await tab.press("Pause")
    await expect(tab.card("Mondays at 09:00")).to_contain_text("Paused")
    [saved] = user.every("/schedules")
    assert (saved["cron"], saved["timezone"], saved["enabled"]) == ("0 9 * * 1", "Europe/Berlin", False)


async def administer(tab, deployment, user):
    await tab.press("Probe providers")
    await expect(tab.card("Providers")).to_contain_text("Answered in")
    await tab.follow("Metrics")
    await expect(tab.card("By provider")).to_contain_text("llm.extract")
    await expect(tab.card("Cost").get_by_role("img")).to_be_visible()
    await tab.follow("Audit trail")
    await expect(tab.page.get_by_role("row", name=re.compile(f"{user.name}.*cancel"))).to_have_count(1)

    await tab.follow("Tokens")
    await tab.page.get_by_label("Name").fill("newcomer")
    await tab.press("Create token")
    token = await tab.page.get_by_role("status", name="New token").inner_text()
    assert deployment.client(token=token).read("/me")["name"] == "newcomer"
    await tab.page.get_by_role("row", name="newcomer").get_by_role("button", name="Revoke").click()
    await tab.confirm("Revoke")
    await expect(tab.page.get_by_role("row", name="newcomer")).to_have_count(0)


async def test_from_signing_in_to_administering(tab, deployment, provider):
    user = deployment.new_user()
    await tab.page.goto(deployment.url)
    await expect(tab.page.locator("[data-probe]")).to_have_text(["Up", "Up"])
    await tab.follow("Open the console")
    await tab.sign_in(user.token)
    await expect(tab.page.get_by_role("navigation").get_by_role("link")).to_have_text(
        ["Overview", "Workflows", "Executions"]
    )

    await start_from_a_template_and_mend_a_mistake(tab)
    await run_with_a_file_and_approve(tab, user, provider)
    await read_the_evidence(tab)
    await cancel_and_resume(tab, user, provider)
    await schedule(tab, user)

    await tab.follow("Overview")
    await tab.press("Sign out")
    await tab.sign_in(deployment.admin.token)
    await administer(tab, deployment, user)


async def test_an_output_too_large_for_the_reply_is_fetched_on_request(tab, deployment, provider):
    provider.on("long", "word " * 500_000)
    execution = deployment.ada.run(flow(ask("long"), output=["{{steps.long.output.text}}"] * 2))
    await tab.open(deployment.ada, f"/executions/{execution['id']}")
    await tab.press("Load it")
    await expect(tab.card("Result")).to_contain_text("word word")
    await expect(tab.card("Result")).to_contain_text("2,498,800 characters left")
