"""Reaching Temporal, and failing to."""

import asyncio
import contextlib
import socket
import ssl
from dataclasses import replace

import pytest
import trustme
from support.ports import free_port

from moot import Cancel, InputError
from moot.cluster import Temporal, TemporalRunner
from moot.core.errors import UnavailableError

KEY = "ZZZZ-XXXX-ZZZZ-XXXX"


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr("moot.cluster.link.ANSWER_SECONDS", 0.5)


@pytest.mark.parametrize("silent", [False, True])
async def test_with_temporal_away_nothing_is_accepted(site, impatient, silent):
    with socket.create_server(("127.0.0.1", 0)) as deaf:
        address = f"127.0.0.1:{deaf.getsockname()[1] if silent else free_port()}"
        runner = TemporalRunner(Temporal(address, api_key=KEY), site.store)
        await runner.start()
        for attempt in runner.check(), runner.wake("c"), site.client(address=address).submit("pair", "Hello."):
            with pytest.raises(UnavailableError, match=f"Temporal at {address} cannot be reached") as raised:
                await attempt
            assert KEY not in str(raised.value)
        await runner.stop()
    assert await site.store.chats() == []


async def test_a_chat_can_be_cancelled_without_temporal(site, request):
    chat = await site.cluster.submit("pair", "Hello.")
    request.getfixturevalue("impatient")
    await site.client(address=f"127.0.0.1:{free_port()}").send(chat, Cancel())
    assert (await site.rested(chat)).stop.reason == "cancelled"


async def test_a_wrong_namespace_is_named(site):
    with pytest.raises(UnavailableError, match="has no namespace 'absent'"):
        await site.client(namespace="absent").submit("pair", "Hello.")


@contextlib.asynccontextmanager
async def behind_tls(address, context):
    """Yields the address of a TLS front for Temporal, and what clients have sent through it."""
    sent, writers = bytearray(), []

    async def pipe(reader, writer, copy):
        writers.append(writer)
        with contextlib.suppress(OSError), contextlib.closing(writer):
            while data := await reader.read(65536):
                copy += data
                writer.write(data)

    async def relay(reader, writer):
        back, onward = await asyncio.open_connection(*address.split(":"))
        await asyncio.gather(pipe(reader, onward, sent), pipe(back, writer, bytearray()))

    front = await asyncio.start_server(relay, "127.0.0.1", 0, ssl=context)
    try:
        yield f"127.0.0.1:{front.sockets[0].getsockname()[1]}", sent
    finally:
        front.close()
        for writer in writers:
            writer.transport.abort()


async def test_mutual_tls_and_an_api_key(site, tmp_path, monkeypatch):
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("temporal.test").configure_cert(context)
    authority.configure_trust(context)
    context.verify_mode = ssl.CERT_REQUIRED
    context.set_alpn_protocols(["h2"])
    files, client = {name: tmp_path / f"{name}.pem" for name in ("ca", "cert", "key")}, authority.issue_cert("worker")
    for pem, file in zip(
        (authority.cert_pem, *client.cert_chain_pems, client.private_key_pem), files.values(), strict=True
    ):
        pem.write_to_path(file)
    monkeypatch.setenv("TEMPORAL_API_KEY", KEY)
    async with behind_tls(site.temporal.address, context) as (address, sent):
        site.temporal = Temporal(address, task_queue=site.temporal.task_queue, server_name="temporal.test", **files)
        assert KEY not in repr(site.temporal)
        await TemporalRunner(replace(site.temporal, api_key=None), site.store).check()
        assert not holds_key(sent)
        site.worker()
        assert (await site.rested(await site.client().submit("pair", "Hello."))).complete
        assert holds_key(sent)
        await site.stop()
        monkeypatch.setattr("moot.cluster.link.ANSWER_SECONDS", 1)
        for wrong in {"server_name": "other.test"}, {"cert": None, "key": None}:
            with pytest.raises(UnavailableError, match="cannot be reached over TLS"):
                await site.client(**wrong).submit("pair", "Hello.")


def holds_key(sent):
    """In HTTP/2's Huffman code, Z is 11111101 and X is 11111100."""
    bits = "".join(f"{byte:08b}" for byte in sent)
    return KEY.encode() in sent or f"{'11111101' * 4}010110{'11111100' * 4}" in bits


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ({"address": "localhost"}, "HOST:PORT"),
        ({"address": "grpc://user:hunter2@localhost:7233"}, "HOST:PORT"),
        ({"address": "localhost:70000"}, "HOST:PORT"),
        ({"task_queue": " "}, "task queue"),
        ({"heartbeat": float("nan")}, "heartbeat"),
        ({"api_key": "hunter2\nmore"}, "API key"),
        ({"cert": __file__}, "give both"),
        ({"cert": __file__, "key": "-----BEGIN hunter2"}, "cannot read Temporal's client key"),
        ({"cert": __file__, "key": __file__}, "PEM files that match"),
        ({"ca": __file__}, "holds no certificate"),
    ],
)
def test_bad_settings(settings, complaint):
    with pytest.raises(InputError, match=complaint) as raised:
        Temporal(**{"address": "localhost:7233", **settings})
    assert "hunter2" not in str(raised.value)
