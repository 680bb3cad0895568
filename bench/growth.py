"""Measures how CPU time and peak memory grow with the size of each thing that moot parses or analyses.

Exits with 1 if either grows over twice as fast as the job.
"""

import argparse
import asyncio
import gc
import itertools
import json
import sys
import tempfile
import time
import tracemalloc
from functools import partial
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from fuzz.streams import chat_on, events_of, response, sse
from importers import exports
from support.replies import Say

from moot import Agent, Function, Manager, Team, analysis, importers, select, stop, teamfile, testing
from moot.core.decide import handoffs
from moot.core.text import stop_words, words
from moot.core.text.choices import read_choice
from moot.teamfile.document import parsed

SLACK = 2
PROSE = "The coder has not yet approved a handoff to anyone, and APPROVED is what we wait for.\n"
FOLDER = tempfile.TemporaryDirectory()


def names(count):
    return [f"m{number}" for number in range(count)]


def ring(count):
    """Each name with the next."""
    return list(zip(names(count), [*names(count)[1:], "m0"], strict=True))


def team(count, **manager):
    members = [Agent(name, f"Knows {name}. Says DONE.", handoffs=[to]) for name, to in ring(count)]
    return Team(members, Manager(**manager), model="local")


def topics(members, rules):
    return [{"contains": f"topic {number}", "to": f"m{number % members}"} for number in range(rules)]


def load(members, rules):
    seats = {name: {"instructions": PROSE, "handoffs": [to]} for name, to in ring(members)}
    text = json.dumps({"members": seats, "variables": {"n": 0}, "manager": {"select": rules}}, indent=1)
    return lambda: (parsed.cache_clear(), teamfile.read("team.yaml", text=text).team())


def check(checked):
    def job():
        graph = analysis.routing(checked)
        analysis.warnings(checked, graph=graph)
        analysis.as_text(graph)
        return graph

    return job


def pipeline(count):
    """Each member has a rule and a stop rule of its own."""
    rules = [select.rule(after=name, to=to) for name, to in ring(count)]
    return team(count, first="m0", select=rules, stop=[stop.says("DONE", by=name) for name in names(count)])


def desk(members, rules, **manager):
    """Each rule applies after every member."""
    return team(members, select=[*(select.rule(**rule) for rule in topics(members, rules)), "auto"], **manager)


def evaluate(count):
    path, judged = Path(FOLDER.name, f"{count}.jsonl"), desk(5, 5)
    case = {"messages": [{"speaker": "user", "text": f"{PROSE} On topic 3."}], "expected": "m3"}
    path.write_text(f"{json.dumps(case)}\n" * count)
    return lambda: asyncio.run(analysis.evaluate(judged, analysis.read_cases(path, judged)))


def convert(document):
    data = json.dumps(document).encode()
    return lambda: importers.convert(data)


def waldiez(count, condition):
    links = [exports.link(name, to, condition=condition(name)) for name, to in ring(count)]
    return convert(exports.flow(*map(exports.agent, names(count)), links=links))


def stream(count):
    sent = response(sse([{"choices": [{"delta": {"content": "word "}}]}] * count + events_of("openai", Say("Done."))))
    return lambda: asyncio.run(chat_on("openai", [sent]))


def report(chat):
    """Words that no other turn has."""
    return " ".join(f"w{len(chat.messages)}x{number}" for number in range(60))


def replay(turns):
    pair = Team([Function("a", report), Function("b", report)], Manager(select="round_robin", max_turns=turns))
    chat = pair.run_sync("Go.")
    return lambda: testing.replay(pair, chat)


def group(size):
    """Its turns end one at a time."""

    async def part(chat):
        return f"Part {chat.item} is done."

    each = select.rule(after="user", each="vars.items", to="part")
    manager = Manager(select=each, max_turns=None, max_parallel=1)
    return partial(Team([part], manager, variables={"items": list(range(size))}).run_sync, "Go.")


def reading(read, ending):
    """For a message of that many characters."""
    return lambda size: partial(read, PROSE * (size // len(PROSE)) + ending)


FIVE = team(5)
TEXT = (2_000, 20_000, 200_000)
# In these two the result outgrows the input, so the job grows as the result does.
EDGES, CYCLE = "`check`: members and rules together", "Waldiez: agents in a cycle of conditions"
RESULTS = {
    EDGES: ("edges", lambda graph: len(graph.edges)),
    CYCLE: ("bytes", lambda teams: len(teams[0].files["team.yaml"])),
}
# What grows, the sizes, and what makes the job for a size.
ROWS = [
    ("Team file: members", (5, 50, 500), lambda n: load(n, [])),
    ("Team file: `contains` rules", (10, 100, 1000), lambda n: load(5, topics(5, n))),
    (
        "Team file: `when` rules",
        (10, 100, 1000),
        lambda n: load(5, [{"when": f"vars.n == {k}", "set": {"n": k + 1}} for k in range(n)]),
    ),
    ("`check`: members, with 10 rules", (5, 50, 500), lambda n: check(desk(n, 10))),
    ("`check`: rules, with 5 members", (9, 90, 900), lambda n: check(desk(5, n))),
    ("`check`: members, a rule after each", (5, 50, 500), lambda n: check(pipeline(n))),
    ("`check`: members, rules and `transitions`", (5, 50, 500), lambda n: check(desk(n, n, transitions=dict(ring(n))))),
    (EDGES, (5, 50, 500), lambda n: check(desk(n, n))),
    ("`eval`: cases", (20, 200, 2000), evaluate),
    ("Waldiez: agents with handoffs", (4, 40, 400), lambda n: waldiez(n, exports.asks)),
    (CYCLE, (4, 40, 400), lambda n: waldiez(n, lambda name: exports.when(f"${{{name}}} > 1"))),
    (
        "AutoGen Studio: agents",
        (5, 50, 500),
        lambda n: convert(exports.team("SelectorGroupChat", *map(exports.assistant, names(n)))),
    ),
    ("`replay`: turns", (20, 200, 2000), replay),
    ("A group: turns", (10, 100, 1000), group),
    ("A provider's stream: tokens", (200, 2_000, 20_000), stream),
    (
        "A selector's answer: characters",
        (200, 2_000, 20_000),
        reading(lambda t: read_choice(t, FIVE.names, ()), "I pick m1"),
    ),
    ("Handoff: characters", TEXT, reading(lambda t: handoffs.written(FIVE, FIVE.members[0], t), "Handoff to m1")),
    ("Stop word: characters", TEXT, reading(lambda t: stop_words.without(t, ["APPROVED"]), "APPROVED")),
    ("`contains`: characters", TEXT, reading(lambda t: words.contained(t, ["code", "wait for it"]), "code")),
]


def cost(job):
    """The least CPU seconds of the runs that fit in a third of a second; the peak bytes of one more, and its result."""
    gc.collect()
    times = []
    while sum(times) < 0.3 and len(times) < 50:
        began = time.process_time()
        job()
        times.append(time.process_time() - began)
    tracemalloc.start()
    result = job()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return min(times), peak, result


def steps(values):
    return [after / before for before, after in itertools.pairwise(values)]


def counts(values):
    return " / ".join(f"{value:,}" for value in values)


def cells(values, unit):
    rounded = (float(f"{value / unit:.2g}") for value in values)
    return " / ".join(f"{value:,g}" for value in rounded), ", ".join(f"{step:.0f}" for step in steps(values))


def measure(name, sizes, make):
    """Prints a row, and says whether it grows no faster than the job."""
    make(sizes[0])()  # so that imports are not measured
    seconds, peaks, results = zip(*(cost(make(size)) for size in sizes), strict=True)
    shown, growth = counts(sizes), steps(sizes)
    if name in RESULTS:
        unit, size_of = RESULTS[name]
        written = [size_of(result) for result in results]
        growth = list(map(max, growth, steps(written)))
        shown += f", giving {counts(written)} {unit}"
    print(f"| {' | '.join([name, shown, *cells(seconds, 1e-3), *cells(peaks, 1e6)])} |", flush=True)
    return all(max(grown) <= SLACK * job for job, *grown in zip(growth, steps(seconds), steps(peaks), strict=True))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", metavar="WORD", help="measure only the rows whose name has this word")
    word = parser.parse_args().only
    rows = [row for row in ROWS if word.lower() in row[0].lower()]
    if not rows:
        parser.error(f"no row has '{word}' in its name")
    print("| What grows | Sizes | CPU, ms | Times | Peak, MB | Times |\n|---|---|---|---|---|---|")
    steep = [row[0] for row in rows if not measure(*row)]
    return f"These grow faster than the job: {'; '.join(steep)}" if steep else 0


if __name__ == "__main__":
    sys.exit(main())
