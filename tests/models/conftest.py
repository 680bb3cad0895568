import pytest


@pytest.fixture(autouse=True)
def _quick_retries(quick_retries):
    """For every test here."""


@pytest.fixture
def plain_network(monkeypatch):
    for name in "http_proxy https_proxy all_proxy no_proxy ssl_cert_file requests_ca_bundle curl_ca_bundle".split():
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)


@pytest.fixture(params=["openai", "anthropic", "openai-responses"])
def provider(request):
    """One provider for each protocol."""
    return request.param


@pytest.fixture(params=[False, True], ids=["whole", "streamed"])
def live(request):
    return request.param
