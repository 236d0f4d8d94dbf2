"""Keeps the archive whole: it adds later prices, and writes again whatever is lost and can be proved."""

import hashlib
from dataclasses import replace

from sealcast.history import later_prices
from sealcast.history.model import History, RoundHistory
from sealcast.operator.duty import Pause, Work
from sealcast.operator.opening_priors import priors_at_opening
from sealcast.protocol.primitives import ZERO_HASH
from sealcast.protocol.types import CERTAIN, Market, RoundState
from sealcast.support.text import count_of
from sealcast.venues.archive import EVIDENCE_SHELF, MARKETS_SHELF, lacks_rules
from sealcast.venues.evidence import Reading, evidence_of
from sealcast.venues.http import SourceError
from sealcast.venues.own import KNOWN_EARLY

RECHECK_SECONDS = 600  # for damage that no folder's time shows
_ROUNDS_NAMED = 10


def archive_later_prices(work: Work, history: History) -> None:
    for past in later_prices.rounds_to_read(history):
        # From halfway through the window, markets that still cannot be read are left out.
        is_late = 2 * later_prices.seconds_overdue(past, history.time) >= later_prices.READING_WINDOW
        if work.steps.archive_later_prices(past, history.time, is_last_try=is_late):
            work.did("later prices archived", round=past.round.id)


class RestoringDuty:
    """This also fills a standby's archive, for the rounds of own questions that the other host opened."""

    def __init__(self, work: Work) -> None:
        self._work, self._steps, self._archive = work, work.steps, work.steps.archive
        self._pause, self._checked = Pause(RECHECK_SECONDS), object()

    def __call__(self) -> None:
        history = self._work.refresh()
        baselines = sum(bool(past.baseline) for past in history.rounds.values())
        state = (
            len(history.rounds),
            baselines,
            *map(self._archive.version_of, (EVIDENCE_SHELF, MARKETS_SHELF)),
        )
        if not self._pause.take_turn() and state == self._checked:
            return
        self._checked = object()
        rounds = [past for past in history.rounds.values() if past.state(history.time) is not RoundState.VOID]
        rules, lost = None, dict[str, list[int]]()
        for past in reversed(rounds):
            if wanting := self._wanting_texts(past):
                rules = self._steps.venue.rules_texts() if rules is None else rules
                for kind in self._restore_texts(past, wanting, rules):
                    lost.setdefault(kind, []).append(past.round.id)
            if not self._restore_evidence(past):
                lost.setdefault("evidence", []).append(past.round.id)
        gaps = " and ".join(f"the {kind} of {_named(round_ids)}" for kind, round_ids in lost.items())
        advice = "copy the files from a backup, or from the other operator's host"
        self._work.alerts.set(
            "archive-incomplete", gaps and f"{self._archive.location} lacks {gaps}: {advice}", reminds=False
        )
        self._checked = state

    def _wanting_texts(self, past: RoundHistory) -> dict[int, Market]:
        """By index, with whatever the archive still has. A resolved round's files are only looked for."""
        wanting = {}
        for index, market in enumerate(past.round.markets):
            if past.resolved and self._archive.path(MARKETS_SHELF, market.id).exists():
                continue
            if self._steps.is_own(market):
                try:
                    kept = self._archive.with_text(market, prior=True)
                except SourceError:
                    kept = market
                if lacks_rules(kept) or (kept.price is None and not _was_dropped(past, index)):
                    wanting[index] = kept
        return wanting

    def _restore_texts(
        self, past: RoundHistory, wanting: dict[int, Market], rules: dict[bytes, str]
    ) -> set[str]:
        """Returns what stays lost. Priors come only from the chain, and rules must have its hash."""
        lost, priors, restored = set(), {}, 0
        if not past.baseline and any(market.price is None for market in wanting.values()):
            priors = priors_at_opening(self._steps.arena.rpc, past)
        for index, kept in wanting.items():
            prior = priors.get(kept.id, past.baseline_of(index)) if kept.price is None else kept.price
            market = replace(kept, price=prior, rules=kept.rules or rules.get(kept.rules_hash, ""))
            lost |= {"rules"} if lacks_rules(market) else set()
            lost |= {"priors"} if prior is None and not past.baseline else set()
            # A resolved round's file is not read again, so a part of it would hide the gap.
            is_better = (market.rules, market.price) != (kept.rules, kept.price)
            if is_better and not (past.resolved and lacks_rules(market)):
                self._archive.save_text(market, prior)
                restored += 1
        if restored:
            self._work.did("texts restored", round=past.round.id, markets=restored)
        return lost

    def _restore_evidence(self, past: RoundHistory) -> bool:
        """Whether the archive has it now. That of own questions holds nothing but their posted priors."""
        if past.evidence_hash == ZERO_HASH or self._archive.path(EVIDENCE_SHELF, past.evidence_hash).exists():
            return True
        readings = {
            market_id: Reading(price) if price <= CERTAIN else Reading(None, KNOWN_EARLY)
            for market_id, price in zip(past.round.market_ids, past.prices, strict=True)
        }
        evidence = evidence_of(past.round, readings)
        if hashlib.sha256(evidence).digest() != past.evidence_hash:
            return False
        self._archive.save_evidence(evidence)
        self._work.did("evidence restored", round=past.round.id)
        return True


def _was_dropped(past: RoundHistory, index: int) -> bool:
    return bool(past.baseline) and past.baseline_of(index) is None


def _named(round_ids: list[int]) -> str:
    if len(round_ids) > _ROUNDS_NAMED:
        return f"{count_of(len(round_ids), 'round')} from {min(round_ids)} to {max(round_ids)}"
    return f"round {', '.join(map(str, sorted(round_ids)))}"
