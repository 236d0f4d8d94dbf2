import os
import shutil
import threading
from copy import deepcopy
from dataclasses import replace
from itertools import count

import pytest

from sealcast.chain.logs.cache import CacheFolder, LogCache
from sealcast.chain.logs.search import WrongLogs
from sealcast.chain.rpc import Rpc, RpcUnavailable
from sealcast.errors import BadInput
from sealcast.history.reader import FAILURES_BEFORE_STARTING_OVER, LeagueReader
from sealcast.history.replay import extended, replay
from sealcast.history.verify import verify_league
from sealcast.protocol.types import Record
from tests.support.full_league import reader_of, verified
from tests.support.league import PlayedLeague, address, played_league
from tests.support.lying_node import LyingNode, Refusal, block_range


@pytest.fixture(scope="module")
def host():
    with played_league() as league:
        yield league


@pytest.fixture
def league(host):
    return PlayedLeague(host.chain, host.contracts)


@pytest.fixture
def proxy(host):
    with LyingNode(host.rpc) as node:
        yield node


def same(history, truth):
    return (history.logs, history.publisher_logs, history.records) == (
        truth.logs,
        truth.publisher_logs,
        truth.records,
    )


def test_the_history_holds_what_was_played(truth):
    assert truth.records == {
        address("ada"): Record(1, 1, 0, 2, 3000**2 + 2000**2, 4000**2 + 3000**2),
        address("bob"): Record(3, 2, 0, 3, 6000**2 + 5000**2 + 1000**2, 2 * 5000**2),
        address("cy"): Record(2, 2, 1, 3, 1000**2 + 9000**2 + 10**8, 2 * 5000**2),
        address("dee"): Record(entries=1),
    }
    assert [past.state(truth.time) for past in truth.rounds.values()] == [
        "resolved",
        "void",
        "resolved",
        "open",
    ]
    assert truth.publications[address("bob")].record is None


@pytest.mark.parametrize(
    "refusal",
    [
        Refusal("range 1000000 exceeds limit of 3", -32602),
        Refusal("You can make eth_getLogs requests with up to a 3 block range", -32600, 400),
        Refusal("block range too large, range: 99991, max: 3", -32000),
        Refusal("ranges over 3 blocks are not supported on free plan", 35),
        Refusal("<h1>Request Entity Too Large</h1>", status=413),
    ],
    ids=lambda refusal: str(refusal.code),
)
def test_a_range_limit_in_any_words(full, truth, node, refusal):
    def limited(params, honest):
        first, last = block_range(params)
        if last - first >= 3:
            raise refusal
        return honest(*params)

    node.hooks["eth_getLogs"] = limited
    assert same(reader_of(full, node.rpc).refresh(), truth)


def test_a_limit_on_results(full, truth, node):
    def limited(logs):
        if len(logs) > 2:
            raise Refusal("query returned more than 2 results", -32005)
        return logs

    node.rewrite_logs(limited)
    assert same(reader_of(full, node.rpc).refresh(), truth)


@pytest.mark.parametrize("cut", [lambda logs: logs[:3], lambda logs: logs[-3:], lambda logs: logs[::-1]])
def test_an_answer_that_is_silently_cut_or_shuffled(full, truth, node, cut):
    node.rewrite_logs(cut)
    assert same(reader_of(full, node.rpc).refresh(), truth)


def test_rate_limits_and_time_outs_are_waited_out(full, truth, node):
    turns, released = count(), threading.Event()

    def flaky(params, honest):
        turn = next(turns)
        if turn == 0:
            raise Refusal("slow down", status=429)
        if turn == 1:
            released.wait(60)
        return honest(*params)

    node.hooks["eth_getLogs"] = flaky
    with Rpc(node.url, timeout=2, attempts=10) as rpc:
        assert same(reader_of(full, rpc).refresh(), truth)
    released.set()


def refuse(*_):
    raise Refusal("internal error", -32603)


@pytest.mark.parametrize("answer", [refuse, lambda *_: None, lambda *_: {"logs": []}, lambda *_: []])
def test_a_failed_window_is_never_an_empty_one(full, node, answer):
    node.hooks["eth_getLogs"] = answer
    result = verified(full, node.rpc)
    assert (result.status, result.verified, result.has_history) == ("unchecked", False, False)


@pytest.mark.parametrize("junk", [[None], [{}], [{"topics": [1, 2]}], [[[]]], ["0x"]])
def test_junk_in_place_of_logs(full, node, junk):
    node.rewrite_logs(lambda _: junk)
    assert verified(full, node.rpc).status == "failed"


def test_empty_stretches_are_never_scanned(league, proxy):
    round_ = league.open()
    league.rpc.call("anvil_mine", 150)
    league.commit(round_, {"ada": [1, 2]})
    league.rpc.call("anvil_mine", 150)

    def limited(params, honest):
        first, last = block_range(params)
        return honest(*params) if last - first < 10 else refuse()

    proxy.hooks["eth_getLogs"] = limited
    assert verified(league, proxy.rpc).entries == 1
    assert proxy.calls["eth_getLogs"] <= 8
    assert min(first for first, _ in proxy.log_ranges) >= league.arena.deployment_block()


def test_a_snapshot_never_changes_and_later_ones_share_what_has_not(league):
    league.play({"ada": [1]}, [5000], [True])
    round_, reader = league.open(), reader_of(league)
    league.commit(round_, {"ada": [1, 2]})
    first = reader.refresh()
    as_it_was = deepcopy(first)

    league.commit(round_, {"bob": [3, 4]})
    league.register("bob")
    second = reader.refresh()
    assert first == as_it_was != second
    assert second == reader_of(league).refresh()
    finished = min(first.rounds)
    assert second.rounds[finished] is first.rounds[finished]
    assert second.rounds[round_.id].entries[address("ada")] is first.rounds[round_.id].entries[address("ada")]
    with pytest.raises(AttributeError):
        second.time = 0


def test_settling_leaves_an_earlier_snapshot_s_entries_alone(truth):
    history = replay(truth.domain, truth.logs[:1])
    for log in truth.logs[1:]:
        earlier, as_it_was = history, deepcopy(history)
        history = extended(earlier, [log])
        assert earlier == as_it_was
    assert (history.rounds, history.records) == (truth.rounds, truth.records)
    for past in history.rounds.values():
        assert [entry for batch in past.batches.values() for entry in batch] == list(past.entries.values())


def test_an_idle_refresh_is_cheap(league, proxy):
    league.play({"ada": [1]}, [5000], [True])
    reader = reader_of(league, proxy.rpc)
    first = verify_league(reader)
    proxy.reset()
    assert verify_league(reader) is first
    assert proxy.calls.total() == 1

    league.rpc.call("evm_mine")
    proxy.reset()
    later = verify_league(reader)
    assert later.verified and later.history.rounds is first.history.rounds
    assert later.history.block == league.rpc.block().number
    assert proxy.calls.total() == 3


@pytest.mark.parametrize("hook", [refuse, lambda *_: [], lambda params, honest: honest(*params) * 2, "alter"])
def test_a_hiccup_costs_neither_the_history_nor_a_new_scan(league, proxy, hook):
    round_, reader = league.open(), reader_of(league, proxy.rpc)
    history = reader.refresh()
    block = history.block
    league.commit(round_, {"ada": [1, 2]})
    proxy.reset()
    if hook == "alter":
        proxy.rewrite_logs(lambda logs: [log | {"data": log["data"] + "00"} for log in logs])
    else:
        proxy.hooks["eth_getLogs"] = hook
    result = verify_league(reader)
    assert not result.verified
    assert (history.block, history.records) == (block, {})

    proxy.hooks.clear()
    later = reader.refresh()
    assert later.continues(history) and address("ada") in later.records
    assert min(first for first, _ in proxy.log_ranges) >= block


def test_a_lagging_node_does_not_undo_the_history(league, proxy):
    league.open()
    reader = reader_of(league, proxy.rpc)
    history, turns = reader.refresh(), count()
    old = hex(history.block - 1)
    proxy.hooks["eth_getBlockByNumber"] = lambda params, honest: honest(
        *(params if next(turns) else (old, False))
    )
    assert reader.refresh() is history and len(history.rounds) == 1


@pytest.mark.parametrize("replacements", [(), ("bob",), ("bob", "cy", "dee")])
def test_a_reorg_is_followed(league, tmp_path, replacements):
    round_, reader = league.open(), reader_of(league, cache=tmp_path)
    snapshot = league.rpc.call("evm_snapshot")
    league.commit(round_, {"ada": [1, 2]})
    assert verify_league(reader).entries == 1
    league.rpc.call("evm_revert", snapshot)
    for name in replacements:
        league.commit(round_, {name: [3, 4]})
    for result in (verified(league, cache=tmp_path), verify_league(reader)):
        assert result.verified
        assert list(result.history.records) == [address(name) for name in replacements]


def test_a_twin_shares_the_past_fills_its_own_cache_and_goes_on_alone(league, tmp_path):
    round_, reader = league.open(), reader_of(league, cache=tmp_path / "first")
    before = reader.refresh()
    twin = reader.twin(tmp_path / "second")
    [held] = CacheFolder(tmp_path / "second").ending_at(
        league.arena.address, None, before.journal.last_block, before.journal.last_block
    )
    assert held == before.logs[-1]
    second = league.open()
    assert twin.refresh().rounds[round_.id] is before.rounds[round_.id] and len(before.logs) == 2
    league.commit(second, {"ada": [1, 2]})
    assert same(reader.refresh(), league.history()) and same(twin.refresh(), league.history())


def test_a_reader_that_was_fed_another_past_recovers(league, proxy):
    round_, reader = league.open(), reader_of(league, proxy.rpc)
    snapshot = league.rpc.call("evm_snapshot")
    league.commit(round_, {"ada": [1, 2]})
    head = hex(reader.refresh().block)
    header = league.rpc.call("eth_getBlockByNumber", head, False)
    league.rpc.call("evm_revert", snapshot)
    for name in ("bob", "cy"):
        league.commit(round_, {name: [3, 4]})
    # The node still claims that the old block is on its chain.
    proxy.hooks["eth_getBlockByNumber"] = lambda params, honest: (
        header if params[0] == head else honest(*params)
    )
    for _ in range(FAILURES_BEFORE_STARTING_OVER - 1):
        with pytest.raises(WrongLogs):
            reader.refresh()
    assert list(reader.refresh().records) == [address("bob"), address("cy")]


def test_a_node_that_forgets_state_while_logs_are_read(league, proxy):
    league.play({"ada": [1]}, [5000], [True])
    turns = count()

    def slow(params, honest):
        if next(turns) == 0:
            league.rpc.call("anvil_mine", 140)
        return honest(*params)

    proxy.hooks["eth_getLogs"] = slow
    assert verified(league, proxy.rpc).verified
    assert len(set(proxy.log_ranges)) == len(proxy.log_ranges)


@pytest.mark.parametrize("refusal", [Refusal("missing trie node", -32000), Refusal("slow down", status=429)])
def test_checks_carry_on_when_the_node_keeps_refusing_the_pinned_block(league, proxy, refusal):
    for _ in range(3):
        league.play({"ada": [1] * 8}, [5000] * 8, [True] * 8)
    reader, served, lock = reader_of(league, proxy.rpc), {}, threading.Lock()
    reader.refresh()

    def forgetful(params, honest):
        with lock:
            served[params[1]] = served.get(params[1], 0) + 1
            if params[1] != "latest" and served[params[1]] > 8:
                league.rpc.call("evm_mine")
                raise refusal
        return honest(*params)

    proxy.hooks["eth_call"] = forgetful
    assert verify_league(reader).verified
    assert len(served) > 4


def test_a_publication_between_two_changes_in_one_block(league):
    league.register("mid")
    league.play({"mid": [1]}, [5000], [True])
    rounds = [league.open(1), league.open(1)]
    first, second = (league.arena.commit(r.id, [league.sign(r, "mid", [1])]) for r in rounds)
    league.rpc.call("evm_setAutomine", False)
    for call in (first, league.publisher.publish(league.id, address("mid")), second):
        league.rpc.call("eth_sendTransaction", call.to_rpc(league.operator.address) | {"gas": hex(2_000_000)})
    league.rpc.call("evm_mine")
    league.rpc.call("evm_setAutomine", True)
    result = verified(league)
    assert result.verified and result.entries == 3
    assert result.history.publications[address("mid")].record.entries == 2


def test_choosing_a_league(league):
    with pytest.raises(BadInput, match="choose one with --league"):
        LeagueReader(league.rpc, league.arena.address)
    with pytest.raises(BadInput, match="there is no league 999"):
        LeagueReader(league.rpc, league.arena.address, 999)


class TestCache:
    def test_a_second_run_fetches_only_what_is_new(self, league, proxy, tmp_path):
        round_ = league.open()
        block = reader_of(league, proxy.rpc, tmp_path).refresh().block
        league.commit(round_, {"ada": [1, 2]})
        proxy.reset()
        assert same(reader_of(league, proxy.rpc, tmp_path).refresh(), league.history())
        assert [last for _, last in proxy.log_ranges] == [block + 1]
        assert proxy.log_ranges[0][0] > block

    def test_an_interrupted_run_resumes(self, full, truth, node, tmp_path):
        middle = truth.logs[len(truth.logs) // 2].block

        def dying(params, honest):
            if block_range(params)[0] <= middle:
                raise Refusal("Bad Gateway", status=502)
            return honest(*params)

        node.hooks["eth_getLogs"] = dying
        with pytest.raises(RpcUnavailable):
            reader_of(full, node.rpc, tmp_path).refresh()
        node.reset()
        assert same(reader_of(full, node.rpc, tmp_path).refresh(), truth)
        assert node.log_ranges[0][1] == middle

    def test_a_lie_does_not_stay(self, full, truth, node, tmp_path):
        node.rewrite_logs(lambda logs: [log | {"data": log["data"] + b"forged".hex()} for log in logs])
        assert verified(full, node.rpc, tmp_path).status == "failed"
        assert not any(b"forged" in path.read_bytes() for path in tmp_path.iterdir())
        node.reset()
        assert same(reader_of(full, node.rpc, tmp_path).refresh(), truth)

    def test_one_node_s_transaction_hashes_never_reach_another_s_report(self, full, truth, node, tmp_path):
        node.rewrite_logs(lambda logs: [log | {"transactionHash": "0x" + "0" * 64} for log in logs])
        reader_of(full, node.rpc, tmp_path).refresh()
        assert same(reader_of(full, cache=tmp_path).refresh(), truth)

    @pytest.mark.parametrize(
        "damage",
        [
            lambda data: data.replace(b"Question", b"Quibbles"),
            lambda data: data[:5000],
            lambda data: b"junk" * 999,
        ],
    )
    def test_damage_is_mended(self, full, truth, node, tmp_path, damage):
        reader_of(full, node.rpc, tmp_path).refresh()
        for path in tmp_path.iterdir():
            path.write_bytes(damage(path.read_bytes()))
        assert same(reader_of(full, node.rpc, tmp_path).refresh(), truth)
        node.reset()
        reader_of(full, node.rpc, tmp_path).refresh()
        assert not node.log_ranges

    def test_a_file_that_has_been_idle_for_years_is_kept(self, full, league, tmp_path):
        reader_of(full, cache=tmp_path).refresh()
        for path in (idle := set(tmp_path.iterdir())):
            os.utime(path, (0, 0))
        reader_of(league, cache=tmp_path).refresh()
        assert idle < set(tmp_path.iterdir())

    def test_a_damaged_file_is_set_aside_and_reported_until_it_is_deleted(self, full, tmp_path):
        reader_of(full, cache=tmp_path).refresh()
        path = max(tmp_path.iterdir(), key=os.path.getsize)
        path.write_bytes(damaged := b"junk" + path.read_bytes()[4:])
        for _ in range(2):
            (reader := reader_of(full, cache=tmp_path)).refresh()
            [aside] = tmp_path.glob("*.damaged-*")
            assert aside.read_bytes() == damaged and f"set aside as {aside}" in reader.cache_problem()
        aside.unlink()
        assert reader.cache_problem() is None

    def test_a_folder_gives_no_other_contract_s_logs_of_the_same_block(self, full, truth, tmp_path):
        block = truth.logs[0].block
        logs = [truth.logs[0], replace(truth.publisher_logs[0], block=block)]
        logs.append(replace(logs[1], address=address("another publisher"), data=b"other"))
        for log in logs:
            LogCache(tmp_path, full.rpc, log.address, None).add([log], full.rpc.block())
        for log in logs:
            assert CacheFolder(tmp_path).ending_at(log.address, None, block, 0) == [log]

    def test_one_that_cannot_be_written_or_is_deleted_is_filled_from_memory(
        self, full, truth, node, tmp_path, monkeypatch
    ):
        monkeypatch.setattr("sealcast.chain.logs.cache.RETRY_SECONDS", 0)
        (tmp_path / "file").touch()
        running = reader_of(full, node.rpc, folder := tmp_path / "file" / "logs")
        assert same(running.refresh(), truth) and "cannot be written" in running.cache_problem()
        for remove in ((tmp_path / "file").unlink, lambda: shutil.rmtree(folder)):
            remove()
            running.refresh()
            node.reset()
            assert same(reader_of(full, node.rpc, folder).refresh(), truth)
            assert not node.log_ranges and running.cache_problem() is None

    def test_a_new_chain_with_the_same_id_and_addresses(self, full, node, tmp_path):
        reader_of(full, node.rpc, tmp_path).refresh()
        with played_league() as other:
            assert other.arena.address == full.arena.address
            other.play({"eve": [1]}, [5000], [True])
            node.upstream = other.rpc
            assert same(reader_of(other, node.rpc, tmp_path).refresh(), other.history())
