"""The price audit's witness on chain: fills that are logged on Anvil at the exchanges' real addresses."""

import json
from dataclasses import replace

import pytest
from eth_abi import encode

from sealcast.chain.calls import Call
from sealcast.chain.rpc import Rpc
from sealcast.contracts.arena import opened_round
from sealcast.protocol.primitives import ZERO_HASH, from_hex, keccak, parse_address, word
from sealcast.protocol.types import NO_PRICE
from sealcast.venues.audit import Baseline
from sealcast.venues.http import SourceError
from sealcast.venues.polymarket.exchanges import EXCHANGES, Exchanges, decode_fill
from sealcast.venues.polymarket.fill_audit import FillAudit, Trade, weighted_median
from sealcast.venues.polymarket.tokens import token_pairs
from sealcast.venues.rule import FORMAT
from tests.support.cli import sealcast
from tests.support.full_league import source_flags
from tests.support.league import played_league
from tests.support.lying_node import LyingNode, Refusal
from tests.support.polygon_node import PolygonNode

V1, V1_NEG_RISK, V2, V2_NEG_RISK, PROTOCOL_V2 = EXCHANGES
STRANGER = "0x" + "77" * 20
OLD_LAYOUT = "OrderFilled(bytes32,address,address,uint256,uint256,uint256,uint256,uint256)"
NEW_LAYOUT = "OrderFilled(bytes32,address,address,uint8,uint256,uint256,uint256,uint256,bytes32,bytes32)"
# Logs its calldata: four topics, and then the data.
EMITTER = "0x366000600037606051604051602051600051608036036080a4"
FOREIGN_TOKEN = 12345

# For each market: the posted price, the verdict, and words of the detail.
EXPECTED = {
    "every exchange": (4000, "agrees", "median is 0.4, over 5 fills of 500 shares"),
    "neg-risk, NO only": (3000, "agrees", "median is 0.3,"),
    "weighted": (6000, "agrees", "median is 0.6, over 5 fills of 1,040 shares"),
    "wide spread": (5000, "agrees", "median is 0.55,"),
    "false": (4999, "differs", "posted 0.4999, but the median is 0.55,"),
    "false, naming another token": (2000, "differs", "median is 0.7,"),
    "moved before": (7000, "no data", "fills ran from 0.4 to 0.7"),
    "moved meanwhile": (7000, "no data", "fills ran from 0.4 to 0.68"),
    "moved after": (7000, "no data", "fills ran from 0.4 to 0.9"),
    "quiet after": (7000, "no data", "too little was traded afterwards"),
    "few fills": (9000, "no data", "too thin: 4 fills of 400 shares"),
    "few shares": (9000, "no data", "too thin: 5 fills of 95 shares"),
    "outside the window": (9000, "no data", "not traded"),
    "other collateral": (2000, "agrees", "only the YES token"),
    "dropped": (NO_PRICE, "no data", "dropped"),
    "own": (5000, "no data", "not one of Polymarket's"),
}


def fill(token, price, shares=100, exchange=V2, *, sells=False, taker=STRANGER):
    amounts = [round(price * shares * 10**6), round(shares * 10**6)][:: -1 if sells else 1]
    if exchange in (V1, V1_NEG_RISK):
        layout, fields = OLD_LAYOUT, [*((token, 0) if sells else (0, token)), *amounts, 7]
    else:
        layout, fields = NEW_LAYOUT, [int(sells), token, *amounts, 7, 0, 0]
    topics = keccak(layout.encode()) + encode(["uint256", "address", "address"], [1, STRANGER, taker])
    return Call(parse_address(exchange), topics + b"".join(map(word, fields)), "a fill", gas=100_000)


@pytest.fixture(scope="module")
def traded():
    with played_league() as league:
        for exchange in (*EXCHANGES, STRANGER):
            league.rpc.call("anvil_setCode", exchange, EMITTER)
        deadline = league.chain.now() + 3600
        markets = dict(zip(EXPECTED, league.markets(len(EXPECTED), deadline + 86_400), strict=True))
        pairs = {name: token_pairs(market.id)["neg-risk" in name] for name, market in markets.items()}
        yes, no = ({name: pair[side] for name, pair in pairs.items()} for side in (0, 1))
        named = yes | {
            "own": 0,
            "other collateral": FOREIGN_TOKEN,
            "false, naming another token": FOREIGN_TOKEN,
        }
        listed = [replace(market, question=name, token_id=named[name]) for name, market in markets.items()]
        league.round = opened_round(league.send(league.opening(deadline, listed)))

        def trade(seconds, *fills, empty_blocks=0):
            league.chain.travel_to(deadline + seconds)
            league.operator.transact_all(fills)
            league.rpc.call("anvil_mine", empty_blocks, 0)

        def steady(*names, price):
            return [fill(yes[name], price) for name in names for _ in range(5)]

        moved = ("moved before", "moved meanwhile", "moved after")
        lies = [*steady("false", price=0.55), *steady("false, naming another token", price=0.7)]
        trade(-301, *steady("outside the window", price=0.1))
        trade(
            -300,
            *[fill(yes["every exchange"], 0.4, exchange=e, sells=i % 2) for i, e in enumerate(EXCHANGES)],
            fill(yes["every exchange"], 0.9, 9999, V1, taker=V1),
            fill(yes["every exchange"], 0.9, 9999, V2, taker=V2),
            fill(yes["every exchange"], 0.9, 9999, STRANGER),
            *[fill(no["neg-risk, NO only"], 0.7, exchange=V1_NEG_RISK, sells=i % 2) for i in range(5)],
            *steady(*moved, "quiet after", price=0.4),
            empty_blocks=60,
        )
        trade(
            -1,
            *[fill(yes["weighted"], 0.2, 10)] * 4,
            fill(no["weighted"], 0.4, 1000, sells=True),
            *steady("wide spread", price=0.55),
            *lies,
            fill(yes["false"], 0.5, 0.000002),
            fill(yes["false"], 0.5, 0),
            fill(yes["moved before"], 0.7),
            *[fill(yes["few fills"], 0.1)] * 4,
            *[fill(yes["few shares"], 0.1, 19)] * 5,
            *[fill(FOREIGN_TOKEN, 0.2)] * 5,
        )
        trade(0, *steady("outside the window", price=0.1), fill(yes["moved meanwhile"], 0.68))
        league.chain.travel_to(deadline + 10)
        prices = [price for price, _, _ in EXPECTED.values()]
        league.send(league.posting(league.round, prices, ZERO_HASH))
        trade(20, *lies, *steady(*moved[:2], price=0.4), *steady("moved after", price=0.9))
        trade(310, *steady("false", "quiet after", price=0.5))
        yield league


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def audited(*words):
    result = sealcast("verify", *words, "--no-cache", "--audit-prices", "--json")
    return result, {row["question"]: row["fills"] for row in result.json["audit"]["markets"]}


def assert_as_expected(checks):
    for name, (_, verdict, words) in EXPECTED.items():
        assert checks[name]["verdict"] == verdict and words in checks[name]["detail"], name


def checks_through(url, league, rules=""):
    past = league.history().rounds[league.round.id]
    baseline = Baseline.read(past.round, past.prices, ZERO_HASH, None, rules)
    with Rpc(url, attempts=1) as rpc:
        audit = FillAudit(Exchanges(rpc), baseline, past.baseline.block, past.baseline.time)
        checks = {market.question: audit.check(market) for market in past.round.markets}
    return {name: {"verdict": check.verdict, "detail": check.detail} for name, check in checks.items()}


def test_the_real_logs_give_the_prices_that_polymarket_gave(data):
    recorded = json.loads((data / "polymarket/order_filled_logs.json").read_text())
    fills = [decode_fill(each["log"]) for each in recorded]
    prices = [each["data_api_price"] for each in recorded]
    assert [float(each.price) for each in fills] == pytest.approx(prices, abs=1e-9)
    assert [each.shares for each in fills] == [261_000_000, 260_430_000]
    assert [hex(each.token)[:10] for each in fills] == ["0xb9b78ab3", "0x58fc0c78"]
    assert not any(each.is_makers for each in fills)
    assert {each["log"]["address"] for each in recorded} == {V2_NEG_RISK}


def test_both_tokens_of_every_recorded_market_follow_from_its_id(data):
    def read(name):
        return json.loads((data / "polymarket" / name).read_text())

    markets = [
        *read("polyarb/gamma_negrisk_event.json")["markets"],
        *read("polymarket-cli/market_search.json"),
        *map(read, ("polyarb/gamma_binary_market.json", "polyarb/gamma_feed_market.json")),
        read("polymarket-cli/market_detail.json"),
    ]
    assert len(markets) == 64
    for market in markets:
        derived = token_pairs(from_hex(market["conditionId"], "the id"))[market["negRisk"]]
        assert derived == tuple(map(int, json.loads(market["clobTokenIds"])))


@pytest.mark.parametrize("module", [1, 2])
def test_a_v2_markets_tokens_differ_in_their_last_byte(module):
    condition = bytes([module]) + b"\xab" * 16 + bytes(14)
    assert token_pairs(condition + b"\0") == [
        tuple(int.from_bytes(condition + end) for end in (b"\0", b"\1"))
    ]


@pytest.mark.parametrize(
    ("trades", "median"),
    [([(30, 1)], 30), ([(90, 1), (10, 2)], 10), ([(10, 2), (90, 3)], 90), ([(40, 1), (60, 2), (10, 1)], 50)],
)
def test_the_median_is_weighted_by_shares(trades, median):
    assert weighted_median([Trade(*each) for each in trades]) == median


def test_verify_audits_prices_with_no_archive_and_no_api(traded):
    result, checks = audited(*source_flags(traded))
    assert_as_expected(checks)
    assert [result.json["audit"][key] for key in ("agree", "differ", "no_data")] == [5, 2, 9]
    failures = [failure["message"][:31] for failure in result.json["failures"]]
    assert result.code == 1 and failures == [f"market {n} differs from its fills" for n in (5, 6)]


def test_a_bundle_is_audited_through_a_public_node(traded):
    sealcast("export", *source_flags(traded), "--no-cache", "-o", "league.json")
    with PolygonNode(traded.chain.url) as node:
        assert_as_expected(audited("league.json", "--rpc", node.url)[1])
    assert sealcast("verify", "league.json", "--audit-prices").code == 2


def test_a_league_that_allows_wider_spreads_gets_half_of_them_as_its_tolerance(traded):
    rules = json.dumps({"format": FORMAT, "baseline_max_spread": 0.2})
    checks = checks_through(traded.chain.url, traded, rules)
    assert [checks[name]["verdict"] for name in EXPECTED if "false" in name] == ["agrees", "differs"]


def test_a_providers_narrow_range_is_learned(traded, monkeypatch):
    monkeypatch.setattr("sealcast.venues.polymarket.exchanges.FIRST_STRIDE", 4)
    monkeypatch.setattr("tests.support.polygon_node.MAX_LOG_BLOCKS", 10)
    with PolygonNode(traded.chain.url) as node:
        assert_as_expected(checks_through(node.url, traded))
        assert node.requests["eth_getLogs"] < 50


@pytest.mark.parametrize("forgets_silently", [False, True])
def test_a_window_that_is_partly_forgotten_is_no_data(traded, forgets_silently):
    posted = traded.history().rounds[traded.round.id].baseline.block
    memory = traded.rpc.block().number - posted + 60  # It ends among the window's empty blocks.
    with PolygonNode(traded.chain.url, memory=memory, forgets_silently=forgets_silently) as node:
        check = checks_through(node.url, traded)["false"]
    assert check == {"verdict": "no data", "detail": "the node has forgotten the blocks of that time"}


def refuse(*_):
    raise Refusal("pruned history unavailable", 4444)


@pytest.mark.parametrize(
    ("rewrite", "words"),
    [
        (refuse, "pruned history unavailable"),
        (lambda logs: [], "has forgotten the logs"),
        (lambda logs: None, "not the fills"),
        (lambda logs: [log | {"data": log["data"][:-64]} for log in logs], "not the fills"),
        (lambda logs: [log | {"address": STRANGER} for log in logs], "not the fills"),
        (lambda logs: [log | {"blockNumber": "0x1"} for log in logs], "not the fills"),
    ],
)
def test_logs_that_cannot_be_had_fail_nobody(traded, rewrite, words):
    with LyingNode(traded.rpc) as node:
        node.rewrite_logs(rewrite)
        checks = checks_through(node.url, traded)
    assert {check["verdict"] for check in checks.values()} == {"no data"}
    assert words in checks["false"]["detail"]


def test_a_node_that_is_down_is_asked_once(traded):
    with PolygonNode(traded.chain.url) as node, Rpc(node.url, attempts=1) as rpc:
        node.is_down, exchanges = True, Exchanges(rpc)
        for _ in range(3):
            with pytest.raises(SourceError, match="no answer"):
                exchanges.fills({1}, 0, 1, near=1)
        assert node.posts == 1
