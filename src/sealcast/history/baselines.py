"""What each question of a league is scored against: a market, a prior, even odds or a random walk."""

from collections.abc import Sequence

from sealcast.chain.networks import LOCAL_CHAIN_ID
from sealcast.contracts.resolver import OracleKind, copied_kind, oracle_kind
from sealcast.history.model import History, RoundHistory
from sealcast.protocol.questions import even_odds
from sealcast.protocol.types import CERTAIN, LeagueKind, Market
from sealcast.scoring.ranking import Baseline

# Words in the published rules of a league of its operator's own questions, and of a replay with no prices.
OWN_PRIORS = "the operator's priors"
NO_PRICES = "so the baseline is even odds"


def baselines_of(
    history: History, past: RoundHistory, prices: Sequence[int | None] | None = None
) -> list[Baseline]:
    """For each market of the round. `prices`, in basis points, stand in for a baseline not yet posted.

    An operator's question with no known price is MIXED, since it may have a prior or none.
    """
    markets = past.round.markets
    if history.is_autonomous:
        return [Baseline.RANDOM_WALK] * len(markets)
    if _is_played_back(history):
        return [_played_back(history)] * len(markets)
    known: Sequence[int | None] = past.prices or prices or [None] * len(markets)
    kinds = []
    for question in past.questions:
        evens = even_odds(question.kind, len(question.legs))
        posted = zip(known[question.legs.start : question.legs.stop], evens, strict=True)
        is_even = [price == even for price, even in posted if price is not None and price <= CERTAIN]
        if not any(_is_operators(history, markets[index]) for index in question.legs):
            kind = Baseline.MARKET
        else:
            kind = Baseline.MIXED if not is_even else Baseline.EVEN_ODDS if all(is_even) else Baseline.PRIOR
        kinds += [kind] * len(evens)
    return kinds


def known_baselines(history: History, past: RoundHistory) -> list[Baseline | None]:
    return [None if kind is Baseline.MIXED else kind for kind in baselines_of(history, past)]


def baseline_of(history: History) -> Baseline:
    """One name for the whole league."""
    if history.is_autonomous:
        return Baseline.RANDOM_WALK
    if _is_played_back(history):
        return _played_back(history)
    kinds = {kind for past in history.rounds.values() for kind in baselines_of(history, past)}
    if not kinds and OWN_PRIORS not in history.league.terms.rules:
        return Baseline.MARKET
    return Baseline.of(kinds - {Baseline.MIXED})


def _is_operators(history: History, market: Market) -> bool:
    """An unknown oracle may be the operator's second address. Only a local chain has stand-in markets."""
    if history.copies_polygon:
        return copied_kind(market) is OracleKind.UNKNOWN
    chain_id = history.domain.chain_id
    kind = oracle_kind(market, history.league.operator, chain_id)
    return kind is OracleKind.OPERATOR or (kind is OracleKind.UNKNOWN and chain_id != LOCAL_CHAIN_ID)


def _is_played_back(history: History) -> bool:
    """Simulated and past markets have the operator as their oracle, and the league's label says so."""
    terms = history.league.terms
    return terms.kind is not LeagueKind.LIVE and OWN_PRIORS not in terms.rules


def _played_back(history: History) -> Baseline:
    """Such a league has prices throughout or none, so one market that stood at 50% is still a market."""
    return Baseline.EVEN_ODDS if NO_PRICES in history.league.terms.rules else Baseline.MARKET
