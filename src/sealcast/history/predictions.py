"""A league's history as the plain table that boards are computed from, and as a tidy CSV.

Only settled entries count, so that every board equals the arena's own records.
"""

from array import array
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from decimal import Decimal
from functools import cache
from itertools import chain, compress, cycle
from typing import TYPE_CHECKING

import numpy as np

from sealcast.history.baselines import baseline_of, baselines_of
from sealcast.history.model import FeedScores, History, RoundHistory
from sealcast.history.packed import unpacked, unpacked_names
from sealcast.history.validity import labels_of
from sealcast.protocol.answered import answered_of
from sealcast.protocol.identity import BLIND
from sealcast.protocol.primitives import Address
from sealcast.protocol.types import CERTAIN, LeagueKind, RoundState
from sealcast.scoring.forecast_table import Forecast, Outcome, forecasts_csv
from sealcast.scoring.later import RevealedLegs, later_scores
from sealcast.scoring.predictions import (
    Answer,
    Codes,
    Entrant,
    Floats,
    LaterScores,
    Predictions,
    Questions,
    category_name,
    encode,
    link_events,
    repeats,
)
from sealcast.scoring.ranking import BASELINES, Baseline
from sealcast.support.times import DAY

if TYPE_CHECKING:
    from sealcast.history.preview import Preview

_RESOLVING_SECONDS = 3 * DAY  # that an honest oracle may take


def league_predictions(history: History, preview: "Preview | None" = None) -> Predictions:
    """Rounds are named by their ids, and markets by theirs in 0x-hex. A `preview` adds only later alpha."""
    entered = [past for past in history.rounds.values() if past.entries]
    places = {agent: place for place, agent in enumerate(history.records)}
    # A slot is one market of one round. Each prediction points at a slot, which holds what all agents share.
    slots = [(past, index) for past in entered for index in range(len(past.round.markets))]
    slot_rows, forecasts, answers = array("i"), array("H"), array("b")
    # For each settled entry: whose it is, whether it is a forfeit, and how many predictions it holds.
    agents, forfeits, widths = array("i"), array("b"), array("i")
    pending, unsettled = Counter[str](), Counter[str]()
    pending_rounds, outcomes, left_out = [], list[Outcome](), Counter[Outcome]()

    for past in entered:
        results = _outcomes(past, history.time)
        counts = tuple(result.is_scored for result in results)
        scored_slots = array("i", compress(range(len(outcomes), len(outcomes) + len(results)), counts))
        size = len(scored_slots)
        outcomes += results
        for result in results:
            left_out[result] += len(past.entries)
        if Outcome.PENDING in results:
            pending_rounds.append(str(past.round.id))
            pending.update(past.entries.keys())
        if not size:
            continue
        settled = [entry for entry in past.entries.values() if entry.is_settled]
        if len(settled) < len(past.entries):
            unsettled.update(agent for agent, entry in past.entries.items() if not entry.is_settled)
            left_out[Outcome.PENDING] += size * (len(past.entries) - len(settled))
        openings = [entry.opening if entry.scored else None for entry in settled]
        agents.extend([places[entry.agent] for entry in settled])
        forfeits.extend([opening is None for opening in openings])
        widths.extend([size] * len(settled))
        slot_rows.extend(scored_slots * len(settled))
        given = [opening.probabilities if opening else (0,) * len(counts) for opening in openings]
        forecasts.fromlist(list(compress(chain.from_iterable(given), cycle(counts))))
        declared = [answered_of(entry.opening) if entry.opening else None for entry in settled]
        by_declared = {marks: _answers(marks, counts) for marks in set(declared)}
        answers.frombytes(b"".join(map(by_declared.__getitem__, declared)))

    markets = [past.round.markets[index] for past, index in slots]
    round_names, round_ = encode([str(past.round.id) for past, _ in slots])
    market_names, market = encode([f"0x{each.id.hex()}" for each in markets])
    category_names, category = encode([category_name(each.category) for each in markets])
    events = link_events(
        len(market_names), zip(market.tolist(), (each.event for each in markets), strict=True)
    )
    prices = [past.prices[index] if past.prices else np.nan for past, index in slots]
    times = np.array([past.resolved.time if past.resolved else np.nan for past, _ in slots], np.float64)
    questions = [question for past in entered for question in past.questions]
    sizes = np.array([len(each.legs) for each in questions], np.int32)
    question = np.repeat(np.arange(len(questions), dtype=np.int32), sizes)
    slot = np.array(slot_rows, np.int32)
    baseline = baseline_of(history)
    table = Predictions(
        roster=[
            Entrant(history.name_of(agent), agent, record.entries, pending[agent], unsettled[agent])
            for agent, record in history.records.items()
        ],
        round_names=round_names,
        market_names=market_names,
        category_names=category_names,
        agent=np.repeat(np.array(agents, np.int32), widths),
        round=round_[slot],
        market=market[slot],
        event=events[market][slot],
        category=category[slot],
        forecast=np.array(forecasts, np.float64),
        price=np.array(prices, np.float64)[slot],
        outcome=np.array([outcome is Outcome.YES for outcome in outcomes], np.bool_)[slot],
        forfeited=np.repeat(np.array(forfeits, np.bool_), widths),
        resolved_at=times[slot],
        rounds=_round_count(history),
        scale=CERTAIN,
        as_of=history.time,
        pending_rounds=pending_rounds,
        pending_predictions=left_out[Outcome.PENDING],
        void_predictions=left_out[Outcome.VOID],
        overdue_rounds=sum(_is_overdue(past, history.time) for past in entered),
        unwitnessed_rounds=seen.scheduled - seen.witnessed if (seen := history.witnessing) else 0,
        baseline=baseline,
        prices_audited=history.prices_audited,
        answered=np.array(answers, np.int8),
        later=_later(history, entered, preview, question, category, times) if preview else None,
        blind=frozenset(agent for agent, each in history.identities.items() if each.model.endswith(BLIND)),
        first_deadlines=_first_deadlines(history),
        is_self_reported=history.league.terms.kind is not LeagueKind.RETROSPECTIVE,
    )
    deadlines = np.array([past.round.schedule.commit_deadline for past, _ in slots], np.float64)
    if table.is_self_reported and (is_repeat := repeats(events[market], deadlines)) is not None:
        table = replace(table, is_repeat=is_repeat[slot])
    if feeds := history.feeds:
        chances = [feeds.reference[past.round.id][index] if past.resolved else 0 for past, index in slots]
        rule = np.array(chances, np.float64)[slot]
        reference = np.where(rule <= CERTAIN, rule, table.price)
        table = replace(table, reference=reference, completed=_completed(history, feeds))
    if baseline is Baseline.MIXED:
        codes = [BASELINES.index(kind) for past in entered for kind in baselines_of(history, past)]
        table = replace(table, baselines=np.array(codes, np.int8)[slot]).named_for_its_rows()
    table = unpacked(table) if history.is_packed else table
    if any(each.is_grouped for each in questions):
        kinds = [each.kind for each in questions]
        return replace(table, question=question[slot], leg=slot, questions=Questions(kinds, sizes))
    return table


def _is_overdue(past: RoundHistory, now: int) -> bool:
    return past.state(now) is RoundState.PENDING and now > past.round.schedule.end + _RESOLVING_SECONDS


def _completed(history: History, feeds: FeedScores) -> Predictions | None:
    if not feeds.completed:
        return None
    rounds = dict(history.rounds)
    for round_id, past in feeds.completed.items():
        # A page may show only the members' entries.
        rounds[round_id] = replace(
            past, entries={each: past.entries[each] for each in rounds[round_id].entries}
        )
    return league_predictions(replace(history, rounds=rounds, feeds=replace(feeds, completed={})))


def _answers(declared: tuple[bool, ...] | None, counts: tuple[bool, ...]) -> "array[int]":
    return array("b", map(Answer.of, compress(declared or [None] * len(counts), counts)))


def _first_deadlines(history: History) -> list[float]:
    first: dict[Address, float] = {}
    for past in sorted(history.rounds.values(), key=lambda past: -past.round.schedule.commit_deadline):
        first |= dict.fromkeys(past.entries, past.round.schedule.commit_deadline)
    return [first[agent] for agent in history.records]


def _later(
    history: History,
    entered: Sequence[RoundHistory],
    preview: "Preview",
    question: Codes,
    category: Codes,
    times: Floats,
) -> LaterScores | None:
    """Every opened entry counts, resolved or not. The three columns have an item for each slot."""
    if not preview.later_prices:
        return None
    places = {agent: place for place, agent in enumerate(history.records)}
    agents, slot_rows, forecasts = array("i"), array("i"), array("H")
    prices, laters = list[int | None](), list[int | None]()
    for past in entered:
        size, start = len(past.round.markets), len(prices)
        prices += past.prices or [None] * size
        laters += _later_prices_of(past, history.time, preview)
        for agent, entry in past.entries.items() if past.round.id in preview.later_prices else ():
            if opening := preview.opened(entry).opening:
                agents.extend([places[agent]] * size)
                slot_rows.extend(range(start, start + size))
                forecasts.extend(opening.probabilities)
    slot = np.array(slot_rows, np.int32)
    return later_scores(
        RevealedLegs(
            agent=np.array(agents, np.int32),
            question=question[slot],
            category=category[slot],
            resolved_at=times[slot],
            forecast=np.array(forecasts) / CERTAIN,
            price=np.array(prices, np.float64)[slot] / CERTAIN,
            later_price=np.array(laters, np.float64)[slot] / CERTAIN,
        )
    )


def _later_prices_of(past: RoundHistory, now: int, preview: "Preview | None") -> list[int | None]:
    """None for a market that was dropped, or has no later price."""
    prices = (preview and preview.later_prices.get(past.round.id)) or [None] * len(past.round.markets)
    pairs = zip(prices, _outcomes(past, now), strict=True)
    return [None if outcome is Outcome.VOID else price for price, outcome in pairs]


def find_agent(history: History, wanted: str) -> Address:
    """The entrant with this address, start of an address, or name that nobody else has."""
    return list(history.records)[league_predictions(history).find_agent(wanted)]


def league_csv(history: History, preview: "Preview | None" = None) -> bytes:
    """One row for each market of each entry. `sealcast score` reads it back to the same board."""
    as_of = datetime.fromtimestamp(history.time, UTC)
    rows = _forecasts(history, preview)
    return forecasts_csv(rows, as_of, _round_count(history), labels_of(history), baseline_of(history))


def _forecasts(history: History, preview: "Preview | None") -> Iterator[Forecast]:
    for past in history.rounds.values():
        markets = past.round.markets
        unknown = [None] * len(markets)
        rounds = unpacked_names(past) if history.is_packed else [str(past.round.id)] * len(markets)
        ids = [f"0x{market.id.hex()}" for market in markets]
        results = _outcomes(past, history.time)
        waiting = [Outcome.UNSETTLED if result.is_scored else result for result in results]
        prices = [_probability(price) for price in past.prices] or unknown
        resolved_at = datetime.fromtimestamp(past.resolved.time, UTC) if past.resolved else None
        deadline = datetime.fromtimestamp(past.round.schedule.commit_deadline, UTC)
        later = [_probability(price) for price in _later_prices_of(past, history.time, preview)]
        legs = [(question, leg) for question in past.questions for leg in range(len(question.legs))]
        kinds = baselines_of(history, past)
        for agent, recorded in past.entries.items():
            entry = preview.opened(recorded) if preview else recorded
            answered = entry.answered or unknown
            forecasts = (
                [_probability(each) for each in entry.opening.probabilities] if entry.opening else unknown
            )
            name, forfeited = history.name_of(agent), bool(entry.forfeited and not entry.scored)
            outcomes = results if entry.is_settled else waiting
            for index, (market, (question, leg)) in enumerate(zip(markets, legs, strict=True)):
                yield Forecast(
                    forecaster=name,
                    address=agent,
                    round=rounds[index],
                    condition_id=ids[index],
                    question=market.question,
                    event=market.event,
                    category=market.category,
                    market_price=prices[index],
                    forecast=forecasts[index],
                    outcome=outcomes[index],
                    forfeited=forfeited,
                    forecast_time=None,
                    resolved_at=resolved_at,
                    group=market.event if question.is_grouped else "",
                    kind=question.kind,
                    option=question.options[leg] if question.options else "",
                    threshold=question.thresholds[leg] if question.thresholds else None,
                    answered=answered[index],
                    later_price=later[index],
                    deadline=deadline,
                    baseline=kinds[index],
                )


def _round_count(history: History) -> int:
    """An open round with no entries is left out, since nobody has missed it yet."""
    rounds = history.rounds.values()
    return sum(bool(past.entries) or past.state(history.time) is not RoundState.OPEN for past in rounds)


def _outcomes(past: RoundHistory, now: int) -> list[Outcome]:
    if past.resolved:
        meanings = {CERTAIN: Outcome.YES, 0: Outcome.NO, None: Outcome.VOID}
        return [meanings[truth] for truth in past.truths]
    if past.prices:
        return [Outcome.PENDING if price <= CERTAIN else Outcome.VOID for price in past.prices]
    return [Outcome.VOID if past.state(now) is RoundState.VOID else Outcome.PENDING] * len(past.round.markets)


@cache
def _probability(basis_points: int | None) -> Decimal | None:
    """None for the marks that a baseline puts in place of a dropped market's price."""
    return Decimal(basis_points) / CERTAIN if basis_points is not None and basis_points <= CERTAIN else None
