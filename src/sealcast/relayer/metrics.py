"""Prometheus metrics. Counters are this replica's; the queue's depth is shared by all replicas."""

from collections.abc import Iterator
from contextlib import suppress

from prometheus_client import CollectorRegistry, Counter, Histogram, ProcessCollector, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from sealcast.chain.sending.sender import Sender
from sealcast.relayer.batcher import Batcher
from sealcast.relayer.messages import QueueState
from sealcast.relayer.queue import Queue
from sealcast.relayer.view import ChainView
from sealcast.support.database import DatabaseUnavailable

_PREFIX = "sealcast_relayer_"


class Metrics(Collector):
    def __init__(self, view: ChainView, queue: Queue, sender: Sender, batcher: Batcher) -> None:
        self._view, self._queue, self._sender, self._batcher = view, queue, sender, batcher
        self._registry = registry = CollectorRegistry()
        self._requests = Counter(
            _PREFIX + "requests", "HTTP requests", ["route", "status"], registry=registry
        )
        self._seconds = Histogram(_PREFIX + "request_seconds", "Time to answer", ["route"], registry=registry)
        self._refusals = Counter(_PREFIX + "refusals", "Refusals", ["code"], registry=registry)
        ProcessCollector(registry=registry)
        registry.register(self)

    def observe(self, route: str, status: int, seconds: float, refusal: str | None) -> None:
        self._requests.labels(route, status).inc()
        self._seconds.labels(route).observe(seconds)
        if refusal:
            self._refusals.labels(refusal).inc()

    def text(self) -> bytes:
        return generate_latest(self._registry)

    def collect(self) -> Iterator[Metric]:
        view, counts = self._view, dict(self._sender.counts)
        gauges = {
            "balance_wei": ("What the wallet holds", view.balance),
            "affordable_gas": ("The gas that it buys at today's fees", view.affordable_gas),
            "base_fee_wei": ("The latest block's base fee", view.head.base_fee),
            "block": ("The latest block read", view.head.number),
            "chain_age_seconds": ("Time since the chain was last read", view.age),
            "held_up": ("1 while something keeps it from sending", int(bool(self._batcher.problem))),
            "leader": ("1 on the replica that sends", int(self._batcher.is_leading)),
        }
        for name, (meaning, value) in gauges.items():
            yield GaugeMetricFamily(_PREFIX + name, meaning, value)
        yield CounterMetricFamily(_PREFIX + "gas_used", "Gas used by transactions", counts.pop("gas", 0))
        yield CounterMetricFamily(_PREFIX + "reorgs", "Reorgs seen", view.reorgs)

        events = CounterMetricFamily(
            _PREFIX + "transactions", "Events in the life of transactions", labels=["event"]
        )
        for event, count in counts.items():
            events.add_metric([event], count)
        yield events
        ended = CounterMetricFamily(_PREFIX + "messages", "Messages that ended", labels=["kind", "state"])
        for (kind, state), count in dict(self._batcher.ended).items():
            ended.add_metric([kind, state.value], count)
        yield ended
        with suppress(DatabaseUnavailable):
            paid = self._sender.ledger.last_day(view.now())
            yield GaugeMetricFamily(_PREFIX + "paid_last_day_wei", "What counts towards the daily cap", paid)
        depth = GaugeMetricFamily(_PREFIX + "queue", "Messages on their way", labels=["state"])
        with suppress(DatabaseUnavailable):
            for state in (QueueState.HELD, QueueState.QUEUED, QueueState.SENT):
                depth.add_metric([state.value], self._queue.count(state))
        yield depth
