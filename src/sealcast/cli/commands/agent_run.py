"""`sealcast agent run`: a forecaster enters the open rounds, once or for as long as it is left running."""

import argparse
import math
import threading
import time
from contextlib import nullcontext
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from sealcast.cli.options.agent import add_round, add_sealing, connect
from sealcast.cli.options.common import seconds
from sealcast.cli.render.agents import forecast_report, print_entry, print_forecast
from sealcast.cli.render.output import note, print_json, say
from sealcast.errors import BadInput, SealcastError

if TYPE_CHECKING:
    from sealcast.agents.runner import Attempt, Runner

DEFAULT_LEAD = 900
_ADVANCE_SECONDS = 15  # well within the shortest baseline window
_SECONDS = seconds(1, 365 * 86_400)
# Saved entries are checked this many times less often than rounds are, since each costs a request.
_LOOKS_BETWEEN_REVEALS = 20


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("forecaster", help="module:function, or an LLM config: models.toml[:name]")
    parser.add_argument("--once", action="store_true", help="enter the rounds that are open now, then exit")
    add_round(parser, "enter only this round, now, then exit")
    parser.add_argument(
        "--lead",
        type=_SECONDS,
        metavar="SECONDS",
        help=f"how long before a deadline to start (default: {DEFAULT_LEAD}; on a local chain, at once)",
    )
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
        "--timeout", type=_SECONDS, default=600, metavar="SECONDS", help="for one forecast (default: 600)"
    )
    parser.add_argument(
        "--interval",
        type=_SECONDS,
        metavar="SECONDS",
        help="between looks for rounds (default: 30; on a local chain, 2)",
    )
    add_sealing(parser)


def run(arguments: argparse.Namespace) -> int:
    from sealcast.agents.forecasters.loading import load_forecasters
    from sealcast.agents.runner import REVISING_SECONDS, Runner
    from sealcast.support.service import repeating

    if arguments.hold and (arguments.lead or DEFAULT_LEAD) < REVISING_SECONDS:
        raise BadInput(f"with --hold, --lead must be {REVISING_SECONDS} or more, or the draft is sent first")
    with connect(arguments) as client:
        forecasters = load_forecasters(arguments.forecaster, seconds=arguments.timeout)
        runner = Runner(
            client, forecasters, seconds=arguments.timeout, dry_run=arguments.dry_run, hold=arguments.hold
        )
        if advances := arguments.advance and not arguments.dry_run:
            client.advance()
        if not (arguments.once or arguments.round or arguments.dry_run):
            with repeating(client.advance, _ADVANCE_SECONDS, "advancing") if advances else nullcontext():
                return _keep_running(arguments, runner, client.network.is_local)
        runner.open_entries()
        rounds = [client.round(arguments.round)] if arguments.round else client.rounds()
        if not rounds:
            raise SealcastError("no round is open; without --once, the agent waits for the next")
        attempts = runner.enter(rounds)
    if arguments.json:
        print_json({"entries": [_report(attempt) for attempt in attempts]})
    for attempt in attempts:
        _tell(attempt, arguments)
    errors = [attempt.error for attempt in attempts if attempt.error]
    return 2 if any(isinstance(error, BadInput) for error in errors) else int(bool(errors))


def _keep_running(arguments: argparse.Namespace, runner: "Runner", is_local: bool) -> int:
    # A local chain's clock jumps straight past a deadline, so waiting for it would miss the round.
    lead = arguments.lead or (math.inf if is_local and not arguments.hold else DEFAULT_LEAD)
    interval = min(arguments.interval or (2 if is_local else 30), lead / 4)
    printing = threading.Lock()

    def report(attempt: "Attempt") -> None:
        with printing:
            if arguments.json:
                print_json(_report(attempt))
            _tell(attempt, arguments)

    when = "as it opens" if lead == math.inf else f"{lead:,} seconds before its deadline"
    if arguments.hold:
        when = f"as it opens, with a draft, and revise that {when}"
    note(f"{arguments.forecaster} will enter each round {when}. Stop with Ctrl-C.")
    trouble = ""
    with runner.opening_entries(interval * (1 if is_local else _LOOKS_BETWEEN_REVEALS)):
        while True:
            try:
                runner.step(lead, report)
                trouble = ""
            except SealcastError as error:
                if trouble != (trouble := str(error)):
                    note(f"{error}; will keep trying")
            time.sleep(interval)


def _report(attempt: "Attempt") -> dict[str, Any]:
    report: dict[str, Any] = {
        "round_id": attempt.round.id,
        "forecaster": attempt.forecaster.name,
        "status": attempt.status,
    }
    if forecast := attempt.forecast:
        report |= forecast_report(attempt.round, forecast.probabilities)
        fallbacks = [{"market": index + 1, "reason": reason} for index, reason in forecast.fallbacks]
        report |= {"reasoning": forecast.reasoning, "fallbacks": fallbacks, "usage": forecast.usage}
    return (
        report
        | (asdict(attempt.entry) if attempt.entry else {})
        | {"error": attempt.error and str(attempt.error)}
    )


def _tell(attempt: "Attempt", arguments: argparse.Namespace) -> None:
    place = f"Round {attempt.round.id}, {attempt.forecaster.name}"
    if attempt.status == "failed":
        outcome = "no new draft, so any earlier one stands" if arguments.hold else "not entered"
        note(f"{place}: {outcome}: {attempt.error}")
    elif attempt.error:
        note(f"{place}: {attempt.error}")
        if attempt.status == "held":
            note("It is a draft. Until that is sent, running this again asks only about what failed.")
    if attempt.status == "failed" or arguments.json:
        return
    say(f"{place}: {attempt.status}")
    if attempt.forecast:
        print_forecast(attempt.round, attempt.forecast)
    if attempt.entry:
        print_entry(attempt.entry)
    print(flush=True)
