"""`sealcast round`: each step of a round by hand. A step says what it will do, then what comes next."""

import argparse
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from sealcast.cli.options.common import ID, add_actions
from sealcast.cli.options.operating import (
    add_config,
    add_deadline,
    add_questions,
    check_questions,
    chosen_deadline,
    configured_source,
    refuse_price_league,
)
from sealcast.cli.options.paying import add_paying, open_sender
from sealcast.cli.options.source import add_drand
from sealcast.cli.render.output import note, print_json, program, say
from sealcast.cli.render.rounds import print_candidates, print_round, print_rounds
from sealcast.errors import BadInput, SealcastError
from sealcast.league.source import Source
from sealcast.protocol.types import CERTAIN, MarketStatus, RoundState
from sealcast.support.text import count_of, shorten
from sealcast.support.times import time_text

if TYPE_CHECKING:
    from sealcast.documents.operating import Hands
    from sealcast.history.model import History, RoundHistory
    from sealcast.history.reader import LeagueReader
    from sealcast.operator.round_steps import OpeningPlan, OutcomePlan, RoundSteps
    from sealcast.venues.proposals import Proposal

# Returns the id of the round to show afterwards, if any.
Action = Callable[[argparse.Namespace, Source, "LeagueReader"], int | None]


def configure(parser: argparse.ArgumentParser) -> None:
    add_action = add_actions(parser)

    def add(
        name: str, action: Action, summary: str, which: str = "", *, pays: bool = True
    ) -> argparse.ArgumentParser:
        command = add_action(name, action, summary)
        if which:
            command.add_argument("round", nargs="?", type=ID, help=f"its id (default: {which})")
        add_config(command)
        if pays:
            add_questions(command)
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
        metavar="N=ANSWER",
        help="yes, no, void, the winning option or the number, for your own market N in `round show`; "
        "repeat it for more. It is reported at once, while the file's outcomes are first proposed",
    )
    settle = add(
        "settle", _settle, "open a round's envelopes, score them and publish", "the oldest unsettled"
    )
    add_drand(settle)


def run(arguments: argparse.Namespace) -> int:
    from sealcast.league.by_hand import own_address, own_league

    with configured_source(arguments) as source:
        if arguments.action is _open:
            check_questions(source.config)
        if not getattr(arguments, "dry_run", True):
            source.refuse_copy(own_address(source.config))
        reader = own_league(source)
        if arguments.action in (_open, _baseline, _resolve) and reader.refresh().is_autonomous:
            refuse_price_league()
        if (round_id := arguments.action(arguments, source, reader)) is not None:
            if getattr(arguments, "dry_run", False):
                note("Nothing was sent.")
            _print_round(arguments, source, reader, round_id)
    return 0


def _print_round(
    arguments: argparse.Namespace, source: Source, reader: "LeagueReader", round_id: int
) -> None:
    from sealcast.contracts.resolver import Resolver
    from sealcast.documents.operating import RoundStatus
    from sealcast.history.preview import find_proposals
    from sealcast.venues.archive import Archive

    history = reader.refresh()
    if round_id not in history.rounds:
        raise SealcastError(f"round {round_id} is open, but the node does not show it yet")
    resolver = Resolver(reader.rpc, history.league.terms.resolver)
    proposals = find_proposals(history, source.archive or Archive(source.config.service.data / "archive"))
    faults = _faults(source, history, round_id) if arguments.action is _show else []
    report = RoundStatus.of(
        history, history.rounds[round_id], resolver.status, proposals, faults, _hands(source)
    )
    if arguments.json:
        print_json(report.to_json())
    else:
        print_round(history.league.terms.name, report)


def _faults(source: Source, history: "History", round_id: int) -> list[str]:
    """What the operator finds wrong with the file of questions, apart from other rounds' rows."""
    from sealcast.league.by_hand import open_steps
    from sealcast.operator.proposing import Proposer

    if not source.config.league.questions:
        return []
    try:
        with open_steps(source, history.league) as steps:
            review = Proposer(steps, source.config.schedule.cadence.every).review(history, publishes=False)
    except BadInput as error:
        return [str(error)]
    if review.problem:
        return [f"no outcome is proposed until this is mended: {review.problem}"]
    # A question that is asked again goes by the last of its rounds.
    here = set(history.rounds[round_id].round.market_ids)
    rounds = {None, round_id, *(each.round_id for each in steps.asked(history) if each.ids[0] in here)}
    return [each.words for each in review.differences if each.round_id in rounds]


def _hands(source: Source) -> "Hands":
    from sealcast.documents.operating import Hands
    from sealcast.league.running import runs_here

    is_up = bool(source.config_file) and runs_here(source.config.service.data)
    return Hands(program(), is_up, source.config.keeper.enabled)


def _list(arguments: argparse.Namespace, source: Source, reader: "LeagueReader") -> None:
    from sealcast.documents.operating import RoundListing

    history, hands = reader.refresh(), _hands(source)
    listing = RoundListing.of(history, hands)
    if arguments.json:
        print_json(listing.to_json())
    else:
        print_rounds(history.league.terms.name, listing, is_up=hands.is_up)


def _show(arguments: argparse.Namespace, source: Source, reader: "LeagueReader") -> int:
    history = reader.refresh()
    newest = max(history.rounds, default=None)
    return _pick(arguments, history, lambda past: past.round.id == newest, "has been opened").round.id


def _open(arguments: argparse.Namespace, source: Source, reader: "LeagueReader") -> int | None:
    from sealcast.documents.operating import OpeningDryRun
    from sealcast.league.by_hand import open_steps
    from sealcast.league.terms import check_operator, check_source
    from sealcast.operator.openings import history_once_idle
    from sealcast.operator.round_steps import TooFewMarkets
    from sealcast.venues.venue import commonest_reasons

    history, has_file = reader.refresh(), source.config.league.questions is not None
    check_source(history.league, source.config.source)
    deadline = chosen_deadline(arguments, source, history.time, history)
    with open_steps(source, history.league) as steps:
        try:
            plan = steps.plan_opening(history, deadline)
        except TooFewMarkets as error:
            # The user can mend a file of questions, so that is bad input. A thin listing is not.
            raise (BadInput(str(error)) if has_file else error) from None
        what = f"a round of {count_of(len(plan.markets), 'market')}, with commits until {time_text(deadline)}"
        if arguments.dry_run:
            if arguments.json:
                print_json(OpeningDryRun.of(deadline, plan.candidates).to_json())
            else:
                print_candidates(plan.candidates, None if has_file else 0)
            if not source.config.chain.local:  # A league's own chain has no limit on fees.
                _check_size(steps, plan)
            if not arguments.json:
                say(f"This would open {what}. Nothing was sent.")
            return None
        if len(plan.candidates) > len(plan.markets):
            note(f"Not in this round: {commonest_reasons(plan.candidates)}.")
        with open_sender(source.config, reader.rpc, arguments.state, "round") as sender:
            check_operator(sender.rpc, history.league, sender.address)
            fresh = history_once_idle(sender, reader.refresh, sender.policy.patience)
            if len(fresh.rounds) != plan.earlier_rounds:
                raise SealcastError(
                    "another round was on its way: look at `sealcast round list` before trying again"
                )
            note(f"Opening {what}.")
            return steps.open(sender, plan).id


def _check_size(steps: "RoundSteps", plan: "OpeningPlan") -> None:
    from sealcast.chain.calls import Reverted
    from sealcast.chain.rpc import RpcError
    from sealcast.chain.sending.fees import Cost
    from sealcast.chain.sending.refusals import FeeLimit

    rpc = steps.arena.rpc
    try:
        cost = Cost.of(rpc, steps.opening_gas(plan))
    except (Reverted, RpcError) as error:
        note(f"The round's size was not checked against the node's limit on fees, because {error}.")
        return
    if objection := FeeLimit(rpc, rpc.chain_id()).objection(plan.call.label, cost):
        raise SealcastError(f"this would fail now: {objection}; or put fewer markets in a round")


def _baseline(arguments: argparse.Namespace, source: Source, reader: "LeagueReader") -> int:
    from sealcast.league.by_hand import open_steps
    from sealcast.league.terms import check_operator

    history = reader.refresh()
    past = _pick(
        arguments, history, lambda p: p.state(history.time) == RoundState.CLOSED, "is waiting for a baseline"
    )
    round_ = past.round
    if past.baseline:
        note(f"Round {round_.id} has its baseline already.")
        return round_.id
    _require(source, history, past, RoundState.CLOSED)
    with open_steps(source, history.league) as steps:
        plan = steps.plan_baseline(history, round_)
        if plan.problem and not arguments.drop_unread:
            raise SealcastError(f"{plan.problem}; try again, or go without with --drop-unread")
        note(f"The baseline of round {round_.id}, which cannot be changed once it is posted:")
        for market in round_.markets:
            reading = plan.readings[market.id]
            price = f"dropped ({reading.reason})" if reading.price is None else reading.price / CERTAIN
            note(f"  {shorten(market.question)}: {price}")
        if not arguments.dry_run:
            with open_sender(source.config, reader.rpc, arguments.state, "round") as sender:
                check_operator(sender.rpc, history.league, sender.address)
                evidence_hash = steps.post_baseline(sender, plan)
            publishes = f"`{program()} up` will publish" if _hands(source).is_up else "Publish"
            note(f"{publishes} its evidence: {steps.archive.path('evidence', evidence_hash)}")
    return round_.id


def _resolve(arguments: argparse.Namespace, source: Source, reader: "LeagueReader") -> int:
    from sealcast.league.by_hand import open_steps
    from sealcast.league.terms import check_operator
    from sealcast.operator.proposing import Proposer

    history = reader.refresh()
    past = _pick(
        arguments, history, lambda p: p.state(history.time) == RoundState.PENDING, "is waiting for outcomes"
    )
    round_id = past.round.id
    if past.resolved:
        note(f"Round {round_id} is resolved already.")
        return round_id
    _require(source, history, past, RoundState.PENDING)
    with open_steps(source, history.league) as steps:
        given, period = _given_outcomes(arguments, steps, past), source.config.schedule.cadence.every
        review = Proposer(steps, period).review(history, publishes=not arguments.dry_run)
        if review.problem and not (given or review.final):
            raise review.problem
        for remark in (*filter(None, [review.problem]), *(each.words for each in review.differences)):
            note(f"Note: {remark}.")
        plan = steps.plan_outcomes(past, history.time, review.final | given)
        unread = {leg for each in review.differences for leg in each.unread}
        if not plan.obstacle and any(past.round.markets[number - 1].id in unread for number in plan.lacking):
            plan = replace(plan, obstacle="an outcome in the file cannot be read, so correct or empty it")
        _note_waiting(review.waiting, plan, arguments.dry_run, _hands(source).is_up)
        if plan.contradictions:
            raise BadInput(plan.contradictions[0])
        if plan.obstacle and not plan.reports:
            raise SealcastError(f"round {round_id} cannot be resolved: {plan.obstacle}")
        for market, outcome in plan.reports:
            verb = "Would report" if arguments.dry_run else "Reporting"
            note(f"{verb} {outcome.name} for good: {shorten(market.question)}")
        if plan.obstacle:
            note(f"The round cannot be resolved yet: {plan.obstacle}.")
        else:
            dropped = f", without market {', '.join(map(str, plan.lacking))}" if plan.lacking else ""
            note(f"Resolving round {round_id}{dropped}.")
        if not arguments.dry_run:
            with open_sender(source.config, reader.rpc, arguments.state, "round") as sender:
                if plan.reports:
                    check_operator(sender.rpc, history.league, sender.address)
                    steps.report(sender, plan)
                if not plan.obstacle:
                    steps.resolve(sender, plan)
    return round_id


def _note_waiting(
    proposals: Sequence["Proposal"], plan: "OutcomePlan", is_dry_run: bool, is_up: bool
) -> None:
    lacking = {plan.round.markets[number - 1].id for number in plan.lacking}
    waiting = [each for each in proposals if not lacking.isdisjoint(each.statuses)]
    for each in waiting:
        verb = "Would propose" if is_dry_run else "Proposed"
        note(
            f"{verb} {shorten(each.answer)!r}, final at {time_text(each.final_at)}: {shorten(each.question)}"
        )
    if waiting:
        then = f"`{program()} up` will report them then" if is_up else "Run this again then"
        note(f"They wait so that a slip can be put right. {then}; --outcome reports now.")


def _given_outcomes(
    arguments: argparse.Namespace, steps: "RoundSteps", past: "RoundHistory"
) -> dict[bytes, MarketStatus]:
    from sealcast.venues.question_cells import leg_outcomes

    markets, given = past.round.markets, dict[bytes, MarketStatus]()
    questions = {str(leg + 1): question for question in past.questions for leg in question.legs}
    for text in arguments.outcome:
        named, _, answer = (part.strip() for part in text.partition("="))
        try:
            if named not in questions:
                raise ValueError(f"must be like 1=yes, 1=no or 1=void, from 1 to {len(markets)}")
            outcomes = leg_outcomes(questions[named], int(named) - 1, answer)
        except ValueError as error:
            raise BadInput(f"--outcome {shorten(text)} {error}") from None
        for leg, outcome in outcomes.items():
            number, market = leg + 1, markets[leg]
            if not steps.is_own(market):
                raise BadInput(
                    f"market {number} is not the operator's own question: its own oracle decides it"
                )
            if (status := steps.resolver.status(market.id)) not in (MarketStatus.OPEN, outcome):
                raise BadInput(f"market {number} was reported as {status.name}, which cannot be changed")
            if given.setdefault(market.id, outcome) != outcome:
                raise BadInput(f"market {number} is given two outcomes")
    return given


def _settle(arguments: argparse.Namespace, source: Source, reader: "LeagueReader") -> int:
    from sealcast.documents.operating import unsettled
    from sealcast.keeper.keeper import Keeper
    from sealcast.operator.daemon import publication_interval

    history = reader.refresh()
    past = _pick(arguments, history, lambda p: bool(p.resolved and unsettled(p)), "is waiting to be settled")
    _require(source, history, past, RoundState.RESOLVED)
    drand = source.drand(history.league.terms.beacon)
    note(
        f"Settling round {past.round.id}: {count_of(unsettled(past), 'entry', 'entries')} left. Those that "
        "open are scored and published, and once the grace is over the rest are forfeited."
    )
    if not arguments.dry_run:
        with open_sender(source.config, reader.rpc, arguments.state, "round") as sender:
            policy = source.config.keeper.policy
            keeper = Keeper(reader, sender, drand, policy, only_round=past.round.id)
            if source.config_file:
                balance = reader.rpc.balance(sender.address)
                keeper.publish_every = publication_interval(policy, source.config.alerts.min_balance, balance)
                if keeper.publish_every is None:
                    note("Nothing is published, because the key holds less than min_balance.")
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


def _require(source: Source, history: "History", past: "RoundHistory", wanted: str) -> None:
    from sealcast.documents.operating import next_step

    if (state := past.state(history.time)) != wanted:
        raise SealcastError(
            f"round {past.round.id} is {state}. Next: {next_step(history, past, _hands(source))}"
        )
