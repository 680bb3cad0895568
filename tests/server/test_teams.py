"""The team routes, over a real socket."""

import json
import stat
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.command import run_moot

PAIR = "# Two of them\nname: pair\ndescription: They talk\nmembers:\n  a: Ask.\n  b: Answer.\n"
KEY = "sk-proj-Zx81kkqPw0aaB7c3"
WITH_KEYS = f"""\
name: keyed
model:
  provider: openai
  name: m
  base_url: http://me:hunter2@127.0.0.1:9/v1
  headers:
    Authorization: "Bearer opaque8812token77"
    X-Other: 'it''s #1'
# api_key: hunter3
secrets: {{token: MY_TOKEN}}
members:
  a: Never repeat {KEY} to anyone.
"""
CREDENTIALS = ("hunter2", "hunter3", "opaque8812token77", "#1", KEY)
REPLY = "name: coded\nmembers:\n  a: {function: code.py:reply}\nmanager: {select: round_robin, stop: {after: a}}\n"


def save(moot, file, text, version=None):
    return moot.http.put(f"/api/teams/{file}", json={"text": text, "version": version})


def check(moot, text, file="team.yaml"):
    return moot.http.post("/api/check", json={"file": file, "text": text}).raise_for_status().json()


def test_the_list_has_broken_teams_and_nothing_else(blank, write):
    write("deep/er/pair.yml", PAIR)
    write("typo.yaml", "members: {a: x}\nmanager: {first: z}")
    write("torn.yaml", "members: [")
    write("compose.yaml", "services: {db: {members: 3}}")
    for name in (".git/team.yaml", "node_modules/x/team.yaml", "env/lib/team.yaml", "pair.txt"):
        write(name, PAIR)
    write("env/pyvenv.cfg", "")
    assert list(blank.listed().values()) == [
        {"name": "pair", "file": "deep/er/pair.yml", "description": "They talk", "members": ["a", "b"], "errors": 0},
        {"name": "torn", "file": "torn.yaml", "description": "", "members": [], "errors": 1},
        {"name": "typo", "file": "typo.yaml", "description": "", "members": ["a"], "errors": 1},
    ]
    assert blank.app.get("/api/teams").json() == {"teams": [{"name": "pair", "description": "They talk"}]}


@pytest.mark.parametrize(
    "route",
    ["GET teams/pair", "PUT teams/new.yaml", "POST check", "GET examples", "POST examples/demo", "POST import"],
)
def test_the_run_only_token_can_only_list(blank, write, route):
    write("pair.yaml", PAIR)
    method, path = route.split()
    assert blank.app.request(method, f"/api/{path}", json={"text": PAIR}).status_code == 403
    assert list(blank.listed()) == ["pair.yaml"]


def test_the_report_is_that_of_the_command(blank, write):
    text = """\
members:
  boss: {kind: human}
  inner: {members: {x: One., y: Two.}}
  idle: Wait.
manager:
  select: [{after: user, to: inner}, {after: inner, to: boss}]
  stop: [{usd: 2}, {usd: 0.5}, {tokens: 900}, {all: [{seconds: 5}, {says: DONE}]}]
"""
    path = write("team.yaml", text)
    command = json.loads(run_moot("check", path, "--json").stdout)
    report = check(blank, text)
    assert report["routing"] == command["routing"]
    assert [one["message"] for one in report["warnings"]] == [one["message"] for one in command["warnings"]]
    assert {"where": "team.yaml:4", "line": 4, "path": ["members", "idle"]}.items() <= next(
        one for one in report["warnings"] if "idle" in one["path"]
    ).items()
    assert report["budgets"] == {"max_turns": 20, "tokens": 900, "usd": 0.5, "seconds": None}
    assert report["people"] == ["boss"]
    assert report.items() <= blank.opened("team").items()


def test_unknown_and_ambiguous_names(blank, write):
    write("one.yaml", PAIR)
    response = blank.http.get("/api/teams/piar")
    assert (response.status_code, "did you mean 'pair'?" in response.text) == (404, True)
    write("two.yaml", PAIR)
    response = blank.http.get("/api/teams/pair")
    assert (response.status_code, "one.yaml, two.yaml" in response.text) == (400, True)


def test_creating_and_saving_with_mistakes(blank):
    first = save(blank, "new/pair.yaml", PAIR).json()
    assert first == blank.opened("pair")
    assert save(blank, "new/pair.yaml", "members: {z: Z}").status_code == 409
    second = save(blank, "new/pair.yaml", PAIR + "  c: [", first["version"]).json()
    assert ([error["line"] for error in second["errors"]], second["routing"]) == ([7], None)
    assert [path.read_text() for path in (blank.folder / "new").iterdir()] == [PAIR + "  c: ["]


def test_a_change_on_disk_is_never_overwritten(blank, write):
    path = write("pair.yaml", PAIR)
    version = blank.opened("pair")["version"]
    path.write_text(theirs := PAIR.replace("Ask", "Beg"))
    assert save(blank, "pair.yaml", PAIR + "# mine", version).status_code == 409
    assert path.read_text() == theirs
    path.unlink()
    assert save(blank, "pair.yaml", PAIR + "# mine", version).status_code == 409


def test_of_several_saves_at_once_one_wins(blank, write):
    path = write("pair.yaml", PAIR)
    version = blank.opened("pair")["version"]
    with ThreadPoolExecutor(8) as pool:
        statuses = list(pool.map(lambda n: save(blank, "pair.yaml", f"{PAIR}# {n}", version).status_code, range(8)))
    assert sorted(statuses) == [200] + [409] * 7
    assert path.read_text() == f"{PAIR}# {statuses.index(200)}"


@pytest.mark.parametrize(("encoding", "end"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r")])
def test_a_save_keeps_encoding_line_ends_permissions_and_links(blank, write, encoding, end):
    path = write("real/pair.yaml", PAIR.replace("\n", end).encode(encoding))
    path.chmod(0o640)
    (blank.folder / "link.yaml").symlink_to(path)
    before = blank.opened("link.yaml")
    assert before["text"] == PAIR
    save(blank, "link.yaml", PAIR + "  é: Ça va.\n", before["version"]).raise_for_status()
    assert path.read_bytes() == (PAIR + "  é: Ça va.\n").replace("\n", end).encode(encoding)
    assert stat.S_IMODE(path.stat().st_mode) == 0o640


@pytest.mark.parametrize(
    "file",
    [
        *(".env", "code.py", "settings.json", ".hidden/team.yaml", "node_modules/team.yaml", "env.yaml", "out.yaml"),
        *("door/outside.yaml", "..%2Foutside.yaml", "..%5Coutside.yaml", "a%00.yaml", "x" * 300 + ".yaml"),
    ],
)
def test_only_team_files_in_the_folder_can_be_read_or_written(blank, write, file):
    private = "members: {private: x}"
    paths = [write(name, private) for name in (".env", "code.py", ".hidden/team.yaml", "node_modules/team.yaml")]
    paths += [write("../outside.yaml", private), write("settings.json", '{"private": 1}')]
    for link, target in {"env.yaml": ".env", "out.yaml": "../outside.yaml", "door": ".."}.items():
        (blank.folder / link).symlink_to(target)
    before = [path.read_bytes() for path in paths]
    for response in (blank.http.get(f"/api/teams/{file}"), save(blank, file, PAIR), save(blank, file, PAIR, "0")):
        assert response.status_code in (400, 404, 409)
        assert "private" not in response.text
    assert ([path.read_bytes() for path in paths], blank.listed()) == (before, {})


@pytest.mark.parametrize(
    ("text", "words"),
    [("services: {}", "`members:`"), ("members: \0", "null"), ("members: \ud800", "half of a character")],
    ids=["no-team", "null", "surrogate"],
)
def test_what_could_not_be_opened_again_is_not_saved(blank, text, words):
    response = blank.http.put(
        "/api/teams/new.yaml", content=json.dumps({"text": text}), headers={"content-type": "application/json"}
    )
    assert (response.status_code, words in response.text, list(blank.folder.iterdir())) == (400, True, [])


@pytest.mark.parametrize(
    ("member", "words"),
    [
        ("{team: ../outside.yaml}", "outside the folder"),
        ("{team: door/outside.yaml}", "outside the folder"),
        ("{team: ~/team.yaml}", "outside the folder"),
        ("{team: .env}", "not a team file"),
        ("{team: settings.json}", "not a team file"),
        ("{function: ../outside.py:f}", "outside the folder"),
        ("{function: door/missing.py:f}", "outside the folder"),
        ("{function: door.outside:f}", "outside the folder"),
        ("{tools: [linked:f]}", "outside the folder"),
        ("{kind: executor, folder: door}", "outside the folder"),
        ("{model: local:../outside.gguf}", "outside the folder"),
        ("{members: {b: B}, manager: {select: {learned: {model: door}}}}", "outside the folder"),
    ],
)
def test_what_a_team_names_is_confined_too(blank, write, member, words):
    write("../outside.yaml", PAIR)
    write("../outside.py", "def f(chat): ...")
    write(".env", "private: 1")
    write("settings.json", '{"private": 1}')
    (blank.folder / "door").symlink_to("..")
    (blank.folder / "linked.py").symlink_to("../outside.py")
    write("team.yaml", f"members:\n  a: {member}")
    [error] = blank.opened("team.yaml")["errors"]
    assert (error["where"], words in error["message"]) == ("team.yaml:2", True)
    started = blank.http.post("/api/chats", json={"team": "team.yaml", "message": "Go."})
    assert (started.status_code, words in started.text) == (400, True)


def test_code_runs_only_in_a_chat_and_is_imported_afresh(blank, write):
    write("words.py", "WORD = 'one'")
    write("code.py", "import words\nopen(__file__ + '.ran', 'w').close()\ndef reply(chat): return words.WORD")
    assert save(blank, "team.yaml", REPLY).json()["errors"] == check(blank, REPLY)["errors"] == []
    assert blank.listed()["team.yaml"]["errors"] == 0
    assert not (blank.folder / "code.py.ran").exists()
    assert blank.rested(blank.start("coded"))["answer"] == "one"
    write("words.py", "WORD = 'two'")
    assert blank.rested(blank.start("coded"))["answer"] == "two"


@pytest.mark.parametrize("tail", ["", "  b: [\n", f"  b: {{model: {KEY}}}\n"], ids=["sound", "torn", "pasted"])
def test_credentials_stay_behind_and_survive_a_save(blank, write, tail):
    path = write("keyed.yaml", WITH_KEYS + tail)
    before = blank.opened("keyed.yaml")
    edited = "# Edited\n" + before["text"].replace("name: m", "name: n")
    after = save(blank, "keyed.yaml", edited, before["version"]).json()
    assert path.read_text() == "# Edited\n" + (WITH_KEYS + tail).replace("name: m", "name: n")
    sent = json.dumps([before, after, check(blank, edited), blank.listed()])
    assert [credential for credential in CREDENTIALS if credential in sent] == []
    assert (after["text"], bool(after["errors"])) == (edited, bool(tail))


def test_placeholders(blank, write):
    path = write("keyed.yaml", WITH_KEYS)
    before = blank.opened("keyed")
    assert "{token: MY_TOKEN}" in before["text"]
    removed = save(blank, "keyed.yaml", PAIR, before["version"]).json()
    undone = save(blank, "keyed.yaml", before["text"], removed["version"]).json()
    assert path.read_text() == WITH_KEYS
    stale = save(blank, "keyed.yaml", PAIR + "# hidden-0123456789ab", undone["version"])
    assert (stale.status_code, "line 7" in stale.text) == (400, True)
    path.write_text(WITH_KEYS.replace("hunter2", "hunter4"))
    assert save(blank, "keyed.yaml", before["text"], undone["version"]).status_code == 409
