"""Connections to MCP servers: one for each server and event loop, shared by chats and made again when it breaks."""

from __future__ import annotations

import asyncio
import atexit
import contextvars
import logging
import os
import tempfile
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any, TextIO, cast

import anyio
import httpx2
from mcp import Client, StdioServerParameters, types
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.exceptions import ConnectionClosedError, MCPError, SessionNotFoundError

from moot.calling import describe
from moot.core.errors import MootError
from moot.core.words import clip
from moot.tools.mcp_address import Address

START_SECONDS = 60.0  # a command may first have to download the server
CLOSE_SECONDS = 8.0
MOST_PAGES = 1000
_UNPROXIED = ("all://localhost", "all://127.0.0.1", "all://[::1]")

_links: list[Link] = []  # each one whose task has yet to end

# With no handler, each stray line that a server prints would put a traceback on the terminal.
logging.getLogger("mcp").addHandler(logging.NullHandler())


async def connect(address: Address) -> Link:
    loop = asyncio.get_running_loop()
    usable = (link for link in _links.copy() if link.loop is loop and link.address == address and not link.spent)
    link = next(usable, None) or Link(address)
    await link.settled.wait()
    if link.client is None:
        raise MootError(link.problem)
    return link


async def call(address: Address, tool: str, arguments: dict[str, Any]) -> types.CallToolResult:
    try:
        with suppress(SessionNotFoundError):  # the server has restarted and did not run the call
            return await (await connect(address)).call(tool, arguments)
        return await (await connect(address)).call(tool, arguments)
    except ConnectionClosedError:
        raise MootError(f"the connection to {address} broke; the call may still have taken effect") from None
    except MCPError as error:
        raise MootError(address.without_values(f"{address} answered: {error}")) from None


class Link:
    """One connection. The SDK must open and close it in the same task, and callers get cancelled, so it has its own."""

    def __init__(self, address: Address) -> None:
        self.address, self.loop, self.process = address, asyncio.get_running_loop(), os.getpid()
        self.settled = asyncio.Event()  # there is a `client`, or there will be none
        self.client: Client | None = None
        self.tools: list[types.Tool] = []
        self.problem = f"{address} was closed as it started"
        self.spent = False  # it takes no new calls
        self._calls, self._status, self._stderr = 0, 0, ""
        self._closing, self.ended = asyncio.Event(), threading.Event()
        # An empty context, since it outlives the chat that began it.
        self.task = self.loop.create_task(self._live(), name="moot-mcp", context=contextvars.Context())
        self.task.add_done_callback(self._forget)
        _links.append(self)

    async def call(self, tool: str, arguments: dict[str, Any]) -> types.CallToolResult:
        assert self.client
        self._calls += 1
        try:
            return await self.client.call_tool(tool, arguments)
        except (ConnectionClosedError, SessionNotFoundError):
            self.spent = True
            raise
        finally:
            self._calls -= 1
            if self.spent and not self._calls:
                self._closing.set()

    def close(self) -> None:
        if self.client:
            self._retire()
        elif not self.task.cancelling():  # a second cancel would cut short the SDK's stopping of the server
            self.task.cancel()

    def _retire(self) -> None:
        self.spent = True
        self._closing.set()

    def _forget(self, _: object) -> None:
        _links.remove(self)
        self.settled.set()
        self.ended.set()

    async def _live(self) -> None:
        transport = self._http() if self.address.url else self._stdio()
        client = Client(transport, cache=None, validate_tool_results=False)
        try:
            with anyio.fail_after(START_SECONDS) as starting:
                async with client:
                    self.tools = await _all_tools(client)
                    starting.deadline = float("inf")
                    self.client = client
                    self.settled.set()
                    await self._closing.wait()
        except Exception as error:
            self.problem = self.address.without_values(self._explain(error))
        finally:
            self.spent = True

    @asynccontextmanager
    async def _stdio(self) -> AsyncIterator[Any]:
        program, *arguments = self.address.command
        env = dict(self.address.variables)
        server = StdioServerParameters(command=program, args=arguments, env=env, cwd=self.address.cwd)
        relay, heard = anyio.create_memory_object_stream[Any]()

        async def pass_on(messages: Any) -> None:
            """The SDK does not say when a server exits between calls, but its output ends."""
            with relay, suppress(anyio.BrokenResourceError, anyio.ClosedResourceError):
                async for message in messages:
                    await relay.send(message)
            self._retire()

        with tempfile.TemporaryFile("a+", encoding="utf-8", errors="replace") as stderr, relay, heard:
            try:
                log = cast(TextIO, stderr)  # on Windows it is a wrapper around one
                async with stdio_client(server, log) as (read, write), anyio.create_task_group() as group:
                    group.start_soon(pass_on, read)
                    yield heard, write
                    group.cancel_scope.cancel()
            finally:
                stderr.seek(max(0, stderr.seek(0, os.SEEK_END) - 20_000))
                self._stderr = stderr.read(20_000)

    @asynccontextmanager
    async def _http(self) -> AsyncIterator[Any]:
        async def note(response: httpx2.Response) -> None:
            if response.request.method == "POST":
                self._status = response.status_code

        http = httpx2.AsyncClient(
            headers=[("Authorization", f"Bearer {key}") for _, key in self.address.variables],
            timeout=httpx2.Timeout(None, connect=20),  # each call has its tool's time limit
            mounts=dict.fromkeys(_UNPROXIED),
            event_hooks={"response": [note]},
        )
        transport = streamable_http_client(self.address.url, http_client=http, keep_open_on_network_error=True)
        async with http, transport as streams:
            yield streams

    def _explain(self, error: BaseException) -> str:
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        if self._status in (401, 403):
            fix = f"check {self.address.variables[0][0]}" if self.address.variables else "give it an `api_key_env`"
            return f"{self.address} refused access (HTTP {self._status}); {fix}"
        if isinstance(error, TimeoutError):
            why = f"no answer in {START_SECONDS:g} seconds"
        elif self._status >= 400:
            why = f"HTTP {self._status}"
        elif isinstance(error, ConnectionClosedError):
            why = describe(error.__cause__) if error.__cause__ else "it closed the connection"
        else:
            why = str(error) if isinstance(error, MCPError | MootError) else describe(error)
        if self.address.url:
            fix = "check that it is running, and that `url` is its streamable HTTP endpoint, which often ends in /mcp"
            return f"{self.address} cannot be used ({why}); {fix}"
        said = clip(" ".join(self.address.without_values(self._stderr).split()), 900)
        return f"{self.address} did not start ({why}); check its `command`" + (f". It wrote: {said}" if said else "")


async def _all_tools(client: Client) -> list[types.Tool]:
    tools: list[types.Tool] = []
    cursor = None
    for _ in range(MOST_PAGES):
        page = await client.list_tools(cursor=cursor)
        tools += page.tools
        if not (cursor := page.next_cursor):
            return tools
    raise MootError(f"its list of tools had not ended after {MOST_PAGES} pages")


@atexit.register
def _close_all() -> None:
    """`asyncio.run` closes links by cancelling their tasks. This is for loops that are never shut down like that.

    It is registered after `run_sync`'s own hook and so runs first. That matters: `shutdown_asyncgens` would close the
    SDK's generators from the wrong task.
    """
    own = [link for link in _links.copy() if link.process == os.getpid() and not link.loop.is_closed()]
    for link in own:
        with suppress(RuntimeError):  # its loop has just closed
            link.loop.call_soon_threadsafe(link.close)
    for link in own:
        if not (link.ended.is_set() or link.loop.is_running()):
            link.loop.run_until_complete(asyncio.wait([link.task], timeout=CLOSE_SECONDS))
        link.ended.wait(CLOSE_SECONDS)
