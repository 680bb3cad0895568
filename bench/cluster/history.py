"""What long chats leave in Temporal, which warns at 10,240 events or 10 MB in a run, and ends it at five times that."""

import time

from rig import Finding, Site

from moot.cluster import Temporal
from moot.cluster.link import Link

EVENTS, BYTES = 10_240, 10 * 2**20


async def measure(rig, options):
    async with Site(rig) as site:
        await site.add_workers(1)
        began = time.monotonic()
        await site.start("relay", "long", variables={"turns": options.turns})
        await site.rested("long", options.turns)
        long = await _largest(site, "long", f"a {options.turns:,}-turn chat", began)

        began = time.monotonic()
        await site.start("helpdesk", "woken", max_wait=3600)  # the hard case: its workflow stays open, for the timer
        for turns in range(1, options.wakes + 1):
            await site.rested("woken", turns, every=0.01)
            await site.say("woken", 2 * turns)
        await site.rested("woken", options.wakes + 1)
        return [long, await _largest(site, "woken", f"a chat woken {options.wakes:,} times", began)]


async def _largest(site, chat, what, began):
    seconds = time.monotonic() - began
    link = Link(Temporal(site.rig.temporal.address, task_queue=site.queue, api_key=None))
    client, runs, run = await link.client(), [], None
    while run != "":
        handle = client.get_workflow_handle(link.workflow_id(chat), run_id=run)
        runs.append((await handle.describe()).raw_description.workflow_execution_info)
        first = await anext(handle.fetch_history_events(page_size=1))
        run = first.workflow_execution_started_event_attributes.continued_execution_run_id
    events, size = max(run.history_length for run in runs), max(run.history_size_bytes for run in runs)
    result = f"{events} events and {size / 1000:.0f} kB; runs: {len(runs)}; {seconds:.0f} s"
    return Finding(f"The largest history of {what}", result, events < EVENTS and size < BYTES)
