"""A live round loses no paid call, and hides no failed question."""

import time
from pathlib import Path
from types import SimpleNamespace

import pytest

from sealcast.agents import forecasting, margins
from sealcast.agents.client import Client
from sealcast.agents.entry.delivery import wait_for
from sealcast.agents.entry.home import Home
from sealcast.protocol.receipts import DRAFT_MARGIN
from tests.support.agent_kit import PRICES, become_new_agent, relayed_league
from tests.support.chat_server import completion, error
from tests.support.cli import sealcast
from tests.support.paid_model import PaidModel, asked, half_way

ONCE = ("agent", "run", "models.toml", "--once", "--json")


@pytest.fixture(scope="module")
def place():
    with relayed_league() as running:
        yield running


@pytest.fixture(autouse=True)
def round_(place, monkeypatch, tmp_path):
    become_new_agent(monkeypatch, tmp_path, place.url)
    return place.round()


@pytest.fixture
def pauses(monkeypatch):
    """What happens in each pause between attempts. The pauses move the clock, and take no time."""
    actions, skipped = [], []

    def sleep(seconds):
        skipped.append(seconds)
        if actions:
            actions.pop(0)()

    clock = SimpleNamespace(sleep=sleep, monotonic=lambda: time.monotonic() + sum(skipped))
    for module in (forecasting, margins):
        monkeypatch.setattr(module, "time", clock)
    return actions


def limit_to_one_question(model):
    """Only the question that it is asked first gets past its rate limit."""
    first = {}
    model.refuse = lambda request: (
        first.setdefault(0, asked(request)) != asked(request) and error(429, "slow")
    )
    model.write_config("m", settings="retries = 0\nparallel = 1")


def models_status(round_):
    with Client.connect() as client:
        return client.for_model("m").status(round_.id)


def lift_limit(model):
    model.refuse = lambda request: None


def test_after_a_kill_no_call_is_repeated_though_the_clock_has_moved(place, round_):
    with PaidModel(most=2) as model:
        model.write_config("m")
        with half_way(model, Home().calls, *ONCE) as process:
            process.kill()
        model.go_on(pays_waiting=False)
        place.league.chain.travel_to(place.league.chain.now() + 120)
        place.catch_up()
        result = sealcast(*ONCE)
    [entry] = result.json["entries"]
    assert (result.code, entry["status"], entry["fallbacks"]) == (0, "committed", [])
    assert len(model.paid) == len(PRICES) and place.entry(round_, entry["agent"])


def test_a_rate_limit_is_waited_out_behind_a_draft(place, round_, pauses):
    drafts = []
    with PaidModel() as model:
        limit_to_one_question(model)
        pauses += [lambda: drafts.append(models_status(round_))]
        pauses += [lambda: None] * 3 + [lambda: lift_limit(model)]
        result = sealcast(*ONCE)
    [entry] = result.json["entries"]
    assert (result.code, entry["status"], entry["fallbacks"]) == (0, "committed", [])
    assert len(model.paid) == len(PRICES)
    assert (drafts[0].status, list(drafts[0].answered)) == ("held", [True, False, False])


def test_gaps_give_exit_1_and_a_later_run_fills_only_those(place, round_, pauses):
    with PaidModel() as model:
        limit_to_one_question(model)
        result = sealcast(*ONCE)
        [entry] = result.json["entries"]
        assert (result.code, entry["status"], len(entry["fallbacks"])) == (1, "held", 2)
        assert "failed on 2 of 3 markets" in result.err and not place.entry(round_, entry["agent"])

        lift_limit(model)
        result = sealcast(*ONCE)
    [entry] = result.json["entries"]
    assert (result.code, entry["status"], len(model.paid)) == (0, "committed", len(PRICES))


def test_an_unusable_answer_is_paid_for_only_a_few_times(pauses):
    with PaidModel() as model:
        limit_to_one_question(model)
        is_refused = model.refuse
        model.refuse = lambda request: is_refused(request) and completion({"content": "Who knows?"})
        model.write_config("m", settings="max_repairs = 0\nparallel = 1")
        assert [sealcast(*ONCE).code for _ in range(2)] == [1, 1]
    assert len(model.requests) == 1 + 2 * 3


def test_a_function_is_asked_again_about_what_failed_and_not_what_it_skipped(pauses):
    Path("mine.py").write_text(
        "import pathlib, sealcast\n"
        "@sealcast.per_question\n"
        "def forecast(question):\n"
        "    price, log = question.prices[0], pathlib.Path('log')\n"
        "    log.write_text(f'{log.read_text()} {price}')\n"
        "    if log.read_text().endswith('0.6 0.25'):\n"
        "        raise TimeoutError\n"
        "    return None if price == 0.9 else 0.5\n"
    )
    Path("log").touch()
    result = sealcast("agent", "run", "mine:forecast", "--once", "--json")
    [entry] = result.json["entries"]
    assert (result.code, entry["status"], entry["probabilities"]) == (0, "committed", [0.5, 0.5, 0.9])
    assert Path("log").read_text().split() == ["0.6", "0.25", "0.9", "0.25"]


def test_a_draft_with_gaps_counts_if_nobody_comes_back(place, round_, pauses):
    with PaidModel() as model:
        limit_to_one_question(model)
        [entry] = sealcast(*ONCE).json["entries"]
    place.league.chain.travel_to(round_.schedule.commit_deadline - DRAFT_MARGIN)
    assert wait_for(lambda: place.entry(round_, entry["agent"]), 60)
    place.finish(round_)
    assert list(place.entry(round_, entry["agent"]).answered) == [True, False, False]
