"""Live paper accounts under `up` and `dev`, as an agent, an assistant and a visitor meet them."""

import asyncio
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest
from mcp import Client as McpClient

from sealcast import PaperAccount
from sealcast.agents.client import Client
from sealcast.agents.mcp import build_server
from sealcast.league.folder import read_folder
from sealcast.league.hosted import hosted_league
from sealcast.league.parts import accounts as paper_accounts
from sealcast.protocol.primitives import to_hex
from sealcast.sandbox.dev import dev_league
from sealcast.support.service import listen
from tests.compat.world import python_blocks
from tests.support.cli import sealcast
from tests.support.league import address, key_of
from tests.support.waiting import eventually


@pytest.fixture(autouse=True)
def as_agent(tmp_path, monkeypatch):
    for name in ("SEALCAST_RPC", "SEALCAST_RELAYER", "SEALCAST_KEYSTORE_PASSWORD", "SEALCAST_DATABASE"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("SEALCAST_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("SEALCAST_PRIVATE_KEY", key_of("ada").hex())
    monkeypatch.chdir(tmp_path)


def ok(*words):
    result = sealcast(*words, "--json")
    assert result.code == 0, result.err
    return result.json


@contextmanager
def up(folder):
    with listen() as listener, hosted_league(read_folder(folder), listener) as league:
        yield league.ready.url


def test_up_runs_accounts_when_the_config_asks_and_keeps_them(monkeypatch):
    monkeypatch.setattr(paper_accounts, "MIN_GAP", 1)
    ok("init", "club")
    folder = Path("club").resolve()
    config = folder / "league.toml"
    config.write_text(config.read_text().replace("[paper]\nenabled = false", "[paper]\nenabled = true"))
    with up(folder) as url:
        ok("agent", "init", url)
        assert ok("paper", "order", "buy", "ETH", "1", "--wait")["event"]["outcome"] == "filled"
        cash = ok("paper", "account")["cash"]
    with up(folder) as url:
        assert ok("paper", "account", "--url", url)["cash"] == cash
        check = ok("paper", "verify", url)
        assert check["receipts"] == 1 and "a node that the server itself chose" in check["notes"][-1]


def test_dev_trades_simulated_prices_and_markets_and_shows_them(capsys):
    with dev_league(4, 1, listen(), listen()) as dev, PaperAccount() as account, Client.connect() as agent:

        async def talk():
            order = {"id": "a", "action": "short", "symbol": "ETH", "size": 100, "reason": "<b>too dear</b>"}
            async with McpClient(build_server(Client.connect)) as assistant:
                calls = [("paper_order", order)] * 2 + [("paper_account", {}), ("paper_board", {})]
                calls.append(("paper_quote", {"action": "buy", "symbol": "DOGE", "size": 1}))
                return [await assistant.call_tool(*call) for call in calls]

        first, again, statement, board, refused = asyncio.run(talk())
        assert first.structured_content == again.structured_content and not first.is_error
        assert statement.structured_content["address"] == address("ada")
        assert board.structured_content["chainlink_prices"] is False
        assert refused.is_error and "the coins are BTC, ETH" in refused.content[0].text

        market = to_hex(agent.rounds()[0].served.round.markets[0].id)
        assert account.wait(account.order("yes", market, 10)).outcome == "filled"
        eventually(lambda: len(account.statement().positions) == 2 and account.board().agents)
        assert ok("paper", "verify", dev.dashboard)["receipts"] == 2

        def page(path):
            return httpx.get(dev.dashboard + path, trust_env=False, timeout=60).text

        assert "Not Chainlink" in page("/paper/accounts") and address("ada") in page("/paper/accounts")
        assert (
            "(simulated order book)"
            in page(f"/paper/accounts/{address('ada')}").partition("Latest events")[2]
        )
        assert "&lt;b&gt;too dear" in page(f"/paper/accounts/{address('ada')}")
        assert "1x leverage" in page(f"/paper/accounts/{address('ada')}")
        eventually(lambda: "Live accounts" in page("/paper"))

        [example] = python_blocks(Path(__file__).parents[2] / "docs/paper-accounts.md")
        exec(example, {})
        assert capsys.readouterr().out.startswith("filled 49")
