"""What `sealcast round` and `sealcast markets` share: the deadline's flags, and their tables."""

import argparse
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from sealcast.cli.render.output import print_json, print_table, program, say
from sealcast.errors import BadInput
from sealcast.support.text import count_of, shorten
from sealcast.support.times import parse_span, time_text

if TYPE_CHECKING:
    from sealcast.chain.rpc import Rpc
    from sealcast.history.model import History, RoundHistory
    from sealcast.operator.config import LeagueConfig
    from sealcast.venues.selection import Candidate


def add_deadline(parser: argparse.ArgumentParser) -> None:
    either = parser.add_mutually_exclusive_group()
    either.add_argument(
        "--deadline", metavar="TIME", help="the commit deadline, such as 2027-01-31T12:00:00Z"
    )
    either.add_argument(
        "--open-for",
        metavar="SPAN",
        help="from now to the deadline, such as 12h (default: as the schedule has it, or 1d)",
    )


def chosen_deadline(
    arguments: argparse.Namespace, config: "LeagueConfig", now: int, history: "History | None" = None
) -> int:
    from sealcast.operator.config import parse_time
    from sealcast.protocol.rounds import MAX_HORIZON

    taken = {past.round.schedule.commit_deadline for past in history.rounds.values()} if history else set()
    try:
        if arguments.deadline is not None:
            deadline = parse_time(arguments.deadline)
        elif arguments.open_for is not None:
            deadline = now + parse_span(arguments.open_for)
        else:
            # The schedule's own deadline, so that `operator run` does not open that round again.
            due = config.cadence.due(now) if arguments.config else ()
            deadline = next((each for each in due if each not in taken), now + config.cadence.lead)
    except ValueError as error:
        raise BadInput(f"{'--open-for' if arguments.deadline is None else '--deadline'} {error}") from None
    if not now < deadline < now + MAX_HORIZON:
        raise BadInput(
            f"the deadline {time_text(deadline)} must be after now, {time_text(now)}, and within ten years"
        )
    return deadline


def print_candidates(candidates: Sequence["Candidate"], most_left_out: int | None = None) -> None:

    left_out = [each for each in candidates if each.reason]
    rows = []
    for each in [each for each in candidates if not each.reason] + left_out[:most_left_out]:
        market, facts = each.market, ("", "", "", "")
        if market:
            volume = f"${market.volume:,}" if market.token_id else ""
            facts = (market.category, _price(market.price), volume, time_text(market.end)[:10])
        rows.append((shorten(each.question), *facts, f"no: {each.reason}" if each.reason else "yes"))
    headers = ("Question", "Category", "Price", "Volume", "Ends", "In the round")
    print_table(headers, rows, left=("Question", "Category", "In the round"))
    if hidden := len(left_out) - len(left_out[:most_left_out]):
        say(f"Not shown: {count_of(hidden, 'market')} left out. `{program()} markets` alone shows them all.")


def print_rounds(history: "History", as_json: bool) -> None:
    from sealcast.operator.progress import unsettled

    rounds = list(history.rounds.values())
    summaries = [_summary(history, past) for past in rounds]
    if as_json:
        print_json({**_league_facts(history), "rounds": summaries})
        return
    _print_league(history)
    if not rounds:
        say(f"It has no round yet. Next: `{program()} round open`.")
        return
    rows = [
        (
            s["id"],
            s["state"],
            s["market_count"],
            s["entry_count"],
            time_text(s["commit_deadline"]),
            time_text(s["end"]),
        )
        for s in summaries
    ]
    print_table(("Round", "State", "Markets", "Entries", "Deadline", "End"), rows, left=("State",))
    say()
    for past, summary in zip(rounds, summaries, strict=True):
        if summary["state"] != "void" and (not past.resolved or unsettled(past)):
            say(f"Round {past.round.id}: {summary['next']}")


def print_round(history: "History", past: "RoundHistory", rpc: "Rpc", as_json: bool) -> None:
    from sealcast.contracts.resolver import Resolver
    from sealcast.operator.progress import market_rows

    summary, markets = (
        _summary(history, past),
        market_rows(history, past, Resolver(rpc, history.league.terms.resolver)),
    )
    if as_json:
        print_json({**_league_facts(history), **summary, "markets": markets})
        return
    _print_league(history)
    states = ", ".join(f"{count:,} {state}" for state, count in summary["entry_states"].items())
    entries = count_of(summary["entry_count"], "entry", "entries") + (f" ({states})" if states else "")
    say(f"Round {summary['id']} is {summary['state']}, with {entries}.")
    rows = [
        (
            m["number"],
            shorten(m["question"]),
            time_text(m["end"])[:10],
            m["oracle"],
            _price(m["baseline"]),
            m["outcome"] or "",
        )
        for m in markets
    ]
    print_table(
        ("#", "Question", "Ends", "Oracle", "Baseline", "Outcome"),
        rows,
        left=("Question", "Oracle", "Outcome"),
    )
    if summary["evidence_hash"]:
        say(f"Evidence: {summary['evidence_hash']}")
    say()
    say(f"Next: {summary['next']}")


def _summary(history: "History", past: "RoundHistory") -> dict[str, Any]:
    from sealcast.operator.progress import next_step, round_summary

    return {**round_summary(history, past), "next": next_step(history, past, program())}


def _league_facts(history: "History") -> dict[str, object]:
    from sealcast.history.validity import labels_of

    return {"league_id": history.league.id, "labels": list(labels_of(history)), "time": history.time}


def _print_league(history: "History") -> None:
    from sealcast.history.validity import labels_of

    labels = "".join(f" [{label}]" for label in labels_of(history))
    say(f"League {history.league.id}: {shorten(history.league.terms.name)}{labels}")


def _price(price: float | None) -> str:
    return "" if price is None else f"{price:.4f}"
