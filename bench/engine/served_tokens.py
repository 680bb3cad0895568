"""Streams many chats at once through one `moot serve`. Fails unless every listener got every event once."""

import argparse
import asyncio
import json
import re
import resource
import statistics
import tempfile
from pathlib import Path
from time import monotonic

import aiohttp
from mock_server import milliseconds
from mocking import MockRun, mock_server
from served import cpu_seconds, process_figure, serving

TURNS, TOKENS = 3, 100
TEAM = """
model: {{provider: openai, name: agent_0, base_url: "{url}", concurrency: {chats}}}
members: {{starter: {{kind: human}}, first: Write., second: Write., third: Write.}}
manager: {{select: round_robin, stop: {{after: third}}, stall: false}}
"""


class Listener:
    """Follows one chat. One in five hangs up in the middle of a reply, and comes back with Last-Event-ID."""

    writing = peak = 0  # listeners that are in the middle of a reply

    def __init__(self, http, chat, hangs_up):
        self.http, self.url, self.hangs_up = http, f"/api/chats/{chat}", hangs_up
        self.timed = not hangs_up
        self.logged, self.replies, self.reply, self.tokens = [], [], "", 0
        self.waiting = asyncio.Event()
        self.delays = []  # milliseconds from the model to here, unless it hangs up and so is sent tokens again

    async def events(self, headers):
        async with self.http.get(f"{self.url}/events", headers=headers) as response:
            number = None
            async for line in response.content:
                if line.startswith(b"id: "):
                    number = int(line[4:])
                elif line.startswith(b"data: "):
                    yield number, json.loads(line[6:])
                    number = None

    async def follow(self):
        async for number, event in self.events({"last-event-id": str(self.logged[-1][0])} if self.logged else {}):
            self.hear(number, event)
            if self.hangs_up and self.tokens >= 130:
                self.hangs_up = False
                return await self.follow()
        return None

    def hear(self, number, event):
        was_writing = bool(self.reply)
        if number is not None:
            self.logged.append((number, event))
        match event["type"]:
            case "waiting":
                self.waiting.set()
            case "token":
                stamps = [int(stamp, 16) for stamp in re.findall("....", event["text"])]  # several may come as one
                self.reply, self.tokens = self.reply + event["text"], self.tokens + len(stamps)
                if self.timed:
                    self.delays += [(milliseconds() - stamp) % 0x10000 for stamp in stamps]
            case "discard":
                self.reply = ""
            case "drafted":
                self.replies.append((self.reply, event["text"]))
                self.reply = ""
        Listener.writing += bool(self.reply) - was_writing
        Listener.peak = max(Listener.peak, Listener.writing)

    async def is_whole(self):
        stored = [pair async for pair in self.events({}) if pair[0] is not None]
        # A reply that ends while its listener is away comes whole in its event, and not again as tokens.
        agree = all(text == tokens if self.timed else text.startswith(tokens) for tokens, text in self.replies)
        return stored == self.logged and len(self.replies) == TURNS and agree


async def through_moot(moot, chats):
    headers, connector = {"authorization": f"Bearer {moot.token}"}, aiohttp.TCPConnector(limit=0)
    async with aiohttp.ClientSession(moot.url, headers=headers, connector=connector, raise_for_status=True) as http:

        async def post(url, **body):
            async with http.post(url, json=body):
                pass

        for n in range(chats):
            await post("/api/chats", team="team", message="Wait for the start.", id=f"c{n}")
        listeners = [Listener(http, f"c{n}", hangs_up=n % 5 == 0) for n in range(chats)]
        following = asyncio.gather(*(one.follow() for one in listeners))
        for one in listeners:
            await one.waiting.wait()
        began, cpu = monotonic(), cpu_seconds(moot)
        await asyncio.gather(
            following, *(post(f"{one.url}/messages", text="Go.", speaker="starter") for one in listeners)
        )
        seconds, cpu = monotonic() - began, cpu_seconds(moot) - cpu
        whole = sum([await one.is_whole() for one in listeners])
    return listeners, whole, seconds, cpu


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("side", choices=("moot", "released"))
    parser.add_argument("--chats", type=int, default=500)
    parser.add_argument("--rate", type=float, default=20, help="tokens a second in each reply")
    parser.add_argument("--store", help="default: a new SQLite file")
    options = parser.parse_args()
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    with mock_server() as base, tempfile.TemporaryDirectory() as folder:
        url = MockRun(base, stamped=True, token_gap=1 / options.rate).url
        Path(folder, "team.yaml").write_text(TEAM.format(url=url, chats=options.chats))
        Path(folder, "warm-up.yaml").write_text(TEAM.format(url=MockRun(base).url, chats=1))
        with serving(options.side, folder, options.store) as moot:
            moot.rested(first := moot.start("warm-up"))
            moot.post(first, "messages", text="Go.", speaker="starter")
            assert list(moot.events(first))[-1]["complete"]
            listeners, whole, seconds, cpu = asyncio.run(through_moot(moot, options.chats))
            megabytes = process_figure(moot, "status", "VmHWM") / 1024
    assert whole == options.chats, f"only {whole} listeners got every event once"
    delays = sorted(delay for one in listeners for delay in one.delays)
    figures = {"tokens_a_cpu_s": options.chats * TURNS * TOKENS / cpu, "wall_s": seconds, "peak_mb": megabytes}
    figures |= {"median_ms": statistics.median(delays), "p99_ms": delays[len(delays) * 99 // 100]}
    print(json.dumps(figures | {"slowest_ms": delays[-1], "at_once": Listener.peak}))


if __name__ == "__main__":
    main()
