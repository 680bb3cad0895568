"""Real processes: signals, pipes, and two at one chat."""

import json
import signal
from pathlib import Path

import pytest
from support.server import Calls, Hang, Slow
from support.waiting import block_until

TRIO = {"first": "One.", "second": "Two.", "third": "Three."}
WHOLE = [("user", "Go"), ("first", "One."), ("second", "Two."), ("third", "Three.")]


@pytest.fixture
def stuck(write_team, server, spawn):
    """Starts a chat whose second turn hangs the first time."""

    def start(*options):
        write_team(TRIO)
        server.script("second", Hang("half of"), "Two.")
        process = spawn("run", "team.yaml", "Go", "--id", "c", *options)
        block_until(lambda: server.sent("second"))
        return process

    return start


def test_a_second_process_is_refused_until_the_first_is_killed(stuck, spawn, transcript, server, moot):
    first = stuck()
    second = spawn("resume", "c")
    assert "being run by another" in second.communicate(timeout=30)[1]
    assert second.returncode == 1
    assert "being run by another" in moot("delete", "c", status=1).stderr
    first.kill()
    assert first.wait() == -signal.SIGKILL
    assert spawn("resume", "c").wait(30) == 0
    assert transcript("c") == WHOLE
    assert [len(server.sent(name)) for name in TRIO] == [1, 2, 1]


def test_ctrl_c_prints_the_result_and_how_to_resume(stuck, moot, transcript):
    process = stuck("--json")
    process.send_signal(signal.SIGINT)
    out, err = process.communicate(timeout=30)
    assert (process.returncode, json.loads(out)["stop"]["reason"]) == (130, "cancelled")
    assert "moot resume c" in err
    moot("resume", "c")
    assert transcript("c") == WHOLE


@pytest.mark.parametrize("wait", ["time.sleep(600)", "await asyncio.to_thread(time.sleep, 600)"])
def test_ctrl_c_ends_code_that_will_not_stop(write_team, spawn, wait):
    code = f"import asyncio, time\nasync def reply(chat):\n    open('began', 'w').close()\n    {wait}\n"
    write_team({"bot": {"function": "code.py:reply"}}, code)
    process = spawn("run", "team.yaml", "Go", "--json", "--id", "c")
    block_until(Path("began").exists)
    process.send_signal(signal.SIGINT)
    out, err = process.communicate(timeout=30)
    assert (process.returncode, json.loads(out)["id"]) == (130, "c")
    assert "Traceback" not in err


def test_cancel_reaches_another_process_even_without_the_file(stuck, moot):
    process = stuck("--json")
    Path("team.yaml").unlink()
    moot("cancel", "c")
    assert json.loads(process.communicate(timeout=30)[0])["stop"]["reason"] == "cancelled"
    assert "stopped already" in moot("cancel", "c").stdout


def test_send_interrupts_another_process(stuck, moot, transcript):
    process = stuck()
    moot("send", "c", "Start over", "--interrupt")
    assert "second's turn was dropped" in process.communicate(timeout=30)[0]
    assert transcript("c") == [*WHOLE[:2], ("user", "Start over"), *WHOLE[1:]]


def test_a_tool_that_was_cut_off_waits_for_a_person(write_team, server, spawn, moot):
    code = 'import time\ndef pay():\n    "Pays."\n    open("paid", "w").close()\n    time.sleep(600)\n'
    write_team({"clerk": {"tools": ["code.py:pay"]}}, code)
    server.script("clerk", Calls(("pay", {})), "Done.")
    process = spawn("run", "team.yaml", "Go", "--id", "c")
    block_until(Path("paid").exists)
    process.kill()
    process.wait()
    Path("paid").unlink()
    assert "To run it again:" in moot("resume", "c").stdout
    moot("resume", "c", "--refuse", "--strict")
    assert not Path("paid").exists()


def test_json_stays_clean_whatever_the_teams_code_prints(write_team, spawn):
    code = (
        "import atexit, os\nprint('importing')\natexit.register(print, 'leaving')\n"
        "def reply(chat):\n    os.system('echo child')\n    return chr(0x6F22)\n"
    )
    write_team({"bot": {"function": "code.py:reply"}}, code)
    out, err = spawn("run", "team.yaml", "Go", "--json", PYTHONIOENCODING="ascii").communicate(timeout=30)
    assert json.loads(out)["answer"] == "漢"
    assert err.split() == ["importing", "child", "leaving"]


def test_a_reader_that_leaves_stops_the_chat_quietly(write_team, server, spawn, moot, transcript):
    write_team(TRIO)
    server.script("first", Slow("One.", 0.5))
    process = spawn("run", "team.yaml", "Go", "--id", "c")
    process.stdout.readline()
    process.stdout.close()
    assert (process.wait(30), process.stderr.read()) == (141, "")
    moot("resume", "c")
    assert transcript("c") == WHOLE
