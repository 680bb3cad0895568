"""Times the studio in Chromium on a 2,000-message chat, beside one of 20: opening it, and each frame while scrolling.

Needs moot's `dev` extra and chromium on PATH. Exits with 1 unless the long chat meets each target.
"""

import json
import shutil
import statistics
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from playwright.sync_api import sync_playwright
from support.server import Server, Slow
from support.serving import Serving

import moot

SIZES = (20, 2000)
OPENINGS, FRAMES = 3, 300
OPEN_MS, FRAME_MS = 1500, 34  # the targets: the median opening, and the 95th percentile of frames (two at 60 Hz)
REPLY = """Here is step {n}, with what **matters** first and a [source](https://example.com/{n}) for the rest.

- Read `part_{n}.csv` and count its rows.
- Compare the total with the last step's, and say where they differ.

```python
total = sum(row.amount for row in rows({n}))
```"""

# From the start of navigation until a frame has been drawn with the chat's ending in view.
OPENED = """window.opened = new Promise((done) => {
    const look = () => {
        const top = document.querySelector(".ending")?.getBoundingClientRect().top
        requestAnimationFrame(top < innerHeight ? () => done(performance.now()) : look)
    }
    look()
})"""
# Moves by `step` pixels a frame from the end, turning at either end, and gives the time between frames.
SCROLL = """async ([step, frames]) => {
    const box = document.querySelector(".transcript-scroll"), times = []
    box.scrollTop = box.scrollHeight
    let last = await new Promise(requestAnimationFrame)
    while (times.length < frames) {
        const before = box.scrollTop
        box.scrollTop -= step
        if (step && box.scrollTop === before) box.scrollTop -= step = -step
        const now = await new Promise(requestAnimationFrame)
        times.push(now - last)
        last = now
    }
    return times
}"""


def make_chat(folder, model, size):
    scripted = {"provider": "openai", "name": "member", "base_url": model.url, "price": {"input": 1, "output": 2}}
    team = {
        "model": "scripted",
        "models": {"scripted": scripted},
        "members": {name: {"instructions": "Work.", "window": 4} for name in ("planner", "coder", "reviewer")},
        "manager": {"select": "round_robin", "max_turns": size - 1},
    }
    path = folder / f"team{size}.yaml"
    path.write_text(json.dumps(team))
    model.script("member", *(REPLY.format(n=n) for n in range(size)))
    chat = moot.load(path, store=folder / "chats.db").run_sync("Check the accounts.")
    assert len(chat.messages) == size
    return chat.id


def main_thread(page):
    """A clock of the page's own work in milliseconds, which other programs hardly disturb."""
    session = page.context.new_cdp_session(page)
    session.send("Performance.enable", {"timeDomain": "threadTicks"})
    return lambda: next(
        one["value"] * 1000 for one in session.send("Performance.getMetrics")["metrics"] if one["name"] == "ThreadTime"
    )


def scroll(page, step):
    """The time of each frame, and the work for one."""
    clock = main_thread(page)
    before = clock()
    return page.evaluate(SCROLL, [step, FRAMES]), (clock() - before) / FRAMES


def measure(browser, server, model, chat, size):
    page = browser.new_page(viewport={"width": 1360, "height": 860})
    page.set_default_timeout(120_000)
    page.add_init_script(f"localStorage.setItem('moot.token', {json.dumps(server.token)}); {OPENED}")
    openings = []
    for _ in range(OPENINGS):
        page.goto("about:blank")
        page.goto(f"{server.url}/#/chats/{chat}")
        openings.append(page.evaluate("window.opened"))
    frames = {"scrolling at once, 60 px a frame": scroll(page, 60)}
    page.locator(".block-undrawn").first.wait_for(state="detached")
    assert page.locator(".turn").count() == size
    frames["flinging, 600 px a frame"] = scroll(page, 600)

    model.script("member", Slow("\n\n".join(REPLY.format(n=n) for n in range(1000)), delay=0.01))  # outlasts the run
    server.http.post(f"/api/chats/{chat}/messages", json={"text": "Once more."}).raise_for_status()
    writing = page.locator(".md-writing")
    writing.wait_for(state="attached")
    for name, step in (("following 100 tokens a second", 0), ("scrolling while they stream", 60)):
        before = len(writing.text_content())
        frames[name] = scroll(page, step)
        assert len(writing.text_content()) > before
    server.http.post(f"/api/chats/{chat}/cancel").raise_for_status()
    page.close()
    return statistics.median(openings), frames


def p95(times):
    return statistics.quantiles(times, n=20)[-1]


def report(results):
    def row(name, cells):
        print(f"{name:36}" + "".join(f"{cell:>30}" for cell in cells))

    row("milliseconds", [f"{size:,} messages" for size in SIZES])
    row("opening (median)", [f"{opening:.0f}" for opening, _ in results])
    row("frames", ["median / 95% / worst (work)"] * len(SIZES))
    opening, long = results[-1]
    for name in long:
        runs = [frames[name] for _, frames in results]
        cells = [f"{statistics.median(run):.0f} / {p95(run):.0f} / {max(run):.0f} ({work:.1f})" for run, work in runs]
        row(f"  {name}", cells)
    missed = ["opening"] * (opening > OPEN_MS) + [name for name, (run, _) in long.items() if p95(run) > FRAME_MS]
    verdict = f"missed in {'; '.join(missed)}" if missed else "met"
    print(f"Targets (open in {OPEN_MS} ms, 95% of frames in {FRAME_MS} ms): {verdict}")
    return not missed


def main():
    if not (program := next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)):
        sys.exit("This needs chromium on PATH.")
    with tempfile.TemporaryDirectory() as scratch, Server() as model:
        folder = Path(scratch)
        chats = {size: make_chat(folder, model, size) for size in SIZES}
        with Serving(folder, store=folder / "chats.db") as server, sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=program, args=["--disable-gpu"])
            results = [measure(browser, server, model, chat, size) for size, chat in chats.items()]
    sys.exit(0 if report(results) else 1)


if __name__ == "__main__":
    main()
