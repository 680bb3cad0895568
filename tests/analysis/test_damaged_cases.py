import json
import os
import random

from moot import Agent, InputError, Manager, Team, analysis

TEAM = Team([Agent("a", "A", handoffs=["b"]), Agent("b", "B")], Manager(select="round_robin"), variables={"n": 1})
ODD = [None, "", "a", "B", "end", "\ud800", 1, 1e999, 10**30, True, [], {}, [[]], {"": None}, "transfer_to(b)"]
PIECES = [b"", b"\xff", b"\0", b"\n", b"\r", b"[" * 2000, b'"', b",", b"]", b"#", b"9" * 5000, b"\xef\xbb\xbf"]


def damaged(draw):
    def maybe(value):
        return draw.choice(ODD) if draw.random() < 0.1 else value

    message = {"speaker": maybe("a"), "text": maybe("Hi"), "handoff": maybe("b"), "data": maybe(None)}
    case = {"messages": maybe([maybe(message)]), "expected": maybe("b"), "variables": maybe({"n": maybe(2)})}
    data = json.dumps(draw.choice([case, [case]]), indent=draw.choice([None, 1])).encode()
    at = draw.randrange(len(data))
    return draw.choice([data, data[:at] + draw.choice(PIECES) + data[at + draw.choice([0, 1, 999]) :]])


def test_damaged_cases_are_read_or_refused_by_name(tmp_path):
    draw, path, outcomes = random.Random(1), tmp_path / "cases.jsonl", set()
    for _ in range(int(os.environ.get("FUZZ_ROUNDS", 500))):
        path.write_bytes(damaged(draw))
        try:
            outcomes |= {case["expected"] for case in analysis.read_cases(path, TEAM)}
        except InputError as error:
            assert "cases.jsonl" in str(error)
            outcomes.add("refused")
    assert {"b", "refused"} <= outcomes <= {"a", "b", "end", None, "refused"}
