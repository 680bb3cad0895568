"""A server that sends whatever bytes it is given, and well-formed replies to spoil."""

import asyncio
import contextlib
import json
import re

from support import chat_protocol, messages_protocol, responses_protocol
from support.replies import Calls

from moot import Agent, ChatError, Manager, Model, Team

PROTOCOLS = {"openai": chat_protocol, "anthropic": messages_protocol, "openai-responses": responses_protocol}
REPLY = Calls(("look", {"at": "this"}), text="Grüße 🌍", reasoning="Hm.", cached=2)


def events_of(provider, say=REPLY):
    protocol = PROTOCOLS[provider]
    stream = b"".join([*protocol.opening(say, 1), protocol.token(say.text, say), *protocol.closing(say, 1)])
    return [json.loads(data) for data in re.findall(rb"data: (\{.*)", stream)]


def sse(events):
    return b"".join(b"data: %s\n\n" % json.dumps(event).encode() for event in events)


def response(body, kind="text/event-stream", status=200, headers=b""):
    head = b"HTTP/1.1 %d OK\r\nContent-Type: %s\r\nContent-Length: %d\r\n" % (status, kind.encode(), len(body))
    return head + headers + b"Connection: close\r\n\r\n" + body


@contextlib.asynccontextmanager
async def sending(pieces):
    """The address of a server that answers each request with these pieces, one write each, and hangs up."""

    async def answer(reader, writer):
        with contextlib.suppress(OSError, EOFError), contextlib.closing(writer):
            head = await reader.readuntil(b"\r\n\r\n")
            await reader.readexactly(int(re.search(rb"(?i)content-length: (\d+)", head)[1]))
            for piece in pieces:
                writer.write(piece)
                await writer.drain()
                await asyncio.sleep(0)

    async with await asyncio.start_server(answer, "127.0.0.1", 0) as server:
        yield f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/v1"


def look(at: str) -> str:
    return "Seen."


async def chat_on(provider, pieces, store=None):
    """A streamed turn on those bytes: the chat, and the error that failed it, if one did."""
    async with sending(pieces) as url:
        model = Model(provider, "m", base_url=url, retries=0, price={"input": 1, "output": 1})
        team = Team([Agent("a", model=model, tools=[look], max_tool_calls=1)], Manager(max_turns=1), store=store)
        try:
            return [event async for event in team.stream("Go.")][-1].chat, None
        except ChatError as error:
            return error.chat, error.__cause__ or error
