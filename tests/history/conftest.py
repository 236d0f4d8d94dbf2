import pytest

from sealcast.history import reader
from sealcast.history.export import make_bundle
from tests.support.full_league import full_league, verified
from tests.support.lying_node import LyingNode


@pytest.fixture(scope="session")
def full():
    """Shared, so no test may change it."""
    with full_league() as league:
        yield league


@pytest.fixture(scope="session")
def truth(full):
    verification = verified(full)
    assert verification.verified
    return verification.history


@pytest.fixture(scope="session")
def bundle(full):
    return make_bundle(verified(full), full.rpc)


@pytest.fixture
def node(full):
    with LyingNode(full.rpc) as proxy:
        yield proxy


@pytest.fixture(autouse=True)
def no_pauses(monkeypatch):
    monkeypatch.setattr(reader, "PAUSES", (0,))
