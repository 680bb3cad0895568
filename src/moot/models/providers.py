"""Every provider that moot knows by name, with its quirks."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from typing import Literal

from moot.core.spec.model import Model

WireProtocol = Literal["chat", "responses", "messages", "pydantic-ai"]

# The hosted model that hints, new team files and the studio suggest: a cheap one that can call tools.
SUGGESTED_MODEL = "openai:gpt-6-luna"


@dataclass(frozen=True, slots=True)
class Provider:
    url: str = ""
    key_env: str = ""  # empty: needs no key
    protocol: WireProtocol = "chat"
    url_env: str = ""
    root: str = ""  # the path to use when a base_url has none
    key_header: str = "Authorization"
    timeout: float = 120
    needs_name: bool = True
    seller: str = ""  # its id in genai-prices
    brands: tuple[str, ...] = ()  # names that are taken for the seller's own even behind another URL
    limit: str = ""  # what it calls the cap on output tokens; empty: sent as written
    schemas: bool = True  # takes a JSON Schema for the reply
    schemas_with_tools: bool = True
    usage_option: bool = True  # a stream has usage only if asked
    short_ids: bool = False  # tool call ids are exactly nine letters and digits
    signed_calls: bool = False  # every tool call needs a thought signature
    reasoned_calls: bool = False  # every message with tool calls needs `reasoning_content`
    cuts_prompts: bool = False  # drops what exceeds its context, with no error
    reads: tuple[str, ...] = ("image",)  # tried until refused. A PDF is not, as some servers drop it with no error


_OPENAI = Provider(
    "https://api.openai.com/v1",
    "OPENAI_API_KEY",
    url_env="OPENAI_BASE_URL",
    seller="openai",
    brands=("gpt-3", "gpt-4", "gpt-5", "gpt-6", "chatgpt", "o1", "o3", "o4"),
    reads=("image", "pdf"),
)
# A server on the user's own machine may have to load the model first, and may read a prompt slowly.
_SELF_HOSTED = Provider(root="/v1", timeout=240, limit="max_tokens", schemas_with_tools=False)

PROVIDERS = {
    "openai": _OPENAI,
    "openai-responses": replace(_OPENAI, protocol="responses"),
    "azure": replace(
        _OPENAI,
        url="",
        key_env="AZURE_OPENAI_API_KEY",
        url_env="AZURE_OPENAI_ENDPOINT",
        root="/openai/v1",
        key_header="api-key",
        seller="azure",
        limit="max_completion_tokens",
    ),
    "anthropic": Provider(
        "https://api.anthropic.com/v1",
        "ANTHROPIC_API_KEY",
        "messages",
        url_env="ANTHROPIC_BASE_URL",
        key_header="x-api-key",
        seller="anthropic",
        brands=("claude",),
        reads=("image", "pdf"),
    ),
    "gemini": Provider(
        "https://generativelanguage.googleapis.com/v1beta/openai",
        "GEMINI_API_KEY",
        seller="google",
        brands=("gemini",),
        schemas_with_tools=False,
        signed_calls=True,
    ),
    "mistral": Provider(
        "https://api.mistral.ai/v1",
        "MISTRAL_API_KEY",
        seller="mistral",
        limit="max_tokens",
        schemas_with_tools=False,
        usage_option=False,
        short_ids=True,
    ),
    "groq": Provider(
        "https://api.groq.com/openai/v1",
        "GROQ_API_KEY",
        seller="groq",
        limit="max_completion_tokens",
        schemas_with_tools=False,
    ),
    "deepseek": Provider(
        "https://api.deepseek.com",
        "DEEPSEEK_API_KEY",
        seller="deepseek",
        limit="max_tokens",
        schemas=False,
        reasoned_calls=True,
        reads=(),
    ),
    "openrouter": Provider(
        "https://openrouter.ai/api/v1",
        "OPENROUTER_API_KEY",
        seller="openrouter",
        limit="max_tokens",
        schemas_with_tools=False,
    ),
    "ollama": replace(_SELF_HOSTED, url="http://127.0.0.1:11434/v1", cuts_prompts=True),
    "vllm": replace(_SELF_HOSTED, url="http://127.0.0.1:8000/v1"),
    "llamacpp": replace(_SELF_HOSTED, url="http://127.0.0.1:8080/v1", needs_name=False),
    "local": replace(_SELF_HOSTED, timeout=1800, needs_name=False),
    "pydantic-ai": Provider(protocol="pydantic-ai"),
}

# Providers that AutoGen and Waldiez name, which speak OpenAI's protocol: the address, and the key's usual variable.
COMPATIBLE = {
    "cerebras": ("https://api.cerebras.ai/v1", "CEREBRAS_API_KEY"),
    "cohere": ("https://api.cohere.ai/compatibility/v1", "COHERE_API_KEY"),
    "nim": ("https://integrate.api.nvidia.com/v1", "NIM_API_KEY"),
    "together": ("https://api.together.xyz/v1", "TOGETHER_API_KEY"),
}


# These think before they answer. Chat completions then refuses them tools, and is silent until the thinking ends.
WANTS_RESPONSES = re.compile(r"gpt-(5\.[4-9]|[6-9])")


def as_served_at(provider: Provider, host: str, name: str) -> Provider:
    """`openai` and `anthropic` name a protocol that many servers speak, so the quirks depend on the host."""
    if provider.seller == "openai" and f".{host}".endswith(".api.openai.com"):  # a region has a prefix
        protocol = "responses" if WANTS_RESPONSES.match(name) else provider.protocol
        return replace(provider, protocol=protocol, limit="max_completion_tokens")
    if provider.seller == "openai" or (provider.seller == "anthropic" and host != "api.anthropic.com"):
        return replace(provider, schemas_with_tools=False, reads=("image",))
    return provider


def provider_name(model: Model) -> str:
    return model.provider.strip().lower().replace("_", "-")
