import shutil

import pytest

from tests.compat.world import RELEASED, inside, released_world


@pytest.fixture
def files(tmp_path):
    """Works in a copy of the released files, with no chain."""
    shutil.copytree(RELEASED, tmp_path, dirs_exist_ok=True)
    with inside(tmp_path):
        yield


@pytest.fixture
def world(tmp_path):
    with released_world(tmp_path) as world:
        yield world
