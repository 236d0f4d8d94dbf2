"""What breaks no rule of the contracts, but shows in a league's logs and is wrong or worth knowing."""

from collections.abc import Callable, Hashable, Iterator

from sealcast.chain.networks import LOCAL_CHAIN_ID
from sealcast.history.findings import Finding, Findings
from sealcast.history.model import History, RoundHistory, derived
from sealcast.protocol.questions import contradiction
from sealcast.protocol.timelock import QUICKNET
from sealcast.protocol.types import LeagueKind, Market, RoundState
from sealcast.support.text import count_of, shorten
from sealcast.support.times import span_text

LATE_RESOLUTION_SECONDS = 3600  # after the expiry
# A baseline window may take up this share of the time from a deadline to a question's end.
LONGEST_WINDOW_SHARE = 0.25


def remarks_on(history: History) -> Findings:
    findings, terms = Findings(), history.league.terms
    is_local = history.domain.chain_id == LOCAL_CHAIN_ID
    if terms.kind is LeagueKind.LIVE and is_local:
        findings.notes.append(Finding("this is a local chain, whose owner can set its clock and its state"))
    elif terms.kind is LeagueKind.LIVE and terms.beacon != QUICKNET:
        message = (
            "envelopes are not sealed to drand's quicknet, so whoever holds the beacon's key can read them"
        )
        findings.failures.append(
            Finding(message, expected=QUICKNET.public_key, found=terms.beacon.public_key)
        )
    expired = {
        p.round.id for p in history.unresolved if p.baseline and history.time > p.round.schedule.expiry
    }
    findings.extend(_on_rounds(history, history.states, expired))
    stale = [a for a, p in history.publications.items() if p.record and p.record != history.records.get(a)]
    if stale:
        count = count_of(len(stale), "ERC-8004 entry is", "ERC-8004 entries are")
        findings.notes.append(Finding(f"{count} older than the agent's record; anybody may publish again"))
    return findings


@derived
def _on_rounds(history: History, _states: list[RoundState], expired: set[int]) -> Findings:
    findings = Findings([each for past in history.rounds.values() for each in _contradictions(past)])
    findings.notes += _recurrences(history, "market", lambda market: market.id)
    findings.notes += _recurrences(history, "event", lambda market: market.event)
    findings.notes += _odd_rounds(history, expired)
    findings.notes += _long_baseline_window(history)
    return findings


@derived
def _contradictions(past: RoundHistory) -> list[Finding]:
    return [
        Finding(f"the outcomes of {shorten(question.title)!r} contradict each other: {why}", past.round.id)
        for question in (past.questions if past.resolved else ())
        if (why := contradiction(question, [past.outcomes[leg] for leg in question.legs]))
    ]


def _recurrences(history: History, what: str, key_of: Callable[[Market], Hashable]) -> Iterator[Finding]:
    first_round: dict[Hashable, int] = {}
    repeats = {
        key: round_id
        for round_id, past in history.rounds.items()
        if past.state(history.time) is not RoundState.VOID
        for key in filter(None, map(key_of, past.round.markets))
        if first_round.setdefault(key, round_id) != round_id
    }
    if repeats:
        key, round_id = next(iter(repeats.items()))
        yield Finding(
            f"{count_of(len(repeats), f'{what} recurs', f'{what}s recur')} across rounds, as in rounds "
            f"{first_round[key]} and {round_id}, which leaves the statistics less power"
        )


def _long_baseline_window(history: History) -> Iterator[Finding]:
    """Whoever posts baselines can void a round by waiting, and so should not learn much while it waits."""
    window = history.league.terms.timing.baseline_window
    for round_id, past in history.rounds.items():
        life = min(market.end for market in past.round.markets) - past.round.schedule.commit_deadline
        if window > LONGEST_WINDOW_SHARE * life:
            yield Finding(
                f"the baseline window of {span_text(window)} is long enough to watch the outcome of a "
                f"question that ends {span_text(max(life, 0))} after its deadline, and then void the round",
                round_id,
            )
            return


def _odd_rounds(history: History, expired: set[int]) -> Iterator[Finding]:
    for round_id, past in history.rounds.items():
        expiry = past.round.schedule.expiry
        if past.drops_every_market:
            yield Finding("its baseline drops every market, so it is graded as void", round_id)
        elif round_id in expired:
            yield Finding("it is past its expiry and nobody has resolved it; anybody may", round_id)
        elif past.resolved and past.resolved.time > expiry + LATE_RESOLUTION_SECONDS:
            delay = count_of((past.resolved.time - expiry) // 3600, "hour")
            risk = "so whoever resolved it may have chosen which markets count"
            yield Finding(f"it was resolved {delay} after its expiry, {risk}", round_id)
