"""The public surface may grow, but everything that the release offered must still be there."""

import pytest

from tests.compat.snapshots import assert_kept, command_facts, python_facts, tour_facts
from tests.compat.tour import take_tour
from tests.compat.world import released_world


def test_commands_flags_and_defaults():
    assert_kept("commands", command_facts())


def test_python_names_and_signatures():
    assert_kept("python", python_facts())


@pytest.fixture(scope="module")
def facts(tmp_path_factory):
    with released_world(tmp_path_factory.mktemp("tour")) as world:
        return tour_facts(take_tour(world))


@pytest.mark.parametrize(
    "name", ["json", "http", "openapi-relayer", "openapi-dashboard", "metrics", "mcp", "python-results"]
)
def test_what_is_printed_and_served(facts, name):
    assert_kept(name, facts[name])
