import gc
import os
import signal
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# A shell's background job ignores Ctrl-C, and so would every command that a test interrupts.
signal.signal(signal.SIGINT, signal.default_int_handler)

ROOT = Path(__file__).resolve().parent.parent

# Each takes half a minute or more. Started last, one would keep the run waiting while other cores are idle.
SLOW_FILES = (
    "agents/test_docs.py",
    "compat/test_examples_agents.py",
    "compat/test_examples_leagues.py",
    "compat/test_folders.py",
    "league/test_up.py",
    "operator/test_polygon_league.py",
    "operator/test_season.py",
    "paper/accounts/test_server.py",
    "relayer/test_faults.py",
    "sandbox/test_demo.py",
    "sandbox/test_replay.py",
    "web/test_browser.py",
    "web/test_copied_commands.py",
    "web/test_entering.py",
    "web/test_keeping_work.py",
    "web/test_season.py",
    "witness/test_owners.py",
    "witness/test_season.py",
)


def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: not item.path.as_posix().endswith(SLOW_FILES))


def pytest_collection_finish():
    gc.freeze()  # or every full collection walks all the libraries that the tests import


@pytest.fixture(scope="session", autouse=True)
def nothing_is_written_to_the_real_home(tmp_path_factory):
    os.environ["SEALCAST_HOME"] = str(tmp_path_factory.mktemp("home"))


@pytest.fixture(scope="session", autouse=True)
def questions_files_need_no_rest():
    """Tests write theirs at one go, so the operator need not wait to see that a save is over."""
    from sealcast.venues import question_file

    question_file.REST = question_file.REST_MID_LINE = 0


@pytest.fixture(scope="session", autouse=True)
def a_slow_node_is_not_taken_for_a_dead_one():
    """On a busy machine, a sound node can miss a comparison's few seconds."""
    from sealcast.chain import rpc

    rpc.GLANCE_SECONDS = 60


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
