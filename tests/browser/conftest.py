import pytest_asyncio
from playwright.async_api import async_playwright

from tests.browser.driver import Tab, launch


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def browser():
    async with async_playwright() as playwright, await launch(playwright) as browser:
        yield browser


@pytest_asyncio.fixture(loop_scope="module")
async def tab(browser, own_server):
    """A fresh tab. Any browser error or policy violation in it fails the test.

    Naming `own_server` has the tab closed first, so that it never sees a server go away.
    """
    options = {"viewport": {"width": 1440, "height": 900}, "reduced_motion": "reduce", "locale": "en-US"}
    async with await browser.new_context(timezone_id="UTC", **options) as context:
        tab = Tab(await context.new_page())
        yield tab
    assert tab.faults == []
