import resource
from pathlib import Path

import pytest

from sealcast.cli.options.paying import open_sender
from sealcast.errors import BadInput
from sealcast.league.config import LeagueConfig
from sealcast.protocol.signing import Domain
from sealcast.relayer.queue import Queue
from sealcast.support.database import open_database
from sealcast.support.service import listen
from sealcast.venues.archive import Archive
from tests.support.cli import sealcast
from tests.support.league import address, key_of, played_league
from tests.support.relayer import Api, RelayerProcess
from tests.support.waiting import eventually


@pytest.fixture(scope="module")
def league():
    with played_league() as league:
        yield league


@pytest.fixture(autouse=True)
def _with_a_key(monkeypatch, tmp_path):
    monkeypatch.setenv("SEALCAST_PRIVATE_KEY", key_of("relayer").hex())
    monkeypatch.chdir(tmp_path)


def test_bad_settings_get_one_line_and_exit_2(league, tmp_path):
    with open_database(tmp_path / "other") as database:
        Queue(database, Domain(137, address("another arena")))
    with listen() as taken:
        for flags, words in (
            (["--port", taken.getsockname()[1]], "cannot listen"),
            (["--league", 9], "no league 9"),
            (["--database", tmp_path], "as a database"),
            (["--database", tmp_path / "other"], "on chain 137"),
            (["--allowlist", tmp_path / "absent"], "cannot read"),
            (["--trusted-proxy", "the-proxy"], "IP address"),
            (["--returning-share", "50"], "from 0 to 1"),
            (["--max-fee", "nan"], "--max-fee: 'nan' is not a number"),
        ):
            result = sealcast(
                "relayer", "--rpc", league.chain.url, "--arena", league.arena.address, "--port", 0, *flags
            )
            assert (result.code, result.err.count("\n")) == (2, 1) and words in result.err


def test_two_runs_never_share_a_state_file(league, capsys):
    config = LeagueConfig().changed("chain", max_fee_gwei=7, confirmations=2)
    named = Path("sealcast-out/keeper-transactions.sqlite")
    with open_sender(config, league.rpc, None, "keeper"):
        with open_sender(config, league.rpc, None, "keeper") as second:
            assert (second.fee_cap, second.confirmations) == (7 * 10**9, 2)
            assert "keeps no state" in capsys.readouterr().err
        with (
            pytest.raises(BadInput, match="another process"),
            open_sender(config, league.rpc, named, "keeper"),
        ):
            pass


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="only Linux can limit another process's files")
def test_it_is_not_ready_on_a_full_disk_and_waits_for_its_archive(league, tmp_path):
    round_ = league.open(1)
    flags = ("--database", tmp_path / "queue", "--archive", tmp_path / "later", "--new-addresses", 1)
    league.chain.fund(address("relayer"))
    with RelayerProcess(league, tmp_path / "log", *flags) as relayer, Api(relayer.url) as api:
        assert "waiting for the archive" in relayer.log.read_text()
        Archive(tmp_path / "later").save_text(round_.markets[0], prior=0.25)
        assert eventually(lambda: api.open_rounds()[-1].round.markets[0].price) == 0.25
        commit = league.sign(round_, "ann", [1])

        resource.prlimit(relayer.process.pid, resource.RLIMIT_FSIZE, (0, resource.RLIM_INFINITY))
        assert api.get("/readyz").status_code == api.commit(commit).status_code == 503
        resource.prlimit(relayer.process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
        assert api.commit(commit).status_code == 202

        assert api.commit(league.sign(round_, "bob", [1])).status_code == 429
        [warning] = eventually(lambda: api.get("/readyz").json().get("warnings"))
        assert "ration of new addresses is used up" in warning
        assert "a budget is refusing messages" in relayer.log.read_text()
