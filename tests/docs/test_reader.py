"""The check on the manual can fail."""

import socket

import pytest
from docs.reader import follow


@pytest.mark.parametrize(
    ("language", "code", "complaint"),
    [
        ("", "moot run team.yaml", "must be fenced as"),
        ("text", "moot run team.yaml", "not output"),
        ("python", "from moot import Teem", "ImportError"),
        ("yaml", "members: {a: {instruction: Help.}}", "unknown key"),
        ("yaml", "models: {mine: {provider: openai, name: m, timout: 3}}", "unknown key"),
        ("json", '{"id": "x",}', "Expecting"),
        ("json", '{"stop": {"cause": "says"}}', "nothing real"),
        ("sh", "false | cat\necho fine", "ended with 1"),
        ("sh", 'pip install ".[lokal]"', "no such extra"),
        ("sh", "python bench/run.py --quick", "does not take"),
        ("sh", "moot serve --no-such-flag &", "did not keep running"),
    ],
)
def test_a_wrong_block_fails_with_its_line(language, code, complaint, tmp_path):
    with pytest.raises(AssertionError, match=f"(?s)the page:3: .*{complaint}"):
        follow(f"Try this.\n\n```{language}\n{code}\n```\n", tmp_path)


def test_an_indented_block_fails(tmp_path):
    with pytest.raises(AssertionError, match="must be fenced as"):
        follow("Try this.\n\n    moot init\n", tmp_path)


def test_blocks_share_variables_and_a_folder(tmp_path):
    follow("```sh\nmkdir shop && cd shop\nNAME=bakery\n```\n\n```sh\ntouch $NAME\n```\n", tmp_path)
    assert (tmp_path / "work/shop/bakery").exists()


SERVED = """
```sh
export MOOT_TOKEN=$(python -c "import secrets; print(secrets.token_hex())")
moot serve examples/demo --port 9000 &   # in the background
curl localhost:9000/api/teams \\
  -H "Authorization: Bearer $MOOT_TOKEN" | tee teams.json
```

```json
{"teams": [{"name": "demo", "members": ["judge"]}]}
```

```sh
echo localhost:9000 > address
curl localhost:9000/api/teams
```
"""


def test_a_server_runs_until_the_page_ends_and_its_refusal_is_a_failure(tmp_path):
    with pytest.raises(AssertionError, match=r"(?s)the page:13: .*401"):
        follow(SERVED, tmp_path)
    assert "judge" in (tmp_path / "work/teams.json").read_text()
    port = int((tmp_path / "work/address").read_text().partition(":")[2])
    socket.create_server(("127.0.0.1", port)).close()  # free again
