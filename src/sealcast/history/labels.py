"""The labels that every surface shows beside a league's numbers."""

from collections import Counter

from sealcast.chain.oracles import OracleKind, oracle_kind
from sealcast.history.model import History, RoundHistory
from sealcast.protocol.types import LeagueKind

MEANINGS = {
    "simulated": "The markets, prices and outcomes are simulated.",
    "retrospective": "Past markets were replayed, so the outcomes were known before any entry was made.",
    "operator-resolved": "The league's own operator decides outcomes.",
}


def labels_of(history: History) -> tuple[str, ...]:
    kind = history.league.terms.kind
    applies = {
        "simulated": kind is LeagueKind.SIMULATED,
        "retrospective": kind is LeagueKind.RETROSPECTIVE,
        "operator-resolved": oracle_counts(history)[OracleKind.OPERATOR] > 0,
    }
    return tuple(label for label in MEANINGS if applies[label])


def oracles_of(history: History, past: RoundHistory) -> list[OracleKind]:
    operator, chain_id = history.league.operator, history.domain.chain_id
    return [oracle_kind(market, operator, chain_id) for market in past.round.markets]


def oracle_counts(history: History) -> Counter[OracleKind]:
    return Counter(kind for past in history.rounds.values() for kind in oracles_of(history, past))
