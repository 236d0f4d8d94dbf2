"""`sealcast verify`: recomputes every number from a chain or a bundle."""

import argparse
import sys
from collections.abc import Mapping
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sealcast.cli.options.common import ID, add_json
from sealcast.cli.options.scoring import add_ranking
from sealcast.cli.options.source import add_drand, add_source, source_of
from sealcast.cli.options.standings import NO_ARCHIVE, league_standings
from sealcast.cli.options.venue import add_polymarket
from sealcast.cli.render.boards import agent_label, paragraph, plain, signed
from sealcast.cli.render.output import note, print_json, print_table, say
from sealcast.cli.render.verification import (
    print_heading,
    print_outcome,
    print_problems,
    print_verified_board,
)
from sealcast.errors import BadInput, SealcastError
from sealcast.league.source import Source
from sealcast.support.collector import collector_paused
from sealcast.support.text import count_of, shorten

if TYPE_CHECKING:
    from sealcast.chain.rpc import Rpc
    from sealcast.documents.discovery import Discovery
    from sealcast.documents.round_core import RoundReport
    from sealcast.documents.trail import Trail, TrailAgent, TrailForecast
    from sealcast.history.findings import Verification
    from sealcast.history.reader import LeagueReader


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "Exit 0: verified. Exit 1: a check failed or could not be made. --agent and --round narrow the "
        "report, and together give one forecast's trail; the whole league is checked all the same."
    )
    add_source(parser)
    parser.add_argument("--agent", metavar="AGENT", help="report on one agent (name or address)")
    parser.add_argument("--round", type=ID, metavar="ID", help="report on one round")
    parser.add_argument(
        "--audit-prices",
        action="store_true",
        help="compare baselines with the operator's evidence, Polymarket's history and its trades on chain",
    )
    parser.add_argument(
        "--polygon-rpc",
        action="append",
        metavar="URL",
        help="a node of Polygon, for a witnessed league's outcomes; repeat it for fallbacks "
        "(default: $SEALCAST_POLYGON_RPC, or for a running league free public ones)",
    )
    parser.add_argument(
        "--seen",
        action="append",
        type=Path,
        metavar="PATH",
        help="compare a witnessed league with the digests in an agent's folder or a browser's backup, "
        "as well as with your own agent's; may be repeated",
    )
    add_polymarket(parser)
    add_drand(parser)
    add_ranking(parser)
    add_json(parser)


def run(arguments: argparse.Namespace) -> int:
    source = source_of(arguments)
    # Requests to a node leave cycles behind, so only an offline check can do without the collector.
    with (
        source,
        collector_paused()
        if source.file and not (source.flags.rpc or arguments.polygon_rpc)
        else nullcontext(),
    ):
        return _verify(source, arguments)


def _verify(source: Source, arguments: argparse.Namespace) -> int:
    from sealcast.history.findings import Finding, Findings, Verification

    extra: dict[str, Any] = {}
    try:
        reader = None if source.file else source.reader
    except BadInput:
        raise
    except SealcastError as error:  # A node that never answers contradicts nothing.
        verification, reader = (
            Verification(None, Findings(unchecked=[Finding(str(error))]), on_chain=True),
            None,
        )
    else:
        if reader and sys.stderr.isatty():
            note(f"Reading and checking league {reader.league_id}...")
        verification = source.verify()
    if reader and (found := source.description):
        verification, extra["node"] = _naming_node(verification, reader.rpc, found)
    if reader and verification.verified:
        verification, extra["desk"] = _naming_desk(verification, reader)
    if verification.has_history:
        verification = _with_comparisons(verification, source, arguments.seen or [])
    if verification.has_history and arguments.audit_prices:
        verification, extra["audit"] = _audit(verification, source, arguments)
    if verification.has_history:
        verification, extra["unopened"] = _open_envelopes(verification, source, arguments)
    if verification.has_history and verification.history.is_season:
        verification, standings = _with_standings(verification, source)
        extra |= standings
    if verification.has_history and (arguments.agent is not None or arguments.round is not None):
        return _narrowed(verification, reader, arguments, extra)
    return print_verified_board(verification, as_json=arguments.json, extra=extra, ranking=arguments.ranking)


def _with_standings(verification: "Verification", source: Source) -> tuple["Verification", dict[str, Any]]:
    from sealcast.history.findings import Finding, Findings
    from sealcast.history.verify.annex_checks import needs_archive, with_annex

    if not source.file:
        if needs_archive(verification.history, source.archive):
            return verification.adding(Findings(notes=[Finding(NO_ARCHIVE)])), {}
        verification = with_annex(verification, source.rpc, source.archive)
    return verification, league_standings(verification) or {}


def _naming_node(
    verification: "Verification", rpc: "Rpc", found: "Discovery"
) -> tuple["Verification", dict[str, Any]]:
    from sealcast.chain.networks import LOCAL_CHAIN_ID
    from sealcast.history.findings import Finding, Findings
    from sealcast.support.fetching import host_of

    hosts = " and ".join(map(host_of, rpc.urls))
    is_leagues = found.rpc in rpc.urls if found.chain_id == LOCAL_CHAIN_ID else bool(rpc.doubt)
    message = f"this trusts the node at {hosts}, which {'the league itself' if is_leagues else 'you'} chose"
    node = {"host": hosts, "chosen_by": "league" if is_leagues else "verifier"}
    return verification.adding(Findings(notes=[Finding(message)])), node


def _naming_desk(
    verification: "Verification", reader: "LeagueReader"
) -> tuple["Verification", dict[str, Any] | None]:
    from sealcast.history.findings import Finding, Findings
    from sealcast.history.verify.desk import describe_desk

    try:
        facts, findings = describe_desk(reader.rpc, verification.history)
    except SealcastError as error:
        facts, findings = None, Findings(notes=[Finding(f"the operator's keys could not be read: {error}")])
    return verification.adding(findings), facts


def _with_comparisons(verification: "Verification", source: Source, seen: list[Path]) -> "Verification":
    """With the command's defaults. An offline check stays offline, unless a node is named."""
    history = verification.history
    if not (seen or history.witnessing or history.copies_polygon):
        return verification
    from sealcast.agents.entry.home import Home
    from sealcast.history.seen import has_digests
    from sealcast.history.verify.witnessed import with_comparisons
    from sealcast.venues.polymarket.settlement import PUBLIC_NODES

    nodes = source.config.witness.named_nodes or (PUBLIC_NODES if verification.on_chain else ())
    own = [home] if has_digests(home := Home().folder, history) else []
    return with_comparisons(verification, source.archive, nodes, [*own, *seen])


def _audit(
    verification: "Verification", source: Source, arguments: argparse.Namespace
) -> tuple["Verification", dict[str, Any]]:
    from sealcast.chain.networks import POLYGON
    from sealcast.history.findings import Finding
    from sealcast.history.verify.prices import audit_prices
    from sealcast.venues.polymarket.api import polymarket_for
    from sealcast.venues.polymarket.exchanges import exchanges_on

    history = verification.history
    rounds = [history.find_round(arguments.round)] if arguments.round else history.rounds.values()
    chain_id, archive = history.domain.chain_id, source.archive
    exchanges = exchanges_on(source.rpc, chain_id) if verification.on_chain else None
    settles_on = POLYGON.chain_id if history.copies_polygon else chain_id
    with polymarket_for(settles_on, *source.config.polymarket.urls) or nullcontext() as polymarket:
        if not (polymarket or archive or exchanges):
            raise BadInput("off Polygon the audit needs --archive DIR_OR_URL, or --gamma-url and --clob-url")
        findings, report = audit_prices(history, rounds, archive, polymarket, exchanges)
    summary = f"{report['agree']:,} agree, {report['differ']:,} differ, {report['no_data']:,} have no data"
    findings.notes.insert(0, Finding(f"of the audited prices {summary}"))
    is_audited = report["audited"] and not arguments.round and not findings.failures
    return verification.adding(findings, prices_audited=is_audited), report


def _open_envelopes(
    verification: "Verification", source: Source, arguments: argparse.Namespace
) -> tuple["Verification", list[dict[str, Any]]]:
    """An offline check stays offline, unless --drand is given."""
    from sealcast.history.verify.unopened import judge_unopened
    from sealcast.protocol.timelock import QUICKNET

    history = verification.history
    beacon = history.league.terms.beacon
    has_beacon = source.drand_urls or (verification.on_chain and beacon == QUICKNET)
    rounds = [history.find_round(arguments.round)] if arguments.round else history.rounds.values()
    unopened, findings = judge_unopened(history, rounds, source.drand(beacon) if has_beacon else None)
    return verification.adding(findings), [each.to_json() for each in unopened]


def _narrowed(
    verification: "Verification",
    reader: "LeagueReader | None",
    arguments: argparse.Namespace,
    extra: Mapping[str, Any],
) -> int:
    from sealcast.documents.trail import trail_of
    from sealcast.documents.verification import verification_json
    from sealcast.history.predictions import league_predictions
    from sealcast.history.verify.live import confirm_transactions
    from sealcast.scoring.board import build_board

    history = verification.history
    table = league_predictions(history)
    agent = None if arguments.agent is None else table.roster[table.find_agent(arguments.agent)].address
    trail = trail_of(history, arguments.round, agent)
    if reader and trail.round:
        findings = confirm_transactions(reader.rpc, history.rounds[trail.round.id], agent)
        if findings.failures:
            reader.forget_cache()
        verification = verification.adding(findings)
    verification = verification.with_notes_on(arguments.round)

    if arguments.json:
        board = build_board(table, ranking=arguments.ranking).to_dict()
        shown = {forecast.agent for forecast in trail.forecasts}
        board["agents"] = [row for row in board["agents"] if row["address"] in shown]
        unopened = [each for each in extra["unopened"] if each["agent"] in shown]
        more = {**extra, "unopened": unopened, "trail": trail.to_json()}
        print_json({**board, **verification_json(verification), **more})
        print_problems(verification, note)
    else:
        print_heading(verification)
        _print_trail(trail)
        print_outcome(verification, round_id=arguments.round)
    return 0 if verification.verified else 1


def _print_trail(trail: "Trail") -> None:
    say()
    if trail.agent:
        _print_agent(trail.agent)
    if trail.round:
        _print_round(trail.round, trail.forecasts[0] if trail.agent else None)
    if trail.forecasts:
        _print_forecasts(trail.forecasts)
    if trail.round and trail.agent:
        [forecast] = trail.forecasts
        say(f"Commitment      {forecast.commitment}")
        say(f"Reasoning hash  {forecast.reasoning_hash or 'sealed'}")
        say(f"Salt            {forecast.salt or 'sealed'}")
        say()
    if trail.transactions:
        rows = [(each.step, each.time, each.block, each.transaction) for each in trail.transactions]
        print_table(("Step", "Time", "Block", "Transaction"), rows, left={"Step", "Time", "Transaction"})
        say()


def _print_agent(agent: "TrailAgent") -> None:
    record = agent.record
    identity = "no ERC-8004 identity" if agent.agent_id is None else f"ERC-8004 id {agent.agent_id}"
    say(f"{agent_label(vars(agent))}, {identity}.")
    paragraph(
        f"Record: {count_of(record.entries, 'entry', 'entries')}, {record.settled:,} settled, "
        f"{record.forfeits:,} forfeited, {count_of(record.predictions, 'prediction')}. "
        f"In squared basis points its error is {record.agent_error:,} "
        f"and the baseline's {record.market_error:,}."
    )
    say()


def _print_round(round_: "RoundReport", entry: "TrailForecast | None") -> None:
    say(f"Round {round_.id}, {round_.state}. Commit deadline {round_.commit_deadline}, end {round_.end}.")
    say(f"Round hash      {round_.round_hash}")
    say(f"Evidence hash   {round_.evidence_hash or 'none'}")
    say()
    headers = ["#", "Question", "Oracle", "Baseline", "Outcome"]
    rows = [
        [
            market.number,
            shorten(market.question),
            market.oracle,
            f"{plain(market.baseline)} {market.baseline_kind or ''}".strip(),
            market.outcome or "-",
        ]
        for market in round_.markets
    ]
    if entry and entry.fractions:
        headers.append("Forecast")
        for row, forecast, is_answered in zip(
            rows, entry.fractions, entry.answered or [True] * len(rows), strict=True
        ):
            row.append(plain(forecast) if is_answered else f"({plain(forecast)}, filled in)")
    print_table(headers, rows, left={"Question", "Oracle", "Outcome"})
    say()


def _print_forecasts(forecasts: list["TrailForecast"]) -> None:
    rows = [
        (
            each.round,
            agent_label({"name": each.name, "address": each.agent}),
            each.state,
            each.predictions,
            each.answered.count(False) if each.answered else "-",
            plain(each.brier),
            plain(each.market_brier),
            signed(each.alpha),
        )
        for each in forecasts
    ]
    headers = ("Round", "Agent", "State", "n", "Filled in", "Brier", "Baseline", "Alpha")
    print_table(headers, rows, left={"Agent", "State"})
    say()
