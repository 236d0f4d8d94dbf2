import pytest

from sealcast.paper.ranking import books
from sealcast.protocol.types import NO_PRICE
from tests.support.cli import sealcast
from tests.support.league import address, played_league

PRICES = [2500, 8040, 6000, 5000, NO_PRICE, 0]
BOLD = [9000, 1000, 9000, 9000, 9000, 500]


@pytest.fixture(scope="module")
def league():
    with played_league() as league:
        league.register("bold", model="m1")
        forecasts = {"bold": BOLD, "echo": [2500, 8040, 6000, 5000, 1, 0], "hider": BOLD, "late": BOLD}
        outcomes = [True, False, False, (1, 1), True, True]
        first = league.play(forecasts, PRICES, outcomes, hidden=["hider", "late"])
        league.settle(first, hidden=["hider", "bold", "echo"])

        deadline = league.chain.now() + 3600
        small, large = (league.markets(1, deadline + 86_400, volume=volume)[0] for volume in (5, 900))
        for earlier in (1, 0):
            league.send(league.opening(deadline - earlier, [small, large]))
        pending = [past.round for past in league.history().rounds.values()][1:]
        league.commit(pending[0], {"bold": [1, 1]})
        for round_ in pending:
            league.baseline(round_, [3049, 9970])
        yield league


def league_board(history, **options):
    return books.league_board(history, **options).model_dump(mode="json")


def league_book(history, agent):
    return books.league_book(history, agent).model_dump(mode="json")


def pnls(league, name):
    return [(t["status"], t["pnl"]) for t in league_book(league.history(), address(name))["trades"]]


def test_stakes_on_the_side_of_the_edge(league):
    # YES at 0.25 wins, NO at 0.196 wins, YES at 0.6 loses, a split is refunded; two are still sealed.
    closed = [("closed", pnl) for pnl in (30, 41.020408, -10, 0)]
    assert pnls(league, "bold") == [*closed, ("open", 0), ("open", 0)]
    book = league_book(league.history(), address("bold").lower())
    assert book["values"] == [50_000, 50_061.020408]
    assert [(t["side"], t["price"]) for t in book["trades"][:2]] == [("Yes", 0.25), ("No", 0.196)]


def test_no_edge_no_trade_and_a_forfeit_loses_until_it_is_opened(league):
    assert pnls(league, "echo") == []
    assert [pnl for _, pnl in pnls(league, "hider")] == [-10, -10, -10, 0, -10]
    assert pnls(league, "late") == pnls(league, "bold")[:4]


def test_a_book_cannot_stake_more_than_it_has(league, monkeypatch):
    monkeypatch.setattr("sealcast.paper.ranking.books.CAPITAL", 25)
    assert pnls(league, "hider") == [("closed", -10)] * 2


def test_the_baselines_pick_the_highest_volume_not_held_and_the_lowest_key(league):
    history = league.history()
    first = next(iter(history.rounds.values())).round
    for name, forecasts in (("baseline:base-rate", [0.5, 0.5]), ("baseline:market-implied", [0.99, 0.3])):
        trades = league_book(history, name)["trades"][-2:]
        assert [(t["baseline"], t["forecast"]) for t in trades] == list(
            zip([0.997, 0.3049], forecasts, strict=True)
        )
    assert (
        league_book(history, "baseline:random")["trades"][0]["market"]
        == "0x" + min(first.market_ids[:4]).hex()
    )


def test_with_no_market_only_json_says_market_implied(league, monkeypatch):
    words = ["paper", "books", "--rpc", league.chain.url, "--arena", league.arena.address, "--no-cache"]
    assert "baseline:market-implied" in sealcast(*words).out
    monkeypatch.setattr("sealcast.history.baselines.NO_PRICES", "")
    for text in (sealcast(*words).out, sealcast(*words, "--agent", "baseline:even-odds").out):
        assert "baseline:even-odds" in text and "market-implied" not in text
    for name in ("baseline:even-odds", "baseline:market-implied"):
        assert league_book(league.history(), name)["name"] == "baseline:market-implied"
    assert "baseline:market-implied" in [agent["name"] for agent in league_board(league.history())["agents"]]


def test_the_random_baseline_is_fnv1a_of_the_key_and_the_date():
    assert [books.fnv1a(text) for text in ("", "a", "foobar")] == [0x811C9DC5, 0xE40C292C, 0xBF9CF968]
    expected = round(20 + 60 * books.fnv1a("0xab|1970-01-02") / (2**32 - 1), 1)
    assert books.BASELINES["baseline:random"]("0xab", 5000, 90_000) == round(expected * 100)


def test_the_command_line_shows_the_same_board(league):
    words = ["paper", "books", "--rpc", league.chain.url, "--arena", league.arena.address, "--no-cache"]
    board = sealcast(*words, "--json").json
    assert board.pop("verified") and "simulated" in board.pop("labels")
    assert board.pop("status") == "verified"
    assert board == league_board(league.history(), is_proven=True) and board["proves"]["no_trades_left_out"]
    assert len(board["agents"]) == 4 + 3 and not board["proves"]["no_hindsight"]
    assert [agent["name"] for agent in league_board(league.history(), model="m1")["agents"]] == ["bold"]
    assert "simulated league" in sealcast(*words).out
    assert "41.02" in sealcast(*words, "--agent", "bold").out


def test_a_bundle_gives_the_same_books_and_a_tampered_one_fails(league, tmp_path):
    bundle = tmp_path / "league.json"
    sealcast(
        "export", "--rpc", league.chain.url, "--arena", league.arena.address, "--no-cache", "--out", bundle
    )
    offline = sealcast("paper", "books", bundle, "--json").json
    assert offline["agents"] == league_board(league.history())["agents"]
    assert offline["verified"] and not any(offline["proves"].values())
    bundle.write_text(bundle.read_text().replace(address("hider")[2:].lower(), address("echo")[2:].lower()))
    result = sealcast("paper", "books", bundle, "--json")
    assert (result.code, result.json["verified"], result.json["status"]) == (1, False, "failed")
