"""What a replay's models will cost, have cost so far, and did cost."""

import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from sealcast.cli.render.output import note, print_table, say
from sealcast.support.text import count_of

if TYPE_CHECKING:
    from sealcast.sandbox.backtests import Backtests

Json = dict[str, Any]
_BAR_SECONDS, _LINE_SECONDS = 0.25, 5
_NO_PRICES = "set input_price and output_price to see it"


def estimate_json(backtests: "Backtests") -> Json:
    models = [
        {"name": backtests.forecasters[place].name} | asdict(estimate) | {"cost": _rounded(estimate.cost)}
        for place, estimate in backtests.estimates().items()
    ]
    return {"questions": backtests.questions} | _summed(models, "requests", "reused")


def usage_json(backtests: "Backtests") -> Json:
    models = [
        {
            "name": backtests.forecasters[place].name,
            "requests": meter.requests,
            "tokens": meter.tokens,
            "reused": sum(each.reused for each in run.rounds) if run else 0,
            "cost": None if meter.is_cost_unknown else _rounded(meter.cost),
        }
        for place, meter in enumerate(backtests.meters)
        if (run := backtests.runs.get(place)) or meter.requests
    ]
    return _summed(models, "requests", "tokens", "reused")


def estimate_line(estimate: Json) -> str:
    questions, requests = (
        count_of(estimate["questions"], "question"),
        count_of(estimate["requests"], "request"),
    )
    cost = (
        f"an unknown cost ({_NO_PRICES})"
        if estimate["cost"] is None
        else f"about {_dollars(estimate['cost'])}"
    )
    reused = f" {count_of(estimate['reused'], 'call is', 'calls are')} on disk already." * bool(
        estimate["reused"]
    )
    return f"{questions}: about {requests} to make, for {cost}.{reused}"


def print_estimate(estimate: Json) -> None:
    rows = [
        (each["name"], f"{each['reused']:,}", f"{each['requests']:,}", _dollars(each["cost"]))
        for each in estimate["models"]
    ]
    if rows:
        print_table(("Model", "On disk", "To make", "Cost"), rows, left=("Model",))
    say(estimate_line(estimate))
    say("Tool calls, repairs and thinking add to that. Once some answers are on disk, it is made from those.")


def usage_line(usage: Json) -> str:
    cost = f"an unknown cost ({_NO_PRICES})" if usage["cost"] is None else _dollars(usage["cost"])
    reused = f", and reused {count_of(usage['reused'], 'call')}" * bool(usage["reused"])
    made = f"{count_of(usage['requests'], 'request')} of {count_of(usage['tokens'], 'token')}"
    return f"This run made {made}, for {cost}{reused}."


@contextmanager
def showing_progress(backtests: "Backtests", chain: Callable[[str], None]) -> Iterator[Callable[[str], None]]:
    """Gives what the chain should tell its progress to, which is heard only once all have answered."""
    stop, wanted = threading.Event(), backtests.answers_wanted

    def follow() -> None:
        with _bar(wanted) if sys.stderr.isatty() else _lines(wanted) as (show, seconds):
            waited = 0.0
            while not stop.wait(_BAR_SECONDS) and (done := backtests.answers_done) < wanted:
                if (waited := waited + _BAR_SECONDS) >= seconds:
                    show(done, f"{_dollars(backtests.cost)} so far" if backtests.cost else "")
                    waited = 0

    follower = threading.Thread(target=follow, daemon=True)
    follower.start()
    try:
        yield lambda line: None if follower.is_alive() else chain(line)
    finally:
        stop.set()
        follower.join()


_Display = tuple[Callable[[int, str], None], float]  # and the seconds between its updates


@contextmanager
def _bar(wanted: int) -> Iterator[_Display]:
    from rich import progress
    from rich.console import Console

    columns = (progress.BarColumn(), progress.MofNCompleteColumn(), progress.TimeRemainingColumn())
    with progress.Progress(
        "Asking",
        *columns,
        "{task.description}",
        console=Console(stderr=True),
        auto_refresh=False,
        transient=True,
        redirect_stdout=False,
    ) as bar:
        task = bar.add_task("", total=wanted)
        yield lambda done, cost: bar.update(task, completed=done, description=cost, refresh=True), 0


@contextmanager
def _lines(wanted: int) -> Iterator[_Display]:
    yield lambda done, cost: note(f"Asked {done:,} of {wanted:,}{cost and ', '}{cost}"), _LINE_SECONDS


def _summed(models: Sequence[Json], *counts: str) -> Json:
    costs = [each["cost"] for each in models]
    totals = {name: sum(each[name] for each in models) for name in counts}
    return totals | {"cost": None if None in costs else _rounded(sum(costs)), "models": models}


def _rounded(dollars: float | None) -> float | None:
    return None if dollars is None else round(dollars, 6)


def _dollars(amount: float | None) -> str:
    return "unknown" if amount is None else f"${amount:,.{4 if 0 < amount < 0.1 else 2}f}"
