"""`sealcast agent run --question-set`: a forecaster answers a ForecastBench set. No league takes part."""

import argparse
import sys
from pathlib import Path

from sealcast.cli.render.output import note, print_json, say
from sealcast.errors import BadInput
from sealcast.support.text import count_of

_FOR_ROUNDS = ("once", "due", "round", "lead", "hold", "advance", "interval", "dry_run", "no_timelock")


def add_flags(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("to answer a ForecastBench question set, in place of a league's rounds")
    group.add_argument("--question-set", type=Path, metavar="FILE", help="as ForecastBench published it")
    group.add_argument("--out", type=Path, metavar="FILE", help="the submission; a second run completes it")
    group.add_argument("--organization", metavar="NAME", help="named in it (default: Anonymous)")


def run(arguments: argparse.Namespace) -> int:
    from sealcast.agents.entry.home import Home
    from sealcast.agents.forecasters.backtest import TRAINING_DATA_WARNING, network_warning
    from sealcast.agents.forecasters.loading import load_forecasters
    from sealcast.agents.submission import MOST_MISSING, QuestionSet, Submission

    if not (arguments.question_set and arguments.out):
        raise BadInput("a submission needs both --question-set FILE and --out FILE")
    if flag := next((name for name in _FOR_ROUNDS if getattr(arguments, name)), None):
        raise BadInput(f"--{flag.replace('_', '-')} is for a league's rounds, not for --question-set")
    questions = QuestionSet(arguments.question_set)
    hidden = [] if questions.is_live else [arguments.question_set]
    forecaster, *others = load_forecasters(arguments.forecaster, hidden, arguments.timeout)
    if others:
        raise BadInput(
            f"a submission has one model: choose it, as in {arguments.forecaster}:{forecaster.name}"
        )
    submission = Submission(questions, forecaster, arguments.out, arguments.organization)
    wanted = len(questions.wanted)
    if not questions.is_live:
        note(f"This set is past its due date, so it is answered as a backtest. {TRAINING_DATA_WARNING}")
    if questions.passed_over:
        note(f"Passed over {count_of(questions.passed_over, 'question')}: pairs, or of an unknown source.")
    note(f"{questions.name} wants {count_of(wanted, 'forecast')}.")

    def show_progress() -> None:
        if sys.stderr.isatty():
            print(f"{submission.answered:,} of {wanted:,}", end="\r", file=sys.stderr, flush=True)

    submission.complete(Home(arguments.home), arguments.timeout, show_progress)
    missing, failures, paid = wanted - submission.answered, submission.failures, submission.paid
    usage = {"requests": paid.requests, "tokens": paid.tokens, "cost": round(paid.cost, 6)}
    if arguments.json:
        counts = {"forecasts": submission.answered, "missing": missing, "failed": len(failures)}
        files = {"question_set": questions.name, "out": str(arguments.out)}
        print_json(files | counts | {"usage": usage if forecaster.model else None})
    else:
        cost = f". This run cost ${paid.cost:.2f}" if paid.cost else ""
        say(f"{arguments.out} has {submission.answered:,} of the {count_of(wanted, 'forecast')}{cost}.")
    if warning := network_warning(forecaster):
        note(warning)
    if failures:
        note(f"It failed on {len(failures):,}: {failures[0]}. Run this again to ask only about those.")
    if is_short := missing > MOST_MISSING * wanted:
        note(f"ForecastBench does not rank a submission that lacks more than {MOST_MISSING:.0%}.")
    return int(bool(failures) or is_short)
