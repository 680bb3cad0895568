"""How soon a chat is taken over, what a turn costs, and what a second worker adds."""

import asyncio
import contextlib
import signal
import statistics
import time

import psutil
from rig import Finding, Site, until


async def takeover(rig, options):
    findings = []
    async with Site(rig) as site:
        rig.model.seconds = 0.5
        await site.add_workers(1)
        chats = [f"t{number}" for number in range(10)]
        for chat in chats:
            await site.start("relay", chat, variables={"turns": 10**6})
        for name, blow in ("killed", signal.SIGKILL), ("frozen", signal.SIGSTOP):
            seconds = [await _lose_the_worker(site, chats, blow) for _ in range(options.repeats)]
            result = f"{min(seconds):.1f} to {max(seconds):.1f} s"
            findings.append(Finding(f"All 10 chats of a {name} worker go on, within 15 s", result, max(seconds) <= 15))
    return findings


async def _lose_the_worker(site, chats, blow):
    """From the blow to the last of the chats' next model calls."""
    calls, (name, victim) = site.rig.model.calls, list(site.workers.items())[-1]
    await until(lambda: {call.chat for call in calls if call.caller == name} == set(chats), "the chats to start")
    await site.add_workers(1)
    heir, began = list(site.workers)[-1], time.monotonic()
    victim.signal(blow)
    await until(lambda: {call.chat for call in calls if call.caller == heir} == set(chats), "the takeover")
    seconds = time.monotonic() - began
    victim.kill()
    return seconds


async def cost(rig, options):
    findings = []
    async with Site(rig, temporal=False) as alone, Site(rig) as spread:
        await spread.add_workers(1)
        for site in alone, spread:
            await _a_turn(site, "warm", 20)
        for turns in options.lengths:
            repeats = range(max(options.repeats, options.repeats * 200 // turns))
            pairs = [[await _a_turn(site, f"{turns}.{n}", turns) for site in (alone, spread)] for n in repeats]
            one, many = (statistics.median(column) for column in zip(*pairs, strict=True))
            what = f"A turn of a {turns:,}-turn chat against one process, within 1.5 times"
            findings.append(Finding(what, f"{many:.2f} ms against {one:.2f}: {many / one:.2f}", many / one <= 1.5))
        findings.append(await _cpu(spread, 20 * options.repeats))
    return findings


async def _a_turn(site, chat, turns):
    """Milliseconds from the request to the chat's last write, over its turns. The model answers at once."""
    began = time.time()
    await site.start("relay", chat, variables={"turns": turns})
    return ((await site.rested(chat, turns, every=0.1)).updated - began) / turns * 1000


async def _cpu(site, chats):
    rig = site.rig
    parts = {"server": site.server, "worker": site.workers["w1"], "Postgres": rig.postgres, "Temporal": rig.temporal}
    before = {name: _cpu_seconds(part.process.pid) for name, part in parts.items()}
    names = [f"cpu{number}" for number in range(chats)]
    for chat in names:
        await site.start("relay", chat)
    for chat in names:
        await site.rested(chat, 20)
    spent = {name: (_cpu_seconds(part.process.pid) - before[name]) / chats for name, part in parts.items()}
    return Finding("CPU ms for a 20-turn chat", ", ".join(f"{name} {used * 1000:.0f}" for name, used in spent.items()))


def _cpu_seconds(pid):
    parent, seconds = psutil.Process(pid), 0
    for process in parent, *parent.children():
        with contextlib.suppress(psutil.NoSuchProcess):
            seconds += sum(process.cpu_times()[:4])
    return seconds


async def scaling(rig, options):
    rates = []
    async with Site(rig) as site:
        rig.model.seconds = 1
        for workers in 1, 2:
            await site.add_workers(1, "--max-chats", 10)
            chats, began = [f"s{workers}.{number}" for number in range(20 * options.repeats)], time.time()
            await asyncio.gather(*(site.start("relay", chat, variables={"turns": 5}) for chat in chats))
            ended = max([(await site.rested(chat, 5)).updated for chat in chats])
            rates.append(len(chats) / (ended - began) * 60)
    result = f"{rates[1]:.0f} a minute against {rates[0]:.0f}: {rates[1] / rates[0]:.2f}"
    return [Finding("Chats by two workers against one, at least 1.8 times", result, rates[1] / rates[0] >= 1.8)]
