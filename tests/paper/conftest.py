import pytest

from tests.support.paper import Desk


@pytest.fixture
def desk(tmp_path, monkeypatch):
    monkeypatch.setenv("SEALCAST_HOME", str(tmp_path / "home"))
    return Desk(tmp_path)
