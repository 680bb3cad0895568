"""A program written against a release keeps working in every later one."""

import pytest
from promises.surface import released, surface


@pytest.fixture(scope="module")
def now():
    return surface()


def test_nothing_released_is_removed_or_changed(now):
    assert not sorted(released() - now), "users rely on these; put them back"


def test_everything_public_is_on_record(now):
    assert not sorted(now - released()), "if these are to stay for good, run: python tests/promises/surface.py"
