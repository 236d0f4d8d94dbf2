"""The flags of an operator's commands: its config, where its questions come from, and a deadline."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

from sealcast.cli.options.common import add_columns
from sealcast.cli.options.source import add_arena, flags_of
from sealcast.cli.options.venue import add_polymarket
from sealcast.cli.render.output import note
from sealcast.errors import BadInput
from sealcast.league import CONFIG
from sealcast.league.source import Source
from sealcast.support.times import parse_span, time_text

if TYPE_CHECKING:
    from sealcast.history.model import History
    from sealcast.league.config import LeagueConfig


def add_config(parser: argparse.ArgumentParser, *, positional: bool = False) -> None:
    """What `configured_source` reads."""
    meaning = f"the league's settings or folder (default: {CONFIG}, if it is here and no --arena is given)"
    how = f"as in `{parser.prog} {{}}`" if positional else "by adding `--config {}`"
    parser.set_defaults(naming=f"give the league's folder, {how}")
    if positional:
        parser.add_argument("config", nargs="?", type=Path, metavar="FILE", help=meaning)
    else:
        parser.add_argument("--config", type=Path, metavar="FILE", help=meaning)
    add_arena(parser)


def configured_source(arguments: argparse.Namespace) -> Source:
    return Source.configured(arguments.config, flags_of(arguments))


def add_questions(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--questions", type=Path, metavar="FILE", help="your own questions, as CSV or TOML")
    add_columns(parser)
    parser.add_argument(
        "--data",
        type=Path,
        metavar="DIR",
        help="for evidence, rules and priors (default: the config's, or sealcast-out/operator)",
    )
    add_polymarket(parser)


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
    arguments: argparse.Namespace, source: Source, now: int, history: "History | None" = None
) -> int:
    from sealcast.league.config_values import parse_time
    from sealcast.protocol.rounds import MAX_HORIZON

    cadence = source.config.schedule.cadence
    taken = {past.round.schedule.commit_deadline for past in history.rounds.values()} if history else set()
    try:
        if arguments.deadline is not None:
            deadline = parse_time(arguments.deadline)
        elif arguments.open_for is not None:
            deadline = now + parse_span(arguments.open_for)
        else:
            # The schedule's own deadline, so that `operator run` does not open that round again.
            due = cadence.due(now) if source.config_file else ()
            deadline = next((each for each in due if each not in taken), now + cadence.lead)
    except ValueError as error:
        raise BadInput(f"{'--open-for' if arguments.deadline is None else '--deadline'} {error}") from None
    if not now < deadline < now + MAX_HORIZON:
        raise BadInput(
            f"the deadline {time_text(deadline)} must be after now, {time_text(now)}, and within ten years"
        )
    return deadline


def refuse_price_league() -> NoReturn:
    raise BadInput(
        "a price league has no operator: its contract writes the questions, and `sealcast up` or "
        "`sealcast keeper` pays for each step"
    )


def check_questions(config: "LeagueConfig") -> None:
    from sealcast.venues.questions import read_questions

    if config.league.questions:
        file, is_season = (config.league.questions, config.league.columns), config.selection.rule.ask_again
        for assumption in read_questions(*file, may_be_empty=is_season)[1]:
            note(assumption)
