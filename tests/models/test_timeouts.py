"""A slow model is waited for and a dead one is not, under the default settings.

Both SDKs wait 600 s (`_constants.py`). Keep-alives are comments (OpenRouter's docs on streaming), `ping` events
(Anthropic), `keepalive` events (openai-php/client#732) or spaces before a body (DeepSeek).
"""

import asyncio
import json
import socket

import psutil
import pytest
from support import chat_protocol
from support.calling import Watcher, ask, prompt
from support.clock import skip
from support.server import Hang, Say, Status
from support.waiting import until

from moot.core.errors import ModelError
from moot.core.spec.model import Model
from moot.models.silence_timer import SilenceTimer

PRICE = {"input": 1, "output": 1}
STREAM, JSON = "text/event-stream", "application/json"
ANSWER = {
    STREAM: chat_protocol.token("Done.", None) + b"".join(chat_protocol.closing(Say(), 1)),
    JSON: json.dumps(chat_protocol.whole(Say("Done."), 1)).encode(),
}
KEEP_ALIVES = [
    (STREAM, b": PROCESSING\n\n"),
    (STREAM, b'event: ping\ndata: {"type": "ping"}\n\n'),
    (STREAM, b'data: {"type":"keepalive","sequence_number":3}\n\n'),
    (JSON, b"\n"),
]


class Puppet:
    """A server for one call, whose every byte the test sends."""

    def __init__(self):
        self.writer, self.heard = None, 0

    async def serve(self, reader, writer):
        await reader.readuntil(b"}]")
        self.writer = writer

    async def call(self, watcher=None, **settings):
        model = Model("openai:m", base_url=self.url, retries=0, price=PRICE, **settings)
        task = asyncio.create_task(ask(model, watcher=watcher))
        await until(lambda: self.writer)
        return task

    async def send(self, data):
        before = self.heard
        self.writer.write(data)
        await until(lambda: self.heard > before)

    async def begin(self, kind):
        await self.send(f"HTTP/1.1 200 OK\r\ncontent-type: {kind}\r\n\r\n".encode())

    async def end(self, kind):
        await self.send(ANSWER[kind])
        self.writer.close()


@pytest.fixture
async def puppet(monkeypatch, tmp_path):
    made, real = Puppet(), SilenceTimer.heard

    def heard(silence, progress):  # time may be skipped only once the client has read what was sent
        real(silence, progress)
        made.heard += 1

    monkeypatch.setattr(SilenceTimer, "heard", heard)
    server = await asyncio.start_server(made.serve, "127.0.0.1", 0)
    made.url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/{tmp_path.name}/v1"
    yield made
    made.writer.close()
    server.close()


@pytest.fixture
def spare(server):
    server.script("spare", "From the spare.")
    return server.model("spare")


@pytest.mark.parametrize("kind", [STREAM, JSON])
async def test_a_model_may_think_in_silence_for_minutes(puppet, kind):
    task = await puppet.call(Watcher(live=kind == STREAM))
    skip(500)
    await puppet.begin(kind)
    skip(500)
    await puppet.end(kind)
    assert (await task).text == "Done."


@pytest.mark.parametrize(("kind", "sign"), KEEP_ALIVES)
async def test_keep_alives_keep_a_slow_model_from_being_replaced(puppet, spare, kind, sign):
    task = await puppet.call(fallback=spare)
    skip(100)
    await puppet.begin(kind)
    for _ in range(15):
        skip(60)
        await puppet.send(sign)
    await puppet.end(kind)
    assert (await task).text == "Done."


@pytest.mark.parametrize(("kind", "sign"), KEEP_ALIVES)
async def test_keep_alives_alone_do_not_hold_a_call_for_ever(puppet, kind, sign):
    task = await puppet.call()
    await puppet.begin(kind)
    for _ in range(3):
        skip(350)
        await puppet.send(sign)
    skip(151)
    with pytest.raises(ModelError, match="1200 s of nothing but keep-alives"):
        await task


@pytest.mark.parametrize("headers", [False, True])
async def test_a_silent_model_gives_way_to_its_fallback_and_is_billed_for_the_prompt(puppet, spare, headers):
    watcher = Watcher()
    task = await puppet.call(watcher, fallback=spare)
    if headers:
        await puppet.begin(STREAM)
    skip(121)
    assert (await task).text == "From the spare."
    assert watcher.usages[0].usd == watcher.usages[0].input_tokens / 1e6 > 0


async def test_a_reply_that_stalls_midway_is_not_taken_for_thinking(puppet):
    task = await puppet.call(Watcher(live=True))
    await puppet.begin(STREAM)
    await puppet.send(chat_protocol.token("I was", None))
    skip(121)
    with pytest.raises(ModelError, match="120 s of silence"):
        await task


@pytest.mark.skipif(not hasattr(socket, "TCP_KEEPIDLE"), reason="needs Linux's names for these options")
async def test_the_kernel_is_asked_to_notice_a_host_that_has_gone(puppet):
    """Anthropic's SDK turns on the same probes (`_base_client.py`). No host can be lost on loopback."""
    task = await puppet.call()
    address = puppet.writer.get_extra_info("peername")
    (client,) = [one for one in psutil.Process().net_connections("tcp") if one.laddr == address]
    with socket.fromfd(client.fd, client.family, client.type) as copy:
        options = socket.TCP_KEEPIDLE, socket.TCP_KEEPINTVL, socket.TCP_KEEPCNT
        idle, interval, count = (copy.getsockopt(socket.IPPROTO_TCP, option) for option in options)
        assert copy.getsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE) and idle + interval * count == 30
    await puppet.begin(JSON)
    await puppet.end(JSON)
    await task


async def test_a_server_that_accepts_no_connection_gives_way_at_once_and_costs_nothing(spare):
    held = []
    async with await asyncio.start_server(lambda reader, writer: held.append(writer), "127.0.0.1", 0) as mute:
        url, watcher = f"https://127.0.0.1:{mute.sockets[0].getsockname()[1]}/v1", Watcher()
        task = asyncio.create_task(ask(Model("openai:m", base_url=url, price=PRICE, fallback=spare), watcher=watcher))
        await until(lambda: held)
        skip(12)
        assert (await task).text == "From the spare."
        held[0].close()
    assert (watcher.faults, watcher.usages[0].usd) == (["outage", None], 0)


async def test_a_model_with_a_fallback_is_asked_to_stream_unless_it_will_not(server, spare):
    refusal = Status(400, {"error": {"message": "Your organization must be verified.", "param": "stream"}})
    server.script("m", lambda body: refusal if body.get("stream") else "Hi.")
    for _ in range(2):
        assert (await ask(server.model("m", fallback=spare), prompt())).text == "Hi."
    assert [body.get("stream", False) for body in server.requests] == [True, False, False]


@pytest.mark.parametrize("fault", [Hang(), Status(504), Status(524)])
async def test_a_call_that_took_too_long_is_retried_as_a_stream(server, provider, fault):
    server.script("m", lambda body: "Hi." if body.get("stream") else fault)
    watcher = Watcher()
    task = asyncio.create_task(ask(server.model("m", provider, timeout=60), watcher=watcher))
    if fault == Hang():
        await until(lambda: server.active)
        skip(61)
    assert ((await task).text, watcher.faults, watcher.shown) == ("Hi.", ["outage", None], ["", ""])


async def test_a_fast_stream_is_read_in_batches_and_its_last_tokens_do_not_wait_for_more(puppet):
    watcher = Watcher(live=True)
    task = await puppet.call(watcher)
    await puppet.begin(STREAM)
    for _ in range(3):
        await puppet.send(b'data: {"choices": [{"delta": {"content": "a "}}]}\n\n' * 50)
    await until(lambda: "".join(watcher.tokens) == "a " * 150)
    await puppet.end(STREAM)
    assert (await task).text == "a " * 150 + "Done."


async def test_tokens_that_had_to_wait_are_shown_together_and_the_first_few_one_by_one(puppet):
    watcher = Watcher(live=True)
    task = await puppet.call(watcher)
    await puppet.begin(STREAM)
    for words in ("a b c d", "e f g", "h"):
        await puppet.send(b"".join(chat_protocol.token(word, None) for word in words.split()))
    assert watcher.tokens == ["a", "b", "c", "d", "efg", "h"]
    await puppet.end(STREAM)
    assert (await task).text == "abcdefghDone."


async def test_a_reply_that_came_while_the_loop_was_blocked_is_no_timeout(puppet):
    task = await puppet.call(timeout=60)
    body = ANSWER[JSON]
    puppet.writer.write(
        b"HTTP/1.1 200 OK\r\ncontent-type: application/json\r\ncontent-length: %d\r\n\r\n%s" % (len(body), body)
    )
    skip(61)
    assert (await task).text == "Done."
