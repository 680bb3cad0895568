import re
import traceback

import pytest

from moot import TeamError
from moot.teamfile import read
from moot.teamfile.document import FILE_BYTES


def test_all_at_once_in_line_order(mistakes):
    assert mistakes("""
        manager:
          first: codr
          max_turns: many
          select:
            - rondom
            - {after: coder, too: reviewr}
            - {after: tester, to: [coder, nobody]}
        members:
          coder: {system_message: Write., handoffs: reviewer}
          reviewer: {window: 0}
          tester: {kind: humn}
          coder: again
    """) == [
        "team.yaml:2: unknown member 'codr'; did you mean 'coder'?",
        "team.yaml:3: `max_turns` must be a whole number, such as 20",
        "team.yaml:5: unknown selector 'rondom'; did you mean 'random'?",
        "team.yaml:6: unknown key 'too' in a rule; did you mean 'to'?",
        "team.yaml:7: unknown member 'nobody'; use one of: coder, reviewer, tester",
        "team.yaml:9: unknown key 'system_message' in an agent; did you mean 'instructions'?",
        "team.yaml:10: window must be a whole number, 1 or more, not 0",
        "team.yaml:11: unknown kind 'humn'; did you mean 'human'?",
        "team.yaml:12: 'coder' is given twice, first on line 9; keep one",
    ]


A = "members: {a: , b: }\n"


@pytest.mark.parametrize(
    ("content", "line", "words"),
    [
        ("agents: {a: }\nmanager: {first: a}", 1, "did you mean 'members'?"),
        ("name: x", 1, "needs `members`"),
        ("members:\nmanager: {first: a}", 1, "needs a value for `members`"),
        ("members: {}", 1, "1 to 500 members"),
        ("members: [a]\nmanager: {first: a}", 1, "mapping with a `name`"),
        ("members: [{name: b}, {instructions: x}]\nmanager: {first: a}", 1, "mapping with a `name`"),
        ("members: [{name: a}, {name: a}]", 1, "two members named 'a'"),
        ("members: {a: {name: b}}", 1, "already named 'a'"),
        ("members: {a: {kind: function}}\nmanager: {first: a}", 1, "needs `function`"),
        ("members: {a: {kind: team}}", 1, "needs `members`"),
        ("members: {a: {kind: human, tools: x}}", 1, "'tools' belongs to an agent"),
        ("members: {a: {temperature: 1}}", 1, "model's `options`"),
        ("members: {a: {llm_config: {config_list: [], seed: 1}}}", 1, "did you mean 'model'?"),
        ("members: {a: {instructions: {topic}}}", 1, "in quotes"),
        ("members: {a: {handoffs: [{description: x}, a]}}", 1, "needs `to`"),
        ("members: {a: {tools: {mcp: {comand: x}}}}", 1, "did you mean 'command'?"),
        ("members: {a: {tools: {mcp: {command: 'x \"'}}}}", 1, "never closed"),
        ("members: {a: {tools: {mcp: {}}}}", 1, "either `command` or `url`"),
        ("members: {a: {tools: {command: x}}}", 1, "belongs under `mcp`"),
        (A + "max_round: 3", 2, "'max_turns' belongs under `manager`"),
        (A + "manager: {max_round: 3}", 2, "did you mean 'max_turns'?"),
        (A + "manager: {speaker_selection_method: auto}", 2, "did you mean 'select'?"),
        (A + "manager: {max_turns: 3, Max Turns: 4}", 2, "given twice"),
        (A + "manager: {max_turns: 2.5}", 2, "whole number"),
        (A + "manager: {stall: maybe}", 2, "true or false"),
        (A + "manager: {select: {after: a, to: {b: c}}}", 2, "a name or a list"),
        (A + "manager: {select: {after: a, zzz: b}}", 2, "use one of"),
        (A + "manager: {select: {atuo: {may: done}}}", 2, "did you mean 'auto'?"),
        (A + "manager: {select: {auto: , may: done}}", 2, "belongs under `auto`"),
        (A + "manager: {stop: DONE}", 2, "{says: DONE}"),
        (A + "manager: {stop: {sais: DONE, by: a}}", 2, "did you mean 'says'?"),
        (A + "manager: {stop: {by: a}}", 2, "needs one of"),
        (A + "manager: {stop: {says: X, tokens: 5}}", 2, "an entry for each"),
        (A + "manager: {stop: {max_turns: 5}}", 2, "directly under `manager`"),
        (A + "manager: {stop: {tokens: 50,000}}", 2, "without commas"),
        (A + "manager: {stop: {usd: .nan}}", 2, "a number"),
        (A + "variables: [x]\nmanager: {stop: {when: vars.x}}", 2, "a mapping"),
        (A + "models: [m]\nmodel: m", 2, "a mapping"),
        (A + "models: {m: [x]}\nmodel: m", 2, "a name such as"),
        (A + "model: {name: x, price: {input: free, output: 1}}\nmanager: {stop: {usd: 1}}", 2, "a number"),
        (A + "model: {name: x, price: 3}\nmanager: {stop: {usd: 1}}", 2, "a mapping"),
        ("models: {m: nope:x}\nmembers: {t: {members: {a: {model: m}}}}", 1, "unknown provider"),
        (A + "name: !!python/object/apply:os.getcwd []", 2, "tags are not allowed"),
        (A + "---\n" + A, 2, "second document"),
        (A + "name: *nothing", 2, "no finished &anchor"),
        (A + "variables: &loop {x: *loop}", 2, "no finished &anchor"),
        (A + "name: a: b", 2, "in quotes"),
        (A + "name: 'open\n\n\n", 2, "close the quotation mark"),
        (A + "manager:\n\tfirst: a", 3, "spaces, not tabs"),
        (A + "name: \x1b[31m", 2, "U+001B"),
        (A + 'name: "\\ud83d"', 2, "half of a character"),
        (A + '"\\e[31m": 1', 2, "'\\x1b[31m'"),
        ((A + "name: café").encode("cp1252"), 2, "save the file as UTF-8"),
        ("members:\n  a:\n\xa0\xa0\xa0\xa0instructions: x", 3, "no-break spaces"),
        ("name:\xa0x\n" + A, 2, "no-break spaces"),
        ("```yaml\n" + A + "```", 1, "remove the ```"),
        ('{\n  // who\n  "members": {"a": null}\n}', 3, "start a comment with #"),
        ("# nothing\n", 1, "empty"),
        ("", 1, "empty"),
        ("- a\n- b", 1, "must be a mapping"),
        (A + "variables: " + "[" * 5000, 2, "nested at most"),
    ],
)
def test_one_mistake_gives_one_message(mistakes, content, line, words):
    (message,) = mistakes(content)
    assert message.startswith(f"team.yaml:{line}: ")
    assert words in message


def test_files_that_are_not_team_files(write):
    write("teams/team.yml", A)
    cases = {
        "teams": "this is a folder",
        "teams/team.yaml": "did you mean 'team.yml'?",
        write("picture.png", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"): "binary",
        write("large.yaml", b"#" * (FILE_BYTES + 1)): "at most 2,000,000 bytes",
    }
    for path, words in cases.items():
        with pytest.raises(TeamError) as caught:
            read(path)
        assert caught.value.problems[0].where == path
        assert words in str(caught.value)


def test_mistakes_in_included_files(write, mistakes):
    write("inner.yaml", "members: {c: }\nmanager:\n  first: d\n")
    write("loop.yaml", "members:\n  back: {team: team.yaml}\n")
    assert mistakes("""
        members:
          a: {team: inner.yaml, handoffs: nobody}
          b: {team: loop.yaml}
          c: {team: iner.yaml}
          d: {team: inner.yaml}
    """) == [
        "team.yaml:2: unknown member 'nobody'; use one of: a, b, c, d, user, end",
        "team.yaml:4: iner.yaml: there is no such file; did you mean 'inner.yaml'?",
        "inner.yaml:3: unknown member 'd'; use one of: c",
        "loop.yaml:2: a team cannot include itself: team.yaml -> loop.yaml -> team.yaml",
    ]


SECRET = "sk-hunter2"


@pytest.mark.parametrize(
    "content",
    [
        "model: {name: x, api_key: KEY}",
        "model: {name: x, apiKey: KEY}",
        "model: {name: x, api_key:KEY}",
        "model: {name: x, api_key KEY}",
        "OPENAI_API_KEY: KEY",
        "model: {name: x, api_key_env: KEY}",
        "model: {name: x, api_key: KEY",
        "model: {name: x, api_key: 'KEY}",
        "model: {name: x, api_key: *KEY}",
        "model: {name: x, api_key: !KEY! x}",
        "model: {name: x, api_key: KEY, api_key: KEY}",
        "model: {name: x, headers: KEY}",
        "model: {name: x, headers: {Authorization:KEY}}",
        "model: {name: x, headers: {Authorization:KEY: [x]}}",
        "model:\n  name: x\n   api_key: KEY",
        "secrets: {token: KEY}",
        "secrets: [KEY]",
    ],
)
def test_no_message_repeats_a_secret(load, content):
    with pytest.raises(TeamError) as caught:
        load(A + re.sub(r"\bKEY", SECRET, content))
    assert "hunter2" not in "".join(traceback.format_exception(caught.value)) + repr(caught.value)


def test_a_literal_key_points_to_the_variable(mistakes):
    assert "`api_key_env`" in mistakes(A + "models: {m: {name: x, api_key: abc}}")[0]


def test_the_stored_text_holds_no_credential(load):
    content = """
        x-key: &key hunter2
        models:
          m:
            name: x
            base_url: https://me:hunter2@example.test/v1?api-key=hunter2&version=1
            # api_key: hunter2
            options: {max_tokens: 5, extra_headers: {X-A: hunter2}, access_token: hunter2}
            headers:
              X-One: *key
              X-Two: >-
                hunter2
                hunter2
              X-Three: "hunter2"  # a remark
        members:
          a:
            instructions: "The key: be brief."
            tools:
              - mcp: {command: serve --token hunter2 postgres://me:hunter2@db/x}
              - mcp: {command: [serve, --api-key, hunter2, --password=hunter2]}
    """
    source = load(content).source
    assert "hunter2" not in source.text
    assert all(kept in source.text for kept in ("The key: be brief.", "max_tokens: 5", "# a remark", "version=1"))
    assert source.text.splitlines().index("members:") == 13
    assert read("team.yaml", text=source.text).team().names == ("a",)
    assert load(content.replace("hunter2", "hunter3")).source.digest != source.digest


def test_the_digest_covers_included_files(load, write):
    digests = {
        load(f"members: {{t: {{team: {write('in.yaml', inner)}}}}}").source.digest for inner in (A, A + "name: x")
    }
    assert len(digests) == 2
