"""The team routes, over a real socket."""

import json
import shutil
import stat
from concurrent.futures import ThreadPoolExecutor

import pytest
from click.testing import CliRunner
from importers import exports
from support.serving import Serving

from moot.cli import main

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


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("around") / "teams"
    folder.mkdir()
    with Serving(folder) as server:
        yield server


@pytest.fixture
def moot(server):
    yield server
    for path in server.folder.iterdir():
        shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink()


@pytest.fixture
def write(moot):
    def write(name, content):
        path = moot.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


def listed(moot):
    return {team["file"]: team for team in moot.http.get("/api/teams").json()["teams"]}


def opened(moot, team):
    return moot.http.get(f"/api/teams/{team}").raise_for_status().json()


def save(moot, file, text, version=None):
    return moot.http.put(f"/api/teams/{file}", json={"text": text, "version": version})


def check(moot, text, file="team.yaml"):
    return moot.http.post("/api/check", json={"file": file, "text": text}).raise_for_status().json()


def test_the_list_has_broken_teams_and_nothing_else(moot, write):
    write("deep/er/pair.yml", PAIR)
    write("typo.yaml", "members: {a: x}\nmanager: {first: z}")
    write("torn.yaml", "members: [")
    write("compose.yaml", "services: {db: {members: 3}}")
    for name in (".git/team.yaml", "node_modules/x/team.yaml", "env/lib/team.yaml", "pair.txt"):
        write(name, PAIR)
    write("env/pyvenv.cfg", "")
    assert list(listed(moot).values()) == [
        {"name": "pair", "file": "deep/er/pair.yml", "description": "They talk", "members": ["a", "b"], "errors": 0},
        {"name": "torn", "file": "torn.yaml", "description": "", "members": [], "errors": 1},
        {"name": "typo", "file": "typo.yaml", "description": "", "members": ["a"], "errors": 1},
    ]
    assert moot.app.get("/api/teams").json() == {"teams": [{"name": "pair", "description": "They talk"}]}


@pytest.mark.parametrize(
    "route",
    ["GET teams/pair", "PUT teams/new.yaml", "POST check", "GET examples", "POST examples/demo", "POST import"],
)
def test_the_run_only_token_can_only_list(moot, write, route):
    write("pair.yaml", PAIR)
    method, path = route.split()
    assert moot.app.request(method, f"/api/{path}", json={"text": PAIR}).status_code == 403
    assert list(listed(moot)) == ["pair.yaml"]


def test_the_report_is_that_of_the_command(moot, write):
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
    command = json.loads(CliRunner().invoke(main, ["check", str(path), "--json"]).stdout)
    report = check(moot, text)
    assert report["routing"] == command["routing"]
    assert [one["message"] for one in report["warnings"]] == [one["message"] for one in command["warnings"]]
    assert {"where": "team.yaml:4", "line": 4, "path": ["members", "idle"]}.items() <= next(
        one for one in report["warnings"] if "idle" in one["path"]
    ).items()
    assert report["budgets"] == {"max_turns": 20, "tokens": 900, "usd": 0.5, "seconds": None}
    assert report["people"] == ["boss"]
    assert report.items() <= opened(moot, "team").items()


def test_unknown_and_ambiguous_names(moot, write):
    write("one.yaml", PAIR)
    response = moot.http.get("/api/teams/piar")
    assert (response.status_code, "did you mean 'pair'?" in response.text) == (404, True)
    write("two.yaml", PAIR)
    response = moot.http.get("/api/teams/pair")
    assert (response.status_code, "one.yaml, two.yaml" in response.text) == (400, True)


def test_creating_and_saving_with_mistakes(moot):
    first = save(moot, "new/pair.yaml", PAIR).json()
    assert first == opened(moot, "pair")
    assert save(moot, "new/pair.yaml", "members: {z: Z}").status_code == 409
    second = save(moot, "new/pair.yaml", PAIR + "  c: [", first["version"]).json()
    assert ([error["line"] for error in second["errors"]], second["routing"]) == ([7], None)
    assert [path.read_text() for path in (moot.folder / "new").iterdir()] == [PAIR + "  c: ["]


def test_a_change_on_disk_is_never_overwritten(moot, write):
    path = write("pair.yaml", PAIR)
    version = opened(moot, "pair")["version"]
    path.write_text(theirs := PAIR.replace("Ask", "Beg"))
    assert save(moot, "pair.yaml", PAIR + "# mine", version).status_code == 409
    assert path.read_text() == theirs
    path.unlink()
    assert save(moot, "pair.yaml", PAIR + "# mine", version).status_code == 409


def test_of_several_saves_at_once_one_wins(moot, write):
    path = write("pair.yaml", PAIR)
    version = opened(moot, "pair")["version"]
    with ThreadPoolExecutor(8) as pool:
        statuses = list(pool.map(lambda n: save(moot, "pair.yaml", f"{PAIR}# {n}", version).status_code, range(8)))
    assert sorted(statuses) == [200] + [409] * 7
    assert path.read_text() == f"{PAIR}# {statuses.index(200)}"


@pytest.mark.parametrize(("encoding", "end"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r")])
def test_a_save_keeps_encoding_line_ends_permissions_and_links(moot, write, encoding, end):
    path = write("real/pair.yaml", PAIR.replace("\n", end).encode(encoding))
    path.chmod(0o640)
    (moot.folder / "link.yaml").symlink_to(path)
    before = opened(moot, "link.yaml")
    assert before["text"] == PAIR
    save(moot, "link.yaml", PAIR + "  é: Ça va.\n", before["version"]).raise_for_status()
    assert path.read_bytes() == (PAIR + "  é: Ça va.\n").replace("\n", end).encode(encoding)
    assert stat.S_IMODE(path.stat().st_mode) == 0o640


@pytest.mark.parametrize(
    "file",
    [
        *(".env", "code.py", "settings.json", ".hidden/team.yaml", "node_modules/team.yaml", "env.yaml", "out.yaml"),
        *("door/outside.yaml", "..%2Foutside.yaml", "..%5Coutside.yaml", "a%00.yaml", "x" * 300 + ".yaml"),
    ],
)
def test_only_team_files_in_the_folder_can_be_read_or_written(moot, write, file):
    private = "members: {private: x}"
    paths = [write(name, private) for name in (".env", "code.py", ".hidden/team.yaml", "node_modules/team.yaml")]
    paths += [write("../outside.yaml", private), write("settings.json", '{"private": 1}')]
    for link, target in {"env.yaml": ".env", "out.yaml": "../outside.yaml", "door": ".."}.items():
        (moot.folder / link).symlink_to(target)
    before = [path.read_bytes() for path in paths]
    for response in (moot.http.get(f"/api/teams/{file}"), save(moot, file, PAIR), save(moot, file, PAIR, "0")):
        assert response.status_code in (400, 404, 409)
        assert "private" not in response.text
    assert ([path.read_bytes() for path in paths], listed(moot)) == (before, {})


@pytest.mark.parametrize(
    ("text", "words"),
    [("services: {}", "`members:`"), ("members: \0", "null"), ("members: \ud800", "half of a character")],
    ids=["no-team", "null", "surrogate"],
)
def test_what_could_not_be_opened_again_is_not_saved(moot, text, words):
    response = moot.http.put(
        "/api/teams/new.yaml", content=json.dumps({"text": text}), headers={"content-type": "application/json"}
    )
    assert (response.status_code, words in response.text, list(moot.folder.iterdir())) == (400, True, [])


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
def test_what_a_team_names_is_confined_too(moot, write, member, words):
    write("../outside.yaml", PAIR)
    write("../outside.py", "def f(chat): ...")
    write(".env", "private: 1")
    write("settings.json", '{"private": 1}')
    (moot.folder / "door").symlink_to("..")
    (moot.folder / "linked.py").symlink_to("../outside.py")
    write("team.yaml", f"members:\n  a: {member}")
    [error] = opened(moot, "team.yaml")["errors"]
    assert (error["where"], words in error["message"]) == ("team.yaml:2", True)
    started = moot.http.post("/api/chats", json={"team": "team.yaml", "message": "Go."})
    assert (started.status_code, words in started.text) == (400, True)


def test_code_runs_only_in_a_chat_and_is_imported_afresh(moot, write):
    write("words.py", "WORD = 'one'")
    write("code.py", "import words\nopen(__file__ + '.ran', 'w').close()\ndef reply(chat): return words.WORD")
    assert save(moot, "team.yaml", REPLY).json()["errors"] == check(moot, REPLY)["errors"] == []
    assert listed(moot)["team.yaml"]["errors"] == 0
    assert not (moot.folder / "code.py.ran").exists()
    assert moot.rested(moot.start("coded"))["answer"] == "one"
    write("words.py", "WORD = 'two'")
    assert moot.rested(moot.start("coded"))["answer"] == "two"


@pytest.mark.parametrize("tail", ["", "  b: [\n", f"  b: {{model: {KEY}}}\n"], ids=["sound", "torn", "pasted"])
def test_credentials_stay_behind_and_survive_a_save(moot, write, tail):
    path = write("keyed.yaml", WITH_KEYS + tail)
    before = opened(moot, "keyed.yaml")
    edited = "# Edited\n" + before["text"].replace("name: m", "name: n")
    after = save(moot, "keyed.yaml", edited, before["version"]).json()
    assert path.read_text() == "# Edited\n" + (WITH_KEYS + tail).replace("name: m", "name: n")
    sent = json.dumps([before, after, check(moot, edited), listed(moot)])
    assert [credential for credential in CREDENTIALS if credential in sent] == []
    assert (after["text"], bool(after["errors"])) == (edited, bool(tail))


def test_placeholders(moot, write):
    path = write("keyed.yaml", WITH_KEYS)
    before = opened(moot, "keyed")
    assert "{token: MY_TOKEN}" in before["text"]
    removed = save(moot, "keyed.yaml", PAIR, before["version"]).json()
    undone = save(moot, "keyed.yaml", before["text"], removed["version"]).json()
    assert path.read_text() == WITH_KEYS
    stale = save(moot, "keyed.yaml", PAIR + "# hidden-0123456789ab", undone["version"])
    assert (stale.status_code, "line 7" in stale.text) == (400, True)
    path.write_text(WITH_KEYS.replace("hunter2", "hunter4"))
    assert save(moot, "keyed.yaml", before["text"], undone["version"]).status_code == 409


def test_every_example_can_be_copied_and_tried(moot):
    examples = moot.http.get("/api/examples").json()["examples"]
    assert len(examples) >= 10
    for example in examples:
        assert example["description"]
        file = moot.http.post(f"/api/examples/{example['id']}").json()["file"]
        assert listed(moot)[file]["members"] == example["members"]
        chat = moot.rested(moot.start(file, example["task"], dry_run=True))
        assert chat["status"] in ("finished", "waiting"), example
    assert moot.http.post("/api/examples/own_agents").status_code == 404


def test_a_second_copy_overwrites_nothing_and_has_a_name_of_its_own(moot, write):
    mine = write("travel/tools.py", "# mine")
    files = [moot.http.post("/api/examples/travel").json()["file"] for _ in range(2)]
    assert files == ["travel-2/team.yaml", "travel-3/team.yaml"]
    assert [(team["name"], team["errors"]) for team in listed(moot).values()] == [("travel", 0), ("travel-2", 0)]
    assert mine.read_text() == "# mine"


def test_import(moot):
    ran = moot.folder / "ran"
    tool = exports.tool("t", f"open({str(ran)!r}, 'w')\ndef t(): return {KEY!r}")
    agents = exports.agent("a", tools=exports.uses("t"), systemMessage=f"Use {KEY}"), exports.agent("b")
    data = json.dumps(exports.flow(*agents, tools=[tool], message=f"Begin with {KEY}"))
    responses = [moot.http.post("/api/import", content=data) for _ in range(2)]
    [first], [second] = (response.json()["teams"] for response in responses)
    assert (first["name"], first["file"], first["task"]) == ("Shop", "shop/team.yaml", "Begin with REPLACE_ME")
    assert {note["outcome"] for note in first["notes"]} >= {"kept", "dropped", "needed"}
    assert opened(moot, second["file"])["errors"] == []
    written = "".join(path.read_text() for path in moot.folder.glob("*/*"))
    assert KEY not in responses[0].text + written
    assert not ran.exists()


@pytest.mark.parametrize("data", [b"", b"{", b"[1]", b"\x89PNG\xff"])
def test_importing_something_else(moot, data):
    response = moot.http.post("/api/import", content=data)
    assert (response.status_code, list(moot.folder.iterdir())) == (400, [])


def test_the_schema(moot):
    assert moot.http.get("/api/schema").json() == json.loads(CliRunner().invoke(main, ["schema"]).stdout)
