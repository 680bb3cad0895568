import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.replies import Calls, Hang, Status
from support.waiting import block_until

from moot import load
from moot.analysis.cases import read_cases
from moot.analysis.scoring import evaluate


def texts(chat):
    return [(message["speaker"], message["text"]) for message in chat["messages"]]


def test_a_chat_is_started_read_listed_continued_and_deleted(moot):
    chat = moot.start("echo", "Ünique needle")
    done = moot.rested(chat)
    assert (done["complete"], done["answer"]) == (True, "2: 1: Ünique needle")
    assert done["messages"][1]["chosen"]["by"] == "round_robin"

    found = moot.http.get("/api/chats", params={"search": "üNIQUE NEE", "status": "finished", "team": "echo"}).json()
    assert [one["id"] for one in found["chats"]] == [chat]
    older = moot.http.get("/api/chats", params={"search": "needle", "before": found["chats"][0]["updated"]})
    assert older.json() == {"chats": []}

    moot.post(chat, "messages", text="More").raise_for_status()
    assert moot.rested(chat)["answer"] == "5: 4: More"
    moot.http.delete(f"/api/chats/{chat}").raise_for_status()
    assert moot.http.get(f"/api/chats/{chat}").status_code == 404


def test_starting_returns_before_the_chat_ends(moot):
    chat = moot.start("gated")
    assert moot.chat(chat)["status"] == "running"
    (moot.folder / f"{chat}.open").touch()
    assert moot.rested(chat)["answer"] == "through"


def test_the_same_id_starts_nothing_twice(moot):
    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(lambda _: moot.start("echo", "Once", id="once"), range(8))) == {"once"}
    moot.rested("once")
    moot.start("echo", "Once", id="once")
    assert len(moot.rested("once")["messages"]) == 3
    for change in {"message": "Something else"}, {"variables": {"customer": 2}}:
        other = moot.http.post("/api/chats", json={"team": "echo", "message": "Once", "id": "once", **change})
        assert (other.status_code, other.json()["error"]["code"]) == (409, "conflict")


def test_the_same_message_id_counts_once(moot):
    chat = moot.start("echo")
    moot.rested(chat)
    with ThreadPoolExecutor(6) as pool:
        assert set(pool.map(lambda _: moot.post(chat, "messages", text="Again", id="m1").status_code, range(6))) == {
            200
        }
    block_until(lambda: len(moot.rested(chat)["messages"]) >= 6)
    moot.post(chat, "messages", text="Again", id="m1").raise_for_status()
    assert texts(moot.rested(chat)).count(("user", "Again")) == 1


def test_a_person_replies_and_picks(moot):
    chat = moot.start("asking")
    assert moot.rested(chat)["waiting"]["on"] == "nurse"
    assert "does not apply" in moot.post(chat, "approve", wait=1).json()["error"]["message"]
    moot.post(chat, "messages", text="Fine", speaker="nurse").raise_for_status()
    assert texts(moot.rested(chat))[2:] == [("nurse", "Fine"), ("b", "3: Fine")]

    chat = moot.start("manual")
    assert moot.rested(chat)["waiting"]["need"] == "pick"
    assert moot.post(chat, "pick", speaker="nobody").status_code == 400
    assert moot.post(chat, "messages", text="b", wait=0).status_code == 409
    moot.post(chat, "pick", speaker="b").raise_for_status()
    assert moot.rested(chat)["messages"][1]["chosen"]["by"] == "manual"


def test_an_approval_applies_to_one_call_only(moot, models):
    models.script("writer", Calls(("refund", {"amount": 5})), Calls(("refund", {"amount": 500})), "Done")
    chat = moot.start("talk")
    first = moot.rested(chat)["waiting"]
    assert first["call"]["arguments"] == '{"amount": 5}'
    moot.post(chat, "approve", wait=first["id"], id="yes").raise_for_status()
    assert moot.rested(chat)["waiting"]["call"]["arguments"] == '{"amount": 500}'
    assert moot.post(chat, "approve", wait=first["id"]).status_code == 409
    assert moot.post(chat, "approve", wait=first["id"], id="yes").status_code == 200
    moot.post(chat, "refuse", wait=moot.chat(chat)["waiting"]["id"], why="Too much").raise_for_status()
    assert "Too much" in moot.rested(chat)["messages"][1]["tool_calls"][1]["result"]
    assert (moot.folder / "ledger.txt").read_text() == "5\n"


def test_an_interruption_drops_the_turn(moot, models):
    models.script("writer", Hang("Once upon"), "A haiku")
    chat = moot.start("talk", "A novel")
    next(event for event in moot.events(chat) if event["type"] == "token")
    moot.post(chat, "messages", text="No, a haiku", interrupt=True).raise_for_status()
    assert texts(moot.rested(chat)) == [("user", "A novel"), ("user", "No, a haiku"), ("writer", "A haiku")]


def test_a_cancelled_chat_stays_so_until_it_is_resumed(moot):
    chat = moot.start("gated")
    block_until((moot.folder / f"{chat}.reached").exists)
    moot.post(chat, "messages", text="Queued").raise_for_status()
    assert moot.chat(chat)["queued"] == [{"speaker": "user", "text": "Queued"}]
    moot.post(chat, "cancel").raise_for_status()
    assert moot.chat(chat)["stop"]["reason"] == "cancelled"
    moot.rested(moot.start("echo"))
    assert moot.chat(chat)["stop"]["reason"] == "cancelled"
    (moot.folder / f"{chat}.open").touch()
    moot.post(chat, "resume").raise_for_status()
    done = moot.rested(chat)
    assert done["complete"]
    assert ("user", "Queued") in texts(done)
    assert "queued" not in done


def test_deleting_a_running_chat_cancels_it(moot):
    chat = moot.start("gated")
    block_until((moot.folder / f"{chat}.reached").exists)
    moot.http.delete(f"/api/chats/{chat}").raise_for_status()
    assert moot.http.get(f"/api/chats/{chat}/events").status_code == 404


def test_a_failed_chat_is_not_retried_until_it_is_resumed(moot, models):
    models.script("writer", Status(401, "bad key"), "Better")
    chat = moot.start("talk")
    assert moot.rested(chat)["status"] == "failed"
    moot.post(chat, "resume").raise_for_status()
    assert moot.rested(chat)["answer"] == "Better"


def test_a_wait_ends_at_its_deadline(moot):
    late, prompt = moot.start("asking", max_wait=0.2), moot.start("asking", max_wait=600)
    stop = block_until(lambda: moot.chat(late)["stop"])
    assert stop == {"reason": "cancelled", "detail": "nobody answered within 0.2 seconds"}
    assert moot.rested(prompt)["status"] == "waiting"


def test_a_fork_gives_the_turn_to_another(moot):
    chat = moot.start("echo", "Hi")
    before = moot.rested(chat)
    branch = moot.post(chat, "fork", at=1, speaker="b", id="branch").json()["id"]
    assert texts(moot.rested(branch)) == [("user", "Hi"), ("b", "1: Hi")]
    assert moot.post(chat, "fork", at=1, speaker="b", id="branch").json() == {"id": "branch"}
    assert moot.post(chat, "fork", at=1, speaker="a", id="branch").status_code == 409
    assert "from 1 to 3" in moot.post(chat, "fork", at=9).json()["error"]["message"]
    assert moot.chat(chat) == before
    forks = moot.http.get(f"/api/chats/{chat}/forks").json()["forks"]
    assert [(one["id"], one["at"]) for one in forks] == [("branch", 1)]


def test_a_correction_becomes_one_case(moot):
    chat = moot.start("echo", "Hi")
    moot.rested(chat)
    moot.post(chat, "corrections", turn=1, speaker="end").raise_for_status()
    saved = moot.post(chat, "corrections", turn=1, speaker="b").json()
    assert saved == {"cases": "echo.corrections.jsonl", "taught": False, "problem": None}
    (case,) = map(json.loads, (moot.folder / saved["cases"]).read_text().splitlines())
    assert (case["messages"], case["expected"]) == ([{"speaker": "user", "text": "Hi"}], "b")


def test_a_correction_keeps_its_file_as_an_editor_saved_it(moot):
    chat, file = moot.rested(moot.start("echo", "Hi"))["id"], moot.folder / "echo.corrections.jsonl"
    moot.post(chat, "corrections", turn=1, speaker="end").raise_for_status()
    case = json.loads(file.read_text().splitlines()[-1])
    file.write_text(f"# Checked\n{json.dumps(case, sort_keys=True)}", encoding="utf-16", newline="\r\n")
    assert moot.post(chat, "corrections", turn=1, speaker="b").json()["problem"] is None
    comment, line, end = file.read_bytes().decode("utf-16").split("\r\n")
    assert (comment, json.loads(line), end) == ("# Checked", case | {"expected": "b"}, "")

    file.write_text(as_list := json.dumps([case], indent=2))
    assert "one case on each line" in moot.post(chat, "corrections", turn=1, speaker="b").json()["error"]["message"]
    assert file.read_text() == as_list
    file.unlink()


async def test_a_correction_after_a_stop_by_a_condition_is_a_case_of_that_decision(moot):
    (file := moot.folder / "twice.yaml").write_text(
        """
members: {a: {function: "parts.py:echo"}, b: {function: "parts.py:echo"}}
manager: {select: round_robin, stop: {when: "last.speaker == 'b' || last.text == 'More'"}}
"""
    )
    chat = moot.rested(moot.start("twice", "Hi"))["id"]
    moot.post(chat, "messages", text="More").raise_for_status()
    block_until(lambda: len(moot.rested(chat)["messages"]) == 6)
    saved = moot.post(chat, "corrections", turn=4, speaker="b").json()
    team = load(file)
    (outcome,) = (await evaluate(team, read_cases(moot.folder / saved["cases"], team))).cases
    assert (outcome.expected, outcome.speaker) == ("b", "a")


def test_a_nested_chat_can_be_read_but_not_written_to(moot):
    chat = moot.start("outer", "Hi")
    moot.rested(chat)
    assert moot.chat(f"{chat}~1")["answer"] == "2: 1: Hi"
    assert chat in moot.post(f"{chat}~1", "messages", text="x").json()["error"]["message"]


def test_a_dry_run_needs_no_key(moot):
    refused = moot.http.post("/api/chats", json={"team": "keyless", "message": "Hi", "id": "no-key"})
    assert refused.status_code == 400
    assert "NO_SUCH_KEY" in refused.json()["error"]["message"]
    assert moot.rested(moot.start("keyless", dry_run=True, id="no-key"))["complete"]


@pytest.mark.parametrize(
    ("body", "status", "said"),
    [
        (b'{"team": "ecko", "message": "x"}', 404, "did you mean 'echo'"),
        (b'{"team": "echo"}', 400, "`message` is required"),
        (b'{"team": "echo", "message": " "}', 400, "the message is empty"),
        (b'{"team": "echo", "message": "x", "mesage": 1}', 400, "`mesage` is not a field"),
        (b'{"team": "echo", "message": "x", "id": "a/b"}', 400, "cannot be a chat's id"),
        (b'{"team": "\\ud800", "message": "x"}', 400, "`team`"),
        (b'{"team": ', 400, "not JSON"),
        (b"[]", 400, "must be a JSON object"),
        (b"[" * 100_000, 400, "body"),
        (b"\xff\xfe\xff", 400, "body"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_bad_requests_are_told_what_to_change(moot, body, status, said):
    response = moot.http.post("/api/chats", content=body)
    assert response.status_code == status
    assert said in response.json()["error"]["message"]


def test_a_correction_teaches_learned_at_once(moot):
    (moot.folder / "desk.yaml").write_text(
        """
members:
  billing: {function: "parts.py:echo", description: Invoices and refunds}
  shipping: {function: "parts.py:echo", description: Parcels and deliveries}
manager: {select: learned, stop: {after: [billing, shipping]}}
"""
    )

    def speaker():
        return moot.rested(moot.start("desk", "What does postage cost?"))["messages"][1]["speaker"]

    chat = moot.start("desk", "What does postage cost?")
    for right in ("billing", "shipping", "billing"):
        moot.rested(chat)
        assert moot.post(chat, "corrections", turn=1, speaker=right).json()["taught"]
        assert speaker() == right
