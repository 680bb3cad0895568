"""A bad minute at a provider."""

import asyncio
import socket
import time
import traceback
from email.utils import formatdate

import pytest
from models.common import error
from support.calling import Watcher, ask, prompt
from support.server import Cut, Drop, ErrorIn200, Hang, Malformed, Overflow, Raw, Say, Status
from support.waiting import until

from moot.core.errors import ModelError
from moot.core.model_api import Completion
from moot.core.spec.model import Model
from moot.models import connect, reading, retrying

PASSING = [
    *map(Status, (408, 429, 500, 503, 529)),
    Status(502, b"<html><h1>Bad gateway</h1></html>"),
    Drop(),
    Cut(),
    ErrorIn200(),
    Malformed(),
    Raw([], "application/json"),
    Raw([b"{}"], "application/json"),
    Raw([b'{"choices": "\xff", "content": 7, "output": 7}'], "application/json"),
]


@pytest.fixture
def pauses(monkeypatch):
    """The pauses that would have been taken."""
    taken, real = [], retrying._pause
    monkeypatch.setattr(retrying, "FIRST_PAUSE", 0.5)
    monkeypatch.setattr(retrying, "_pause", lambda *args: taken.append(real(*args)) or 0)
    return taken


async def test_passing_faults_are_retried_and_counted(server, provider, live, pauses):
    server.script("m", *PASSING, "The whole reply.")
    watcher = Watcher(live)
    reply = await ask(server.model("m", provider, retries=len(PASSING)), watcher=watcher)
    assert reply.text == "The whole reply."
    assert watcher.faults == ["outage"] * len(PASSING) + [None]
    assert {usage.calls for usage in watcher.usages} == {1}
    assert watcher.shown[-1] == (reply.text if live else "")


async def test_half_a_reply_is_never_kept_but_is_paid_for(server, provider):
    server.script("m", Cut())
    watcher = Watcher(live=True)
    with pytest.raises(ModelError, match="only part of a reply"):
        await ask(server.model("m", provider, retries=2), watcher=watcher)
    assert watcher.shown == ["half a reply"] * 3
    assert all(usage.input_tokens and usage.output_tokens for usage in watcher.usages)


async def test_a_stream_that_never_says_it_finished_is_asked_for_whole(server):
    unfinished = Raw([b'data: {"choices":[{"delta":{"content":"Hal"}}]}\n\ndata: [DONE]\n\n'])
    server.script("m", lambda body: unfinished if body.get("stream") else "Hallo.")
    assert (await ask(server.model("m"), watcher=Watcher(live=True))).text == "Hallo."


@pytest.mark.parametrize(
    ("reply", "fault"),
    [
        (error(401, "Incorrect API key provided"), "key"),
        (error(403, "Forbidden"), "key"),
        (Status(400, b'[{"error": {"message": "API key not valid.", "status": "INVALID_ARGUMENT"}}]'), "key"),
        (error(429, "You exceeded your current quota", code="insufficient_quota"), "quota"),
        (error(400, "Your credit balance is too low"), "quota"),
        (error(402, "Insufficient Balance"), "quota"),
        (error(404, "model 'x' not found"), "model"),
        (error(400, "x is not a valid model ID"), "model"),
        (Overflow(), "context"),
        (error(400, "prompt is too long: 210000 tokens > 200000 maximum"), "context"),
        (error(400, "The input token count (9) exceeds the maximum number of tokens allowed (8)."), "context"),
        (error(500, "the request exceeds the available context size"), "context"),
        (Status(400, {"object": "error", "message": "This model's maximum context length is 4096"}), "context"),
        (error(413, "Too big"), "context"),
        (ErrorIn200("Your input exceeds the context window of this model."), "context"),
        (error(400, "The response was filtered", code="content_filter"), "filter"),
        (error(403, "Your input was flagged"), "filter"),
        (Say("Here is how", finish="content_filter"), "filter"),
        (error(400, "Unknown parameter: 'tempreture'"), "request"),
    ],
)
async def test_lasting_faults_are_named_and_not_retried(server, provider, live, reply, fault):
    server.script("m", reply)
    watcher = Watcher(live)
    with pytest.raises(ModelError) as caught:
        await ask(server.model("m", provider), watcher=watcher)
    assert [caught.value.fault] == watcher.faults == [fault]
    assert f"{provider}:m" in str(caught.value)


async def test_advice_on_an_outage_comes_only_with_the_final_failure(server):
    server.script("m", Status(503, "Busy", {"Retry-After": "0.001"}))
    watcher = Watcher()
    with pytest.raises(ModelError) as caught:
        await ask(server.model("m", retries=1), watcher=watcher)
    what = f"openai:m at {server.url} answered HTTP 503: Busy. It asks for a pause of 0 s."
    assert list(map(str, watcher.errors)) == [what, what]
    assert str(caught.value) == f"{what} Try again later, or give the model a fallback."


async def test_advice_on_a_lasting_fault_is_not_lost_when_a_fallback_answers(server):
    server.script("main", Status(401))
    server.script("spare", "Hi.")
    watcher = Watcher()
    await ask(server.model("main", api_key="wrong", fallback=server.model("spare")), watcher=watcher)
    assert str(watcher.errors[0]).endswith("Check the key in api_key.")


async def test_a_rate_limit_that_speaks_of_quota_is_retried(server):
    server.script("m", error(429, "You exceeded your current quota", status="RESOURCE_EXHAUSTED"), "Hi.")
    assert (await ask(server.model("m", "gemini"))).text == "Hi."


async def test_pauses_grow_with_jitter(server, pauses):
    server.script("m", Status(503))
    with pytest.raises(ModelError):
        await ask(server.model("m", retries=6))
    assert all(top / 2 <= pause <= top for pause, top in zip(pauses, [0.5, 1, 2, 4, 8, 8], strict=True))
    assert pauses[-1] != pauses[-2]


async def test_retry_after_in_each_form(server, pauses):
    date = formatdate(time.time() + 40, usegmt=True)
    forms = [
        {"Retry-After": "7"},
        {"retry-after-ms": "2000", "Retry-After": "9"},
        {"Retry-After": date},
        {"Retry-After": "nan"},
    ]
    server.script("m", *(Status(429, headers=form) for form in forms), "Hi.")
    await ask(server.model("m", retries=4))
    assert all(
        low <= pause <= high for pause, (low, high) in zip(pauses, [(7, 8.4), (2, 2.4), (30, 48), (2, 4)], strict=True)
    )


async def test_an_hour_is_not_waited_for(server):
    server.script("m", Status(429, headers={"Retry-After": "3600"}))
    with pytest.raises(ModelError, match="pause of 3600 s"):
        await ask(server.model("m"))
    assert len(server.requests) == 1


async def test_a_hung_server_is_given_up_on_before_the_retries_run_out(server, live, monkeypatch):
    monkeypatch.setattr(retrying, "MOST_SILENCE", 0.1)
    server.script("m", Hang("I was saying"))
    watcher = Watcher(live)
    with pytest.raises(ModelError, match="timed out"):
        await ask(server.model("m", timeout=0.05, retries=50), watcher=watcher)
    assert len(watcher.errors) <= 2


async def test_an_unreachable_server_says_what_to_check():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unused.getsockname()[1]}/v1"
        with pytest.raises(ModelError, match=f"{url} cannot be reached.*server is running"):
            await ask(Model("openai:m", base_url=url, retries=0))


@pytest.mark.parametrize(
    ("kind", "start", "end"),
    [("application/json", b"", b""), ("text/event-stream", b"", b""), ("text/event-stream", b"data: ", b"\n")],
    ids=["body", "line", "event"],
)
async def test_an_endless_reply_is_refused(server, kind, start, end):
    server.script("m", Raw([start + b"x" * 2**20 + end] * (reading.MAX_REPLY_BYTES // 2**20 + 2), kind))
    with pytest.raises(ModelError, match="too large"):
        await ask(server.model("m", retries=0))


async def test_cancelling_closes_the_connection(server, live):
    server.script("m", Hang("I was"))
    task = asyncio.create_task(ask(server.model("m"), watcher=Watcher(live)))
    await until(lambda: server.active)
    task.cancel()
    await until(lambda: not server.active)
    assert task.cancelled()


async def test_an_observer_can_end_the_call(server):
    class Broke(Watcher):
        async def attempt(self, *_):
            raise LookupError("over budget")

    server.script("m", Status(503))
    with pytest.raises(LookupError):
        await ask(server.model("m", fallback=server.model("spare")), watcher=Broke())
    assert len(server.requests) == 1


async def test_no_secret_is_in_an_error_or_a_repr(server):
    secrets = ["key-0123456789", "header-0123456789", "pass-0123456789", "query-0123456789"]
    url = server.url.replace("//", f"//me:{secrets[2]}@") + f"?token={secrets[3]}"
    model = Model("openai:m", base_url=url, api_key=secrets[0], headers={"X-Team": secrets[1]}, retries=0)
    for reply in (Status(401, f"Bad: \x1b[2J{' '.join(secrets)}"), Status(500, "x" * 390 + secrets[0]), Drop()):
        server.script("m", reply)
        with pytest.raises(ModelError) as caught:
            await ask(model)
        shown = "".join(traceback.format_exception(caught.value)) + repr(caught.value) + repr(connect(model))
        assert not any(part in shown for part in ("-0123", "\x1b"))
        assert caught.value.__context__ is None


@pytest.mark.parametrize(("fault", "tries"), [(Status(503), 3), (Status(401), 1), (Status(402), 1), (Hang(), 1)])
async def test_a_fallback_takes_over_while_the_first_model_cools_down(server, fault, tries):
    server.script("main", fault)
    server.script("spare", "From the spare.")
    model = server.model(
        "main", retries=2, timeout=0.3 if fault == Hang() else None, fallback=server.model("spare", "anthropic")
    )
    watcher = Watcher()
    for _ in range(2):
        assert (await ask(model, watcher=watcher)).text == "From the spare."
    assert watcher.models == ["openai:main"] * tries + ["anthropic:spare"] * 2


async def test_the_first_model_comes_back_after_its_cool_down(server, monkeypatch):
    monkeypatch.setattr(retrying, "LONGEST_DEMOTION", 0)
    server.script("main", Status(503), "main")
    server.script("spare", "spare")
    model = server.model("main", retries=0, fallback=server.model("spare"))
    assert [(await ask(model)).text for _ in range(2)] == ["spare", "main"]


async def test_a_cooling_model_is_still_the_last_resort(server):
    server.script("main", Status(503), "main")
    server.script("spare", "spare", Status(503))
    model = server.model("main", retries=0, fallback=server.model("spare", retries=0))
    assert [(await ask(model)).text for _ in range(2)] == ["spare", "main"]


async def test_calls_queued_for_a_stuck_model_move_on(server):
    server.script("main", Hang())
    server.script("spare", "spare")
    model = server.model("main", timeout=0.3, concurrency=1, fallback=server.model("spare"))
    assert {reply.text for reply in await asyncio.gather(*(ask(model) for _ in range(10)))} == {"spare"}
    assert len(server.sent("main")) == 1


async def test_overflow_goes_to_the_caller_and_not_to_a_fallback(server):
    server.script("main", Overflow())
    with pytest.raises(ModelError) as caught:
        await ask(server.model("main", fallback=server.model("spare")))
    assert (caught.value.fault, len(server.requests)) == ("context", 1)


async def test_a_prompt_that_cannot_be_shortened_goes_to_the_fallback_for_that_call_only(server):
    server.script("main", Overflow(), "main")
    server.script("spare", "spare")
    model = server.model("main", fallback=server.model("spare"))
    assert [(await ask(model, prompt(is_shortest=lambda: True))).text for _ in range(2)] == ["spare", "main"]


async def test_a_prompt_that_fits_no_model_is_an_overflow(server):
    server.script("main", Overflow())
    server.script("spare", Overflow())
    with pytest.raises(ModelError, match=r"(?s)openai:main .*openai:spare") as caught:
        await ask(server.model("main", fallback=server.model("spare")), prompt(is_shortest=lambda: True))
    assert caught.value.fault == "context"


async def test_a_failed_chain_names_every_link_once(server):
    server.script("a", Status(401))
    server.script("b", Status(503))
    names = {"a": server.model("a", fallback=["b", "anthropic:x"]), "b": server.model("b", retries=0, fallback="a")}
    with pytest.raises(ModelError, match=r"(?s)openai:a .*401.*openai:b .*503.*ANTHROPIC_API_KEY") as caught:
        await ask("a", names=names)
    assert (caught.value.fault, len(server.requests)) == ("outage", 2)


async def test_a_model_of_ones_own_is_used_as_it_is_or_as_a_fallback():
    class Mine:
        async def complete(self, request, observer):
            return Completion("mine")

    mine = Mine()
    assert connect(mine) is connect("m", {"m": mine}) is mine
    assert (await connect(Model("openai:keyless", fallback=mine)).complete(prompt(), Watcher())).text == "mine"
