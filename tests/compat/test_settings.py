"""Each environment variable, and the config keys that the released files leave out, still take effect.

test_league.py covers SEALCAST_PRIVATE_KEY, SEALCAST_KEYSTORE_PASSWORD, SEALCAST_DATABASE, SEALCAST_HOME and
SEALCAST_RELAYER.
"""

import re
from pathlib import Path

from tests.compat.world import attempt, cheap_keystore, read_json, sealcast


def edit(name, pattern, replacement):
    text, count = re.subn(pattern, replacement, Path(name).read_text())
    assert count
    Path(name).write_text(text)


def test_rpc_takes_several_urls(world):
    urls = f"{world.outside.url}/not-a-node {world.chain.url}"
    assert len(sealcast("league", "list", SEALCAST_RPC=urls)["leagues"]) == 2


def test_cache_and_xdg_cache_home(world):
    words = ("verify", *world.node, "--league", 1)
    sealcast(*words, SEALCAST_CACHE=Path.cwd() / "chosen")
    assert list(Path("chosen/logs").iterdir())
    sealcast(*words, SEALCAST_CACHE="", XDG_CACHE_HOME=Path.cwd() / "xdg")
    assert list(Path("xdg/sealcast/logs").iterdir())


def test_gamma_and_clob_urls(world):
    edit("listed.toml", r"(gamma|clob)_url = .*", "")
    urls = {"SEALCAST_GAMMA_URL": world.outside.url, "SEALCAST_CLOB_URL": world.outside.url}
    plan = sealcast("round", "open", "--config", "listed.toml", "--dry-run", key="operator", **urls)
    assert [market["price"] for market in plan["markets"] if market["selected"]] == [0.4, 0.4]


def test_webhook(world):
    Path("own.toml").write_text(Path("own.toml").read_text() + "[alerts]\nmin_balance = 2_000_000\n")
    hook = f"{world.outside.url}/hook"
    attempt("operator", "run", "own.toml", "--once", key="operator", SEALCAST_WEBHOOK=hook)
    assert ("/hook", "low-balance") in [(path, body["alert"]) for path, body in world.outside.posted]


def test_program(world):
    Path("sealcast-deployment.json").unlink()
    code, _, err = attempt("league", "list", *world.node, SEALCAST_PROGRAM="scripts/run")
    assert code == 2 and "`scripts/run " in err


def test_a_config_names_its_keystore_arena_and_league(world):
    Path("key.json").write_text(cheap_keystore("operator"))
    arena = read_json("sealcast-deployment.json")["arena"]
    Path("sealcast-deployment.json").unlink()
    edit("listed.toml", "deployment = .*", f'arena = "{arena}"\nkeystore = "key.json"')
    edit("listed.toml", "name = .*", "id = 2")
    assert sealcast("operator", "run", "listed.toml", "--once")["league_id"] == 2
