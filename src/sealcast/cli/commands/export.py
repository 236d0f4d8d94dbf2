"""`sealcast export`: a league as a bundle that anyone can verify, a tidy CSV, or a training file."""

import argparse
from dataclasses import asdict, replace
from pathlib import Path

from sealcast.cli.options.common import add_json, add_keystore
from sealcast.cli.options.scoring import DEFAULT_SOURCES, add_question_sources, add_table_options
from sealcast.cli.options.source import add_drand, add_source, flags_of
from sealcast.cli.options.venue import later_preview
from sealcast.cli.render.output import note, print_json, program, say
from sealcast.cli.render.verification import facts_of, print_heading
from sealcast.errors import BadInput
from sealcast.league.place import BUNDLE
from sealcast.league.source import Source
from sealcast.support.text import count_of

OUTPUTS = Path("sealcast-out")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "The league is verified first, and is not exported if that fails."
    add_source(parser)
    parser.add_argument(
        "--out",
        "-o",
        type=Path,
        metavar="FILE",
        help=f"a bundle, gzipped if it ends in .gz, or a CSV if .csv (default: {OUTPUTS}/league-ID.json)",
    )
    parser.add_argument(
        "--csv",
        nargs="?",
        const=True,
        type=Path,
        metavar="FILE",
        help="write a row for each prediction, which `sealcast score` reads back",
    )
    parser.add_argument(
        "--training",
        type=Path,
        metavar="FILE",
        help="write only prompts and outcomes, as JSON Lines, from any source that `replay` takes",
    )
    parser.add_argument("--blind", action="store_true", help="with --training: no prompt shows a price")
    parser.add_argument(
        "--split", metavar="DATE", help="with --training: the test's first day (default: the latest fifth)"
    )
    add_question_sources(parser)
    add_table_options(parser)
    parser.add_argument("--sign", action="store_true", help="sign the bundle with your key")
    add_drand(parser)
    add_keystore(parser)
    add_json(parser)


def run(arguments: argparse.Namespace) -> int:
    if arguments.training:
        return _export_training(arguments)
    for flag in ("blind", "split", "sources", "columns", "encoding"):
        if getattr(arguments, flag) not in (None, False, DEFAULT_SOURCES):
            raise BadInput(f"--{flag} goes with --training FILE")
    # The cache is skipped, since nothing can check the transaction hashes in it.
    with Source.at(arguments.source, replace(flags_of(arguments), no_cache=True)) as source:
        return _export(source, arguments)


def _export_training(arguments: argparse.Namespace) -> int:
    from sealcast.labs.examples import examples_of, with_one_baseline
    from sealcast.labs.training import write_training
    from sealcast.sandbox.past_rounds import find_past_rounds
    from sealcast.studies.design import cutoff
    from sealcast.support.times import time_text

    path, place, split_at = arguments.training, arguments.source or ".", cutoff(arguments.split, "--split")
    if arguments.out or arguments.csv or arguments.sign or arguments.keystore:
        raise BadInput("--training writes only its own file, so export a bundle or a CSV in another command")
    if path.resolve() in (Path(place).resolve(), Path(place, BUNDLE).resolve()):
        raise BadInput(f"the training file would overwrite its source, {path}")
    rounds, left_out = find_past_rounds(
        [place], arguments.encoding, arguments.sources, arguments.columns, flags=flags_of(arguments)
    )
    examples = list(examples_of(with_one_baseline(rounds, left_out), blind=arguments.blind))
    split = write_training(examples, path, time_text(int(split_at.timestamp())) if split_at else None)
    for line in left_out.notes:
        note(line)
    for what, count in (+left_out.counts).items():
        note(f"Left out {count:,} {what}")
    if split.split_at is None:
        note("No question was asked after another had resolved, so there is no test part.")
    if arguments.json:
        print_json({"training": str(path), **asdict(split)})
    else:
        since = f", asked from {split.split_at[:10]} on" if split.split_at else ""
        say(f"Wrote {path}: {split.train:,} questions to train on, and {split.test:,} to test on{since}.")
        if split.left_out:
            say(f"Left out {split.left_out:,} more, which may have been open when the test began.")
    return 0


def _export(source: Source, arguments: argparse.Namespace) -> int:
    from sealcast.history.bundle_file import write_bundle
    from sealcast.history.export import make_bundle, verified_history, with_documents
    from sealcast.history.predictions import league_csv
    from sealcast.history.reasoning import FOLDER, export_reasoning
    from sealcast.support.files import write_atomically

    signer = None
    if arguments.sign or arguments.keystore:
        from sealcast.chain.keys import load_account

        if _paths(source, arguments, 0)[0] is None:
            raise BadInput("only a bundle can be signed; name one with --out")
        signer = load_account(arguments.keystore)
    verification = source.verify()
    if not source.file:
        verification = with_documents(verification, source.rpc, source.archive)
    history = verified_history(verification)

    bundle_path, csv_path = _paths(source, arguments, history.league.id)
    written: dict[str, object] = {
        "bundle": bundle_path and str(bundle_path),
        "csv": csv_path and str(csv_path),
    }
    lines = []
    if bundle_path:
        bundle = make_bundle(verification, None if source.file else source.rpc, signer)
        write_bundle(bundle, bundle_path)
        written |= {"bundle_hash": bundle.hash, "signer": signer and signer.address}
        signed = f", signed by {signer.address}" if signer else ""
        lines.append(
            f"Wrote {bundle_path}: bundle {bundle.hash}, anchored at block {bundle.anchor.block:,}{signed}."
        )
        folder = bundle_path.parent / FOLDER
        reasoning = export_reasoning(history, source.reasoning_holders(), folder)
        written["reasoning"] = {"folder": str(folder), "found": reasoning.found, "missing": reasoning.missing}
        if reasoning.found:
            lines.append(f"The reasoning of {count_of(reasoning.found, 'entry', 'entries')} is in {folder}.")
        if reasoning.missing:
            cause = "; ".join(reasoning.problems) or "no text with the sealed hash was found"
            note(f"Left out the reasoning of {count_of(reasoning.missing, 'entry', 'entries')}: {cause}.")
    if csv_path:
        write_atomically(csv_path, league_csv(history, later_preview(source, history)))
        lines.append(f"Wrote {csv_path}, which `{program()} score` reads.")
    if arguments.json:
        print_json(facts_of(verification) | written)
    else:
        print_heading(verification)
        for line in (verification.verdict, *lines):
            say(line)
    return 0


def _paths(source: Source, arguments: argparse.Namespace, league_id: int) -> tuple[Path | None, Path | None]:
    """Where to write the bundle and the CSV. Either is None if it is not wanted."""
    out, csv, usual = arguments.out, arguments.csv, OUTPUTS / f"league-{league_id}.json"
    paths: tuple[Path | None, Path | None]
    if csv is True:
        paths = None, out or usual.with_suffix(".csv")
    elif csv:
        paths = out, csv
    else:
        paths = (None, out) if out and out.suffix.lower() == ".csv" else (out or usual, None)
    if paths[1] and any(other and paths[1].resolve() == other.resolve() for other in (paths[0], source.file)):
        raise BadInput(f"the CSV would overwrite the bundle {paths[1]}")
    return paths
