"""Teams and page helpers for the studio's tests."""

import contextlib
import http.server
import json
import threading

TOOLS = '''
import pathlib, time
from moot import Context

def lookup(order: str, context: Context) -> str:
    """Finds an order."""
    context.variables["order"] = order
    return f"{order}: a teapot, 40 euros"

def refund(order: str, amount: int, note: str = "") -> str:
    """Pays money back."""
    return f"Refunded {amount}."

def ship(marker: str) -> str:
    """Hangs the first time."""
    if not pathlib.Path(marker).exists():
        pathlib.Path(marker).touch()
        time.sleep(600)
    return "Shipped."
'''


def write_team(folder, model, name, members, manager, *, priced=True, **more):
    """Each agent, and the manager, gets the scripted model of its own name."""
    price = {"price": {"input": 100, "output": 200}} if priced else {}
    agents = [member for member, spec in members.items() if "kind" not in spec]
    models = {
        f"m{number}": {"provider": "openai", "name": one, "base_url": model.url, "retries": 0, "timeout": 600, **price}
        for number, one in enumerate(["manager", *agents])
    }
    seated = {one: {"instructions": "Help.", "model": f"m{n}", **members[one]} for n, one in enumerate(agents, 1)}
    team = {"name": name, "models": models, "members": members | seated, "manager": {"model": "m0", **manager}, **more}
    (folder / f"{name}.yaml").write_text(json.dumps(team, indent=1))
    (folder / "tools.py").write_text(TOOLS)


def write_teams(folder, model):
    tools = ["tools.py:lookup", "tools.py:ship", {"function": "tools.py:refund", "approval": True}]
    shop = {"triage": {"handoffs": ["user"]}, "billing": {"tools": tools}, "support": {}, "legal": {}}
    manager = {
        "first": "triage",
        "transitions": {"triage": ["billing", "support"]},
        "stop": [{"after": ["billing", "support"]}, {"usd": 0.5}],
    }
    write_team(folder, model, "shop", shop, manager, variables={"order": "", "urgent": False, "limit": 50})
    pair = {"writer": {}, "critic": {}}
    write_team(folder, model, "pair", pair, {"select": "round_robin", "max_turns": 2}, priced=False)
    write_team(folder, model, "panel", {**pair, "nurse": {"kind": "human"}}, {"select": "manual"})
    desk = {"inner": {"kind": "team", "team": "pair.yaml"}, "editor": {}}
    write_team(folder, model, "desk", desk, {"select": "round_robin", "stop": {"after": "editor"}})


def visit(page, moot, route):
    page.add_init_script(f"localStorage.setItem('moot.token', {json.dumps(moot.token)})")
    page.goto(f"{moot.url}/#/{route}")


def turn(page, number, speaker):
    return page.get_by_role("article", name=f"Turn {number}: {speaker}", exact=True)


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def open_decision(entry):
    entry.locator("> .why > button").click()
    return entry.get_by_role("group", name="Why ")


def check_both_themes(page, axe):
    page.emulate_media(color_scheme="dark")
    axe(page, ["color-contrast", "link-in-text-block"])  # a theme changes only colours
    page.emulate_media(color_scheme="light")
    axe(page)


def settle(page):
    """Lets what was just drawn measure itself and attach its listeners, which takes frames, however slow they are."""
    page.evaluate("async () => { for (const _ of [1, 2, 3]) await new Promise(requestAnimationFrame) }")


def sticks_out(page):
    """The parts of the page that reach past the window's right edge, other than those that scroll or are cut short."""
    return page.evaluate(
        """() => [...document.querySelectorAll("main *:not(.md-table *, .truncate *)")]
            .filter((one) => one.getBoundingClientRect().right > innerWidth + 1).map((one) => one.outerHTML)"""
    )


@contextlib.contextmanager
def trap():
    """Gives a loopback address, and the list of connections that were ever made to it."""
    asked = []

    class Trap(http.server.HTTPServer):
        def verify_request(self, request, address):
            asked.append(address)
            return False

    with Trap(("127.0.0.1", 0), http.server.BaseHTTPRequestHandler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", asked
        server.shutdown()


def markup(url):
    return (
        f"</script><script>window.ran = 1</script><!-- <img src='{url}/a' onerror='window.ran = 1'> "
        f"<iframe src='{url}/b'></iframe><style>body {{display: none}}</style>\n\n"
        f"![photo]({url}/c) [run](javascript:window.ran=1) [page](data:text/html,x) [here](/api/chats) "
        f"[fine]({url}/d) **bold**"
    )


def assert_inert(page, url, asked):
    while (closed := page.locator("main .fold-summary[aria-expanded=false]")).count():
        closed.first.click()
    assert page.locator("main :is(img, script, iframe, style)").count() == 0
    links = page.locator(".md a").evaluate_all("(links) => links.map((link) => link.href)")
    assert set(links) == {f"{url}/{name}" for name in "abcd"}
    assert page.evaluate("window.ran") is None
    assert asked == []
