"""`sealcast agent run`: a forecaster enters the open rounds, once or for as long as it is left running."""

import argparse
import threading
import time
from contextlib import nullcontext
from typing import TYPE_CHECKING

from sealcast.cli.commands import agent_question_set
from sealcast.cli.options.agent import SECONDS, add_due, add_round, add_sealing, connect, rounds_to_enter
from sealcast.cli.render.attempts import attempt_report, show_attempts, tell_attempt
from sealcast.cli.render.output import note, print_json
from sealcast.errors import BadInput, SealcastError

if TYPE_CHECKING:
    from sealcast.agents.runner import Attempt, Runner

DEFAULT_LEAD = 900
_ADVANCE_SECONDS = 15  # well within the shortest baseline window
# Saved entries are checked this many times less often than rounds are, since each costs a request.
_LOOKS_BETWEEN_REVEALS = 20


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("forecaster", help="module:function, or an LLM config: models.toml[:name]")
    parser.add_argument("--once", action="store_true", help="enter the rounds that are open now, then exit")
    add_round(parser, "enter only this round, now, then exit")
    add_due(parser, f"{DEFAULT_LEAD}; left running in a simulated local league, at once")
    parser.add_argument(
        "--hold",
        action="store_true",
        help="enter each round at once with a draft, and revise it --lead seconds before the deadline",
    )
    parser.add_argument(
        "--advance",
        action="store_true",
        help="in a price league, also open, price and resolve its rounds; needs --rpc and gas money",
    )
    parser.add_argument(
        "--timeout", type=SECONDS, default=600, metavar="SECONDS", help="for one forecast (default: 600)"
    )
    parser.add_argument(
        "--interval",
        type=SECONDS,
        metavar="SECONDS",
        help="between looks for rounds (default: 30; on a local chain, 2)",
    )
    add_sealing(parser)
    agent_question_set.add_flags(parser)


def run(arguments: argparse.Namespace) -> int:
    from sealcast.agents.forecasters.loading import load_forecasters
    from sealcast.agents.margins import REVISING_SECONDS
    from sealcast.agents.runner import Runner
    from sealcast.support.service import repeating

    if arguments.question_set or arguments.out or arguments.organization:
        return agent_question_set.run(arguments)
    if arguments.hold and arguments.due:
        raise BadInput("--due enters each round once, and --hold would forecast it again at every run")
    if arguments.hold and (arguments.lead or DEFAULT_LEAD) < REVISING_SECONDS:
        raise BadInput(f"with --hold, --lead must be {REVISING_SECONDS} or more, or the draft is sent first")
    with connect(arguments) as client:
        forecasters = load_forecasters(arguments.forecaster, seconds=arguments.timeout)
        runner = Runner(
            client, forecasters, seconds=arguments.timeout, dry_run=arguments.dry_run, hold=arguments.hold
        )
        if advances := arguments.advance and not arguments.dry_run:
            client.advance()
        if not (arguments.once or arguments.due or arguments.round or arguments.dry_run):
            with repeating(client.advance, _ADVANCE_SECONDS, "advancing") if advances else nullcontext():
                return _keep_running(arguments, runner, client.network.is_local)
        runner.open_entries()
        rounds = rounds_to_enter(arguments, client, DEFAULT_LEAD)
        if rounds and arguments.hold and not arguments.dry_run:
            note("Each run with --hold forecasts afresh, and pays again. On a schedule, use --due instead.")
        attempts = runner.enter(rounds)
    return show_attempts(arguments, attempts)


def _keep_running(arguments: argparse.Namespace, runner: "Runner", is_local: bool) -> int:
    # A simulated league's clock can jump straight past a deadline, so waiting for it would miss the round.
    simulated_at_once = is_local and not (arguments.lead or arguments.hold)
    lead = arguments.lead or DEFAULT_LEAD
    interval = min(arguments.interval or (2 if is_local else 30), lead / 4)
    printing = threading.Lock()

    def report(attempt: "Attempt") -> None:
        with printing:
            if arguments.json:
                print_json(attempt_report(attempt))
            tell_attempt(arguments, attempt)

    when = f"{lead:,} seconds before its deadline"
    if simulated_at_once:
        when += ", or as it opens if the league is simulated"
    if arguments.hold:
        when = f"as it opens, with a draft, and revise that {when}"
    note(f"{arguments.forecaster} will enter each round {when}. Stop with Ctrl-C.")
    trouble = ""
    with runner.opening_entries(interval * (1 if is_local else _LOOKS_BETWEEN_REVEALS)):
        while True:
            try:
                runner.step(lead, report, simulated_at_once=simulated_at_once)
                trouble = ""
            except SealcastError as error:
                if trouble != (trouble := str(error)):
                    note(f"{error}; will keep trying")
            time.sleep(interval)
