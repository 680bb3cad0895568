"""Errors in the shapes that each provider gives them."""

import json

import pytest
from models.common import error
from support.calling import Watcher, ask
from support.server import Status

from moot.core.errors import ModelError
from moot.models import retrying


def google(message, *details, headers=None):
    body = [{"error": {"code": 429, "message": message, "status": "RESOURCE_EXHAUSTED", "details": details}}]
    return Status(429, json.dumps(body, indent=2).encode(), headers or {})


def google_limit(period, **extras):
    quota = {"violations": [{"quotaId": f"GenerateRequestsPer{period}PerProjectPerModel-FreeTier"}]}
    return google("You exceeded your current quota", quota, {"retryDelay": "39.5s"}, **extras)


@pytest.mark.parametrize(
    ("preset", "reply", "fault"),
    [
        ("openai", error(429, code="credit_balance_exhausted"), "quota"),
        ("openai", error(429, code="project_spend_limit_exceeded"), "quota"),
        ("openai", error(429, code="organization_usage_limit_exceeded"), "quota"),
        ("anthropic", error(429, details={"error_code": "enforced_spend_limit_reached"}), "quota"),
        ("anthropic", error(400, "You have reached your specified workspace API usage limits"), "quota"),
        ("groq", error(400, code="blocked_api_access"), "quota"),
        ("openrouter", error(403, "Key limit exceeded (total limit)"), "quota"),
        ("gemini", google("Your prepayment credits are depleted."), "quota"),
        ("gemini", google("Your project has exceeded its monthly spending cap."), "quota"),
        ("gemini", google_limit("Day"), "quota"),
        ("openai-responses", error(200, code="bio_policy"), "filter"),
        ("openai-responses", error(200, code="misalignment_policy_violation"), "filter"),
        ("deepseek", error(400, "Content Exists Risk"), "filter"),
        ("openrouter", error(403, "Your input was flagged", metadata={"flagged_input": "my credit balance"}), "filter"),
        ("groq", error(400, code="json_validate_failed", failed_generation='a "context window"'), "request"),
        ("openai", error(403, "Project does not have access to model", code="model_not_found"), "model"),
        ("openai", error(429, "Request too large for m on tokens per min (TPM)"), "context"),
        ("groq", error(413, "Request too large for model m", code="rate_limit_exceeded"), "context"),
        ("groq", error(400, "Please reduce the length of the messages or completion."), "context"),
        ("mistral", Status(400, {"message": "too large for model with 32768 maximum context length"}), "context"),
        ("ollama", error(400, "prompt too long; exceeded max context length"), "context"),
    ],
)
async def test_lasting_faults_are_named_and_not_retried(server, preset, reply, fault):
    server.script("m", reply)
    watcher = Watcher()
    with pytest.raises(ModelError):
        await ask(server.model("m", preset), watcher=watcher)
    assert watcher.faults == [fault]


@pytest.mark.parametrize(
    "reply",
    [
        error(498, code="capacity_exceeded"),
        error(400, code="output_parse_failed"),
        error(400, code="tool_use_failed", failed_generation='<function=look_up "credit balance">'),
    ],
)
async def test_groqs_passing_faults_are_retried(server, reply):
    server.script("m", reply, "Hi.")
    assert (await ask(server.model("m", "groq"))).text == "Hi."


async def test_geminis_pause_is_read_from_the_body_unless_a_header_gives_one(server, monkeypatch):
    asked = []
    monkeypatch.setattr(retrying, "_pause", lambda retries, wait: asked.append(wait) or 0)
    server.script("m", google_limit("Minute"), google_limit("Minute", headers={"Retry-After": "2"}), "Hi.")
    assert (await ask(server.model("m", "gemini"))).text == "Hi."
    assert asked == [39.5, 2]
