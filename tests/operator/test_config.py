import re
from pathlib import Path

import pytest

from sealcast.errors import BadInput
from sealcast.league.config import KEYS, load_config
from sealcast.operator.cadence import Cadence

ROOT = Path(__file__).parents[2]
NAMED = '[league]\nname = "A"\n'


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (NAMED + "[selection]\nmin_volme = 5", "no key min_volme; did you mean min_volume?"),
        (NAMED + 'every = "1d"', "it belongs under [schedule]"),
        (NAMED + "[shedule]", "did you mean schedule?"),
        ('name = "A"', "it belongs under [league]"),
        (NAMED + '[chain]\nprivate_key = "0xsecret"', "never in this file"),
        (NAMED + '[chain]\nrpc = "wss://node/secret"', "[chain] rpc must be a URL"),
        (NAMED + '[chain]\nchain_id = "137"', "[chain] chain_id must be a whole number"),
        (NAMED + '[chain]\narena = "0x4D97DCd97eC945f40cF65F87097ACe5EA0476046"', "fails its checksum"),
        (NAMED + "baseline_window = 600", "[league] baseline_window must be a span"),
        (NAMED + 'baseline_window = "2h"', "must be from 60 to 3,600"),
        (NAMED + 'kind = "real"', "live, simulated or retrospective"),
        (NAMED + '[schedule]\nopen_for = "1h"\nmin_open = "2h"', "min_open must be shorter than open_for"),
        (
            NAMED + "[schedule]\nfirst_deadline = 2027-02-01\nlast_deadline = 2027-01-01",
            "last_deadline is before",
        ),
        (NAMED + '[schedule]\nevery = "0d"', "at least 1m"),
        (NAMED + '[selection]\nmin_horizon = "30d"', "min_horizon must not be above max_horizon"),
        (NAMED + '[selection]\nmin_horizon = "5m"', "min_horizon must be above baseline_window"),
        (NAMED + "[selection]\nmax_spread = 5", "max_spread must be a number from 0 to 1"),
        (NAMED + "[selection]\nmax_spread = nan", "max_spread must be a number from 0 to 1"),
        (NAMED + '[selection]\ncategories = ["sport"]', "did you mean sports?"),
        (NAMED + 'questions = "q.csv"\n[selection]\nmin_volume = 5', "has its own questions"),
        (NAMED + '[keeper]\nenabled = "no"', "[keeper] enabled must be true or false"),
        (NAMED + "[service]\nport = true", "[service] port must be a whole number from 0 to 65,535"),
        (NAMED + '[polymarket]\nclob_url = "https://a"', "[polymarket] needs both gamma_url and clob_url"),
        (NAMED + '[drand]\nchain_hash = "ab"', "[drand] chain_hash must be 0x and 64 hex digits"),
        ("[league]", "needs a name"),
        ("version = 2\n" + NAMED, "not of version 1"),
    ],
)
def test_a_slip_is_named_and_no_secret_is_repeated(tmp_path, text, words):
    (path := tmp_path / "league.toml").write_text(text)
    with pytest.raises(BadInput) as caught:
        load_config(path)
    message = str(caught.value)
    assert (
        message.startswith(str(path)) and words in message and "secret" not in message.removeprefix(str(path))
    )


def test_a_name_is_the_same_however_an_editor_saves_it(tmp_path):
    (path := tmp_path / "league.toml").write_text('[league]\nname = "Cafe\\u0301\\u00a0 league "')
    assert load_config(path).league.name == "Caf\u00e9 league"


def test_the_examples_load_with_paths_beside_them():
    folder = ROOT / "examples" / "league"
    live, private = load_config(folder / "league.toml"), load_config(folder / "private.toml")
    assert live.chain.keystore == folder / "operator.json"
    assert (live.selection.rule.min_markets, live.schedule.cadence.every) == (5, 86_400)
    assert private.league.questions == folder / "questions.csv"
    assert private.service.data == folder / "private-data"


def test_the_guide_names_every_key():
    guide = "".join(page.read_text() for page in (ROOT / "docs" / "operating").glob("*.md"))
    named = set(re.findall(r"`(\w+)`", guide.replace("```", "")))
    assert {key for keys in KEYS.values() for key in keys} - named == set()


def test_deadlines_follow_from_the_clock_alone():
    cadence = Cadence(every=100, open_for=250, min_open=60, first_deadline=1000, last_deadline=1400)
    due = {now: list(cadence.due(now)) for now in (749, 750, 940, 941, 1250, 1341)}
    assert due == {749: [], 750: [1000], 940: [1000, 1100], 941: [1100], 1250: [1400], 1341: []}
