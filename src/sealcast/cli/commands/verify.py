"""`sealcast verify`: recomputes every number from a chain or a bundle."""

import argparse
from collections.abc import Mapping
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any

from sealcast.cli.options import common as options
from sealcast.cli.options import source
from sealcast.cli.options import venue as feeds
from sealcast.cli.render.boards import agent_label, paragraph, plain, signed
from sealcast.cli.render.output import note, print_json, print_table, say
from sealcast.errors import BadInput
from sealcast.support.text import count_of, shorten

if TYPE_CHECKING:
    from sealcast.history.findings import Verification
    from sealcast.history.reader import LeagueReader


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "Exit 0: verified. Exit 1: a check failed or could not be made. --agent and --round narrow the "
        "report, and together give one forecast's trail; the whole league is checked all the same."
    )
    source.add_source(parser)
    parser.add_argument("--agent", metavar="AGENT", help="report on one agent (name or address)")
    parser.add_argument("--round", type=options.ID, metavar="ID", help="report on one round")
    parser.add_argument(
        "--audit-prices",
        action="store_true",
        help="compare baselines with the operator's evidence and Polymarket's history",
    )
    feeds.add_feeds(parser)
    options.add_json(parser)


def run(arguments: argparse.Namespace) -> int:
    verification, reader = source.read_source_with_reader(arguments)
    extra: dict[str, Any] = {}
    if verification.has_history and (arguments.audit_prices or arguments.archive):
        verification, extra["audit"] = _audit(verification, arguments)
    if verification.has_history and (arguments.agent is not None or arguments.round is not None):
        return _narrowed(verification, reader, arguments, extra)
    return source.print_verified_board(verification, as_json=arguments.json, extra=extra)


def _audit(
    verification: "Verification", arguments: argparse.Namespace
) -> tuple["Verification", dict[str, Any]]:
    from sealcast.history.findings import Finding
    from sealcast.history.verify.prices import audit_prices

    history = verification.history
    rounds = [history.find_round(arguments.round)] if arguments.round else history.rounds.values()
    polymarket, archive = feeds.open_feeds(arguments, history.domain.chain_id)
    if not (polymarket or archive):
        raise BadInput("off Polygon the audit needs --archive DIR_OR_URL, or --gamma-url and --clob-url")
    with ExitStack() as stack:
        for feed in (polymarket, archive):
            if feed:
                stack.callback(feed.close)
        findings, report = audit_prices(history, rounds, archive, polymarket)
    summary = f"{report['agree']:,} agree, {report['differ']:,} differ, {report['no_data']:,} have no data"
    findings.notes.insert(0, Finding(f"of the audited prices {summary}"))
    return verification.adding(findings), report


def _narrowed(
    verification: "Verification",
    reader: "LeagueReader | None",
    arguments: argparse.Namespace,
    extra: Mapping[str, object],
) -> int:
    from sealcast.documents.trail import confirm_transactions, trail_of
    from sealcast.history.predictions import league_predictions
    from sealcast.scoring.board import build_board

    history = verification.history
    table = league_predictions(history)
    agent = None if arguments.agent is None else table.roster[table.find_agent(arguments.agent)].address
    trail = trail_of(history, arguments.round, agent)
    if reader:
        findings = confirm_transactions(reader.rpc, trail)
        if findings.failures:
            reader.forget_cache()
        verification = verification.adding(findings)
    verification = verification.with_notes_on(arguments.round)

    if arguments.json:
        board, shown = build_board(table).to_dict(), {forecast["agent"] for forecast in trail["forecasts"]}
        board["agents"] = [row for row in board["agents"] if row["address"] in shown]
        print_json({**board, **verification.to_json(), **extra, "trail": trail})
        source.print_problems(verification, note)
    else:
        source.print_heading(verification)
        _print_trail(trail)
        source.print_outcome(verification, round_id=arguments.round)
    return 0 if verification.verified else 1


def _print_trail(trail: Mapping[str, Any]) -> None:
    round_, agent, forecasts = trail["round"], trail["agent"], trail["forecasts"]
    say()
    if agent:
        _print_agent(agent)
    if round_:
        _print_round(round_, forecasts[0] if agent else None)
    if forecasts:
        _print_forecasts(forecasts)
    if round_ and agent:
        for name in ("commitment", "reasoning_hash", "salt"):
            say(f"{name.replace('_', ' ').capitalize():15} {forecasts[0][name] or 'sealed'}")
        say()
    if trail["transactions"]:
        headers = ("Step", "Time", "Block", "Transaction")
        rows = [
            (step["step"], step["time"], step["block"], step["transaction"]) for step in trail["transactions"]
        ]
        print_table(headers, rows, left=set(headers) - {"Block"})
        say()


def _print_agent(agent: Mapping[str, Any]) -> None:
    record = agent["record"]
    identity = "no ERC-8004 identity" if agent["agent_id"] is None else f"ERC-8004 id {agent['agent_id']}"
    say(f"{agent_label(agent)}, {identity}.")
    paragraph(
        f"Record: {count_of(record['entries'], 'entry', 'entries')}, {record['settled']:,} settled, "
        f"{record['forfeits']:,} forfeited, {count_of(record['predictions'], 'prediction')}. "
        f"In squared basis points its error is {record['agent_error']:,} "
        f"and the market's {record['market_error']:,}."
    )
    say()


def _print_round(round_: Mapping[str, Any], forecast: Mapping[str, Any] | None) -> None:
    from sealcast.protocol.types import CERTAIN

    times = f"Commit deadline {round_['commit_deadline']}, end {round_['end']}."
    say(f"Round {round_['id']}, {round_['state']}. {times}")
    say(f"Round hash      {round_['round_hash']}")
    say(f"Evidence hash   {round_['evidence_hash'] or 'none'}")
    say()
    headers = ["#", "Question", "Oracle", "Baseline", "Outcome"]
    rows = [
        [
            number,
            shorten(market["question"]),
            market["oracle"],
            plain(market["baseline"]),
            market["outcome"] or "-",
        ]
        for number, market in enumerate(round_["markets"], 1)
    ]
    if forecast and forecast["probabilities"]:
        headers.append("Forecast")
        for row, basis_points in zip(rows, forecast["probabilities"], strict=True):
            row.append(plain(basis_points / CERTAIN))
    print_table(headers, rows, left={"Question", "Oracle", "Outcome"})
    say()


def _print_forecasts(forecasts: list[Mapping[str, Any]]) -> None:
    rows = [
        (
            each["round"],
            agent_label({"name": each["name"], "address": each["agent"]}),
            each["state"],
            each["predictions"],
            plain(each["brier"]),
            plain(each["market_brier"]),
            signed(each["alpha"]),
        )
        for each in forecasts
    ]
    print_table(("Round", "Agent", "State", "n", "Brier", "Market", "Alpha"), rows, left={"Agent", "State"})
    say()
