from importlib import resources

import pytest

from sealcast.contracts import releases
from sealcast.contracts.binding import artifact
from sealcast.contracts.releases import RELEASES, identify, is_released
from sealcast.protocol.primitives import word

SHIPPED = sorted(
    path.name.removesuffix(".json")
    for path in (resources.files("sealcast.contracts") / "artifacts").iterdir()
    if not path.name.startswith(("Dev", "FeedReader"))
)


@pytest.mark.parametrize("name", SHIPPED)
def test_each_shipped_contract_is_in_the_table(name):
    built = artifact(name)
    released = identify(built.runtime)
    assert released and released.name == name, "add a row to RELEASES"
    assert released.creation_size == len(built.bytecode)
    assert released.is_created_by(built.bytecode + word(7))
    assert not released.is_created_by(built.bytecode[:-1])
    assert identify(built.runtime + b"\0") is None


def test_the_table_decides_and_not_the_artifacts(monkeypatch):
    code = artifact("Arena").runtime
    assert is_released("Arena", code) and not is_released("Publisher", code)
    monkeypatch.setattr(releases, "RELEASES", [each for each in RELEASES if each.name != "Arena"])
    assert not is_released("Arena", code)
