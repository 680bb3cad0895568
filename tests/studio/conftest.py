"""A real Chromium, through Playwright's sync API. A page that breaks the CSP, logs an error or leaves its origin fails.

def test_it(page, axe, faults):
    faults.allow("status of 409")  # Chromium logs each refused request as an error
    page.goto(...)
    axe(page)
"""

import contextlib
import functools
import json
import re
import shutil
import subprocess
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright
from support.server import Server
from support.serving import Serving

from .editing import TEAM
from .pages import settle, visit
from .teams import write_team, write_teams

STUDIO = Path(__file__).parents[2] / "studio"
AXE = STUDIO / "node_modules/axe-core/axe.min.js"
BROWSERS = ["chromium", "chromium-browser", "google-chrome"]
# No name resolves, so a page that tries to reach out is caught without anything being sent.
FLAGS = [
    "--disable-gpu",
    "--js-flags=--no-maglev --no-turbofan",  # no page lives long enough to repay the optimising compilers
    "--renderer-process-limit=1",
    "--disable-site-isolation-trials",  # or that limit does not hold, and each test starts a process
    "--disable-quic",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
]
PATIENCE = 60_000  # only a failing test waits so long
REPORT_VIOLATIONS = """
addEventListener("securitypolicyviolation", (e) => console.error(`CSP: ${e.violatedDirective} ${e.blockedURI}`))
"""
RUN_AXE = """async (rules) => {
    const ending = document.getAnimations().filter((one) => one.effect.getComputedTiming().endTime < Infinity)
    await Promise.allSettled(ending.map((one) => one.finished))
    return (await axe.run({ preload: false, resultTypes: ["violations"], ...(rules && { runOnly: rules }) })).violations
}"""


class Faults:
    """What has gone wrong in a test's pages."""

    def __init__(self):
        self.seen, self._allowed, self.origin = [], [], None

    def allow(self, *patterns):
        self._allowed += patterns

    def watch(self, page):
        page.add_init_script(REPORT_VIOLATIONS)
        page.on("console", self._console)
        page.on("pageerror", lambda error: self.seen.append(f"uncaught: {error}"))
        page.on("popup", lambda popup: self.seen.append(f"another page: {popup.url}"))
        page.on("request", self._request)

    def unexpected(self):
        return [fault for fault in self.seen if not any(re.search(pattern, fault) for pattern in self._allowed)]

    def _console(self, message):
        if message.type == "error":
            self.seen.append(f"console: {message.text} ({message.location.get('url', '')})")

    def _request(self, request):
        origin = urlsplit(request.url)[:2]
        if origin[0] in ("data", "blob", "file"):
            return
        if request.is_navigation_request() and not self.origin:
            self.origin = origin
        if origin != self.origin:
            self.seen.append(f"another origin: {request.url}")


# Playwright's event loop holds the thread, so it must end before other folders' async tests begin.
@pytest.fixture(scope="package")
def window():
    """One for all the tests, since opening a window costs more than most of them do."""
    if not (program := next(filter(None, map(shutil.which, BROWSERS)), None)):
        pytest.skip("the studio's tests need chromium on PATH")
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=FLAGS)
        context = browser.new_context(viewport={"width": 1360, "height": 860}, reduced_motion="reduce")
        context.set_default_timeout(PATIENCE)
        context.new_page()  # the window would close with its last tab
        yield context


@pytest.fixture
def faults():
    return Faults()


@pytest.fixture
def page(window, faults):
    with window.new_page() as tab:
        faults.watch(tab)
        yield tab
    if faults.origin:
        forget = {"origin": "://".join(faults.origin), "storageTypes": "local_storage"}
        session = window.new_cdp_session(window.pages[0])
        session.send("Storage.clearDataForOrigin", forget)
        session.detach()


@pytest.fixture(scope="package")
def model():
    with Server() as server:
        yield server


@pytest.fixture(scope="package")
def serving(tmp_path_factory):
    with Serving(tmp_path_factory.mktemp("teams")) as running:
        yield running


@pytest.fixture(scope="package")
def serving_read_only(tmp_path_factory):
    with Serving(tmp_path_factory.mktemp("teams"), "--no-editing") as running:
        yield running


def emptied(serving):
    if serving.process.poll() is not None:  # a test failed while it had the server down
        serving.up()
    for chat in serving.http.get("/api/chats").raise_for_status().json()["chats"]:
        serving.http.delete(f"/api/chats/{chat['id']}").raise_for_status()
    for path in serving.folder.iterdir():
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    return serving


@pytest.fixture
def moot(serving):
    """The shared server, with no teams and no chats."""
    return emptied(serving)


@pytest.fixture
def read_only(serving_read_only):
    return emptied(serving_read_only)


@pytest.fixture
def chat_teams(moot, model):
    write_teams(moot.folder, model)


@pytest.fixture
def add_team(moot, model):
    return functools.partial(write_team, moot.folder, model)


@pytest.fixture
def open_team(page, moot):
    """`open_team(text)` shows a team in the editor, and gives its file."""

    def opened(text=TEAM):
        file = moot.folder / "team.yaml"
        file.write_text(text, encoding="utf-8")
        visit(page, moot, f"teams/{file.name}")
        expect(page.get_by_role("heading", level=1)).to_be_visible()
        settle(page)
        return file

    return opened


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


@pytest.fixture(scope="module")
def in_node(tmp_path_factory):
    """`in_node(folder, script)` starts a script among the studio's sources, and gives a function that calls it.

    The script reads each call's arguments as a line of JSON, and answers with one.
    """
    node, esbuild = shutil.which("node"), shutil.which("esbuild", path=STUDIO / "node_modules/.bin")
    if not (node and esbuild):
        pytest.skip("this needs Node.js, and `npm ci` in studio/")

    def start(folder, script):
        bundle = tmp_path_factory.mktemp("node") / "driver.cjs"
        build = [esbuild, "--bundle", "--platform=node", f"--outfile={bundle}"]
        subprocess.run(build, input=script, cwd=STUDIO / "src" / folder, text=True, check=True)
        process = running.enter_context(subprocess.Popen([node, bundle], stdin=subprocess.PIPE, stdout=subprocess.PIPE))

        def call(*request):
            process.stdin.write(json.dumps(request).encode() + b"\n")
            process.stdin.flush()
            return json.loads(process.stdout.readline())

        return call

    with contextlib.ExitStack() as running:
        yield start


@pytest.fixture
def axe():
    """`axe(page)` fails on any serious or critical accessibility finding."""
    if not AXE.exists():
        pytest.skip("axe-core is missing: run `npm ci` in studio/")

    def check(page, rules=None):
        if not page.evaluate("'axe' in window"):
            page.evaluate(AXE.read_text(encoding="utf-8") + ";null")
        findings = [
            f"{violation['id']}: {node['html']}\n{node['failureSummary']}"
            for violation in page.evaluate(RUN_AXE, rules)
            if violation["impact"] in ("serious", "critical")
            for node in violation["nodes"]
        ]
        assert not findings, "\n\n".join(findings)

    return check
