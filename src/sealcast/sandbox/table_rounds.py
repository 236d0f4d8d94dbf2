"""A table of forecasts as past rounds."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime

from sealcast.protocol.primitives import keccak
from sealcast.protocol.questions import (
    QuestionKind,
    even_odds_of,
    labelled,
    leg_question,
    option_outcomes,
    threshold_outcomes,
)
from sealcast.protocol.scores import to_basis_points
from sealcast.protocol.types import CERTAIN, Market
from sealcast.scoring.forecasts import Forecast, ForecastTable, Outcome
from sealcast.scoring.ranking import Baseline
from sealcast.support.text import shorten
from sealcast.venues.past import LeftOut, PastMarket, PastRound
from sealcast.venues.polymarket.listing import MAX_LABEL, MAX_QUESTION

# A market, with the first of its rows.
_Leg = tuple[Forecast, PastMarket]


def table_rounds(table: ForecastTable, left_out: LeftOut) -> Iterator[PastRound]:
    left_out.notes += table.notes
    rounds = defaultdict[str, dict[str, _Leg]](dict)
    forecasters = defaultdict[str, dict[str, str]](dict)
    namesakes = defaultdict[str, dict[str, int]](dict)
    for row in table:
        if not row.outcome.is_scored or row.market_price is None:
            left_out.counts["rows whose outcome is pending or void"] += 1
            continue
        legs = rounds[row.round]
        _, past = legs.get(row.condition_id) or legs.setdefault(row.condition_id, (row, _market(row)))
        if to_basis_points(row.market_price) / CERTAIN != past.market.price:
            left_out.counts[
                "prices that differ from the first for their market, as a round has one baseline"
            ] += 1
        if row.forecast is None:
            left_out.counts["forfeited forecasts"] += 1
            continue
        addresses = namesakes[row.forecaster]
        is_namesake = addresses.setdefault(row.address, len(addresses)) > 0
        name = row.address if is_namesake and row.address else row.forecaster
        forecasters[row.round][name] = ""
        if row.answered is not False:
            past.answers[name] = float(row.forecast)

    is_priced = table.baseline is not Baseline.EVEN_ODDS
    for name, legs in rounds.items():
        questions = defaultdict[tuple[bool, str], list[_Leg]](list)
        for row, past in legs.values():
            questions[bool(row.group), row.group or row.condition_id].append((row, past))
        markets = [past for question in questions.values() for past in _as_question(question)]
        cutoff = min((past.priced_at for past in markets if past.priced_at), default=None)
        yield PastRound(
            name, cutoff, markets if is_priced else _at_even_odds(markets), is_priced, forecasters[name]
        )


def _market(row: Forecast) -> PastMarket:
    assert row.market_price is not None
    event = row.event or row.condition_id
    market = Market(
        id=keccak(row.condition_id.encode()),
        question=shorten(row.question or row.condition_id, MAX_QUESTION),
        end=0,
        category=shorten(row.category, MAX_LABEL),
        event=event if len(event) <= MAX_LABEL else keccak(event.encode()).hex(),
        price=to_basis_points(row.market_price) / CERTAIN,
    )
    return PastMarket(
        market,
        row.outcome is Outcome.YES,
        _seconds(row.forecast_time),
        _seconds(row.resolved_at),
        source_id=row.condition_id,
    )


def _as_question(legs: Sequence[_Leg]) -> list[PastMarket]:
    first, kind = legs[0][0], legs[0][0].kind
    if not first.group:
        return [legs[0][1]]
    # A league's export gives a leg's own question, which ends in its outcome.
    title = (first.question or first.group).removesuffix(leg_question("", _outcomes(first)))
    title, legs = shorten(title, MAX_QUESTION), sorted(legs, key=lambda leg: leg[0].leg_order)
    markets = [
        replace(past.market, question=leg_question(title, _outcomes(row)), outcomes=_outcomes(row))
        for row, past in legs
    ]
    if kind.is_choice and not any(past.happened for _, past in legs):  # The winner's rows may be void.
        kind = QuestionKind.AT_MOST_ONE_OF
    return [
        replace(past, market=market)
        for (_, past), market in zip(legs, labelled(markets, kind, title), strict=True)
    ]


def _outcomes(row: Forecast) -> tuple[str, str]:
    if row.threshold is None:
        return option_outcomes(shorten(row.option, MAX_QUESTION))
    return threshold_outcomes(row.threshold)


def _at_even_odds(markets: Sequence[PastMarket]) -> list[PastMarket]:
    """To the basis point, since that is how a reader of the logs tells that the league has no prices."""
    prices = even_odds_of([past.market for past in markets])
    return [
        replace(past, market=replace(past.market, price=points / CERTAIN))
        for past, points in zip(markets, prices, strict=True)
    ]


def _seconds(moment: datetime | None) -> int | None:
    return int(moment.timestamp()) if moment else None
