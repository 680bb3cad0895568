import asyncio
import contextlib
import socket

import httpx
import pytest
import uvicorn
from starlette.applications import Starlette
from starlette.responses import PlainTextResponse
from starlette.routing import Mount, Route
from support.waiting import until

from moot import InputError
from moot.server import create_app


@contextlib.asynccontextmanager
async def client_of(app):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        server = uvicorn.Server(uvicorn.Config(app, log_config=None, ws="none"))
        serving = asyncio.create_task(server.serve([listener]))
        url, headers = f"http://127.0.0.1:{listener.getsockname()[1]}", {"authorization": "Bearer secret"}
        try:
            async with httpx.AsyncClient(base_url=url, headers=headers, trust_env=False) as client:
                yield client
        finally:
            server.should_exit = True
            await serving


@pytest.mark.parametrize("with_lifespan", [True, False])
async def test_it_mounts_under_a_prefix(teams, with_lifespan):
    moot = create_app(teams, token="secret")
    routes = [Route("/", lambda _: PlainTextResponse("shop")), Mount("/moot", moot)]
    async with client_of(
        Starlette(routes=routes, lifespan=moot.router.lifespan_context if with_lifespan else None)
    ) as http:
        assert (await http.get("/")).text == "shop"
        chat = (await http.post("/moot/api/chats", json={"team": "echo", "message": "Hi"})).json()["id"]
        assert '"answer":"2: 1: Hi"' in (await http.get(f"/moot/api/chats/{chat}/events")).text
        assert (await http.get("/moot/api/session")).json()["editing"] is False
        assert (await http.get("/moot/openapi.json")).json()["servers"] == [{"url": "/moot"}]
        del http.headers["authorization"]
        assert (await http.get("/moot/api/chats")).status_code == 401
        assert "<title>" in (await http.get("/moot", follow_redirects=True)).text


async def test_a_listener_that_reads_nothing_is_dropped(teams, monkeypatch):
    monkeypatch.setattr("moot.server.streams.PATIENCE", 0.2)
    async with client_of(create_app(teams, token="secret", max_listeners=1)) as http:
        chat = (await http.post("/api/chats", json={"team": "echo", "message": "x" * 1_900_000})).json()["id"]

        async def admits_another():
            async with http.stream("GET", f"/api/chats/{chat}/events") as response:
                return response.status_code == 200

        async with http.stream("GET", f"/api/chats/{chat}/events?stay=true") as deaf, asyncio.timeout(20):
            assert deaf.status_code == 200
            await until(admits_another)
            with contextlib.suppress(httpx.RemoteProtocolError):
                await deaf.aread()  # which would never end, had it been kept


@pytest.mark.parametrize("tokens", [{"token": ""}, {"token": None}, {"token": "same", "run_token": "same"}])
def test_it_has_a_token_always(teams, tokens):
    with pytest.raises(InputError, match="token"):
        create_app(teams, **tokens)
