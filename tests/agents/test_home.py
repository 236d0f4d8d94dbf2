"""The agent's files are written just as the release wrote them, so that it can still read them."""

from pathlib import Path

import pytest

from sealcast.agents.entry.home import Profile
from sealcast.agents.entry.sealing import SavedEntry

RELEASED = Path(__file__).parents[1] / "compat" / "released" / "0.1.0" / "ann"


@pytest.mark.parametrize(("model", "pattern"), [(Profile, "agent.json"), (SavedEntry, "openings/*/*/*.json")])
def test_a_released_file_is_written_back_byte_for_byte(model, pattern, tmp_path):
    paths = list(RELEASED.glob(pattern))
    assert paths
    for path in paths:
        model.load(path).save(tmp_path / "copy.json")
        assert (tmp_path / "copy.json").read_bytes() == path.read_bytes()
