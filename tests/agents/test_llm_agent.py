"""The LLM agent against a scripted chat endpoint."""

import json
from dataclasses import replace
from urllib.parse import parse_qs, urlsplit

import pytest

from sealcast import BadInput
from sealcast.agents.forecasters.backtest import forecast_as_of
from sealcast.agents.forecasters.loading import load_forecasters
from sealcast.agents.forecasters.observation import Observation
from sealcast.protocol.envelope import MAX_REASONING
from sealcast.venues.polymarket.listing import read_listing
from tests.support.agent_kit import CUTOFF, RULES, down, json_server, past_markets
from tests.support.chat_server import ChatServer, error, tool_call
from tests.support.polymarket import LoopbackPolymarket, position_id

MARKETS = past_markets()
ANSWER = {"reasoning": "because", "probability": 0.7}


@pytest.fixture
def models(tmp_path):
    def load(url, settings="", rest="", name=""):
        path = tmp_path / "models.toml"
        one = f'[models.one]\nbase_url = "{url}"\nmodel = "m-1"\nretries = 0\n{settings}'
        path.write_text(f"[defaults]\nparallel = 1\n{one}\n{rest}")  # The endpoint's script is in order.
        return load_forecasters(f"{path}{name}")

    return load


def live(markets=MARKETS, **options):
    return Observation.of(markets, CUTOFF, live=True, **options)


def accounts(forecast):
    return json.loads(forecast.reasoning)["markets"]


def test_tools_repairs_and_the_prompt_go_into_the_reasoning(models):
    steps = [tool_call("market_details"), "I'd say 70%", {"probability": 70}, ANSWER]
    with ChatServer(*steps) as chat:
        forecast = models(chat.url, 'instructions = "Be bold."')[0].forecast(live(), 60)
    assert (forecast.basis_points, forecast.fallbacks) == ((7000,) * 3, ())
    sealed = json.loads(forecast.reasoning)
    assert (sealed["model"], sealed["prompt_version"], sealed["requests"]) == ("m-1", 1, 6)
    first = sealed["markets"][0]
    assert (first["repairs"], first["source"], first["reasoning"]) == (2, "model", "because")
    assert first["tool_calls"][0]["name"] == "market_details"
    assert RULES in first["tool_calls"][0]["result"]
    assert "Be bold." in chat.requests[0]["messages"][0]["content"]
    assert "for 70%, write 0.7" in chat.requests[3]["messages"][-1]["content"]


@pytest.mark.parametrize("written", ["0", "0.0", "0.7"])
def test_the_temperature_is_sealed_as_it_was_written(models, written):
    with ChatServer(ANSWER) as chat:
        forecast = models(chat.url, f"temperature = {written}")[0].forecast(live(), 60)
    assert f'"temperature": {written},' in forecast.reasoning


def test_a_market_that_fails_takes_its_price_and_is_marked(models):
    steps = [ANSWER, tool_call("price_history"), error(500, "secret-account-name"), '{"probability": NaN}']
    with ChatServer(*steps) as chat:
        forecast = models(chat.url)[0].forecast(live(past_markets((0.6, 0.25, None))), 60)
    assert forecast.basis_points == (7000, 2500, 5000)
    assert [index for index, _ in forecast.fallbacks] == [1, 2]
    assert [account["source"] for account in accounts(forecast)] == ["model", "price", "even odds"]
    assert accounts(forecast)[1]["tool_calls"][0]["name"] == "price_history"
    assert "secret-account-name" in forecast.fallbacks[0][1]
    assert "secret-account-name" not in forecast.reasoning


def test_a_dead_endpoint_is_not_asked_about_every_market(models):
    with ChatServer(error(503, "down")) as chat:
        forecast = models(chat.url)[0].forecast(live(past_markets([0.3] * 9)), 60)
    assert (forecast.basis_points, len(chat.requests)) == ((3000,) * 9, 4)


def test_the_cost_limit_holds_for_each_round(models):
    # A reply of 20 tokens costs $0.02, and one of the most tokens allowed $0.03.
    with ChatServer(ANSWER) as chat:
        [model] = models(chat.url, "output_price = 1000\nmax_reply_tokens = 30\nmax_cost = 0.06")
        for _ in range(2):
            forecast = model.forecast(live(), 60)
            assert (forecast.basis_points, forecast.usage["cost"]) == ((7000, 7000, 9000), 0.04)
    assert "limit of $0.06" in forecast.fallbacks[0][1]


def test_the_deadline_is_a_limit_too(models):
    with ChatServer(ANSWER) as chat:
        forecast = models(chat.url, "max_seconds = 600")[0].forecast(live(), 1e-9)
    assert (forecast.basis_points, chat.requests) == ((6000, 2500, 9000), [])


def test_the_longest_round_still_fits_an_envelope(models):
    with ChatServer({"reasoning": "é" * 5000, "probability": 0.7}) as chat:
        forecast = models(chat.url, "parallel = 4")[0].forecast(live(past_markets([0.5] * 128)), 300)
    assert forecast.basis_points == (7000,) * 128
    assert len(forecast.reasoning.encode()) <= MAX_REASONING
    assert accounts(forecast)[127]["reasoning"].startswith("é")


def search_then_answer(request):
    is_first = request["messages"][-1]["role"] == "user"
    return tool_call("web_search", query="the news") if is_first else ANSWER


@pytest.mark.parametrize("provider", ["searxng", "brave", "tavily"])
def test_models_share_each_search(models, monkeypatch, provider):
    monkeypatch.setenv("SEARCH_KEY", "k-123")
    asked, hit = [], {"title": "Headline", "url": "https://example.org"}

    def search(path, body, headers):
        query = body["query"] if provider == "tavily" else parse_qs(urlsplit(path).query)["q"][0]
        asked.append(
            (query, headers["X-Subscription-Token" if provider == "brave" else "Authorization"][-5:])
        )
        if provider == "brave":
            return 200, {"web": {"results": [hit | {"description": "It happened."}]}}
        return 200, {"results": [hit | {"content": "It happened."}]}

    with ChatServer(search_then_answer) as chat, json_server(search) as url:
        rest = f'[models.two]\nbase_url = "{chat.url}"\nmodel = "m-2"\n'
        rest += f'[search]\nprovider = "{provider}"\nurl = "{url}"\napi_key_env = "SEARCH_KEY"'
        observation = live()
        forecasts = [model.forecast(observation, 60) for model in models(chat.url, rest=rest)]
    assert asked == [("the news", "k-123")]
    assert ["It happened." in f.reasoning and "k-123" not in f.reasoning for f in forecasts] == [True, True]


def test_a_search_that_is_down_costs_no_forecast(models):
    with ChatServer(search_then_answer) as chat, down() as url:
        forecast = models(chat.url, rest=f'[search]\nprovider = "searxng"\nurl = "{url}"')[0].forecast(
            live(), 60
        )
    assert forecast.basis_points == (7000,) * 3
    assert "the search failed" in forecast.reasoning


def test_live_price_history_comes_from_the_venue_and_ends_at_the_cutoff(models):
    points = [{"t": CUTOFF - 3600, "p": 0.41}, {"t": CUTOFF + 5, "p": 0.987}]
    with (
        ChatServer(tool_call("price_history"), ANSWER) as chat,
        json_server(lambda *_: (200, {"history": points})) as url,
    ):
        observation = live([replace(MARKETS[0], token_id=5)], polymarket=(url, url))
        [account] = accounts(models(chat.url)[0].forecast(observation, 60))
    assert [point["price"] for point in json.loads(account["tool_calls"][0]["result"])] == [0.41, 0.6]


@pytest.mark.parametrize("position", [None, position_id(1, "a V2 market")])
def test_live_details_show_the_venues_quotes_and_survive_its_outage(models, position):
    def details(observation):
        with ChatServer(tool_call("market_details"), ANSWER) as chat:
            [account] = accounts(models(chat.url)[0].forecast(observation, 60))
        return json.loads(account["tool_calls"][0]["result"])

    with LoopbackPolymarket() as venue:
        venue.add(CUTOFF + 9, 0.8)
        market = read_listing(venue.add(CUTOFF + 9, 0.3, position=position, liquidityNum=1200)).market
        shown = details(live([market], polymarket=(venue.url, venue.url)))
        venue.down.add("/markets/keyset")
        without = details(live([market], polymarket=(venue.url, venue.url)))
        venue.requests.clear()
        past = details(Observation.of([market], CUTOFF, polymarket=(venue.url, venue.url)))

    assert shown == without | {"best_bid": 0.29, "best_ask": 0.31, "liquidity": 1200}
    assert (past, venue.requests) == (without, []) and "best_bid" not in without
    assert without["rules"] == market.rules


def test_in_a_backtest_the_tools_stop_at_the_cutoff(models):
    searches = []
    steps = [tool_call("web_search", query="who won"), tool_call("price_history", until="2030-01-01")]
    points = {MARKETS[0].id: [(CUTOFF - 60, 0.4321), (CUTOFF + 60, 0.9876)]}
    with (
        ChatServer(*steps, tool_call("price_history"), ANSWER) as chat,
        json_server(lambda *a: searches.append(a)) as url,
    ):
        [model] = models(chat.url, rest=f'[search]\nprovider = "searxng"\nurl = "{url}"')
        result = forecast_as_of(model, MARKETS[:1], CUTOFF, points)
    assert (result.forecast.basis_points, searches) == ((7000,), [])
    assert result.blocked == [
        "a web search for 'who won'",
        "prices of 'Will thing 1 happen?' until 2030-01-01",
    ]
    shown = json.dumps(chat.requests)
    assert "0.4321" in shown and "0.9876" not in shown


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"settings": 'api_key = "sk-1"'}, "keep the key in the environment"),
        ({"settings": 'api_key_env = "UNSET_MODEL_KEY"'}, "set UNSET_MODEL_KEY"),
        ({"settings": "max_cots = 1"}, r"\[models.one\]: it has no key max_cots; did you mean max_cost"),
        ({"settings": 'tools = ["web_search"]'}, r"needs a \[search\] table"),
        ({"settings": 'tools = "all"'}, "tools must be a list"),
        ({"settings": "parallel = 0"}, "parallel must be greater than or equal to 1"),
        ({"rest": '[models.llama-3.2]\nmodel = "x"'}, "in quotes"),
        ({"rest": '[search]\nprovider = "brave"'}, "api_key_env must name"),
        ({"rest": '[serach]\nprovider = "brave"'}, "no key serach; did you mean search"),
        ({"name": ":two"}, "no model named 'two'"),
    ],
)
def test_config_mistakes(models, options, complaint):
    with down() as url, pytest.raises(BadInput, match=complaint):
        models(url, **options)
