"""What the pages say when the node, the league or the bundle goes wrong."""

import re
import threading
from dataclasses import replace

import pytest
from eth_account import Account
from playwright.sync_api import expect

from sealcast.history.bundle import PURPOSE
from sealcast.history.bundle_file import read_bundle, write_bundle
from sealcast.protocol.attestation import sign_hash
from sealcast.protocol.types import LeagueKind
from sealcast.web import dashboard
from tests.support.browser import hurry
from tests.support.cli import sealcast
from tests.support.dashboard import dashboard_for, served
from tests.support.full_league import edited, flip, source_flags
from tests.support.league import PlayedLeague, address, key_of
from tests.support.lying_node import LyingNode, Refusal
from tests.support.waiting import eventually


def refuse(*_):
    raise Refusal("gone", code=-32000)


def honestly(params, honest):
    return honest(*params)


def grade_on(page_text):
    return re.search(r'data-field="grade">(\w)', page_text)[1]


@pytest.mark.parametrize("answered", [["eth_chainId"], ["eth_chainId", "eth_getBlockByNumber"]], ids=len)
def test_a_node_that_answers_only_some_calls_is_an_outage_with_one_grade(league, answered):
    league.play({"ada": [9000]}, [5000], [True])
    with (
        LyingNode(league.rpc) as node,
        served(dashboard_for(*source_flags(league, node.url), "--no-cache")) as web,
    ):
        eventually(lambda: web.get("/").is_success)
        grade = grade_on(web.get("/verification").text)
        node.hooks |= {"*": refuse} | dict.fromkeys(answered, honestly)
        league.open(1)
        eventually(lambda: web.get("/api/v1/status").json()["state"] == "stale")

        page = web.get("/verification").text
        assert grade != grade_on(page) == web.get("/api/v1/verification").json()["validity"]["grade"] == "F"
        assert {row["grade"] for row in web.get("/api/v1/rounds").json()["rounds"]} == {"F"}
        assert "It last passed at block" in page
        node.reset()
        eventually(lambda: web.get("/api/v1/status").json()["state"] == "ready")
        assert grade_on(web.get("/verification").text) == grade


def test_a_node_that_hangs_halfway_through_a_reading_is_an_outage(league, monkeypatch):
    hanging, release = threading.Event(), threading.Event()

    def hang(params, honest):
        hanging.set()
        release.wait(600)
        return honest(*params)

    with (
        LyingNode(league.rpc) as node,
        served(dashboard_for(*source_flags(league, node.url), "--no-cache")) as web,
    ):
        eventually(lambda: web.get("/").is_success)
        node.hooks["eth_call"] = hang
        league.open(1)
        eventually(lambda: web.get("/").is_success and hanging.is_set())
        with monkeypatch.context() as impatient:
            impatient.setattr(dashboard, "OVERDUE", 0)
            assert web.get("/api/v1/status").json()["verdict"] == "unchecked"
        assert "taking too long" in web.get("/verification").text
        release.set()
        eventually(lambda: web.get("/api/v1/board").json()["verified"])


def test_a_node_that_is_stuck_at_an_old_block_is_not_shown_as_current(league):
    # The chain's clock stands still in the past, which only a league of real markets minds.
    real = PlayedLeague(league.chain, league.contracts, kind=LeagueKind.LIVE)
    for played, state in ((league, "ready"), (real, "stale")):
        with served(dashboard_for(*source_flags(played), "--no-cache")) as web:
            page = eventually(lambda web=web: (reply := web.get("/")).is_success and reply.text)
            assert web.get("/api/v1/status").json()["state"] == state
            assert ('id="node-down" class="notice alarm">' in page) == (state == "stale")


def test_an_open_page_gives_up_its_verdict_without_a_reload(page, league):
    with (
        LyingNode(league.rpc) as node,
        served(dashboard_for(*source_flags(league, node.url), "--no-cache")) as web,
    ):
        eventually(lambda: web.get("/").is_success)
        hurry(page)
        page.goto(f"{web.url}/rounds")
        verdict = page.locator("#verdict")
        expect(verdict).to_have_text("✓ Verified", use_inner_text=True)
        node.hooks["*"] = refuse
        expect(verdict).to_have_text("Not verified", use_inner_text=True)
        expect(page.locator("#node-down")).to_be_visible()

        league.open(1)
        node.rewrite_logs(lambda logs: [log | {"data": log["data"][:-2] + "ff"} for log in logs])
        del node.hooks["*"]
        expect(verdict).to_have_text("✕ Failed verification", use_inner_text=True)
        expect(page.get_by_text("Verification failed.")).to_be_visible()
        expect(page.locator("#news")).to_be_hidden()

        page.goto(f"{web.url}/verification")
        node.reset()
        expect(page.locator("h1")).to_have_text("Every number matches the chain.", use_inner_text=True)
        page.goto("about:blank")


def test_a_changed_bundle_keeps_neither_the_genuine_hash_nor_its_signer(shown, tmp_path):
    genuine, signer = read_bundle(shown.bundle), Account.from_key(key_of("signer"))
    genuine = replace(genuine, signature=sign_hash(signer, PURPOSE, genuine.hash))
    changed = replace(genuine, logs=edited(genuine.logs, 1, tx_hash=flip(genuine.logs[1].tx_hash, 0)))
    for bundle, is_genuine in ((genuine, True), (changed, False)):
        write_bundle(bundle, path := tmp_path / f"{is_genuine}.json")
        with served(dashboard_for(path)) as web:
            texts = [web.get("/verification").text, web.get("/api/v1/verification").text]
        for text in (*texts, sealcast("verify", path, "--json").out):
            assert (genuine.hash in text, signer.address in text) == (is_genuine, is_genuine)


def test_a_link_to_a_round_that_is_not_read_yet_loads_once_it_is(page, league):
    board = dashboard_for(*source_flags(league), "--no-cache")
    with served(board, interval=3600) as web:
        eventually(lambda: web.get("/").is_success)
        round_ = league.open(1)
        assert page.goto(f"{web.url}/rounds/{round_.id}").status == 404
        page.trouble.clear()
        expect(page.locator("#message")).to_contain_text("will load by itself")
        board.refresh()
        expect(page.locator("h1")).to_contain_text(f"Round {round_.id}")
        page.goto("about:blank")

        assert "data-reloads" in web.get(f"/rounds/{round_.id}/entries/{address('ada')}").text
        assert "data-reloads" not in web.get("/rounds/0").text
