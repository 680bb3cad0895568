import json

from support.command import run_moot


def test_the_schema_is_that_of_the_command(moot):
    assert moot.http.get("/api/schema").json() == json.loads(run_moot("schema").stdout)
