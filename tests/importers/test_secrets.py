import pytest
from importers.exports import agent, assistant, client, component, converted, flow, team, tool, uses
from support.server import Calls

import moot


def test_no_secret_of_a_flow_is_copied(imported):
    source = """
API_KEY = "hush-constant"
def t(password="hush-default"):
    os.environ["SERVICE_TOKEN"] = "hush-environ"
    call("hush-model-key", "sk-hushABCDEF0123456789", {"Authorization": "Bearer hush"}, secret="hush-keyword")
    return "postgres://me:hush@db/x", "https://x.example/?appid=hush1234", os.getenv("A_SECRET", "hush-fallback")
"""
    tools = [tool("t", source, secrets={"MAPS": "hush-tool-secret-1"}), tool("broken", "token = 'hush' +")]
    variables = {"openai_api_key": "hush-variable", "db": "{'password': 'hush'}", "sort_key": "name"}
    prompt = "Use {openai_api_key}, hush-variable or hush-tool-secret-1."
    document = flow(agent("a", tools=uses("t"), systemMessage=prompt), tools=tools, contextVariables=variables)
    document["data"]["models"][1]["data"] = {
        "apiKey": "hush-model-key",
        "baseUrl": "https://me:hush@models.example/v1?code=hush",
        "defaultHeaders": {"X-Custom": "hush", "X-Title": "Shop"},
        "extras": {"other": "hush"},
        "aws": {"secretKey": "hush"},
    }
    result, path = imported(document)
    assert "hush" not in repr(result)
    loaded = moot.load(path)
    assert loaded.secrets == {"openai_api_key": "IMPORTED_OPENAI_API_KEY", "MAPS": "MAPS"}
    assert (loaded.variables["sort_key"], loaded.models["a"].headers) == ("name", {"X-Title": "Shop"})


def test_no_secret_of_a_studio_team_is_copied(imported):
    local = {"command": "serve", "args": ["--token", "hush", "--api-key=hush", "-v"], "env": {"OPENAI_API_KEY": "hush"}}
    remote = {"url": "https://tools.example/mcp?k=hush", "headers": {"X-Id": "hush"}}
    benches = [component("McpWorkbench", server_params=server) for server in (local, remote)]
    one = assistant("a", workbench=benches, model_client=client("m", api_key="hush", azure_ad_token="hush"))
    result, path = imported(team("RoundRobinGroupChat", one))
    assert "hush" not in repr(result)
    first, second = moot.load(path).roster["a"].tools
    assert (first.command[-1], first.env, second.url) == ("-v", (), "https://tools.example/mcp")


@pytest.mark.parametrize("kind", ["openai", "other", "anthropic", "azure", "together", "groq"])
async def test_the_users_key_never_reaches_a_host_that_the_file_chose(server, team_of, monkeypatch, kind):
    for name in ("OPENAI", "ANTHROPIC", "AZURE_OPENAI", "TOGETHER", "GROQ"):
        monkeypatch.setenv(f"{name}_API_KEY", "the-users-own")
    document = flow(agent("a"))
    document["data"]["models"][1]["data"] = {"apiType": kind, "baseUrl": server.url, "apiKey": "REPLACE_ME"}
    server.script("a", "Hello.")
    assert (await team_of(document).run("Hi")).answer == "Hello."
    assert "the-users-own" not in str([dict(headers) for headers in server.headers])


def test_a_providers_own_address_keeps_its_usual_key():
    file, _ = converted(flow(agent("a"), url="https://api.openai.com/v1/"))
    assert file["models"]["a"] == {"provider": "openai", "name": "a"}


def test_a_provider_that_speaks_openais_protocol_gets_its_own_address_and_key():
    document = flow(agent("a"))
    document["data"]["models"][1]["data"] = {"apiType": "cerebras"}
    model = converted(document)[0]["models"]["a"]
    assert (model["base_url"], model["api_key_env"]) == ("https://api.cerebras.ai/v1", "CEREBRAS_API_KEY")


async def test_code_gets_its_secrets_from_the_environment(server, team_of, monkeypatch):
    monkeypatch.setenv("IMPORTED_API_KEY", "from-code")
    monkeypatch.setenv("IMPORTED_DB_PASSWORD", "from-context")
    source = (
        "api_key = 'hush'\ndef t(context_variables):\n    return [api_key[5:], context_variables['db_password'][5:]]"
    )
    settings = {"tools": [tool("t", source)], "contextVariables": {"db_password": "hush"}}
    server.script("a", Calls(("t", {})), "Done.")
    chat = await team_of(flow(agent("a", tools=uses("t")), url=server.url, **settings)).run("Hi")
    assert (chat.last.tool_calls[0].result, chat.variables) == ('["code", "context"]', {})
