import json

import pytest

from sealcast.errors import BadInput
from sealcast.league.config import load_config
from sealcast.league.terms import check_league
from sealcast.protocol.primitives import ZERO_ADDRESS
from sealcast.protocol.timelock import QUICKNET
from sealcast.protocol.types import League, LeagueKind, LeagueTerms, Timing
from sealcast.protocol.witness_terms import WitnessTerms
from sealcast.support.times import DAY, time_text
from sealcast.venues.rule import POLYMARKET, QUESTIONS, Rule

CHOSEN = {"markets": 7, "max_spread": 0.03, "categories": ("crypto",), "repeat_events": True}
PUBLISHED = Rule(**CHOSEN).published(POLYMARKET)


class LaterRule(Rule):
    """The rule of a later release, which has one more setting."""

    min_liquidity: int = 0


def altered(**changes):
    words, _, settings = PUBLISHED.rpartition("\n")
    return f"{words}\n{json.dumps(json.loads(settings) | changes)}"


def test_a_published_rule_reads_back():
    assert Rule.of_league(PUBLISHED) == Rule(**CHOSEN)
    assert Rule.of_league("In words alone.") == Rule()


def test_a_new_setting_does_not_stop_a_league_from_before_it():
    assert "min_liquidity" in LaterRule().published(POLYMARKET) and "min_liquidity" not in PUBLISHED
    assert LaterRule.of_league(PUBLISHED) == LaterRule(**CHOSEN)
    assert LaterRule(**CHOSEN).first_difference(PUBLISHED, POLYMARKET) is None


def test_the_operator_of_a_later_release_accepts_an_old_league(tmp_path, monkeypatch):
    monkeypatch.setattr("sealcast.league.config_sections.Rule", LaterRule)
    rules = Rule(markets=7).published(POLYMARKET)
    terms = LeagueTerms("A", rules, LeagueKind.LIVE, ZERO_ADDRESS, ZERO_ADDRESS, Timing(), QUICKNET)

    def check(markets):
        (tmp_path / "league.toml").write_text(f'[league]\nname = "A"\n[selection]\nmarkets = {markets}')
        config = load_config(tmp_path / "league.toml")
        assert config.selection.rule.min_liquidity == 0
        check_league(config, League(1, ZERO_ADDRESS, terms), 137)

    check(7)
    with pytest.raises(BadInput, match="created with markets = 7, but the config gives 8"):
        check(8)


def test_an_old_league_cannot_take_up_a_new_setting():
    rule = LaterRule(**CHOSEN, min_liquidity=500)
    assert rule.first_difference(PUBLISHED, POLYMARKET) == ("min_liquidity", 0, 500)


def test_a_changed_setting_or_source_is_a_difference():
    assert Rule(**CHOSEN | {"markets": 8}).first_difference(PUBLISHED, POLYMARKET) == ("markets", 7, 8)
    assert Rule(markets=7).first_difference(PUBLISHED, QUESTIONS) == ("source", POLYMARKET, QUESTIONS)
    assert Rule(markets=8).first_difference("In words alone.", POLYMARKET) is None


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"markets": "7"}, "malformed"),
        ({"categories": [1]}, "malformed"),
        ({"min_price": 0.99}, "malformed"),
        ({"version": 2}, "upgrade Sealcast"),
    ],
)
def test_a_rule_that_cannot_be_followed_is_refused(change, words):
    with pytest.raises(BadInput, match=words):
        Rule.of_league(altered(**change))


def test_a_witnessed_league_may_end_sooner_than_it_published_but_not_later(tmp_path):
    first = 20_000 * DAY
    rules = WitnessTerms(DAY, first, first + 5 * DAY, True).added_to(Rule().published(POLYMARKET))
    terms = LeagueTerms("A", rules, LeagueKind.LIVE, ZERO_ADDRESS, ZERO_ADDRESS, Timing(), QUICKNET)

    def check(days):
        last = f"last_deadline = {time_text(first + days * DAY)!r}" if days else ""
        (tmp_path / "league.toml").write_text(
            '[chain]\nlocal = true\n[league]\nname = "A"\n[witness]\nenabled = true\n'
            f"[schedule]\nfirst_deadline = {time_text(first)!r}\n{last}"
        )
        check_league(load_config(tmp_path / "league.toml"), League(1, ZERO_ADDRESS, terms), 31337)

    check(4)
    check(5)
    for days in (6, None):
        with pytest.raises(BadInput, match="created with last_deadline = "):
            check(days)
