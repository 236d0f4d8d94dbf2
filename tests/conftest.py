import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

ROOT = Path(__file__).resolve().parent.parent


@pytest.fixture(scope="session")
def data():
    """The folder of real recordings, which is read in place and never copied."""
    folder = Path(os.environ.get("SEALCAST_TEST_DATA") or ROOT.parent / "shared" / "data")
    if not folder.is_dir():
        reason = "the real test data is absent (set SEALCAST_TEST_DATA to its folder)"
        if os.environ.get("CI"):
            pytest.fail(reason)
        pytest.skip(reason)
    return folder
