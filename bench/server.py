"""Streams many chats at once through one `moot serve`, and checks that every listener got every event.

Needs Linux, and moot's `dev` and `server` extras. Exits with 1 if anything was lost or doubled.
"""

import argparse
import asyncio
import json
import os
import resource
import sys
import tempfile
from pathlib import Path
from time import monotonic

import aiohttp

HERE = Path(__file__).resolve().parent
sys.path[:0] = [str(HERE / "engine"), str(HERE.parent / "tests")]

from mocking import MockRun, mock_server  # noqa: E402
from support.serving import Serving  # noqa: E402

TURNS, TOKEN_GAP = 3, 0.05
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
        self.logged, self.replies, self.reply, self.tokens = [], [], "", 0
        self.waiting = asyncio.Event()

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
            if self.hangs_up and self.tokens == 130:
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
                self.reply, self.tokens = self.reply + event["text"], self.tokens + 1
            case "discard":
                self.reply = ""
            case "drafted":
                self.replies.append((self.reply, event["text"]))
                self.reply = ""
        Listener.writing += bool(self.reply) - was_writing
        Listener.peak = max(Listener.peak, Listener.writing)

    async def is_whole(self):
        stored = [pair async for pair in self.events({}) if pair[0] is not None]
        return stored == self.logged and len(self.replies) == TURNS and all(a == b for a, b in self.replies)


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
        began, cpu = monotonic(), cpu_seconds(moot.process.pid)
        await asyncio.gather(following, *(post(f"{one.url}/messages", text="Go.") for one in listeners))
        seconds, cpu = monotonic() - began, cpu_seconds(moot.process.pid) - cpu
        whole = sum([await one.is_whole() for one in listeners])
    return listeners, whole, seconds, cpu


async def straight_from_the_model(url, chats):
    async def chat(http):
        for _ in range(TURNS):
            async with http.post(f"{url}/chat/completions", json={"model": "agent_0", "stream": True}) as response:
                async for line in response.content:
                    if line.startswith(b"data: {"):
                        json.loads(line[6:])

    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as http:
        began = monotonic()
        await asyncio.gather(*(chat(http) for _ in range(chats)))
        return monotonic() - began


def cpu_seconds(pid):
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def peak_megabytes(pid):
    return int(Path(f"/proc/{pid}/status").read_text().partition("VmHWM:")[2].split()[0]) / 1024


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--chats", type=int, default=500)
    parser.add_argument("--store", help="default: a new SQLite file")
    options = parser.parse_args()
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    with mock_server() as base, tempfile.TemporaryDirectory() as folder:
        url = MockRun(base, shared=True, token_gap=TOKEN_GAP).url
        Path(folder, "team.yaml").write_text(TEAM.format(url=url, chats=options.chats))
        floor = asyncio.run(straight_from_the_model(url, options.chats))
        with Serving(folder, store=options.store) as moot:
            listeners, whole, seconds, cpu = asyncio.run(through_moot(moot, options.chats))
            megabytes = peak_megabytes(moot.process.pid)
    tokens, logged = sum(one.tokens for one in listeners), sum(len(one.logged) for one in listeners)
    print(f"{whole} of {options.chats} listeners got every event once; {Listener.peak} replies streamed at once")
    print(f"{tokens:,} tokens and {logged:,} logged events in {seconds:.1f} s")
    print(f"that is {seconds / floor:.2f} times the {floor:.1f} s of reading the same replies straight from the model")
    print(f"the server used {cpu:.1f} s of CPU and {megabytes:.0f} MB, at a load of {os.getloadavg()[0]:.1f}")
    return whole != options.chats


if __name__ == "__main__":
    sys.exit(main())
