"""Chromium, and a tab of the console in it that notes whatever goes wrong."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from axe_playwright_python.base import AXE_SCRIPT
from playwright.async_api import expect

# Playwright's sync API cannot share a thread with pytest-asyncio. One browser, on one loop, serves a module.
MARKS = [pytest.mark.browser, pytest.mark.asyncio(loop_scope="module")]
PATIENCE_MS = 30_000
WIDTHS = (320, 768, 1440)

_OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
]
_OVERFLOWING = """() => {
  const page = document.documentElement;
  const sticksOut = (element) => {
    const { right, width } = element.getBoundingClientRect();
    const frame = element.parentElement.closest(".card, .graph, dialog") ?? page;
    return width > 0 && right > frame.getBoundingClientRect().right + 1;
  };
  const found = [...document.querySelectorAll("body *")].filter(sticksOut);
  if (page.scrollWidth > page.clientWidth) found.push(page);
  return found.slice(0, 5).map((element) => element.outerHTML.slice(0, 120));
}"""
_AXE = """async () => {
  const { violations } = await axe.run({ resultTypes: ["violations"] });
  return violations
    .filter(({ impact }) => impact === "serious" || impact === "critical")
    .flatMap(({ id, nodes }) => nodes.slice(0, 3).map((n) => `${id}: ${n.html.slice(0, 120)} ${n.failureSummary}`));
}"""
_TWO_FRAMES = "() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))"

expect.set_options(timeout=PATIENCE_MS)


async def launch(playwright):
    """The Chromium on PATH or, failing that, Playwright's own."""
    path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if path is None and not Path(playwright.chromium.executable_path).exists():
        command = [sys.executable, "-m", "playwright", "install", "--no-shell", "chromium"]
        installed = subprocess.run(command, capture_output=True, text=True)
        if installed.returncode:
            pytest.fail(
                "The browser tests need Chromium. There is none on PATH, and Playwright could not download "
                f"its own. Install it (on Debian: apt-get install chromium).\n{installed.stderr[-500:]}",
                pytrace=False,
            )
    return await playwright.chromium.launch(
        executable_path=path or playwright.chromium.executable_path, args=_OFFLINE
    )


class Tab:
    """`faults` collects script errors, policy violations, failed requests and dialogs that a script opened."""

    def __init__(self, page):
        self.page = page
        self.faults = []
        self._expected = set()
        page.set_default_timeout(PATIENCE_MS)
        page.on("console", self._note)
        page.on("pageerror", lambda error: self.faults.append(str(error)))
        page.on("dialog", self._dismiss)

    def _note(self, message):
        if message.type == "error" and not any(text in message.text for text in self._expected):
            self.faults.append(f"{message.text} at {message.location['url']}")

    async def _dismiss(self, dialog):
        self.faults.append(f"A script opened a dialog: {dialog.message}")
        await dialog.dismiss()

    def expect_failure(self, *causes):
        """Chromium logs each failed request. This test causes some, with these statuses or network errors."""
        self._expected |= {f"status of {cause}" if isinstance(cause, int) else cause for cause in causes}

    async def open(self, client, path="/"):
        """Sign in as `vouchflow serve` does, and go to a view."""
        await self.page.goto(f"{client.origin}/console/#token={client.token}")
        await expect(self.heading("Overview")).to_be_visible()
        await self.go(path)

    async def go(self, path):
        earlier = await self.page.locator("h1").element_handle()
        if not self.page.url.endswith(f"#{path}"):
            await self.page.evaluate("(path) => { location.hash = path; }", path)
            await earlier.wait_for_element_state("hidden")
        await expect(self.page.locator("h1")).to_be_visible()

    async def sign_in(self, token):
        await self.page.get_by_label("Token").fill(token)
        await self.press("Sign in")

    def heading(self, name):
        return self.page.get_by_role("heading", name=name, exact=True)

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def region(self, name):
        return self.page.get_by_role("region", name=name, exact=True)

    def card(self, title):
        return self.page.locator(".card", has=self.heading(title))

    def node(self, step_id):
        graph = self.page.get_by_role("group", name="Graph of the steps")
        return graph.get_by_role("button", name=re.compile(f"^{step_id},"))

    async def press(self, name):
        await self.button(name).click()

    async def confirm(self, verb):
        await self.page.get_by_role("dialog").get_by_role("button", name=verb, exact=True).click()

    async def follow(self, name):
        await self.page.get_by_role("link", name=name, exact=True).first.click()

    async def sees(self, text):
        await expect(self.page.locator("body")).to_contain_text(text)

    async def has_status(self, status):
        await expect(self.page.locator(".page-header").get_by_role("status")).to_contain_text(status)

    async def resize(self, width):
        await self.page.set_viewport_size({"width": width, "height": 900})
        await self.page.evaluate(_TWO_FRAMES)
        await self.page.evaluate(_TWO_FRAMES)

    async def layout_faults(self):
        """What overflows at each width, and what axe holds against the view in light and in dark."""
        if not await self.page.evaluate("'axe' in window"):
            await self.page.evaluate(AXE_SCRIPT)
        faults = []
        for width, scheme in zip(WIDTHS, ("dark", None, "light"), strict=True):
            await self.resize(width)
            faults += [f"at {width} px: {markup}" for markup in await self.page.evaluate(_OVERFLOWING)]
            if scheme:
                await self.page.emulate_media(color_scheme=scheme)
                faults += [f"{scheme}: {fault}" for fault in await self.page.evaluate(_AXE)]
        return faults
