"""A real Chromium, through Playwright's sync API. A page that breaks the CSP, logs an error or leaves its origin fails.

def test_it(page, axe, faults):
    faults.allow("status of 409")  # Chromium logs each refused request as an error
    page.goto(...)
    axe(page)
"""

import re
import shutil
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

AXE = Path(__file__).parents[2] / "studio/node_modules/axe-core/axe.min.js"
BROWSERS = ["chromium", "chromium-browser", "google-chrome"]
# No name resolves, so a page that tries to reach out is caught without anything being sent.
FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
]
PATIENCE = 15_000
REPORT_VIOLATIONS = """
addEventListener("securitypolicyviolation", (e) => console.error(`CSP: ${e.violatedDirective} ${e.blockedURI}`))
"""
RUN_AXE = """async () => {
    const ending = document.getAnimations().filter((one) => one.effect.getComputedTiming().endTime < Infinity)
    await Promise.allSettled(ending.map((one) => one.finished))
    return (await axe.run({ preload: false, resultTypes: ["violations"] })).violations
}"""


class Faults:
    """What has gone wrong in a test's pages."""

    def __init__(self):
        self.seen, self._allowed, self._origin = [], [], None

    def allow(self, *patterns):
        self._allowed += patterns

    def watch(self, context):
        context.add_init_script(REPORT_VIOLATIONS)
        context.on("console", self._console)
        context.on("weberror", lambda error: self.seen.append(f"uncaught: {error.error}"))
        context.on("request", self._request)

    def unexpected(self):
        return [fault for fault in self.seen if not any(re.search(pattern, fault) for pattern in self._allowed)]

    def _console(self, message):
        if message.type == "error":
            self.seen.append(f"console: {message.text} ({message.location.get('url', '')})")

    def _request(self, request):
        origin = urlsplit(request.url)[:2]
        if origin[0] in ("data", "blob", "file"):
            return
        if request.is_navigation_request() and not self._origin:
            self._origin = origin
        if origin != self._origin:
            self.seen.append(f"another origin: {request.url}")


# Playwright's event loop holds the thread, so it must end before other folders' async tests begin.
@pytest.fixture(scope="package")
def browser():
    if not (program := next(filter(None, map(shutil.which, BROWSERS)), None)):
        pytest.skip("the studio's tests need chromium on PATH")
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=FLAGS)


@pytest.fixture
def faults():
    return Faults()


@pytest.fixture
def page(browser, faults):
    with browser.new_context(viewport={"width": 1360, "height": 860}, reduced_motion="reduce") as context:
        context.set_default_timeout(PATIENCE)
        faults.watch(context)
        yield context.new_page()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    """Judges the pages as the test ends, before its server is taken away from them."""
    faults = item.funcargs.get("faults")
    try:
        outcome = yield
    except Exception as error:
        for fault in faults.unexpected() if faults else []:
            error.add_note(fault)
        raise
    assert not (faults and faults.unexpected()), "\n".join(faults.unexpected())
    return outcome


@pytest.fixture
def axe():
    """`axe(page)` fails on any serious or critical accessibility finding."""
    if not AXE.exists():
        pytest.skip("axe-core is missing: run `npm ci` in studio/")

    def check(page):
        if not page.evaluate("'axe' in window"):
            page.evaluate(AXE.read_text(encoding="utf-8") + ";null")
        findings = [
            f"{violation['id']}: {node['html']}\n{node['failureSummary']}"
            for violation in page.evaluate(RUN_AXE)
            if violation["impact"] in ("serious", "critical")
            for node in violation["nodes"]
        ]
        assert not findings, "\n\n".join(findings)

    return check
