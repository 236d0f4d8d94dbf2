"""`sealcast replay`: past real markets through a local chain."""

import argparse
from collections.abc import Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from sealcast.cli.options.scoring import add_table_options
from sealcast.cli.render.local_league import (
    Progress,
    Show,
    add_output,
    fewer_collections,
    play_and_show,
    prepare_folder,
)
from sealcast.cli.render.output import note
from sealcast.support.text import count_of

if TYPE_CHECKING:
    from sealcast.sandbox.replay_script import Replay
    from sealcast.venues.past import LeftOut, PastRound

_LINES_SHOWN = 20


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths",
        nargs="+",
        type=Path,
        metavar="PATH",
        help="ForecastBench question, resolution and forecast sets, their folders, or tables for `score`",
    )
    parser.add_argument(
        "--agent",
        action="append",
        default=[],
        metavar="MODULE:FUNCTION",
        help="backtest a forecaster, or the models in a .toml file; may be repeated",
    )
    parser.add_argument(
        "--sources",
        type=str.lower,
        choices=("polymarket", "markets", "all"),
        default="polymarket",
        help="which of ForecastBench's questions: `markets` adds Manifold, Metaculus and INFER, and `all` "
        "adds its datasets too "
        "(default: polymarket)",
    )
    add_table_options(parser)
    add_output(parser, "replay")


@fewer_collections()
def run(arguments: argparse.Namespace) -> int:
    from sealcast.agents.forecasters.backtest import TRAINING_DATA_WARNING, network_warning
    from sealcast.agents.forecasters.loading import load_forecasters
    from sealcast.sandbox.past_rounds import find_past_rounds
    from sealcast.sandbox.replay_script import replay_script

    rounds, left_out = find_past_rounds(
        arguments.paths, arguments.encoding, arguments.sources, arguments.columns
    )
    forecasters = [each for name in arguments.agent for each in load_forecasters(name, arguments.paths)]
    prepare_folder(arguments.out)
    _note_left_out(left_out)
    # A league has one baseline, so alpha over a market is never mixed with alpha over even odds.
    leagues = ([each for each in rounds if each.is_priced is is_priced] for is_priced in (True, False))
    replays = [
        (some, replay_script(some, forecasters, arguments.seed, Progress())) for some in leagues if some
    ]
    warnings = (
        [TRAINING_DATA_WARNING, *filter(None, map(network_warning, forecasters))] if forecasters else []
    )
    return play_and_show(arguments, *(_show(some, replay, left_out, warnings) for some, replay in replays))


def _show(rounds: Sequence["PastRound"], replay: "Replay", left_out: "LeftOut", warnings: list[str]) -> Show:
    from sealcast.sandbox.play import play
    from sealcast.venues.past import HUMAN

    humans = [agent.name for agent in replay.script.agents if agent.model == HUMAN]
    facts = {
        "sources": [{"round": number, "name": each.name} for number, each in enumerate(rounds, 1)],
        "skipped": {
            "files": [{"path": path, "reason": reason} for path, reason in left_out.files],
            "counts": +left_out.counts,
        },
        "humans": humans,
        "unanswered": replay.unanswered,
        "backtests": [asdict(backtest) for backtest in replay.backtests],
        "warnings": warnings,
    }
    people = (
        [f"{count_of(len(humans), 'forecaster is a person', 'forecasters are people')}."] if humans else []
    )
    return Show(partial(play, replay.script), facts, people + _remarks(replay) + warnings)


def _note_left_out(left_out: "LeftOut") -> None:
    files = [f"Left out {path}: {reason}" for path, reason in left_out.files]
    counts = [f"Left out {count:,} {what}" for what, count in (+left_out.counts).items()]
    for line in _first(files) + counts + _first(left_out.notes, is_in_json=False):
        note(line)


def _remarks(replay: "Replay") -> list[str]:
    lines = []
    if replay.unanswered:
        markets, agents = count_of(replay.unanswered.total(), "missing forecast"), len(replay.unanswered)
        lines.append(f"{markets}, of {count_of(agents, 'forecaster')}, took the baseline and are marked so.")
    for backtest in replay.backtests:
        lines += _first([f"{backtest.name} failed on {why}" for why in backtest.failures])
        lines += _first([f"{backtest.name} was blocked on {what}" for what in backtest.blocked])
    return lines


def _first(lines: list[str], *, is_in_json: bool = True) -> list[str]:
    more, where = len(lines) - _LINES_SHOWN, ", which --json lists" if is_in_json else ""
    return lines[:_LINES_SHOWN] + ([f"... and {more:,} more{where}"] if more > 0 else [])
