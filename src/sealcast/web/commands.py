"""The commands that pages offer for copying. No text from the chain goes into one.

Where a command needs something that only the visitor has, it reads a shell variable. Until that is set, the
shell refuses the command and says what to set.
"""

import shlex
from collections.abc import Mapping
from typing import Any

from sealcast.agents.entry.running_dev import find_dev
from sealcast.chain.networks import LOCAL_CHAIN_ID
from sealcast.paper.runs.record import Record
from sealcast.support.fetching import host_of
from sealcast.web.dashboard import DashboardSettings
from sealcast.web.links import record_name

League = Mapping[str, Any]

MCP_REQUIREMENT = "mcp>=2"
AGENT_SOURCE = '''\
from sealcast import Forecast

def forecast(markets):
    """One probability from 0 to 1 for each market, and why."""
    prices = [0.5 if market.price is None else market.price for market in markets]
    return Forecast(prices, reasoning="I see no reason to doubt the prices.")
'''
# The examples are in a clone of the repository.
SERVE_RUNS = "sealcast paper run examples/paper/spec.toml\nsealcast serve --runs sealcast-out/paper"


def has_chain(settings: DashboardSettings, league: League) -> bool:
    """A local chain ends with the program that ran it, and leaves only its bundle."""
    return not settings.bundle or league["chain_id"] != LOCAL_CHAIN_ID or bool(settings.public_rpc)


def verify(settings: DashboardSettings, league: League, *words: str) -> str:
    source = settings.bundle_name if settings.bundle else _chain(settings, league)
    return " ".join(("sealcast verify", source, *words))


def reputation(settings: DashboardSettings, league: League, agent: str) -> str | None:
    """None if there is no registry left to read."""
    return f"sealcast reputation {agent} {_chain(settings, league)}" if has_chain(settings, league) else None


def for_verifiers(settings: DashboardSettings, league: League) -> dict[str, str | None]:
    offline = f"sealcast verify {settings.bundle_name}"
    return {
        "repeat": verify(settings, league),
        "offline": offline,
        "tied": f"{offline} --rpc {_rpc(settings, league)}" if has_chain(settings, league) else None,
        "export": f"sealcast export {_chain(settings, league)} --out {settings.bundle_name}",
    }


def for_agents(settings: DashboardSettings, league: League | None) -> dict[str, str | None]:
    """With no league, they are for the one that `sealcast dev` starts."""
    commands: dict[str, str | None] = {
        "dev": "sealcast dev",
        "init": "sealcast agent init",
        "register": f"sealcast agent register {_asked('AGENT_NAME', 'set it to the name that you want')}",
        # -C keeps the shell from replacing a file of that name.
        "write": f"(set -C; cat > my_agent.py) <<'END'\n{AGENT_SOURCE}END",
        "run": "sealcast agent run my_agent:forecast --once",
        "next": "sealcast dev next",
        "rounds": "sealcast agent rounds",
        "status": "sealcast agent status",
        "install_mcp": f"pip install {shlex.quote(MCP_REQUIREMENT)}",
        "mcp": "sealcast mcp",
    }
    if league is None:
        return commands
    relayer = _given_or_asked(settings.relayer, "SEALCAST_RELAYER", "set it to the relayer of the league")
    node = f" --rpc {_rpc(settings, league)}" if settings.public_rpc else ""
    is_dev = settings.public_rpc and find_dev(settings.public_rpc)
    query = f"/v1/rounds?state=open&league={league['id']}"
    rounds = shlex.quote(settings.relayer + query) if settings.relayer else relayer + shlex.quote(query)
    where = shlex.quote(settings.url) if settings.url else f"--relayer {relayer}{node} {_league(league)}"
    if settings.members:
        where = _asked("INVITATION", "set it to the link that you were sent") + " --bot"
    return commands | {
        "init": f"sealcast agent init {where}",
        "next": f"sealcast dev next{node}" if is_dev else None,
        "http": f"curl {rounds}",
    }


def for_traders(settings: DashboardSettings) -> dict[str, str]:
    dev = find_dev(settings.public_rpc) if settings.public_rpc else None
    known = settings.url or (dev[0].dashboard if dev else None)
    url = _given_or_asked(known, "URL", "set it to the address of this site")
    node = _own_node(settings.accounts.terms.chain_id) if settings.accounts else ""
    return {
        "order": f"sealcast paper order buy BTC 0.1 --wait --url {url}",
        "verify": f"sealcast paper verify {url}{node}",
    }


def verify_run(record: Record) -> str:
    bars = _asked("BARS", "set it to your copy of the bars")
    code = _asked("CODE", "set it to the folder of the code, if you trust that")
    command = f"sealcast paper verify {record_name(record.id)} --bars {bars}"
    return f"{command} --run-code --code {code}" if record.run.strategy.kind == "code" else command


def _league(league: League) -> str:
    return f"--arena {league['arena']} --league {league['id']}"


def _chain(settings: DashboardSettings, league: League) -> str:
    if settings.url:
        return shlex.quote(settings.url) + _own_node(league["chain_id"])
    return f"--rpc {_rpc(settings, league)} {_league(league)}"


def _rpc(settings: DashboardSettings, league: League) -> str:
    """On a public chain, the node at the league's own address proves nothing, so it is not offered."""
    is_leagues = (
        settings.url and settings.public_rpc and host_of(settings.public_rpc) == host_of(settings.url)
    )
    node = None if is_leagues and league["chain_id"] != LOCAL_CHAIN_ID else settings.public_rpc
    return shlex.quote(node) if node else _asked_node(league["chain_id"])


def _own_node(chain_id: int) -> str:
    return "" if chain_id == LOCAL_CHAIN_ID else f" --rpc {_asked_node(chain_id)}"


def _asked_node(chain_id: int) -> str:
    return _asked("SEALCAST_RPC", f"set it to a node of chain {chain_id}")


def _given_or_asked(value: str | None, variable: str, advice: str) -> str:
    return shlex.quote(value) if value else _asked(variable, advice)


def _asked(variable: str, advice: str) -> str:
    return f'"${{{variable}:?{advice}}}"'
