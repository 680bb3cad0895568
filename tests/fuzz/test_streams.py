"""Spoiled replies over a real socket: each gives a message or a `ModelError`, and never anything else."""

import gzip
import json
import tracemalloc

import pytest
from fuzz.streams import PROTOCOLS, REPLY, chat_on, events_of, response, sse
from hypothesis import given, settings
from hypothesis import strategies as st
from support.replies import Say

from moot import ModelError

pytestmark = pytest.mark.usefixtures("quick_retries")
providers = st.sampled_from(sorted(PROTOCOLS))
ODD = [None, True, -1, 10**400, 1e308, "", "\ud800", "error", "tool_use", [], [None], [{}], {}, {"type": []}]
ERROR_KEYS = st.sampled_from(["error", "detail", "message", "code"])
NOISE = [b"", b"\n", b"\r", b"\r\n\r\n", b"\0", b"\xff", b"data:", b"-1", b"f" * 20, b"[" * 5000, b"HTTP/1.1 101 \r\n"]


def places(value):
    """Each (container, key) in a JSON value."""
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from places(value[key])


def cut(data, points):
    edges = [0, *sorted(point % (len(data) + 1) for point in points), len(data)]
    return [data[start:end] for start, end in zip(edges, edges[1:], strict=False)]  # noqa: RUF007


def chunked(pieces, headers=b""):
    head = b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nTransfer-Encoding: chunked\r\n%s\r\n" % headers
    return head + b"".join(b"%x\r\n%s\r\n" % (len(piece), piece) for piece in pieces if piece) + b"0\r\n\r\n"


async def check(provider, pieces, store=None):
    chat, error = await chat_on(provider, pieces, store)
    assert error is None or isinstance(error, ModelError), repr(error)
    assert min(chat.usage.input_tokens, chat.usage.output_tokens, chat.usage.cached_tokens, chat.usage.usd) >= 0
    json.dumps(chat.to_dict(), allow_nan=False)


@pytest.mark.parametrize("streamed", [True, False])
@pytest.mark.parametrize("provider", PROTOCOLS)
@settings(max_examples=30)
@given(st.randoms(use_true_random=False))
async def test_any_value_in_any_field(provider, streamed, tmp_path, draw):
    value = json.loads(json.dumps(events_of(provider) if streamed else PROTOCOLS[provider].whole(REPLY, 1)))
    for container, key in draw.sample(list(places(value)), 2):
        container[key] = draw.choice(ODD)
    sent = response(sse(value)) if streamed else response(json.dumps(value).encode(), "application/json")
    await check(provider, [sent], tmp_path / "chats.db")


@settings(max_examples=100)
@given(providers, st.randoms(use_true_random=False))
async def test_events_lost_doubled_or_out_of_order(provider, draw):
    events = events_of(provider)
    await check(provider, [response(sse(draw.choices(events, k=len(events))))])


@settings(max_examples=150)
@given(providers, st.booleans(), st.randoms(use_true_random=False))
async def test_any_bytes_anywhere_in_the_response(provider, zipped, draw):
    body = sse(events_of(provider, Say("Hi.")))
    sent = chunked([gzip.compress(body, mtime=0)], b"Content-Encoding: gzip\r\n") if zipped else chunked([body])
    at = draw.randrange(draw.choice([130, len(sent)]))
    await check(provider, [sent[:at], draw.choice(NOISE), sent[at + draw.choice([0, 1, 40, len(sent)]) :]])


@settings(max_examples=100)
@given(
    st.sampled_from([200, 204, 301, 400, 429, 500, 999]),
    st.recursive(st.sampled_from(ODD), lambda inner: st.lists(inner, max_size=2) | st.dictionaries(ERROR_KEYS, inner)),
    st.lists(st.sampled_from(["1", "-", "e999", "nan", " ", ",", ":", ".", "Mon", "Jan", "99999", "GMT", "é"])),
)
async def test_any_error_and_any_advice_on_when_to_retry(status, body, words):
    header = f"Retry-After: {''.join(words)}\r\n".encode()
    _, error = await chat_on("openai", [response(json.dumps(body).encode(), "application/json", status, header)])
    assert isinstance(error, ModelError), repr(error)


@settings(max_examples=100)
@given(
    providers,
    st.sampled_from([b"\n", b"\r\n", b"\r"]),
    st.sampled_from([b"", b"\xef\xbb\xbf", b": hello\n\n"]),
    st.booleans(),
    st.lists(st.integers(0, 5000), max_size=8),
)
async def test_a_good_stream_reads_the_same_however_it_is_framed(provider, line_end, start, zipped, points):
    events = events_of(provider, Say("Grüße\u2028🌍"))
    if provider == "openai":
        del events[0]  # so that the very first line matters
    body = (start + sse(events)).replace(b"\n", line_end)
    body, headers = (gzip.compress(body, mtime=0), b"Content-Encoding: gzip\r\n") if zipped else (body, b"")
    chat, error = await chat_on(provider, cut(chunked(cut(body, points), headers), points))
    assert (error, chat.answer, chat.usage.tokens) == (None, "Grüße\u2028🌍", 15)


@pytest.mark.parametrize("count", [-5, 10**30, 10**400], ids=["negative", "huge", "past a float"])
async def test_an_impossible_token_count_is_replaced_by_an_estimate(count, tmp_path):
    body = {"choices": [{"message": {"content": "Hi."}}], "usage": {"prompt_tokens": count, "completion_tokens": 1}}
    chat, error = await chat_on("openai", [response(json.dumps(body).encode(), "application/json")], tmp_path / "db")
    assert (error, chat.answer, 0 < chat.usage.input_tokens < 1000) == (None, "Hi.", True)


@pytest.mark.parametrize("depth", [100, 600, 900, 5000])
@pytest.mark.parametrize("field", ["arguments", "extra_content"])
async def test_deeply_nested_values(depth, field, tmp_path):
    call = {"id": "a", "function": {"name": "look", "arguments": "DEEP" if field == "arguments" else "{}"}}
    body = json.dumps({"choices": [{"message": {"tool_calls": [{**call, "extra_content": "DEEP"}]}}]})
    body = body.replace('"DEEP"', '{"at":' * depth + "1" + "}" * depth)
    await check("openai", [response(body.encode(), "application/json")], tmp_path / "chats.db")


async def test_a_small_body_that_inflates_hugely_is_refused_within_the_limit(monkeypatch):
    monkeypatch.setattr("moot.models.reading.MAX_REPLY_BYTES", 2**20)
    sent = response(gzip.compress(b"x" * 2**25), "application/json", headers=b"Content-Encoding: gzip\r\n")
    await chat_on("openai", [])  # so that imports are not measured
    tracemalloc.start()
    try:
        _, error = await chat_on("openai", [sent])
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert "too large" in str(error)
    assert peak < 2**23
