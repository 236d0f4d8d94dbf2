"""Has outside authorities stamp a witnessed league's history, whenever a round needs that."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

from sealcast.chain.timestamps import StampError, Token, request_token, time_of
from sealcast.chain.witnesses import Authority, pinned_witnesses
from sealcast.history.findings import Findings
from sealcast.history.model import History
from sealcast.history.verify.stamps import StampChecks
from sealcast.history.witnessing import (
    EARLY_SECONDS,
    LATE_SECONDS,
    Need,
    entries_need,
    just_missed,
    needs_of,
    unlock_of,
    witnessing_of,
)
from sealcast.operator.duty import Work
from sealcast.protocol.types import RoundState
from sealcast.protocol.witness_terms import QUORUM, WitnessTerms
from sealcast.support.times import DAY, span_text
from sealcast.venues.stamps import Stamp, statement

RETRY_SECONDS = 15  # some authorities ask for that much between requests


class StampingDuty:
    def __init__(self, work: Work, terms: WitnessTerms) -> None:
        self._work, self._terms = work, terms
        self._checks = StampChecks(work.steps.archive)
        self._asked: dict[Need, int] = {}  # when, by the chain's clock
        self._down: dict[str, str] = {}  # by name, why an authority's last answer was no stamp

    def __call__(self) -> None:
        history, alerts, findings = self._work.refresh(), self._work.alerts, Findings()
        sightings = self._checks.sightings(history, findings)
        unmet = {
            need: met
            for need in self._needs(history)
            if need.earliest <= history.time <= need.latest and len(met := need.met_by(sightings)) < QUORUM
        }
        if any(history.time >= self._asked.get(need, 0) + RETRY_SECONDS for need in unmet):
            self._asked = dict.fromkeys(unmet, history.time)
            pinned = pinned_witnesses().authorities
            lacking = [a for a in pinned if any(a.name not in met for met in unmet.values())]
            self._stamp(history, lacking)
            sightings = self._checks.sightings(history, Findings())
        alerts.set("stamps-contradicted", "; ".join(map(str, findings.failures)), reminds=False)
        missed: dict[int | None, str] = {
            round_id: f"round {round_id} keeps its scores, but is not witnessed: {why}"
            for round_id, why in witnessing_of(history, self._terms, sightings, is_locked=True).rounds.items()
            if why and history.time < history.rounds[round_id].round.schedule.commit_deadline + DAY
        }
        alerts.set_by_round("round-not-witnessed", missed, reminds=False)

    def _needs(self, history: History) -> Iterator[Need]:
        opened = set()
        for past in history.rounds.values():
            opened.add(deadline := past.round.schedule.commit_deadline)
            if deadline <= history.time <= max(deadline + LATE_SECONDS, unlock_of(history, deadline)):
                if past.state(history.time) is RoundState.CLOSED:  # Its baseline may take minutes more.
                    yield entries_need(history, past)
                else:
                    yield from needs_of(history, deadline, past)
        for deadline in just_missed(history, self._terms, history.time):
            if deadline not in opened:
                yield from needs_of(history, deadline, None)

    def _stamp(self, history: History, authorities: Sequence[Authority]) -> None:
        journal = history.journal
        message = statement(history.domain, history.league.id, journal.count, journal.digest)

        def ask(authority: Authority) -> Token | None:
            try:
                token = request_token(authority, message, self._checks.certificates.get(authority.root, ()))
            except StampError as error:
                self._down[authority.name] = str(error)
                return None
            self._down.pop(authority.name, None)
            return token

        with ThreadPoolExecutor(len(authorities), "stamping") as pool:
            answers = zip(authorities, pool.map(ask, authorities), strict=True)
            tokens = {authority: token for authority, token in answers if token}
        self._work.alerts.set("authority-down", "; ".join(sorted(self._down.values())), reminds=False)
        if not tokens:
            return
        stamp = Stamp.of(journal, {authority.root: token for authority, token in tokens.items()})
        self._work.steps.archive.save_stamp(self._checks.last_number + 1, stamp.to_bytes())
        self._work.did("history stamped", logs=journal.count, by=", ".join(each.name for each in tokens))
        gap = min(abs(time_of(each, message, token) - history.time) for each, token in tokens.items())
        wrong = f"the authorities' clocks and this machine's are {span_text(gap)} apart: set its clock"
        self._work.alerts.set("clock-differs", wrong if gap > EARLY_SECONDS // 2 else None)
