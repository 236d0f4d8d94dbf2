import pytest

from tests.support.league import PlayedLeague, played_league
from tests.support.postgres import postgres_server
from tests.support.relayer import relayer_for


@pytest.fixture(scope="module")
def first_league():
    with played_league() as league:
        yield league


@pytest.fixture
def league(first_league):
    """A league of its own, on the module's chain."""
    yield PlayedLeague(first_league.chain, first_league.contracts)
    first_league.rpc.call("anvil_dropAllTransactions")
    first_league.rpc.call("evm_setAutomine", True)


@pytest.fixture
def api(league):
    with relayer_for(league) as api:
        yield api


@pytest.fixture(scope="module")
def postgres():
    with postgres_server() as server:
        yield server
