"""Computes a study: each agent's scores, every pair, and the same by category and by date."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property
from typing import Any

import numpy as np

from sealcast.scoring import one_look
from sealcast.scoring.misses import worst_misses
from sealcast.scoring.predictions import (
    Codes,
    Floats,
    Predictions,
    count_pairs,
    encode,
    joint_codes,
    pair_codes,
    pairs_in,
)
from sealcast.scoring.ranking import CENTRING_ROUNDS, ERROR_RATE, Baseline
from sealcast.scoring.totals import (
    cells,
    count_answered,
    in_answered_questions,
    records,
    score,
    sum_by,
    variance_if_market_is_right,
)
from sealcast.studies.calibration_line import config_line, last_asked
from sealcast.studies.datasets import Dataset
from sealcast.studies.design import PERIODS, Design
from sealcast.studies.recalibration import recalibrations
from sealcast.studies.texts import Said
from sealcast.support.text import count_of, shorten
from sealcast.support.times import DAY

Row = dict[str, Any]

MAX_PAIRED_AGENTS = 100
_MOST_PERIODS = 16
_LONGEST_REASONING = 4000
# An observed variance under this share of what the prices imply may only mean that no rare miss came yet.
_COLLAPSED = 0.25


@dataclass(frozen=True, eq=False)
class Analysis:
    """Each part is computed on first use, as JSON-ready rows."""

    source: Dataset
    design: Design

    @cached_property
    def table(self) -> Predictions:
        return self.design.select(self.source)

    @cached_property
    def names(self) -> list[str]:
        """By place in the roster. Agents that share a name are told apart by their addresses."""
        roster = self.table.roster
        uses = Counter(entrant.name for entrant in roster)
        return [
            f"{each.name} ({each.address})" if each.address and uses[each.name] > 1 else each.name
            for each in roster
        ]

    @cached_property
    def losses(self) -> Floats:
        return score(self.table).loss / self.table.scale**2

    @cached_property
    def alphas(self) -> Floats:
        return score(self.table).alpha / self.table.scale**2

    @cached_property
    def order(self) -> list[int]:
        """The roster's agents, best first."""
        key = "adjusted_brier" if self.is_adjusted else "alpha"

        def place(agent: int) -> tuple[bool, float, str]:
            value = self._by_roster[agent][key]
            return value is None, (value or 0) * (1 if self.is_adjusted else -1), self.names[agent]

        return sorted(range(len(self.names)), key=place)

    @property
    def is_adjusted(self) -> bool:
        return self.table.baseline is Baseline.EVEN_ODDS

    @cached_property
    def agents(self) -> list[Row]:
        return [self._by_roster[agent] for agent in self.order]

    @cached_property
    def pairs(self) -> list[Row]:
        """`difference` is positive when `a` did better, as in `compare`."""
        scored = [agent for agent in self.order if self._by_roster[agent]["alpha"] is not None]
        if not 2 <= len(scored) <= MAX_PAIRED_AGENTS:
            return []
        named, shared, found = zip(*self._paired(scored), strict=True)
        tests = one_look.Estimates(*map(np.concatenate, zip(*found, strict=True)))
        return records(
            {
                "a": [self.names[first] for first, _ in named],
                "b": [self.names[second] for _, second in named],
                "predictions": shared,
                **_test_columns("difference", tests),
                "p_holm": one_look.holm(tests.p_value),
            }
        )

    def pair(self, first: int, second: int) -> tuple[Row, int]:
        """The test of two of the roster, and how many of the second's predictions the first did not make."""
        [(_, shared, test)] = self._paired([first, second])
        columns = {"predictions": [shared], "clusters": test.clusters, **_test_columns("difference", test)}
        made = np.count_nonzero(in_answered_questions(self.table) & (self.table.agent == second))
        return records(columns)[0], int(made) - shared

    @cached_property
    def misses(self) -> list[Row]:
        """Of the agents in order, worst first."""
        table = self.table
        rows, alphas = worst_misses(table)
        order = np.argsort(np.argsort(self.order)[table.agent[rows]], kind="stable")
        rows, said = rows[order], self._said(rows[order])
        return records(
            {
                "name": [self.names[agent] for agent in table.agent[rows]],
                "round": [table.round_names[code] for code in table.round[rows]],
                "market": [table.market_names[code] for code in table.market[rows]],
                "question": [each.question for each in said],
                "leg": [each.leg for each in said],
                "forecast": table.forecast[rows] / table.scale,
                "baseline": table.price[rows] / table.scale,
                "happened": table.outcome[rows],
                "alpha": alphas[order],
                "reasoning": [
                    each.reasoning and shorten(each.reasoning, _LONGEST_REASONING) for each in said
                ],
            }
        )

    @cached_property
    def recalibration(self) -> list[Row]:
        """`config` takes the place of any calibration that the agent had, so it is the two in one."""
        table, found = self.table, recalibrations(self.table, self._cluster)
        fitted = [agent for agent in self.order if not np.isnan(found.slope[agent])]
        own = np.flatnonzero(table.is_own)
        first, last = np.full(len(self.names), len(table)), np.zeros(len(self.names), np.intp)
        np.minimum.at(first, table.agent[own], own)
        np.maximum.at(last, table.agent[own], own)
        said = self._said(np.append(first[fitted], last[fitted]))
        until = last_asked(table, self.source, found.is_fitted_on)
        configs = [
            config_line(found.slope[agent], found.intercept[agent], until[agent], early, late)
            for agent, early, late in zip(fitted, said, said[len(fitted) :], strict=False)
        ]
        columns = {**found._asdict(), **_test_columns("gain", found.gain)}
        del columns["is_fitted_on"]
        chosen = {name: values[fitted] for name, values in columns.items()}
        return records({"name": [self.names[agent] for agent in fitted], **chosen, "config": configs})

    def _said(self, rows: Codes) -> list[Said]:
        assert self.source.texts, "the dataset was opened for a board"
        return self.source.texts.of(self.table, rows) if len(rows) else []

    @cached_property
    def categories(self) -> list[Row]:
        return self._breakdown("category", self.table.category_names, self.table.category)

    @cached_property
    def period(self) -> str | None:
        """None if no prediction has a date."""
        days = self._days[1]
        fitting = (each for each in PERIODS if len({_period_of(day, each) for day in days}) <= _MOST_PERIODS)
        return (self.design.period or next(fitting, PERIODS[-1])) if days else None

    @cached_property
    def dates(self) -> list[Row]:
        numbers, days = self._days
        names, codes = encode([_period_of(each, self.period or "") for each in days])
        # An undated row sorts after every day, and so takes a code that has no name.
        day = np.searchsorted(numbers, self.table.resolved_at // DAY)
        return self._breakdown("period", names, np.append(codes, np.int32(len(names)))[day])

    @cached_property
    def warnings(self) -> list[str]:
        return list(self._warnings())

    @cached_property
    def clusters(self) -> tuple[int, str]:
        """How many there are, and what one is called. In most tables a round is only one question."""
        table = self.table
        sizes = count_pairs(
            pair_codes(self._cluster, table.market if table.question is None else table.question)
        )
        return int(np.count_nonzero(sizes)), "question" if sizes.max() == 1 else self.design.cluster

    @cached_property
    def recurring_events(self) -> int:
        """How many are in more than one cluster."""
        return int(np.sum(count_pairs(pair_codes(self.table.event, self._cluster)) > 1))

    @cached_property
    def _cluster(self) -> Codes:
        return self.table.round if self.design.cluster == "round" else self.table.event

    @cached_property
    def _by_roster(self) -> list[Row]:
        table, agents = self.table, len(self.names)
        cell, cell_agent = cells(table.agent, self._cluster)
        sizes = np.bincount(cell)
        brier, alpha = (
            one_look.from_cluster_sums(sum_by(cell, values), sizes, cell_agent, agents)
            for values in (self.losses, self.alphas)
        )
        logs, rows = one_look.log_scores(table, table.forecast)
        logs[table.forfeited[rows]] = -np.log(one_look.LOG_FLOOR)
        log = one_look.clustered_means(logs, table.agent[rows], agents, self._cluster[rows])
        count, questions = (np.bincount(each, minlength=agents) for each in (table.agent, table.agent[rows]))
        legs = count / np.maximum(questions, 1)
        adjusted = self._adjusted() if self.is_adjusted else np.full(agents, np.nan)
        filled_in = np.bincount(table.agent[table.filled_in], minlength=agents)
        counts = {
            "name": self.names,
            "address": [entrant.address for entrant in table.roster],
            "predictions": count,
            "questions": questions,
            "answered": count_answered(table, table.agent, agents),
            "filled_in": filled_in,
            "forfeited": np.bincount(table.agent[table.forfeited], minlength=agents),
            "clusters": alpha.clusters,
        }
        scores = {
            "brier": brier.mean,
            "brier_low": np.maximum(brier.low, 0),
            "brier_high": np.minimum(brier.high, 1),
            "log_score": log.mean,
            "log_score_low": np.maximum(log.low, 0),
            "log_score_high": log.high,
            "brier_index": one_look.brier_index(brier.mean),
            "brier_index_low": one_look.brier_index(np.minimum(brier.high, 1)),
            "brier_index_high": one_look.brier_index(brier.low),
            "market_brier": brier.mean + alpha.mean,
            **_test_columns("alpha", alpha),
            "question_brier": brier.mean * legs,
            "question_alpha": alpha.mean * legs,
            "adjusted_brier": adjusted,
            "adjusted_brier_index": one_look.brier_index(adjusted),
        }
        has_own = filled_in < count
        return records(counts | {name: np.where(has_own, values, np.nan) for name, values in scores.items()})

    def _adjusted(self) -> Floats:
        table, filled_in = self.table, self.table.filled_in
        own = ~filled_in if filled_in.any() else slice(None)  # A slice copies nothing.
        asked = joint_codes(table.round[own], table.market[own])
        return one_look.difficulty_adjusted(self.losses[own], table.agent[own], len(self.names), asked)

    def _paired(self, agents: Sequence[int]) -> Iterator[tuple[tuple[int, int], int, one_look.Estimates]]:
        """Each pair, how many predictions they share, and the test on those."""
        table = self.table
        slot, asked, _ = pairs_in(table.round, table.market)
        rows = np.flatnonzero(in_answered_questions(table))
        rows = rows[np.lexsort((self._cluster[rows], table.agent[rows]))]
        own = np.split(rows, np.searchsorted(table.agent[rows], np.arange(1, len(self.names))))
        answers = {a: (slot[own[a]], self.losses[own[a]], self._cluster[own[a]]) for a in agents}
        for place, first in enumerate(agents):
            first_losses = np.full(len(asked), np.nan)
            first_losses[answers[first][0]] = answers[first][1]
            for second in agents[place + 1 :]:
                slots, losses, clusters = answers[second]
                leads = losses - first_losses[slots]
                is_shared = ~np.isnan(leads)
                cell = np.cumsum(np.diff(clusters[is_shared], prepend=-1) != 0) - 1
                sums, sizes = sum_by(cell, leads[is_shared]), np.bincount(cell)
                test = one_look.from_cluster_sums(sums, sizes, np.zeros(len(sums), np.intp), 1)
                yield (first, second), len(cell), test

    @cached_property
    def _days(self) -> tuple[Floats, list[date]]:
        """The distinct days in order, counted from 1970 and as dates."""
        numbers = np.unique(np.unique(self.table.resolved_at) // DAY)
        numbers = numbers[~np.isnan(numbers)]
        return numbers, [date(1970, 1, 1) + timedelta(each) for each in numbers.tolist()]

    def _breakdown(self, key: str, labels: Sequence[str], label: Codes) -> list[Row]:
        """A row for each of `labels` and each agent, unless the agent answered nothing there."""
        table = self.table
        group, codes, agents = pairs_in(label, table.agent)
        count = np.bincount(group)
        alpha = one_look.clustered_means(self.alphas, group, len(count), self._cluster)
        found = records(
            {
                key: [labels[code] if code < len(labels) else None for code in codes.tolist()],
                "name": [self.names[agent] for agent in agents.tolist()],
                "predictions": count,
                "answered": count_answered(table, group, len(count)),
                "filled_in": np.bincount(group[table.filled_in], minlength=len(count)),
                "brier": sum_by(group, self.losses) / count,
                **_test_columns("alpha", alpha),
            }
        )
        places = {self.names[agent]: place for place, agent in enumerate(self.order)}
        kept = (row for row in found if row[key] is not None and row["filled_in"] < row["predictions"])
        return sorted(kept, key=lambda row: (row[key], places[row["name"]]))

    def _warnings(self) -> Iterator[str]:
        cluster, baseline = self.clusters[1], self.table.baseline
        scored = [row for row in self.agents if row["alpha"] is not None]
        other = " If a round's events are independent, use --cluster event." if cluster == "round" else ""
        remedy = (
            ", as parts of questions that were answered"
            if self.design.answered_only
            else "; --answered-only leaves out the wholly unanswered questions"
        )
        implied = sum_by(self.table.agent, variance_if_market_is_right(self.table), len(self.names))
        cases = {
            "No scored prediction to study, and so no scores: {}.": [
                row for row in self.agents if not row["predictions"]
            ],
            "Answered nothing, and so has no scores: {}.": [
                row for row in self.agents if row["predictions"] and row["alpha"] is None
            ],
            f"Some predictions of {{}} were filled in, and not forecast. They count in the scores{remedy}.": [
                row for row in scored if row["filled_in"]
            ],
            "Blind, by their own account, and so shown no price: {}.": [
                self._by_roster[agent]
                for agent, each in enumerate(self.table.roster)
                if each.address in self.table.blind
            ],
            "Entries of {} were never revealed, and take the worst score.": [
                row for row in scored if row["forfeited"]
            ],
            f"No interval or test for {{}}: that takes two {cluster}s with different results.{other}": [
                row for row in scored if row["p_value"] is None
            ],
            f"With fewer than {CENTRING_ROUNDS} {cluster}s, the intervals of {{}} are rough.": [
                row for row in scored if row["p_value"] is not None and row["clusters"] < CENTRING_ROUNDS
            ],
            f"Do not rely on the p-value of {{}}: the results vary far less than {baseline.level} implies, "
            "as when bets against longshots have not yet had one of their rare misses.": [
                self._by_roster[agent]
                for agent in self.order
                if _rests_on_luck(self._by_roster[agent], implied[agent])
            ],
            "No difficulty-adjusted score for {}: no shared question links them to the others.": [
                row for row in scored if self.is_adjusted and row["adjusted_brier"] is None
            ],
        }
        for sentence, rows in cases.items():
            if rows:
                more = f" and {len(rows) - 3:,} more" if len(rows) > 3 else ""
                yield sentence.format(", ".join(shorten(row["name"], 42) for row in rows[:3]) + more)
        if self.source.asked_again:
            yield "This replay ran with --ask-again: a model with an unusable answer had two more attempts."
        if recurring := self.recurring_events:
            yield (
                f"{count_of(recurring, 'event is', 'events are')} in more than one round, so the rounds are "
                "not independent and the intervals may be too narrow. Compare with --cluster event."
            )
        if len(scored) > MAX_PAIRED_AGENTS:
            yield f"Pairs are tested among at most {MAX_PAIRED_AGENTS} agents, so choose some."
        if self.period and (undated := int(np.isnan(self.table.resolved_at).sum())):
            yield f"The table by date leaves out {count_of(undated, 'prediction')} with no date."


def _test_columns(name: str, test: one_look.Estimates) -> dict[str, Floats]:
    return {
        name: test.mean,
        "low": np.maximum(test.low, -1),
        "high": np.minimum(test.high, 1),
        "clustered_standard_error": test.standard_error,
        "p_value": test.p_value,
    }


def _rests_on_luck(row: Row, implied_variance: float) -> bool:
    """Whether a significant alpha would not be, given its sum's variance if the prices are right."""
    if row["p_value"] is None or row["p_value"] >= ERROR_RATE:
        return False
    implied_error = implied_variance**0.5 / row["predictions"]
    is_collapsed = row["clustered_standard_error"] ** 2 < _COLLAPSED * implied_error**2
    return bool(is_collapsed and abs(row["alpha"]) < one_look.Z_95 * implied_error)


def _period_of(day: date, period: str) -> str:
    """Names that sort in order of time."""
    year, week, _ = day.isocalendar()
    return {
        "week": f"{year}-W{week:02}",
        "month": day.isoformat()[:7],
        "quarter": f"{day.year}-Q{(day.month + 2) // 3}",
        "year": str(day.year),
    }.get(period, day.isoformat())
