import pytest

from tests.support.paper import Desk


@pytest.fixture
def desk(tmp_path):
    return Desk(tmp_path)
