"""The operator's threads, and its HTTP side: the archive, the league's logs, metrics and health."""

import re
import time
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import partial

from fastapi.responses import FileResponse, JSONResponse, Response
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from sealcast.chain.logs.route import logs_route
from sealcast.chain.logs.sources import PATH as LOGS_PATH
from sealcast.operator.daemon import Operator
from sealcast.operator.watch import owed_baselines, rounds_in
from sealcast.protocol.types import RoundState
from sealcast.support.guard import Guard, Route
from sealcast.support.problems import Problem, refusing_app
from sealcast.support.service import repeating
from sealcast.support.turns import Weight
from sealcast.venues.archive import SHELVES

# Only baselines are urgent. The other duties run once in this many intervals, which spares the node.
SLOWER = 6
STALE_AFTER = 300


@contextmanager
def running_duties(operator: Operator, interval: float) -> Iterator[None]:
    """Runs each duty in a thread of its own."""
    with ExitStack() as stack:
        stack.enter_context(repeating(operator.alerts.deliver, interval, "webhook"))
        for duty in operator.duties:
            pause = interval if duty == "baseline" else min(interval * SLOWER, operator.cadence.lead / 10)
            stack.enter_context(repeating(partial(operator.attempt, duty), pause, duty))
        yield


def operator_app(operator: Operator) -> Guard:
    app = refusing_app()
    registry = CollectorRegistry()
    registry.register(_Metrics(operator))

    @app.get("/healthz")
    def health() -> Response:
        """Fails if baselines are not being looked after. Other alerts are only listed."""
        is_well = time.time() - operator.succeeded_at.get("baseline", 0) < STALE_AFTER
        report = {
            "status": "ok" if is_well else "failing",
            "league_id": operator.steps.league.id,
            "block": operator.latest and operator.latest.block,
            "alerts": sorted({name for name, _ in operator.alerts.firing()}),
        }
        return JSONResponse(report, 200 if is_well else 503)

    @app.get("/metrics")
    def metrics() -> Response:
        return Response(generate_latest(registry), media_type=CONTENT_TYPE_LATEST)

    app.include_router(logs_route(lambda: operator.latest.journals if operator.latest else ()))

    @app.get("/{shelf}/{name}")
    def archived(shelf: str, name: str) -> Response:
        if shelf in SHELVES and re.fullmatch(r"0x[0-9a-f]{64}\.json", name):
            path = operator.steps.archive.path(shelf, bytes.fromhex(name[2:66]))
            if path.is_file():
                return FileResponse(path, media_type="application/json")
        raise Problem("not-found", "the archive has no such document")

    routes = [
        Route("/healthz", app),
        Route("/metrics", app, is_metrics=True),
        Route(LOGS_PATH, app, Weight.BULK),
        *(Route(f"/{shelf}/", app, any_origin=True) for shelf in SHELVES),
        Route("/", app),
    ]
    return Guard(routes, takes_turns=True)


class _Metrics(Collector):
    def __init__(self, operator: Operator) -> None:
        self._operator = operator

    def collect(self) -> Iterator[Metric]:
        operator, history = self._operator, self._operator.latest
        firing = Counter(name for name, _ in operator.alerts.firing())
        yield _gauges("alerts", "Alerts that are firing", "alert", firing)
        yield _gauges("last_success_seconds", "When a duty last succeeded", "duty", operator.succeeded_at)
        actions = CounterMetricFamily("sealcast_operator_actions", "Done since the start", labels=["action"])
        for action, count in dict(operator.done).items():
            actions.add_metric([action], count)
        yield actions
        yield CounterMetricFamily(
            "sealcast_operator_gas", "Used since the start", operator.sender.counts["gas"]
        )
        if operator.balance is not None:
            yield GaugeMetricFamily("sealcast_operator_balance", "In the chain's coin", operator.balance)
        if history is None:
            return
        yield GaugeMetricFamily(
            "sealcast_operator_chain_time_seconds", "Of the last block read", history.time
        )
        yield _gauges(
            "rounds", "Rounds by state", "state", {s: len(rounds_in(history, s)) for s in RoundState}
        )
        if owed := owed_baselines(history):
            left = min(round_.schedule.baseline_deadline for round_ in owed) - history.time
            yield GaugeMetricFamily("sealcast_operator_baseline_seconds_left", "Until a window closes", left)


def _gauges(name: str, meaning: str, label: str, values: Mapping[str, float]) -> Metric:
    family = GaugeMetricFamily(f"sealcast_operator_{name}", meaning, labels=[label])
    for key, value in dict(values).items():
        family.add_metric([key], value)
    return family
