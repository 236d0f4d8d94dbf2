"""The tables of `sealcast round` and `sealcast markets`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from sealcast.cli.render.output import print_table, program, say
from sealcast.support.text import count_of, shorten
from sealcast.support.times import time_text

if TYPE_CHECKING:
    from sealcast.documents.operating import LeagueHeading, RoundListing, RoundStatus
    from sealcast.venues.venue import Candidate


def print_candidates(candidates: Sequence["Candidate"], most_left_out: int | None = None) -> None:
    left_out = [each for each in candidates if each.reason]
    rows = []
    for each in [each for each in candidates if not each.reason] + left_out[:most_left_out]:
        market, facts = each.market, ("", "", "", "")
        if market:
            volume = f"${market.volume:,}" if market.volume else ""
            facts = (market.category, _price(market.price), volume, time_text(market.end)[:10])
        rows.append((shorten(each.question), *facts, f"no: {each.reason}" if each.reason else "yes"))
    headers = ("Question", "Category", "Price", "Volume", "Ends", "In the round")
    print_table(headers, rows, left=("Question", "Category", "In the round"))
    if hidden := len(left_out) - len(left_out[:most_left_out]):
        say(f"Not shown: {count_of(hidden, 'market')} left out. `{program()} markets` alone shows them all.")


def print_rounds(league_name: str, listing: "RoundListing", *, is_up: bool) -> None:
    _print_league(league_name, listing)
    if not listing.rounds:
        opener = "keeper --once" if "autonomous" in listing.labels else "round open"
        step = f"`{program()} up` will open one when it is due" if is_up else f"`{program()} {opener}`"
        say(f"It has no round yet. Next: {step}.")
        return
    rows = [(r.id, r.state, r.market_count, r.entry_count, r.commit_deadline, r.end) for r in listing.rounds]
    print_table(("Round", "State", "Markets", "Entries", "Deadline", "End"), rows, left=("State",))
    say()
    for round_ in listing.rounds:
        if not round_.is_finished:
            say(f"Round {round_.id}: {round_.next}")


def print_round(league_name: str, report: "RoundStatus") -> None:
    _print_league(league_name, report)
    states = ", ".join(f"{count:,} {state}" for state, count in report.entry_states.items())
    entries = count_of(report.entry_count, "entry", "entries") + (f" ({states})" if states else "")
    say(f"Round {report.id} is {report.state}, with {entries}.")
    rows = [
        (
            m.number,
            shorten(m.question),
            m.end[:10],
            m.oracle,
            _price(m.baseline),
            m.baseline_kind or "",
            m.outcome or "",
        )
        for m in report.markets
    ]
    headers = ("#", "Question", "Ends", "Oracle", "Baseline", "Is", "Outcome")
    print_table(headers, rows, left=("Question", "Oracle", "Is", "Outcome"))
    for each in report.proposed:
        answer, final = shorten(each.answer), time_text(each.final_at)
        say(f"Proposed {answer!r}, final at {final}: {shorten(each.question)}")
    for fault in report.faults:
        say(f"Fault: {fault}")
    if report.evidence_hash:
        say(f"Evidence: {report.evidence_hash}")
    say()
    say(f"Next: {report.next}")


def _print_league(name: str, heading: "LeagueHeading") -> None:
    say(f"League {heading.league_id}: {shorten(name)}{''.join(f' [{label}]' for label in heading.labels)}")


def _price(price: float | None) -> str:
    return "" if price is None else f"{price:.4f}"
