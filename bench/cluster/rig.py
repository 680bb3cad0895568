"""The parts that every measure runs on: Postgres, Temporal, a scripted model, and moot's own processes."""

import asyncio
import contextlib
import itertools
import re
import shutil
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import aiohttp
from support.postgres import Postgres
from support.server import Calls, Server
from support.serving import TOKEN, Serving
from support.temporal import TemporalServer, Working

from moot.stores import open_store


@dataclass(frozen=True)
class Finding:
    """`met` is None for a figure that has no target."""

    what: str
    result: str
    met: bool | None = None


@dataclass(frozen=True)
class Call:
    at: float
    caller: str
    chat: str
    turn: int


class Model:
    """Each reply names its chat, the turn after the latest in its prompt, and the process that asked."""

    def __init__(self, server):
        self._server = server
        self.calls, self.seconds = [], 0
        self.hold = None  # an async function of a call, which its reply waits for
        server.script("talk", self._talk)
        server.script("pay", self._pay)

    async def _talk(self, body):
        caller = self._server.headers[-1]["Authorization"].split()[-1]
        for kept in self._server.requests, self._server.headers, self._server.paths:
            kept.clear()
        said = re.findall(r"chat (\S+) turn (\d+)", " ".join(one["content"] or "" for one in body["messages"]))
        call = Call(time.monotonic(), caller, said[-1][0], int(said[-1][1]) + 1)
        self.calls.append(call)
        if self.seconds:
            await asyncio.sleep(self.seconds)
        if self.hold:
            await self.hold(call)
        return f"chat {call.chat} turn {call.turn} by {caller}"

    async def _pay(self, body):
        text = await self._talk(body)
        return text if body["messages"][-1]["role"] == "tool" else Calls(("pay", {}))


class Rig(contextlib.ExitStack):
    def __enter__(self):
        with contextlib.ExitStack() as stack:
            self.postgres = stack.enter_context(Postgres(fsync=True))
            self.temporal = stack.enter_context(TemporalServer())
            server = stack.enter_context(Server())
            self.model = Model(server)
            self.scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="moot-bench-")))
            self.folder = shutil.copytree(Path(__file__).with_name("teams"), self.scratch / "teams")
            for file in self.folder.glob("*.yaml"):
                file.write_text(file.read_text().replace("MODEL_URL", server.url))
            self.push(stack.pop_all())
        return self


class Site(contextlib.AsyncExitStack):
    """One deployment, with a database and a queue of its own: a server, and with `temporal` its workers."""

    _numbers = itertools.count(1)

    def __init__(self, rig, *options, temporal=True):
        super().__init__()
        self.rig, self.queue = rig, f"bench{next(self._numbers)}"
        self.url, self.ledger = rig.postgres.database(), rig.scratch / f"{self.queue}.ledger"
        self.store, self.workers = open_store(self.url), {}
        self.refusals = []  # the text of each 503
        self._flags = ["--temporal", rig.temporal.address, "--temporal-task-queue", self.queue, *options] * temporal
        self.ledger.touch()
        rig.model.calls, rig.model.seconds, rig.model.hold = [], 0, None

    async def __aenter__(self):
        serving = Serving(self.rig.folder, *self._flags, store=self.url, env=self._environment("server"))
        self.server = await asyncio.to_thread(self.enter_context, serving)
        session = aiohttp.ClientSession(self.server.url, headers={"Authorization": f"Bearer {TOKEN}"})
        self.http = await self.enter_async_context(session)
        return self

    async def __aexit__(self, kind, *rest):
        if kind:
            kept = Path(tempfile.mkdtemp(prefix="moot-bench-logs-"))
            for name, process in {"server": self.server, **self.workers}.items():
                (kept / name).write_text(process.log)
            print(f"The logs of the server and the workers are in {kept}", flush=True)
        return await super().__aexit__(kind, *rest)

    def _environment(self, name):
        return {"BENCH_CALLER": name, "BENCH_LEDGER": str(self.ledger)}

    def add_worker(self, *options):
        name = f"w{len(self.workers) + 1}"
        working = Working(self.rig.folder, "--store", self.url, *self._flags, *options, env=self._environment(name))
        self.workers[name] = self.enter_context(working)
        return working

    async def add_workers(self, count, *options):
        for worker in [self.add_worker(*options) for _ in range(count)]:
            await asyncio.to_thread(worker.ready)

    async def ask(self, path, body=None):
        """A request, repeated for as long as the answer is 503. Any other error ends the run."""
        while True:
            async with self.http.request("GET" if body is None else "POST", f"/api/{path}", json=body) as response:
                if response.status != 503:
                    assert response.ok, f"{path}: {response.status} {await response.text()}"
                    return await response.json()
                self.refusals.append(await response.text())
            await asyncio.sleep(1)

    async def start(self, team, chat, **more):
        await self.ask("chats", {"team": team, "id": chat, "message": f"chat {chat} turn 0", **more})

    async def say(self, chat, turn):
        await self.ask(f"chats/{chat}/messages", {"text": f"chat {chat} turn {turn}", "id": f"turn{turn}"})

    async def rested(self, chat, turns, *, every=0.05):
        """The chat's summary, once it has stopped or waits. Its members must have taken just so many turns."""
        async with asyncio.timeout(600):
            while (found := await self.store.summary(chat)).status == "running" or (
                found.status == "waiting" and found.turns < turns
            ):
                await asyncio.sleep(every)
        assert (found.turns, found.reason) in ((turns, "end"), (turns, None)), found
        return found


async def until(condition, what, seconds=600):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"after {seconds} s, still waiting for {what}")
        await asyncio.sleep(0.01)
    return found
