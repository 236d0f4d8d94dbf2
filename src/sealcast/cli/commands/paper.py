"""`sealcast paper`: live accounts, rankings of ledgers and league books, and strategies over daily bars."""

import argparse
import os
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sealcast.cli.commands import paper_accounts
from sealcast.cli.options.agent import add_home
from sealcast.cli.options.common import add_actions, add_keystore
from sealcast.cli.options.scoring import add_table_options
from sealcast.cli.options.source import add_source, flags_of, source_of
from sealcast.cli.render import paper as paper_output
from sealcast.cli.render.output import note, print_json, program, say
from sealcast.cli.render.verification import print_heading, print_problems
from sealcast.errors import BadInput, SealcastError
from sealcast.history.bundle_text import is_bundle
from sealcast.league import CONFIG
from sealcast.league.source import Source
from sealcast.paper.ranking import ARENA_V1, DEFAULT_WINDOW, PAPER_V1
from sealcast.scoring.ranking import WINDOWS
from sealcast.support.times import parse_iso_time

if TYPE_CHECKING:
    from sealcast.paper.runs.repeated import Repeated


def configure(parser: argparse.ArgumentParser) -> None:
    action = add_actions(parser)
    paper_accounts.configure(action)

    rank = action("rank", _rank, "rank a file of trades")
    rank.add_argument("file", help="columns: agent, venue, status, pnl, time, and optionally model")
    add_table_options(rank)
    _add_filters(rank, DEFAULT_WINDOW, ARENA_V1)
    rank.add_argument(
        "--as-of", type=_moment, metavar="TIME", help="rank as it stood then (default: the latest row)"
    )

    books = action("books", _books, "rank the books that a league's sealed forecasts would have kept")
    add_source(books)
    _add_filters(books, DEFAULT_WINDOW, ARENA_V1)
    books.add_argument("--agent", metavar="AGENT", help="list one book's trades: an address or a name")

    run = action("run", _run, "run strategies over daily bars")
    run.add_argument("spec", type=Path, metavar="SPEC.toml")
    run.add_argument(
        "--out",
        type=Path,
        default=Path("sealcast-out/paper"),
        metavar="DIR",
        help="for records (default: %(default)s)",
    )
    run.add_argument("--sign", action="store_true", help="sign each record with your key")
    paper_accounts.add_contract(run, PAPER_V1)
    add_keystore(run)
    add_table_options(run)

    verify = action("verify", _verify, "reproduce run records, or replay a server's live accounts")
    verify.add_argument(
        "records", nargs="+", metavar="RECORD", help="files or folders of them, or a league's URL or folder"
    )
    paper_accounts.add_verifying(verify)
    verify.add_argument("--bars", type=Path, metavar="FILE", help="the bars, if they have moved")
    verify.add_argument("--code", type=Path, metavar="DIR", help="with --run-code: the code, if it has moved")
    verify.add_argument(
        "--run-code", action="store_true", help="run the module:function that a record names; trust it first"
    )
    add_table_options(verify)

    board = action("board", _board, "rank saved run records")
    board.add_argument("records", nargs="+", metavar="RECORD", help="files, or folders of them")
    board.add_argument("--spec", type=Path, help="the terms that count (default: the commonest)")
    add_table_options(board)
    _add_filters(board, "all", PAPER_V1)
    add_home(board)


def run(arguments: argparse.Namespace) -> int:
    code: int = arguments.action(arguments)
    return code


def _add_filters(parser: argparse.ArgumentParser, window: str, contract: str) -> None:
    paper_accounts.add_contract(parser, contract)
    parser.add_argument(
        "--window", type=str.lower, choices=WINDOWS, default=window, help=f"default: {window}"
    )
    parser.add_argument("--model", metavar="NAME", help="only agents that say they run this model")


def _moment(text: str) -> float:
    try:
        seconds = parse_iso_time(text)
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not a time such as 2026-01-31T12:00Z") from None
    if not 0 <= seconds < parse_iso_time("9999-01-01"):
        raise argparse.ArgumentTypeError(f"{text!r} is not a time from 1970 to 9998")
    return seconds


def _is_served(place: str) -> bool:
    return "://" in place or os.path.isfile(Path(place) / CONFIG)  # noqa: PTH113 (it never raises)


def _refuse_league(places: Sequence[str], wanted: str) -> None:
    for place in places:
        if _is_served(place) or is_bundle(Path(place)):
            raise BadInput(
                f"this ranks {wanted}, and not a league: `sealcast paper books` ranks a league's forecasts "
                "as books, and `sealcast paper account --board --url URL` its live accounts"
            )


def _rank(arguments: argparse.Namespace) -> int:
    from sealcast.paper.ranking.board import rank_file

    _refuse_league([arguments.file], "a file of trades")
    board = rank_file(
        Path(arguments.file),
        arguments.window,
        arguments.model,
        as_of=arguments.as_of,
        columns=arguments.columns,
        encoding=arguments.encoding,
        note=note,
        contract=arguments.contract,
    )
    paper_output.note_if_empty(board)
    if arguments.json:
        print_json(board.model_dump(mode="json"))
    else:
        paper_output.print_ranking(board)
    return 0


def _books(arguments: argparse.Namespace) -> int:
    from sealcast.history.baselines import baseline_of
    from sealcast.paper.ranking.books import league_board, league_book

    with source_of(arguments) as source:
        verification = source.verify()
    result: dict[str, Any] = {"agents": []}
    if verification.has_history:
        print_heading(verification, note if arguments.json else say)
        history = verification.history
        if arguments.agent:
            book = league_book(history, arguments.agent)
            result = book.model_dump(mode="json")
            if not arguments.json:
                paper_output.print_book(book, baseline_of(history))
        else:
            is_proven = verification.verified and verification.on_chain
            board = league_board(
                history, arguments.window, arguments.model, is_proven=is_proven, contract=arguments.contract
            )
            result = board.model_dump(mode="json")
            paper_output.note_if_empty(board)
            if not arguments.json:
                paper_output.print_league_ranking(board, baseline_of(history))
    if arguments.json:
        verdict = {"verified": verification.verified, "status": verification.status}
        print_json({**result, **verdict, "labels": list(verification.labels)})
    print_problems(verification, note)
    return 0 if verification.verified else 1


def _run(arguments: argparse.Namespace) -> int:
    from sealcast.paper.runs.results import runs_board
    from sealcast.paper.runs.runner import run_spec
    from sealcast.paper.runs.spec import read_spec

    spec = read_spec(arguments.spec, note, arguments.columns, arguments.encoding)
    account = None
    if arguments.sign or arguments.keystore:
        from sealcast.chain.keys import load_account

        account = load_account(arguments.keystore)
    records = run_spec(spec, arguments.out, account, note)
    board = runs_board(records, contract=arguments.contract)
    if arguments.json:
        print_json(board.model_dump(mode="json"))
    else:
        paper_output.print_runs(board)
    flag = " --run-code" if any(record.run.strategy.kind == "code" for record in records) else ""
    paths = [record.path for record in records]
    places = [arguments.out] if set(arguments.out.glob("*.json")) == set(paths) else paths
    note(f"To reproduce the records: {program()} paper verify {shlex.join(map(str, places))}{flag}")
    return 0 if board.ranking.agents else 1


def _verify(arguments: argparse.Namespace) -> int:
    from sealcast.paper.runs.record import record_paths
    from sealcast.paper.runs.runner import Verifier

    if any(map(_is_served, arguments.records)):
        if len(arguments.records) > 1:
            raise BadInput("give one league, or run records, but not both")
        with Source.at(arguments.records[0], flags_of(arguments)) as source:
            return paper_accounts.verify(source, arguments)
    verifier = Verifier(
        arguments.bars,
        arguments.code,
        run_code=arguments.run_code,
        columns=arguments.columns,
        encoding=arguments.encoding,
    )
    results = [verifier.verify(path) for path in record_paths([*map(Path, arguments.records)])]
    repeated = _repeated(arguments.home)
    try:
        for result in results:
            if result.verified and result.record_hash:
                repeated.add(result.record_hash)
    except SealcastError as error:
        note(f"Boards will not know that these records were repeated: {error}")
    verified = all(result.verified for result in results)
    if arguments.json:
        print_json({"verified": verified, "records": [result.model_dump() for result in results]})
    else:
        for result in results:
            say(paper_output.verdict(result))
    return 0 if verified else 1


def _board(arguments: argparse.Namespace) -> int:
    from sealcast.paper.runs.record import read_records
    from sealcast.paper.runs.results import runs_board
    from sealcast.paper.runs.spec import read_spec

    _refuse_league(arguments.records, "run records")
    terms = (
        read_spec(arguments.spec, note, arguments.columns, arguments.encoding).terms
        if arguments.spec
        else None
    )
    records, problems = read_records([*map(Path, arguments.records)])
    for problem in problems:
        note(f"Off the board: {problem}")
    board = runs_board(
        records,
        terms,
        arguments.window,
        arguments.model,
        contract=arguments.contract,
        repeated=_repeated(arguments.home).hashes(),
    )
    if arguments.json:
        print_json({**board.model_dump(mode="json"), "unreadable": len(problems), "problems": problems})
    else:
        paper_output.print_runs(board)
    if any(run.valid and not run.repeated for run in board.runs):
        note(f"A record that is not repeated is only its author's claim: run `{program()} paper verify`.")
    return 0


def _repeated(home: Path | None) -> "Repeated":
    from sealcast.agents.entry.home import Home
    from sealcast.paper.runs.repeated import Repeated

    return Repeated(Home(home).folder)
