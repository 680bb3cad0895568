"""Choosing ahead: what a right guess adds to a turn, and how often the guess is right.

Speakers follow the cycle 0, 2, 1, 3 four times in five. Otherwise one of the other two members speaks.
"""

from common import NAMES, TASK  # isort: skip

import asyncio
import json
import random
from itertools import pairwise
from statistics import mean, median
from time import perf_counter

from mocking import MockRun, mock_server
from peer_moot import members

from moot import Manager, Model, Team, select

USUAL = {0: 2, 2: 1, 1: 3, 3: 0}
SELECTOR_S, MEMBER_S = 0.3, 1.0


def speakers(turns):
    draw, order = random.Random(0), [0]
    while len(order) < turns:
        last = order[-1]
        others = [one for one in USUAL if one not in (last, USUAL[last])]
        order.append(USUAL[last] if draw.random() < 0.8 else draw.choice(others))
    return [NAMES[one] for one in order]


async def run(base, count, ahead, pace):
    """The transcript, and each turn's seconds and member calls: two, if the guess was wrong."""
    order = speakers(count)
    url = MockRun(base, order=order, shared=True, latency=MEMBER_S * pace, selector_latency=SELECTOR_S * pace).url
    marks = []

    def mark(chat):
        if chat.last.speaker != "user":
            marks.append((perf_counter(), chat.usage.calls - chat.usage.manager.calls))
        return False

    model = Model("openai", "selector", base_url=url)
    team = Team(members(url), Manager(select=select.auto(ahead=ahead), model=model, stop=mark, max_turns=count))
    marks.append((perf_counter(), 0))
    said = [(message.speaker, message.text) for message in (await team.run(TASK)).messages[1:]]
    assert [who for who, _ in said] == order
    return said, [(now - then, calls - before) for (then, before), (now, calls) in pairwise(marks)]


async def main(base):
    _, long = await run(base, 400, True, 0.01)  # the hit rate does not depend on the pace
    (said, turns), (said_without, turns_without) = await asyncio.gather(run(base, 24, True, 1), run(base, 24, False, 1))
    assert said == said_without
    right = [(seconds - MEMBER_S) * 1e3 for seconds, calls in turns if calls == 1]
    wrong = [(seconds - MEMBER_S) * 1e3 for seconds, calls in turns if calls > 1]
    return {
        "right_ms": median(right),
        "right_worst_ms": max(right),
        "right_turns": len(right),
        "wrong_ms": median(wrong),
        "without_ms": median((seconds - MEMBER_S) * 1e3 for seconds, _ in turns_without),
        "hit_rate": mean(calls == 1 for _, calls in long),
        "wasted_calls_a_turn": mean(calls - 1 for _, calls in long),
    }


if __name__ == "__main__":
    with mock_server() as address:
        print(json.dumps(asyncio.run(main(address))))
