import pytest
from support.desk import Desk, seed_audits


@pytest.fixture
def desk():
    return Desk


@pytest.fixture(autouse=True)
def same_audits(monkeypatch):
    seed_audits(monkeypatch.setattr)
