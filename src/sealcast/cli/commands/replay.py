"""`sealcast replay`: past real markets through a local chain."""

import argparse
import math
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from sealcast.cli.options.scoring import add_question_sources, add_table_options
from sealcast.cli.options.source import LEAGUE, add_rpc, flags_of
from sealcast.cli.render.backtests import (
    estimate_json,
    estimate_line,
    print_estimate,
    showing_progress,
    usage_json,
    usage_line,
)
from sealcast.cli.render.local_league import (
    Epilogue,
    Progress,
    Show,
    add_output,
    fewer_collections,
    play_and_show,
    prepare_folder,
)
from sealcast.cli.render.output import note, print_json
from sealcast.errors import BadInput
from sealcast.league.place import BUNDLE
from sealcast.support.text import count_of

if TYPE_CHECKING:
    from sealcast.agents.forecasters.evidence_index import Index
    from sealcast.sandbox.backtests import Backtests
    from sealcast.sandbox.play import Played
    from sealcast.sandbox.replay_script import Replay
    from sealcast.venues.past import LeftOut, PastRound

_LINES_SHOWN = 20


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "places",
        nargs="+",
        metavar="SOURCE",
        help=f"ForecastBench's sets or their folder, a table for `score`, {LEAGUE}",
    )
    parser.add_argument(
        "--agent",
        action="append",
        default=[],
        metavar="MODULE:FUNCTION",
        help="backtest a forecaster, or the models in a .toml file; may be repeated",
    )
    add_question_sources(parser)
    parser.add_argument(
        "--since", metavar="DATE", help="only questions asked from then on, such as a training cutoff"
    )
    parser.add_argument(
        "--max-cost", type=_dollars, metavar="DOLLARS", help="the most that this run may pay its models"
    )
    parser.add_argument(
        "--dry-run", action="store_true", help="call no model: count the questions, requests and cost"
    )
    parser.add_argument(
        "--fresh", action="store_true", help="forget the calls that earlier runs left in --out, and pay again"
    )
    parser.add_argument(
        "--ask-again",
        action="store_true",
        help="give a model two more attempts where its answer was unusable, as a live round does",
    )
    parser.add_argument(
        "--evidence",
        type=Path,
        metavar="DIR",
        help="dated documents, which a model's web_search reads as they stood at each question's cutoff",
    )
    add_table_options(parser)
    add_rpc(parser)
    add_output(parser, "replay")


@fewer_collections()
def run(arguments: argparse.Namespace) -> int:
    from sealcast.agents.forecasters.loading import load_forecasters
    from sealcast.sandbox.backtests import Backtests
    from sealcast.sandbox.held_out import latest_fit
    from sealcast.sandbox.past_rounds import find_past_rounds
    from sealcast.sandbox.replay_script import replay_script

    hidden = _files_with_outcomes(arguments)
    forecasters = [
        each
        for name in arguments.agent
        for each in load_forecasters(name, hidden, has_evidence=bool(arguments.evidence))
    ]
    rounds, left_out = find_past_rounds(
        arguments.places,
        arguments.encoding,
        arguments.sources,
        arguments.columns,
        since=_moment(arguments.since),
        flags=flags_of(arguments),
        fit=latest_fit(forecasters),
    )
    # A league has one baseline, so alpha over a market is never mixed with alpha over even odds.
    leagues = [some for priced in (True, False) if (some := [r for r in rounds if r.is_priced is priced])]
    evidence = _evidence(arguments, rounds)
    with Backtests(
        forecasters, arguments.out, arguments.max_cost, evidence, ask_again=arguments.ask_again
    ) as backtests:
        replays = [replay_script(some, arguments.seed, backtests) for some in leagues]
        if not arguments.dry_run:
            prepare_folder(arguments.out)
        in_order = [each for some in leagues for each in some]
        backtests.plan(in_order, fresh=arguments.fresh, dry_run=arguments.dry_run)
        _note_left_out(left_out)
        if len(backtests.runs) < len(forecasters) and (arguments.dry_run or arguments.max_cost is not None):
            note("A function's cost is not estimated. It is counted and limited only through llm_forecaster.")
        if arguments.dry_run:
            (print_json if arguments.json else print_estimate)(estimate_json(backtests))
            return 0
        if backtests.runs:
            note(estimate_line(estimate_json(backtests)))
        backtests.start()
        shows = (_show(*pair, backtests, left_out) for pair in zip(leagues, replays, strict=True))
        try:
            return play_and_show(arguments, *shows)
        except BaseException:
            backtests.stop(lambda: note("Waiting for the replies on their way. Ctrl-C gives them up."))
            if (usage := usage_json(backtests))["models"]:
                note(f"{usage_line(usage)} The same command goes on from there.")
            raise


def _evidence(arguments: argparse.Namespace, rounds: Sequence["PastRound"]) -> "Index | None":
    if arguments.evidence is None:
        return None
    if not arguments.agent:
        raise BadInput("--evidence is for a model to search, so name one with --agent")
    from sealcast.agents.forecasters.evidence_index import index_of

    # Of several rounds that sealed one file, the earliest counts.
    sealed = {digest: each.cutoff for each in reversed(rounds) if each.cutoff for digest in each.evidence}
    return index_of(arguments.evidence, sealed)


def _dollars(text: str) -> float:
    try:
        if 0 <= (amount := float(text.strip().removeprefix("$"))) < math.inf:
            return amount
    except ValueError:
        pass
    raise argparse.ArgumentTypeError("must be an amount of dollars, such as 2.50")


def _moment(date: str | None) -> float | None:
    if date is None:
        return None
    from sealcast.studies.design import cutoff

    moment = cutoff(date)
    return moment.timestamp() if moment else None


def _files_with_outcomes(arguments: argparse.Namespace) -> list[Path]:
    """What a function under backtest must not open. It also keeps a replay from writing over its source."""
    from sealcast.sandbox import originals
    from sealcast.sandbox.past_rounds import league_at

    hidden = [Path(place) for place in arguments.places if "://" not in place]
    out = arguments.out.resolve()
    folders = (out, out / "even-odds")
    hidden += [folder / name for folder in folders for name in (BUNDLE, originals.NAME)]
    hidden += filter(None, [arguments.evidence])
    for league in filter(None, map(league_at, arguments.places)):
        if league.file and league.file.resolve().parent in folders:
            raise BadInput(
                f"{league.file} is in the output folder, and could be replaced: choose another --out"
            )
        if league.config_file and league.config.league.questions:
            hidden.append(league.config.league.questions)
    return hidden


def _show(
    rounds: Sequence["PastRound"], replay: "Replay", backtests: "Backtests", left_out: "LeftOut"
) -> Show:
    def play_league(folder: Path, progress: Progress) -> "Played":
        with showing_progress(backtests, progress) as quieter:
            from sealcast.sandbox.originals import write_originals
            from sealcast.sandbox.play import play

            played = play(replay.script, folder, quieter)
        if played.bundle:
            write_originals(folder, played.verification.history, rounds)
        return played

    return Show(play_league, lambda: _epilogue(rounds, replay, backtests, left_out))


def _epilogue(
    rounds: Sequence["PastRound"], replay: "Replay", backtests: "Backtests", left_out: "LeftOut"
) -> Epilogue:
    from sealcast.agents.forecasters.backtest import TRAINING_DATA_WARNING, network_warning
    from sealcast.venues.past import HUMAN

    forecasters, usage, index = backtests.forecasters, usage_json(backtests), backtests.evidence
    warnings = (
        [TRAINING_DATA_WARNING, *filter(None, map(network_warning, forecasters))] if forecasters else []
    )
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
        "usage": usage,
        "evidence": index
        and {"documents": index.documents, "sealed": index.sealed, "undated": index.undated},
        "warnings": warnings,
    }
    remarks = [f"{count_of(len(humans), 'forecaster is a person', 'forecasters are people')}."] * bool(humans)
    remarks += _remarks(replay) + warnings + [usage_line(usage)] * bool(usage["models"])
    remarks += [_evidence_line(index)] if index else []
    failed = [each for each in replay.backtests if each.failed or not each.answered]
    remarks += [
        f"Incomplete: {each.name} answered {count_of(each.answered, 'market')}, failed on {each.failed:,}."
        for each in failed
    ]
    if failed and usage["models"]:
        remarks.append("Running this again asks a model only about what it has not replied to.")
        if not backtests.ask_again:
            remarks.append("Where its replies were unusable, --ask-again pays for two more attempts at most.")
    return Epilogue(facts, remarks, has_failed=bool(failed))


def _evidence_line(index: "Index") -> str:
    line = f"The evidence has {count_of(index.documents, 'document')}"
    if index.sealed:
        line += f", {index.sealed:,} of them sealed in the league before their outcomes"
    if index.sealed < index.documents:
        line += f". {'For the rest, t' if index.sealed else 'T'}he dates are taken on trust"
    return line + (f". {index.undated:,} more have no date, and are never found." if index.undated else ".")


def _note_left_out(left_out: "LeftOut") -> None:
    files = [f"Left out {path}: {reason}" for path, reason in left_out.files]
    counts = [f"Left out {count:,} {what}" for what, count in (+left_out.counts).items()]
    for line in _first(files) + counts + _first(left_out.notes + left_out.regrouped, is_in_json=False):
        note(line)


def _remarks(replay: "Replay") -> list[str]:
    lines = []
    if replay.unanswered:
        markets, agents = count_of(replay.unanswered.total(), "missing forecast"), len(replay.unanswered)
        lines.append(f"{markets}, of {count_of(agents, 'forecaster')}, took the baseline and are marked so.")
    for backtest in replay.backtests:
        if backtest.asked_again:
            share = f"{backtest.asked_again:,} of its {count_of(backtest.answered, 'answer')}"
            lines.append(
                f"{backtest.name} was asked again for {share}, since the first attempt was unusable."
            )
        lines += _first([f"{backtest.name} failed on {why}" for why in backtest.failures])
        lines += _first([f"{backtest.name} was blocked on {what}" for what in backtest.blocked])
    return lines


def _first(lines: list[str], *, is_in_json: bool = True) -> list[str]:
    more, where = len(lines) - _LINES_SHOWN, ", which --json lists" if is_in_json else ""
    return lines[:_LINES_SHOWN] + ([f"... and {more:,} more{where}"] if more > 0 else [])
