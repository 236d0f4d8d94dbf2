"""Loading, empty, failed and changing leagues."""

import json
import re
import threading
from dataclasses import replace

import pytest

from sealcast.agents.forecasters.llm_reasoning import REASONING_FORMAT, REASONING_VERSION
from sealcast.agents.reasons import reasons_by_market
from sealcast.errors import BadInput
from sealcast.history.bundle_file import read_bundle, write_bundle
from sealcast.history.verify import verify_bundle
from sealcast.protocol.primitives import to_hex
from sealcast.protocol.signing import text_hash
from sealcast.support.service import serving
from sealcast.web import dashboard, paper
from sealcast.web.dashboard import DashboardSettings
from tests.support.cli import sealcast
from tests.support.crowd import crowd, dashboard_of
from tests.support.dashboard import REASONING, dashboard_for, served
from tests.support.full_league import rehashed, source_flags
from tests.support.league import address
from tests.support.waiting import eventually

LEAGUE_PAGES = ("/", "/rounds", "/questions", "/verification", "/paper", "/join")


def test_a_slow_first_reading_shows_a_loading_page(shown):
    board = dashboard.Dashboard(DashboardSettings(), lambda: verify_bundle(shown.bundle))
    with served(board) as web:
        reply = web.get("/")
        assert (reply.status_code, reply.headers["retry-after"]) == (503, "2")
        assert "spinner" in reply.text and 'data-reloads="soon"' in reply.text
        assert web.get("/api/v1/status").json()["state"] == "loading"
        board.refresh()
        assert web.get("/").status_code == 200


def test_slow_paper_books_hold_up_no_other_page(monkeypatch):
    release, rank = threading.Event(), paper.league_board
    monkeypatch.setattr(paper, "league_board", lambda *given, **more: release.wait() and rank(*given, **more))
    monkeypatch.setattr(dashboard, "PATIENCE", 0.01)
    with served(dashboard_of(crowd(agents=3, rounds=2))) as web:
        assert "One moment" in web.get("/paper").text
        assert web.get("/").status_code == 200
        release.set()
        eventually(lambda: "agent-2" in web.get("/paper").text)


def test_an_empty_league_has_every_page_and_its_label(league):
    with served(dashboard_for(*source_flags(league), "--no-cache")) as web:
        eventually(lambda: web.get("/").is_success)
        for path in LEAGUE_PAGES:
            reply = eventually(lambda path=path: (reply := web.get(path)).status_code != 503 and reply)
            assert reply.status_code == 200 and "<strong>Retrospective." in reply.text, path
        assert "No round yet" in web.get("/rounds").text


def test_a_live_league_is_followed_and_a_state_never_changes_under_its_reader(league, tmp_path):
    board = dashboard_for(*source_flags(league), "--no-cache")
    round_ = league.open(1)
    league.commit(round_, {"ada": [9000]})
    board.refresh()
    before = board.state()
    league.baseline(round_)
    league.resolve(round_, [True])
    league.settle(round_)
    board.refresh()

    assert before.league.entries(round_.id, 1, 50)["entries"][0]["state"] == "committed"
    assert before.league.round(round_.id)["state"] == "open"
    assert board.state().league.board()["agents"][0]["alpha"] == pytest.approx(0.24)
    assert board.status(before)["version"] != board.status(board.state())["version"]
    sealcast("export", *source_flags(league), "--no-cache", "--out", "exported.json")
    assert board.bundle().content == (tmp_path / "exported.json").read_bytes()
    board.close()


def test_the_clock_alone_voids_a_round(league):
    board, round_ = dashboard_for(*source_flags(league), "--no-cache"), league.open(1)
    league.chain.travel_to(round_.schedule.baseline_deadline - 5)
    board.refresh()
    assert board.state().league.round(round_.id)["next_deadline"]["name"] == "baseline_deadline"
    league.chain.travel_to(round_.schedule.baseline_deadline)
    board.refresh()
    assert board.state().league.round(round_.id)["state"] == "void"
    board.close()


def test_the_nodes_address_is_never_shown(league):
    flags = source_flags(league, f"{league.chain.url}/?key=secret-key")
    with served(dashboard_for(*flags, "--no-cache")) as web:
        eventually(lambda: web.get("/").is_success)
        for path in ("/verification", "/join", "/api/v1/verification", "/api/v1/league"):
            assert "secret-key" not in web.get(path).text
        assert "${SEALCAST_RPC:?" in web.get("/verification").text


@pytest.mark.parametrize(
    ("chain_id", "given", "explorer"),
    [
        (31_337, None, None),
        (137, None, "https://polygonscan.com"),
        (80_002, None, "https://amoy.polygonscan.com"),
        (137, "https://scan.example/", "https://scan.example"),
    ],
)
def test_transactions_link_to_the_block_explorer(chain_id, given, explorer):
    history = crowd(agents=1, rounds=1)
    history = replace(history, domain=replace(history.domain, chain_id=chain_id))
    board = dashboard_of(history)
    board.settings = DashboardSettings(explorer=given)
    transaction = to_hex(history.rounds[1].resolved.tx_hash)
    with served(board) as web:
        for path in ("/rounds/1", "/rounds/1/entries/agent-0"):
            linked = re.findall(f'href="([^"]*)/tx/{transaction}"', web.get(path).text)
            assert set(linked) == ({explorer} if explorer else set()), path


def test_an_explorer_must_be_a_web_address():
    with pytest.raises(BadInput, match="the explorer address"):
        DashboardSettings(explorer="javascript:alert(1)")


@pytest.mark.parametrize("category", ["\xdf\u0301", "\u0130\u0316", "long" * 60], ids=ascii)
def test_every_category_on_offer_leads_to_a_board(category):
    history = crowd(agents=1, rounds=1)
    past = history.rounds[1]
    first, *others = past.round.markets
    round_ = replace(past.round, markets=(replace(first, category=category), *others))
    history.rounds[round_.id] = replace(past, round=round_)
    with served(dashboard_of(history)) as web:
        links = re.findall(r'href="\.(/\?category=[^"]*)"', web.get("/").text)
        assert {web.get(link).status_code for link in links} == {200}


def test_a_bundle_with_a_false_record_is_never_shown_as_verified(shown, tmp_path):
    bundle = read_bundle(shown.bundle)
    results = json.loads(json.dumps(bundle.results))
    results["records"][address("ada")]["forfeits"] = 7
    write_bundle(rehashed(bundle, results=results), forged := tmp_path / "forged.json")

    with served(dashboard_for(forged)) as web:
        for path in (*LEAGUE_PAGES, "/agents/ada", "/rounds/1"):
            text = web.get(path).text
            assert "Verification failed" in text and "✓" not in text, path
        assert address("ada") in web.get("/verification").text
        assert web.get("/api/v1/board").json()["verified"] is False
    result = sealcast("report", forged, "--json")
    assert (result.code, result.json["verified"]) == (1, False)


def test_a_bundle_that_breaks_the_rules_shows_no_figures(shown, tmp_path):
    bundle = read_bundle(shown.bundle)
    write_bundle(rehashed(bundle, logs=bundle.logs[:2] + bundle.logs[3:]), forged := tmp_path / "forged.json")
    with served(dashboard_for(forged)) as web:
        assert web.get("/api/v1/board").status_code == 503
        assert "See what is wrong" in web.get("/").text
        assert "What failed" in web.get("/verification").text
    assert sealcast("report", forged).code == 1
    assert not (tmp_path / "sealcast-out").exists()


@pytest.mark.parametrize(
    ("body", "status"),
    [
        (json.dumps({"reasoning": REASONING}), "matches"),
        (json.dumps({"reasoning": "I knew it all along"}), "altered"),
        (json.dumps({"reasoning": REASONING + " " * 500_000}), "unavailable"),
        (json.dumps({"reasoning": 5}), "unavailable"),
        ("[" * 1000, "unavailable"),
    ],
    ids=["true", "changed", "huge", "no text", "no JSON"],
)
def test_a_relayers_reasoning_is_held_to_its_hash(shown, tmp_path, body, status):
    async def relayer(scope, _, send):
        assert scope["path"] == f"/v1/rounds/1/entries/{address('ada')}/reasoning"
        await send({"type": "http.response.start", "status": 200})
        await send({"type": "http.response.body", "body": body.encode()})

    with serving(relayer) as url:
        board = dashboard_for(shown.bundle, "--relayer", url, "--reasoning", tmp_path)
        reasoning = board.entry(board.state().league, 1, "ada")["reasoning"]
        board.close()
    assert reasoning == {"status": status, "text": REASONING if status == "matches" else None}


def test_a_changed_file_of_reasoning_is_not_shown(shown, tmp_path):
    (tmp_path / to_hex(text_hash(REASONING))).write_text("I knew it all along")
    with served(dashboard_for(shown.bundle, "--reasoning", tmp_path)) as web:
        text = web.get("/rounds/1/entries/ada").text
    assert "does not match the sealed hash" in text and "all along" not in text


def test_an_llm_agents_reasoning_is_shown_market_by_market(league, tmp_path):
    accounts = [{"market": 2, "reasoning": "Polls <lean> no."}, {"market": 1, "failure": "it timed out"}]
    text = json.dumps({"format": REASONING_FORMAT, "version": REASONING_VERSION, "markets": accounts})
    (tmp_path / to_hex(text_hash(text))).write_text(text)
    league.commit(round_ := league.open(2), {"ada": [5000, 1250]}, reasoning_hash=text_hash(text))
    league.baseline(round_)
    league.reveal(round_)
    with served(dashboard_for(*source_flags(league), "--no-cache", "--reasoning", tmp_path)) as web:
        eventually(lambda: web.get("/").is_success)
        page = web.get(f"/rounds/{round_.id}/entries/{address('ada')}").text
        rounds_page = web.get(f"/rounds/{round_.id}").text
    assert re.findall(r"([\d.]+%)</span></h3>\s*<blockquote[^>]*>(.*?)<", page) == [
        ("50%", "The model gave no forecast: it timed out."),
        ("12.5%", "Polls &lt;lean&gt; no."),
    ]
    assert f"On “<bdi>{round_.markets[0].question}</bdi>”" in rounds_page
    assert reasons_by_market(text.replace('"market": 2', '"market": []')) == {}
