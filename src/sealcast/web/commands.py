"""The commands that pages offer for copying. No text from the chain goes into one."""

import shlex
from collections.abc import Mapping
from typing import Any

from sealcast.web.dashboard import DashboardSettings

League = Mapping[str, Any]

_UNKNOWN_RPC = '"$SEALCAST_RPC"'
_UNKNOWN_RELAYER = '"$SEALCAST_RELAYER"'
AGENT_SOURCE = '''\
def forecast(markets):
    """One probability from 0 to 1 for each market."""
    return [0.5 if market.price is None else market.price for market in markets]
'''


def verify(settings: DashboardSettings, league: League, *words: str) -> str:
    return " ".join(("sealcast verify", _source(settings, league), *words))


def reputation(settings: DashboardSettings, league: League, agent: str) -> str:
    return f"sealcast reputation {agent} {_chain(settings, league)}"


def for_verifiers(settings: DashboardSettings, league: League) -> dict[str, str]:
    return {
        "repeat": verify(settings, league),
        "offline": f"sealcast verify {settings.bundle_name}",
        "tied": f"sealcast verify {settings.bundle_name} --rpc {_rpc(settings)}",
        "export": f"sealcast export {_chain(settings, league)} --out {settings.bundle_name}",
    }


def for_agents(settings: DashboardSettings, league: League | None) -> dict[str, str]:
    """With no league, they are for the one that `sealcast dev` starts."""
    relayer = shlex.quote(settings.relayer) if settings.relayer else _UNKNOWN_RELAYER
    node = f" --rpc {_rpc(settings)}" if settings.public_rpc else ""
    where = f" --relayer {relayer}{node} --arena {league['arena']} --league {league['id']}" if league else ""
    query = f"/v1/rounds?state=open&league={league['id']}" if league else ""
    rounds_url = shlex.quote(settings.relayer + query) if settings.relayer else f'"$SEALCAST_RELAYER{query}"'
    return {
        "init": f"sealcast agent init{where}",
        "register": "sealcast agent register my-agent",
        "write": f"cat > my_agent.py <<'END'\n{AGENT_SOURCE}END",
        "run": "sealcast agent run my_agent:forecast --once",
        "rounds": "sealcast agent rounds",
        "status": "sealcast agent status",
        "mcp": "sealcast mcp",
        "http": f"curl {rounds_url}",
        "dev": "sealcast dev",
    }


def serve_runs(settings: DashboardSettings) -> str:
    bundle = f" {settings.bundle_name}" if settings.bundle else ""
    return f"sealcast paper run examples/paper/spec.toml\nsealcast serve{bundle} --runs sealcast-out/paper"


def verify_run(record: str) -> str:
    return f"sealcast paper verify {shlex.quote(f'./{record}')}"


def _source(settings: DashboardSettings, league: League) -> str:
    return settings.bundle_name if settings.bundle else _chain(settings, league)


def _chain(settings: DashboardSettings, league: League) -> str:
    return f"--rpc {_rpc(settings)} --arena {league['arena']} --league {league['id']}"


def _rpc(settings: DashboardSettings) -> str:
    return shlex.quote(settings.public_rpc) if settings.public_rpc else _UNKNOWN_RPC
