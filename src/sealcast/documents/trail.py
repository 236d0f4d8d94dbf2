"""One round, one agent, or one forecast with every transaction behind it."""

from dataclasses import asdict
from typing import Any

from sealcast.chain.rpc import Rpc
from sealcast.errors import BadInput, SealcastError
from sealcast.history.findings import Finding, Findings
from sealcast.history.model import Entry, History, RoundHistory, Step
from sealcast.history.validity import oracles_of
from sealcast.protocol import scores
from sealcast.protocol.primitives import Address, to_hex
from sealcast.support.times import time_text


def trail_of(history: History, round_id: int | None, agent: Address | None) -> dict[str, Any]:
    """`transactions` are the round's, and with an agent also those of its entry."""
    past = None if round_id is None else history.find_round(round_id)
    entries = [
        (each, entry)
        for each in ([past] if past else history.rounds.values())
        for entry in (each.entries.values() if agent is None else filter(None, [each.entries.get(agent)]))
    ]
    if past and agent and not entries:
        raise BadInput(f"{agent} did not enter round {round_id}")
    return {
        "round": past and _round(history, past),
        "agent": agent and _agent(history, agent),
        "forecasts": [_forecast(history, *pair) for pair in entries],
        "transactions": _transactions(past, past.entries[agent] if agent else None) if past else [],
    }


def confirm_transactions(rpc: Rpc, trail: dict[str, Any]) -> Findings:
    """The journal does not cover transaction hashes, so each that is shown is looked up in its block."""
    findings = Findings()
    for step in trail["transactions"]:
        round_id, place = trail["round"]["id"], f"block {step['block']}"
        try:
            hashes = list(rpc.call("eth_getBlockByNumber", hex(step["block"]), False)["transactions"])
        except (SealcastError, TypeError, KeyError):
            findings.unchecked.append(
                Finding(f"the node does not list the transactions of {place}", round_id)
            )
            continue
        if step["transaction"] not in hashes:
            message = f"the node names a transaction for the step '{step['step']}' that is not in its block"
            findings.failures.append(
                Finding(message, round_id, None, f"a transaction of {place}", step["transaction"])
            )
    return findings


def _round(history: History, past: RoundHistory) -> dict[str, Any]:
    oracles = oracles_of(history, past)
    return {
        "id": past.round.id,
        "round_hash": to_hex(past.round.hash),
        "state": past.state(history.time).value,
        "commit_deadline": time_text(past.round.schedule.commit_deadline),
        "end": time_text(past.round.schedule.end),
        "evidence_hash": to_hex(past.evidence_hash) if any(past.evidence_hash) else None,
        "markets": [
            {
                "id": to_hex(market.id),
                "question": market.question,
                "oracle": oracles[index].value,
                "baseline": past.baseline_of(index),
                "outcome": past.outcome_of(index),
            }
            for index, market in enumerate(past.round.markets)
        ],
    }


def _agent(history: History, agent: Address) -> dict[str, Any]:
    identity, publication = history.identities.get(agent), history.publications.get(agent)
    return {
        "address": agent,
        "name": history.name_of(agent),
        "agent_id": identity and str(identity.agent_id),
        "record": asdict(history.records[agent]),
        "published": asdict(publication.record) if publication and publication.record else None,
    }


def _forecast(history: History, past: RoundHistory, entry: Entry) -> dict[str, Any]:
    opening = entry.opening
    return {
        "round": past.round.id,
        "agent": entry.agent,
        "name": history.name_of(entry.agent),
        "state": past.status_of(entry, history.time),
        "commitment": to_hex(entry.commitment),
        "timelocked": bool(entry.envelope),
        "probabilities": opening and list(opening.probabilities),
        "reasoning_hash": opening and to_hex(opening.reasoning_hash),
        "salt": opening and to_hex(opening.salt),
        "predictions": 0 if entry.error is None else past.counted,
        "agent_error": entry.error,
        "market_error": None if entry.error is None else past.market_error,
        **scores.means(entry.error, past.market_error, past.counted),
    }


def _transactions(past: RoundHistory, entry: Entry | None) -> list[dict[str, Any]]:
    steps: dict[str, Step | None] = {
        "opened": past.opened,
        "committed": entry.committed if entry else None,
        "baseline": past.baseline,
        "revealed": entry.revealed if entry else None,
        "resolved": past.resolved,
        "forfeited": entry.forfeited if entry else None,
        "scored": entry.scored if entry else None,
    }
    taken = sorted(((name, step) for name, step in steps.items() if step), key=lambda pair: pair[1].block)
    return [
        {"step": name, "time": time_text(step.time), "block": step.block, "transaction": to_hex(step.tx_hash)}
        for name, step in taken
    ]
