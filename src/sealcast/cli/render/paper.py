"""The paper-trading boards as text."""

from collections.abc import Container
from typing import TYPE_CHECKING

from sealcast.cli.render.output import note, print_table, say
from sealcast.scoring.ranking import Baseline
from sealcast.support.text import count_of, shorten

if TYPE_CHECKING:
    from sealcast.paper.ranking.board import RankedTrader, Ranking
    from sealcast.paper.ranking.books import LeagueBook, LeagueRanking
    from sealcast.paper.runs.results import Benchmark, RunsBoard, RunSummary
    from sealcast.paper.runs.runner import RecordCheck

_NOT_REPEATED = "not repeated"


def print_league_ranking(board: "LeagueRanking", baseline: Baseline) -> None:
    agents = [agent.model_copy(update={"name": _name(agent, baseline)}) for agent in board.agents]
    board = board.model_copy(update={"agents": agents})
    league, books = board.league, board.books
    rule = f"Books of {books.capital:,} {books.currency}, stakes of {books.stake}: {books.rule}."
    print_ranking(board, f"Paper books of {league.name} ({league.kind} league)", rule)


def print_ranking(
    board: "Ranking", title: str = "Paper-trading ranking", rule: str = "", unrepeated: Container[str] = ()
) -> None:
    contract, agents = board.contract, board.agents
    say(f"{title}, window {board.window}, as of {board.as_of}")
    venues = ["spot", "futures", "prediction"] if board.source in ("file", "accounts") else []
    extras = [key for key in ("model", "address") if any(getattr(agent, key) for agent in agents)]
    if board.source == "accounts":  # An account's name is its address.
        extras = []
    equity = ["equity"] if any(agent.equity_change is not None for agent in agents) else []
    headers = [
        "#",
        "agent",
        "score",
        "realized",
        *venues,
        "open",
        *equity,
        "won",
        "lost",
        "win rate",
        "lower",
    ]
    rows = [
        [
            agent.rank or "-",
            shorten(agent.name, 42),
            _number(agent.rank_score, ",.2f"),
            _number(agent.realized_pnl, "+,.2f"),
            *(_number(agent.venues[venue].realized_pnl, "+,.2f") for venue in venues),
            _number(agent.open_pnl, "+,.2f"),
            *(_number(agent.equity_change, "+,.2f") for _ in equity),
            agent.wins,
            agent.losses,
            _number(agent.win_rate, ".1%"),
            _number(agent.wilson_lower, ".4f"),
            (agent.last_activity or "-")[:10],
            *(shorten(getattr(agent, key) or "-", 42) for key in extras),
            ", ".join(filter(None, (_flag(agent), _NOT_REPEATED if agent.name in unrepeated else ""))),
        ]
        for agent in agents
    ]
    print_table([*headers, "last active", *extras, "flag"], rows, left={"agent", "flag", *extras})
    say()
    say(f"{count_of(board.decided, 'decided trade')}, win rate {_number(board.win_rate, '.1%')}.")
    if rule:
        say(rule)
    say(f"{contract.version}: score = {contract.score} (z = {contract.wilson_z}).")
    say(f"Counted PnL is {contract.counted_pnl}." if contract.open_pnl_ranks else "Open PnL never ranks.")
    say(
        f"{contract.qualifying_decided_trades} decided trades of all time qualify; fewer than "
        f"{contract.small_sample_below_decided_trades} is a small sample. "
        f"Ties: {', then '.join(contract.ties)}."
    )
    unproved = (key.replace("_", " ") for key, proved in board.proves.items() if not proved)
    say(f"Not proved: {'; '.join(unproved)}.")


def _flag(agent: "RankedTrader") -> str:
    if agent.rank is None:
        return "answered nothing"
    return "not qualified" if not agent.qualified else "small sample" if agent.small_sample else ""


def _name(owner: "RankedTrader | LeagueBook", baseline: Baseline) -> str:
    from sealcast.paper.ranking.books import shown_name

    return shown_name(owner.name, baseline) if owner.mechanical else owner.name


def print_book(book: "LeagueBook", baseline: Baseline) -> None:
    say(
        f"{_name(book, baseline)} in {book.league.name} ({book.league.kind} league): "
        f"{book.final_value:,.2f} {book.currency}, max drawdown {book.max_drawdown:.2%}"
    )
    rows = [
        [
            trade.round,
            shorten(trade.question, 50),
            _number(trade.baseline, ".2%"),
            _number(trade.forecast, ".2%"),
            shorten(trade.side or "sealed", 20),
            trade.status,
            _number(trade.pnl, "+,.2f"),
        ]
        for trade in book.trades
    ]
    headers = ["round", "question", "baseline", "forecast", "side", "status", "PnL"]
    print_table(headers, rows, left={"question", "side", "status"})


def note_if_empty(board: "Ranking") -> None:
    if board.model is not None and not board.agents:
        known = shorten(", ".join(board.models), 200) or "none"
        note(f"No agent reports the model {board.model}. Reported: {known}.")
    elif not board.decided and any(agent.decided_all_time for agent in board.agents):
        note(f"No trade was decided in the window {board.window}; try --window all.")


def print_runs(board: "RunsBoard") -> None:
    terms, benchmark = board.terms, board.benchmark
    symbol = "simulated symbol" if terms.simulated else "symbol"
    allowed = f", with {' and '.join(terms.allow)} orders" if terms.allow else ""
    say(
        f"{count_of(len(terms.universe), symbol)}, {terms.start} to {terms.end}, "
        f"capital {terms.capital:,.2f}, {terms.cadence}, filled at the {terms.fill}, "
        f"{terms.cost_bps:g} bps a trade{allowed}"
    )
    valid = [run for run in board.runs if run.valid]
    unrepeated = {run.name for run in valid if run.repeated is False}
    rows = [_run_row(run.name, run, run.excess_return, run.grade, run.output_hash) for run in valid]
    for row, run in zip(rows, valid, strict=True):
        row[-1] += f", {_NOT_REPEATED}" if run.name in unrepeated else ""
    rows.append(_run_row(f"{benchmark.name} (benchmark)", benchmark, None, "-", "-"))
    headers = [
        "strategy",
        "final value",
        "return",
        "vs benchmark",
        "Sharpe",
        "max drawdown",
        "grade",
        "output",
    ]
    print_table(headers, rows, left={"strategy", "output"})
    if valid:
        data = valid[0].validity
        anomalies = count_of(data.anomalies, "anomaly", "anomalies")
        say(f"Bars: {data.bar_coverage:.1%} present, {anomalies}.")
    for run in board.runs:
        for warning in run.validity.warnings if run.valid else ():
            say(f"Warning: {run.name}: {warning}")
        if not run.valid:
            say(f"Off the board: {run.name}: {run.reason}")
    if valid:
        say()
        print_ranking(board.ranking, unrepeated=unrepeated)


def _run_row(
    name: str, figures: "RunSummary | Benchmark", excess: float | None, grade: str, output_hash: str
) -> list[str]:
    return [
        shorten(name, 42),
        _number(figures.final_value, ",.2f"),
        _number(figures.total_return, "+.2%"),
        _number(excess, "+.2%"),
        _number(figures.sharpe, ".3f"),
        _number(figures.max_drawdown, ".2%"),
        grade,
        output_hash[:10],
    ]


def verdict(result: "RecordCheck") -> str:
    if result.output_hash is None:  # The record was altered, and the problem names it.
        return f"NOT VERIFIED {result.problem}"
    if not result.verified:
        return f"NOT VERIFIED {result.record}: {result.problem}"
    signed = f", signed by {result.signer}" if result.signer else ""
    off_board = "" if result.valid else "; the run is off the board"
    return f"verified {result.record}: output {result.output_hash[:10]}{signed}{off_board}"


def _number(value: float | None, form: str) -> str:
    return "-" if value is None else format(value, form)
