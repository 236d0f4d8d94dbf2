"""`sealcast round`: each step of a round by hand. A step says what it will do, then what comes next."""

import argparse
from collections.abc import Callable
from typing import TYPE_CHECKING

from sealcast.cli.options import league as league_options
from sealcast.cli.options.chain import add_drand, add_paying, open_sender
from sealcast.cli.options.common import ID, add_actions
from sealcast.cli.render.output import note, print_json, program, say
from sealcast.cli.render.rounds import (
    add_deadline,
    chosen_deadline,
    print_candidates,
    print_round,
    print_rounds,
)
from sealcast.errors import BadInput, SealcastError
from sealcast.support.text import count_of, shorten
from sealcast.support.times import time_text

if TYPE_CHECKING:
    from sealcast.history.model import History, RoundHistory
    from sealcast.history.reader import LeagueReader
    from sealcast.operator.config import LeagueConfig
    from sealcast.operator.desk import Desk
    from sealcast.protocol.types import MarketStatus

# Returns the id of the round to show afterwards, if any.
Action = Callable[[argparse.Namespace, "LeagueConfig", "LeagueReader"], int | None]


def configure(parser: argparse.ArgumentParser) -> None:
    add_action = add_actions(parser)

    def add(
        name: str, action: Action, summary: str, which: str = "", *, pays: bool = True
    ) -> argparse.ArgumentParser:
        command = add_action(name, action, summary)
        command.set_defaults(checks_questions=name in ("open", "resolve"))
        if which:
            command.add_argument("round", nargs="?", type=ID, help=f"its id (default: {which})")
        league_options.add_league(command)
        if pays:
            league_options.add_sources(command)
            command.add_argument(
                "--dry-run", action="store_true", help="say what it would do, and send nothing"
            )
            add_paying(command)
        return command

    add_deadline(add("open", _open, "open a round of Polymarket's markets, or of your own questions"))
    add("list", _list, "list the league's rounds", pays=False)
    add("show", _show, "show a round's markets, prices and outcomes", "the newest", pays=False)
    baseline = add(
        "baseline", _baseline, "post the prices that a round is scored against", "the one that is due"
    )
    baseline.add_argument(
        "--drop-unread", action="store_true", help="go without the markets whose prices cannot be fetched"
    )
    resolve = add(
        "resolve", _resolve, "report your own questions' outcomes, and fix a round's", "the oldest pending"
    )
    resolve.add_argument(
        "--outcome",
        action="append",
        default=[],
        metavar="N=yes|no|void",
        help="of your own question number N in `round show`; repeat it, or use the file's outcome column",
    )
    settle = add(
        "settle", _settle, "open a round's envelopes, score them and publish", "the oldest unsettled"
    )
    add_drand(settle)


def run(arguments: argparse.Namespace) -> int:
    config = league_options.read_config(arguments)
    with league_options.connected(arguments, config) as arena:
        reader = league_options.follow_league(config, arena)
        if (round_id := arguments.action(arguments, config, reader)) is not None:
            if getattr(arguments, "dry_run", False):
                note("Nothing was sent.")
            history = reader.refresh()
            if round_id not in history.rounds:
                raise SealcastError(f"round {round_id} is open, but the node does not show it yet")
            print_round(history, history.rounds[round_id], arena.rpc, arguments.json)
    return 0


def _list(arguments: argparse.Namespace, config: "LeagueConfig", reader: "LeagueReader") -> None:
    print_rounds(reader.refresh(), arguments.json)


def _show(arguments: argparse.Namespace, config: "LeagueConfig", reader: "LeagueReader") -> int:
    history = reader.refresh()
    newest = max(history.rounds, default=None)
    return _pick(arguments, history, lambda past: past.round.id == newest, "has been opened").round.id


def _open(arguments: argparse.Namespace, config: "LeagueConfig", reader: "LeagueReader") -> int | None:
    from sealcast.operator.desk import wait_until_idle
    from sealcast.operator.leagues import check_source
    from sealcast.venues.selection import chosen, commonest_reasons

    history = reader.refresh()
    check_source(history.league, config.source)
    deadline = chosen_deadline(arguments, config, history.time, history)
    used = [market for past in history.rounds.values() for market in past.round.markets]
    with league_options.open_desk(arguments, config, reader.arena, history.league) as desk:
        candidates = desk.candidates(deadline, used)
        if len(markets := chosen(candidates)) < desk.rule.min_markets:
            problem = f"too few markets for a round: {len(markets)} ({commonest_reasons(candidates)})"
            raise BadInput(problem) if config.questions else SealcastError(problem)
        desk.check_opening(history.time, deadline, markets)
        plan = f"a round of {count_of(len(markets), 'market')}, with commits until {time_text(deadline)}"
        if arguments.dry_run and arguments.json:
            print_json(
                {"dry_run": True, "commit_deadline": deadline, "markets": [c.to_json() for c in candidates]}
            )
        elif arguments.dry_run:
            print_candidates(candidates, None if config.questions else 0)
            say(f"This would open {plan}. Nothing was sent.")
        if arguments.dry_run:
            return None
        if len(candidates) > len(markets):
            note(f"Not in this round: {commonest_reasons(candidates)}.")
        with open_sender(arguments, reader.rpc, "round") as sender:
            league_options.check_operator(history.league, sender.address)
            wait_until_idle(sender, lambda: reader.refresh().block, sender.policy.patience)
            if len(used) != sum(len(past.round.markets) for past in reader.refresh().rounds.values()):
                raise SealcastError(
                    "another round was on its way: look at `sealcast round list` before trying again"
                )
            note(f"Opening {plan}.")
            return desk.open(sender, deadline, markets).id


def _baseline(arguments: argparse.Namespace, config: "LeagueConfig", reader: "LeagueReader") -> int:
    from sealcast.operator.desk import dropping
    from sealcast.protocol.types import CERTAIN, RoundState

    history = reader.refresh()
    past = _pick(
        arguments, history, lambda p: p.state(history.time) == RoundState.CLOSED, "is waiting for a baseline"
    )
    round_ = past.round
    if past.baseline:
        note(f"Round {round_.id} has its baseline already.")
        return round_.id
    _require(history, past, RoundState.CLOSED)
    with league_options.open_desk(arguments, config, reader.arena, history.league) as desk:
        readings, problems = desk.read_prices(round_, history.time)
        if problems and not arguments.drop_unread:
            raise SealcastError(
                f"no price for {count_of(len(problems), 'market')}: {min(problems.values())}; "
                "try again, or go without with --drop-unread"
            )
        readings = dropping(readings, problems)
        note(f"The baseline of round {round_.id}, which cannot be changed once it is posted:")
        for market in round_.markets:
            price, reason = readings[market.id].price, readings[market.id].reason
            note(
                f"  {shorten(market.question)}: {f'dropped ({reason})' if price is None else price / CERTAIN}"
            )
        if not arguments.dry_run:
            with open_sender(arguments, reader.rpc, "round") as sender:
                league_options.check_operator(history.league, sender.address)
                evidence_hash = desk.post_baseline(sender, round_, readings)
            note(f"Publish its evidence: {desk.archive.path('evidence', evidence_hash)}")
    return round_.id


def _resolve(arguments: argparse.Namespace, config: "LeagueConfig", reader: "LeagueReader") -> int:
    from sealcast.protocol.types import CERTAIN, MarketStatus, RoundState

    history = reader.refresh()
    past = _pick(
        arguments, history, lambda p: p.state(history.time) == RoundState.PENDING, "is waiting for outcomes"
    )
    round_, schedule = past.round, past.round.schedule
    if past.resolved:
        note(f"Round {round_.id} is resolved already.")
        return round_.id
    _require(history, past, RoundState.PENDING)
    with league_options.open_desk(arguments, config, reader.arena, history.league) as desk:
        given = desk.written_outcomes() | _given_outcomes(arguments, desk, past)
        counted = [
            market for market, price in zip(round_.markets, past.prices, strict=True) if price <= CERTAIN
        ]
        undecided = [market for market in counted if desk.resolver.status(market.id) == MarketStatus.OPEN]
        reports = [(market, given[market.id]) for market in undecided if market.id in given]
        lacking = [str(round_.markets.index(market) + 1) for market in undecided if market.id not in given]
        obstacle = None
        if history.time < schedule.end:
            obstacle = f"it ends at {time_text(schedule.end)}"
        elif lacking and history.time < schedule.expiry:
            obstacle = (
                f"no outcome yet for market {', '.join(lacking)}; it expires at {time_text(schedule.expiry)}"
            )
        if obstacle and not reports:
            raise SealcastError(f"round {round_.id} cannot be resolved: {obstacle}")
        for market, outcome in reports:
            verb = "Would report" if arguments.dry_run else "Reporting"
            note(f"{verb} {outcome.name} for good: {shorten(market.question)}")
        dropped = f", without market {', '.join(lacking)}" if lacking else ""
        note(
            f"The round cannot be resolved yet: {obstacle}."
            if obstacle
            else f"Resolving round {round_.id}{dropped}."
        )
        if not arguments.dry_run:
            with open_sender(arguments, reader.rpc, "round") as sender:
                if reports:
                    league_options.check_operator(history.league, sender.address)
                    desk.report(sender, reports)
                if not obstacle:
                    sender.transact(reader.arena.resolve(round_))
    return round_.id


def _given_outcomes(
    arguments: argparse.Namespace, desk: "Desk", past: "RoundHistory"
) -> dict[bytes, "MarketStatus"]:
    from sealcast.protocol.types import MarketStatus
    from sealcast.venues.questions import OUTCOME_WORDS

    markets = {str(number): market for number, market in enumerate(past.round.markets, 1)}
    given: dict[bytes, MarketStatus] = {}
    for text in arguments.outcome:
        number, _, word = (part.strip().lower() for part in text.partition("="))
        if number not in markets or (outcome := OUTCOME_WORDS.get(word)) in (None, MarketStatus.OPEN):
            raise BadInput(
                f"--outcome {shorten(text)} must be like 1=yes, 1=no or 1=void, from 1 to {len(markets)}"
            )
        assert outcome is not None
        if not desk.is_own(market := markets[number]):
            raise BadInput(f"market {number} is not the operator's own question: its own oracle decides it")
        if (status := desk.resolver.status(market.id)) not in (MarketStatus.OPEN, outcome):
            raise BadInput(f"market {number} was reported as {status.name}, which cannot be changed")
        if given.setdefault(market.id, outcome) != outcome:
            raise BadInput(f"market {number} is given two outcomes")
    return given


def _settle(arguments: argparse.Namespace, config: "LeagueConfig", reader: "LeagueReader") -> int:
    from sealcast.chain.drand import drand_for
    from sealcast.operator.keeper import Keeper
    from sealcast.operator.progress import OneRoundReader, unsettled
    from sealcast.protocol.types import RoundState

    history = reader.refresh()
    past = _pick(arguments, history, lambda p: bool(p.resolved and unsettled(p)), "is waiting to be settled")
    _require(history, past, RoundState.RESOLVED)
    drand = drand_for(history.league.terms.beacon, arguments.drand or config.drand_urls)
    note(
        f"Settling round {past.round.id}: {count_of(unsettled(past), 'entry', 'entries')} left. Those that "
        "open are scored and published, and once the grace is over the rest are forfeited."
    )
    if not arguments.dry_run:
        with open_sender(arguments, reader.rpc, "round") as sender:
            keeper = Keeper(OneRoundReader(reader, past.round.id), sender, drand)
            note(f"Sent {count_of(keeper.step().total(), 'transaction')}.")
        if keeper.problems:
            raise SealcastError("; ".join(keeper.problems))
    return past.round.id


def _pick(
    arguments: argparse.Namespace, history: "History", fits: Callable[["RoundHistory"], bool], condition: str
) -> "RoundHistory":
    if arguments.round is not None and arguments.round not in history.rounds:
        raise BadInput(
            f"league {history.league.id} has no round {arguments.round}; see `sealcast round list`"
        )
    past = history.rounds.get(arguments.round) or next(filter(fits, history.rounds.values()), None)
    if past is None:
        raise SealcastError(f"no round {condition}; `sealcast round list` says what each is waiting for")
    return past


def _require(history: "History", past: "RoundHistory", wanted: str) -> None:
    from sealcast.operator.progress import next_step

    if (state := past.state(history.time)) != wanted:
        raise SealcastError(f"round {past.round.id} is {state}. Next: {next_step(history, past, program())}")
