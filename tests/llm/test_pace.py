"""How many requests go at once, against simulated endpoints on a simulated clock."""

import heapq
import itertools
import json
import random
from types import SimpleNamespace

import pytest

from sealcast.llm import pace as pacing
from sealcast.llm.client import ChatClient
from sealcast.llm.pace import MOST_AT_ONCE, Pace
from sealcast.llm.settings import ModelSettings, ModelUnavailable
from sealcast.llm.transport import pause_in
from tests.support.chat_server import ChatServer, Raw

TIMEOUT = 120


def simulate(monkeypatch, seconds, slots=10**4, refuses_above=10**4, spread=0, flaky=0):
    """An endpoint that works on `slots` requests at once, and queues the others."""
    run = SimpleNamespace(now=0.0, refused=0, slowest=0.0)
    monkeypatch.setattr(pacing, "time", SimpleNamespace(monotonic=lambda: run.now))
    pace, free_at, flying, order = Pace(MOST_AT_ONCE, TIMEOUT), [0.0] * slots, [], itertools.count()
    requests, taken, draws = 800, 0, random.Random(1)
    while requests or flying:
        while requests and len(flying) < pace.window:
            turn = (place := pace.turn(lambda: None)).__enter__()
            end, is_taken = run.now + 0.05, taken < refuses_above and draws.random() >= flaky
            if is_taken:
                end = max(run.now, free_at[0]) + seconds * draws.lognormvariate(0, spread)
                heapq.heapreplace(free_at, end)
            heapq.heappush(flying, (end, next(order), place, turn, is_taken))
            requests, taken = requests - 1, taken + is_taken
        run.now, _, place, turn, is_taken = heapq.heappop(flying)
        if is_taken:
            pace.answered(turn, 100)
            run.slowest, taken = max(run.slowest, run.now - turn.sent), taken - 1
        else:
            pace.pushed_back(turn, None, may_be_chance=flaky > 0)
            run.refused, requests = run.refused + 1, requests + 1
        place.__exit__(None, None, None)
    return run


@pytest.mark.parametrize(("seconds", "waves"), [(0.2, 3), (2, 3), (30, 6)])
def test_a_wide_endpoint_is_filled_in_a_few_waves(monkeypatch, seconds, waves):
    assert simulate(monkeypatch, seconds).now == pytest.approx(waves * seconds)


def test_replies_of_uneven_speed_are_not_taken_for_a_queue(monkeypatch):
    assert simulate(monkeypatch, 2, spread=0.5).now < 10 * 2


def test_chance_failures_are_told_from_a_full_queue(monkeypatch):
    assert simulate(monkeypatch, 2, flaky=0.05).now < 8 * 2
    assert simulate(monkeypatch, 2, flaky=1e-9, refuses_above=10).refused < 800


@pytest.mark.parametrize(("slots", "seconds"), [(1, 0.5), (1, 3), (4, 5), (32, 2), (32, 20)])
def test_a_narrow_endpoint_is_kept_busy_and_its_queue_stays_within_the_timeout(monkeypatch, slots, seconds):
    run = simulate(monkeypatch, seconds, slots)
    assert run.slowest < TIMEOUT and run.now < 1.1 * 800 * seconds / slots


@pytest.mark.parametrize("allowed", [2, 10, 50])
def test_an_endpoint_that_refuses_a_crowd_is_used_near_its_limit(monkeypatch, allowed):
    run = simulate(monkeypatch, 2, refuses_above=allowed)
    assert run.refused < 800 and run.now < 1.6 * 800 * 2 / allowed


@pytest.mark.parametrize(
    ("body", "seconds"),
    [
        ('[{"error": {"code": 429, "details": [{"@type": "RetryInfo", "retryDelay": "38s"}]}}]', 38),
        ("Please retry in 38.6s. " + json.dumps('{"retryDelay": "38s"}'), 38.6),
        ("Rate limit reached. Please try again in 1m2.5s.", 62.5),
        ("Please try again in 120ms.", 0.12),
        ("Please retry after 7 seconds.", 7),
        ("Please try again later.", None),
    ],
)
def test_the_wait_that_an_errors_body_asks_for(body, seconds):
    assert pause_in(body) == pytest.approx(seconds)


def test_nothing_is_sent_during_that_wait():
    with ChatServer(Raw(429, '[{"error": {"details": [{"retryDelay": "38s"}]}}]'), "hello") as chat:
        settings = ModelSettings(base_url=chat.url, model="m", max_seconds=30)
        with ChatClient(settings) as client, pytest.raises(ModelUnavailable, match="asks us to wait until"):
            client.complete([{"role": "user", "content": "hi"}])
    assert len(chat.requests) == 1
