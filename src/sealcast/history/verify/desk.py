"""Says who stands behind a league whose operator is a Desk contract."""

from dataclasses import asdict
from typing import Any

from sealcast.chain.rpc import Rpc
from sealcast.contracts.desk import Desk
from sealcast.history.findings import Finding, Findings
from sealcast.history.model import History
from sealcast.support.text import shorten


def describe_desk(rpc: Rpc, history: History) -> tuple[dict[str, Any] | None, Findings]:
    """None for any other operator.

    Its creation needs no proof: whatever its storage holds, it can do only what a plain key could.
    """
    if not (desk := Desk.at(rpc, history.league.operator)):
        return None, Findings()
    owner, keys, successor = desk.owner(), desk.allowed_keys(), desk.successor()
    notes = [
        f"the operator is a released Desk contract, owned by {owner} and run by {', '.join(keys) or 'no key'}"
    ]
    if successor:
        notes.append(
            f"its owner names a successor: league {successor.league_id} of {successor.arena} "
            f"on chain {successor.chain_id}, at {shorten(successor.url, 200)}"
        )
    facts = {"owner": owner, "keys": keys, "successor": successor and asdict(successor)}
    return facts, Findings(notes=[*map(Finding, notes)])
