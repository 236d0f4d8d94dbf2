"""What a model is shown, how its answers are combined, and `llm_forecaster`."""

import json
import math

import pytest

import sealcast
from sealcast.agents.forecasters.observation import Observation
from sealcast.agents.forecasters.worker import call_forecaster
from tests.support import cli
from tests.support.agent_kit import CUTOFF, mixed_markets, past_markets
from tests.support.chat_server import ChatServer, error, tool_call


def said(probability, reasoning=""):
    return {"probabilities" if isinstance(probability, list) else "probability": probability} | {
        "reasoning": reasoning
    }


def ask(steps, markets, prices=None, **settings):
    """The forecast, its sealed reasoning, and all that was sent to the model."""
    with ChatServer(*steps) as chat:
        model = sealcast.llm_forecaster({"base_url": chat.url, "model": "m", "parallel": 1, **settings})
        forecast = model(Observation.of(markets, CUTOFF, prices).markets)
    return forecast.probabilities, json.loads(forecast.reasoning), chat.requests


@pytest.mark.parametrize("show_price", [True, False])
def test_a_blind_model_finds_no_price_in_its_prompt_its_tools_or_the_history(show_price):
    markets = past_markets([0.6173])
    steps = [tool_call("market_details"), tool_call("price_history"), said(0.5)]
    earlier = {markets[0].id: [(CUTOFF - 9000, 0.4821)]}
    _, sealed, requests = ask(steps, markets, earlier, show_price=show_price)
    _, prompt, _, details, _, history = (each["content"] or "" for each in requests[-1]["messages"])
    assert ["6173" in prompt, "6173" in details, "4821" in history] == [show_price] * 3
    assert ("price" in json.dumps(requests[0]).lower()) is show_price
    assert (sealed["show_price"], sealed["labels"]) == (show_price, [] if show_price else ["blind"])


def test_a_blind_model_sees_no_options_price():
    answers = [said(0.5), said([0.2, 0.3, 0.5]), said([0.1, 0.2, 0.3])]
    _, _, requests = ask(answers, mixed_markets(), show_price=False)
    assert len(requests) == 3 and "price" not in json.dumps(requests).lower()


def test_a_prompt_of_ones_own_replaces_ours_and_is_sealed():
    _, sealed, [request] = ask([said(0.5)], past_markets([0.6]), system_prompt="Think like a bookmaker.")
    system = request["messages"][0]["content"]
    assert system.startswith("Think like a bookmaker.") and "You are a forecaster" not in system
    assert sealed["system_prompt"] == "Think like a bookmaker."


def test_samples_give_their_median_with_the_nearest_reasoning_and_then_it_is_calibrated():
    steps, calibration = [said(0.1), said(0.8, "middle"), said(0.9)], {"slope": 0.5, "intercept": -0.2}
    [given], sealed, _ = ask(steps, past_markets([0.6]), samples=3, calibration=calibration)
    assert given == round(1 / (1 + math.exp(0.2 - 0.5 * math.log(4))), 4)
    [market] = sealed["markets"]
    assert [market[key] for key in ("samples", "uncalibrated", "reasoning")] == [
        [0.1, 0.8, 0.9],
        0.8,
        "middle",
    ]
    assert (sealed["samples"], sealed["calibration"]) == (3, calibration)


@pytest.mark.parametrize("path", ["", "/v1"])
def test_a_404_hints_at_v1_where_the_url_lacks_it(tmp_path, path):
    with ChatServer(lambda _: error(404, "page not found")) as chat:
        url = chat.url.removesuffix("/v1") + path
        (config := tmp_path / "m.toml").write_text(f'[models.m]\nbase_url = "{url}"\nmodel = "m"')
        shown = cli.sealcast("agent", "check", config).out
    assert "404" in shown and ("end in /v1" in shown) == (not path)


def test_the_medians_of_a_choice_add_up():
    steps = [said([0.8, 0.1, 0.1]), said([0.1, 0.8, 0.1]), said([0.2, 0.2, 0.6])]
    assert ask(steps, mixed_markets()[1:4], samples=3)[0] == [0.4, 0.4, 0.2]


def test_a_wrapper_cannot_pass_off_a_models_failure_as_a_skip(tmp_path):
    with ChatServer(lambda request: error(400, "no") if "thing 2" in str(request) else said(0.8)) as chat:
        tables = '[models.a]\nmodel = "a"\n[models.b]\nmodel = "b"'
        (path := tmp_path / "models.toml").write_text(f'[defaults]\nbase_url = "{chat.url}"\n{tables}')
        with pytest.raises(sealcast.BadInput, match="choose one with name=: a, b"):
            sealcast.llm_forecaster(path)
        model = sealcast.llm_forecaster(path, name="b")
        forecast = call_forecaster(
            lambda markets: [given and given / 2 for given in model(markets).probabilities],
            Observation.of(past_markets(), CUTOFF),
        )
    assert forecast.basis_points == (4000, 2500, 4000)
    assert [(index, "HTTP 400" in why) for index, why in forecast.failures] == [(1, True)]


@pytest.mark.parametrize(
    "settings", [{"show_price": "no"}, {"samples": 0}, {"system_prompt": ""}, {"calibration": {"slop": 1}}]
)
def test_a_bad_setting_is_named(settings):
    with pytest.raises(sealcast.BadInput, match=next(iter(settings))):
        sealcast.llm_forecaster({"base_url": "http://127.0.0.1/v1", "model": "m", **settings})
