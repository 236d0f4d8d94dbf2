"""Outcomes wait, and a league of own questions outlives the loss of its archive. Each start is a restart."""

import json
import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest

from sealcast.contracts.resolver import Resolver
from sealcast.league.config import load_config
from sealcast.league.parts.host import Host
from sealcast.league.parts.operator import operator_part
from sealcast.league.running import Running
from sealcast.operator import round_steps
from sealcast.protocol.types import NO_PRICE, MarketStatus
from sealcast.support.times import DAY, HOUR
from sealcast.venues.proposals import read_proposals
from tests.support.cli import sealcast
from tests.support.operated import operated_world
from tests.support.polymarket import iso

QUESTIONS = (
    "id,question,end,thresholds,prior,rules,outcome\n"
    "007,Bugs?,1h,5|20,25%|85%,,{bugs}\n008,Rain?,1h,,65%,By the gauge.,{rain}\n"
)
WAIT = DAY // 10
OPEN, YES, NO = MarketStatus.OPEN, MarketStatus.YES, MarketStatus.NO
ARCHIVE = Path("league-data/archive")


@pytest.fixture(scope="module")
def world():
    with operated_world() as made:
        made.deploy()
        yield made


def save(bugs="", rain="", changing=("", "")):
    Path("questions.csv").write_text(QUESTIONS.format(bugs=bugs, rain=rain).replace(*changing))


class League:
    """Its one round is open."""

    def __init__(self, world, folder, monkeypatch, every="1d", **terms):
        self.world, self.travel_to, deadline = world, world.chain.travel_to, iso(world.chain.now() + HOUR)
        schedule = {"first_deadline": deadline, "last_deadline": deadline, "every": every, "min_open": "1m"}
        world.new_league(
            folder, monkeypatch, schedule=schedule, league={"questions": "questions.csv", **terms}
        )
        save()
        assert self.run("opening") == {}
        self.round = self.past().round
        self.schedule = self.round.schedule

    @contextmanager
    def started(self):
        config = load_config(Path("league.toml")).changed("chain", arena=self.world.deployment.arena)
        with Host.apart(config, self.world.rpc) as host, operator_part(host, retry_after=0) as operator:
            yield operator

    def run(self, *duties):
        """Returns the alerts, and keeps what is then `proposed`."""
        with self.started() as operator:
            for duty in duties:
                operator.attempt(duty)
            steps = operator.steps
            proposals = read_proposals(steps.archive, steps.arena.domain, steps.league.id)
            self.proposed = {each.question: (each.answer, each.final_at) for each in proposals}
            return dict(operator.alerts.firing())

    def ended(self):
        self.travel_to(self.schedule.commit_deadline)
        assert self.run("baseline") == {}
        self.travel_to(self.schedule.end)
        return self

    def past(self):
        return next(iter(self.world.history().rounds.values()))

    def statuses(self):
        resolver = Resolver(self.world.rpc, self.world.deployment.resolver)
        return list(resolver.statuses(self.round.market_ids, "latest"))


@pytest.fixture
def new(world, tmp_path, monkeypatch):
    return lambda **options: League(world, tmp_path, monkeypatch, **options)


def test_an_outcome_waits_is_withdrawn_if_it_changes_and_is_compared_with_the_chain_afterwards(new):
    league = new().ended()
    start = league.schedule.end
    save(bugs="1", rain="no")
    assert league.run("outcomes") == {}
    assert league.proposed == {"Bugs?": ("at most 5", start + WAIT), "Rain?": ("No", start + WAIT)}

    league.travel_to(start + 60)
    save(bugs="17", changing=("00", ""))  # and Excel has had its way with the ids
    alerts = league.run("outcomes")
    assert set(alerts) == {"outcomes-missing", "question-changed"}
    final = start + 60 + WAIT
    assert league.proposed == {"Bugs?": ("above 5, at most 20", final)}
    [shown] = sealcast("round", "show", "--json").json["proposed"]
    assert (shown["markets"], shown["answer"], shown["final_at"]) == ([1, 2], "above 5, at most 20", final)
    assert "'above 5, at most 20'" in sealcast("round", "show").out

    league.travel_to(final - 1)
    league.run("outcomes", "keeper")
    assert league.statuses() == [OPEN] * 3
    league.travel_to(final)
    Path("questions.csv").write_text("somebody is correcting it")
    assert set(league.run("outcomes")) == {"outcomes-failing"} and league.statuses() == [OPEN] * 3
    save(bugs="17")
    league.run("outcomes")
    assert (league.statuses(), league.proposed) == ([NO, YES, OPEN], {})

    save(bugs="71", rain="yes")
    differs = "'Bugs?' is given as 'above 20', but 'above 5, at most 20' was reported"
    assert differs in league.run("outcomes")["outcome-differs"]
    league.travel_to(league.proposed["Rain?"][1])
    league.run("outcomes", "keeper")
    assert league.past().truths == (0, 10_000, 10_000)
    assert differs in league.run("outcomes")["outcome-differs"]


def test_an_outcome_that_cannot_be_read_holds_up_only_its_own_row_and_round_show_names_it(new):
    league = new().ended()
    save(bugs="17", rain="no")
    league.run("outcomes")
    assert sealcast("round", "show", "--json").json["faults"] == []
    save(bugs="17", rain="Cantine", changing=("Bugs?", "Bugs, then?"))
    assert f"mended: {league.run('outcomes')['outcomes-failing']}" in sealcast("round", "show").out

    save(bugs="71", rain="Cantine")
    fault = league.run("outcomes")["outcome-differs"]
    assert fault.startswith("in the row of 'Rain?', outcome 'Cantine' is not one of: yes")
    assert league.proposed == {"Bugs?": ("above 20", league.schedule.end + WAIT)}
    assert f"Fault: {fault}" in sealcast("round", "show").out


def test_no_hint_asks_for_a_step_that_up_will_take(new):
    league, up = new(), Running(url="http://127.0.0.1")

    def hints():
        with up.announced(ARCHIVE.parent):
            under_up = [sealcast("round", action).out for action in ("show", "list")]
        assert all("`sealcast up` will" in each and "sealcast round" not in each for each in under_up)
        return sealcast("round", "show").out

    assert "run `sealcast round baseline" in hints()
    league.travel_to(league.schedule.commit_deadline)
    assert "Run `sealcast round baseline" in hints()
    league.ended()
    assert "run `sealcast round resolve" in hints()
    with Path("league.toml").open("a") as file:
        file.write("\n[keeper]\nenabled = false\n")
    with up.announced(ARCHIVE.parent):
        assert "run `sealcast round resolve" in sealcast("round", "show").out


def test_by_hand_the_file_s_outcomes_wait_too_and_a_given_one_does_not(new):
    league = new(every="30d").ended()
    save(bugs="17", rain="no")
    assert "Would propose 'No'" in sealcast("round", "resolve", "--dry-run").err
    assert not (ARCHIVE / "proposals").exists()
    early = sealcast("round", "resolve")
    assert early.code == 1 and "Proposed 'above 5, at most 20', final at" in early.err
    assert sealcast("operator", "run", "--once").code == 0 and league.statuses() == [OPEN] * 3

    assert sealcast("round", "resolve", "--outcome", "3=yes").code == 0
    assert "'Rain?' is given as 'No', but 'Yes' was reported" in league.run("outcomes")["outcome-differs"]
    assert league.proposed == {"Bugs?": ("above 5, at most 20", league.schedule.end + DAY)}
    league.travel_to(league.schedule.end + DAY)
    assert sealcast("round", "resolve", "--json").json["state"] == "resolved"
    assert league.past().truths == (0, 10_000, 10_000)


def test_no_round_expires_with_a_known_outcome_unreported(new):
    league = new().ended()
    expiry = league.schedule.expiry
    league.travel_to(expiry - 1300)
    save(bugs="17")
    league.run("outcomes")
    assert league.proposed["Bugs?"][1] == expiry - 800

    # The league is down until after the expiry. Its keeper then has the first turn, and the file has a slip.
    league.travel_to(expiry + DAY)
    save(bugs="17", rain="yse")
    assert set(league.run("keeper", "outcomes", "keeper")) == {"outcome-differs", "outcomes-missing"}
    assert "correct or empty it" in sealcast("round", "resolve").err
    assert league.statuses() == [NO, YES, OPEN] and not league.past().resolved
    save(bugs="17", rain="yes")
    assert league.run("keeper", "outcomes", "keeper") == {}
    assert league.past().truths == (0, 10_000, 10_000)


def test_an_operator_with_no_keeper_drops_what_is_unanswered_at_the_expiry(new):
    league = new().ended()
    with Path("league.toml").open("a") as file:
        file.write("\n[keeper]\nenabled = false\n")
    league.travel_to(league.schedule.expiry)
    save(bugs="17")
    with league.started() as operator:
        assert all(operator.attempt(duty) for duty in [*reversed(operator.duties), *operator.duties])
    assert league.past().resolved and league.past().truths == (0, 10_000, None)


def test_a_lost_proposal_waits_again_and_one_that_cannot_be_shown_is_not_reported(new):
    league = new().ended()
    save(bugs="17", rain="no")
    league.run("outcomes")
    league.travel_to(later := league.schedule.end + WAIT)
    shutil.rmtree(ARCHIVE / "proposals")
    (ARCHIVE / "proposals").touch()
    assert "cannot be proposed" in league.run("outcomes")["outcomes-failing"]
    (ARCHIVE / "proposals").unlink()
    assert league.run("outcomes") == {}
    assert league.proposed["Rain?"] == ("No", later + WAIT) and league.statuses() == [OPEN] * 3


def test_a_retrospective_league_proposes_nothing_and_reports_at_the_end(new):
    league = new(kind="retrospective")
    save(bugs="17", rain="no")
    league.travel_to(league.schedule.commit_deadline)
    league.run("baseline", "outcomes")
    assert (league.statuses(), league.proposed) == ([OPEN] * 3, {})
    league.travel_to(league.schedule.end)
    league.run("outcomes")
    assert league.statuses() == [NO, YES, NO] and not (ARCHIVE / "proposals").exists()


@pytest.mark.parametrize(("entries", "offered"), [({}, 3), ({"ann": [1, 2, 3]}, 0)])
def test_a_void_round_gives_its_questions_back_only_if_nobody_entered(new, world, entries, offered):
    league = new()
    if entries:
        world.commit(league.round, entries)
    league.travel_to(league.schedule.baseline_deadline)
    assert sealcast("markets", "--json").json["selected"] == offered


def files():
    return {path: json.loads(path.read_text()) for path in ARCHIVE.rglob("*.json")}


def test_a_lost_archive_is_restored_with_the_priors_that_agents_were_shown(new):
    league = new()
    shown = files()
    save(changing=("65%", "99%"))
    shutil.rmtree("league-data")  # as on a standby, which never had it
    assert league.run("archive") == {} and files() == shown

    shutil.rmtree(ARCHIVE)
    league.ended()
    assert league.past().prices == (2500, 8500, 6500)
    with league.started() as operator:
        operator.attempt("archive")
        whole = files()
        assert len(whole) == 4
        shutil.rmtree(ARCHIVE)
        operator.attempt("archive")
        assert files() == whole

    shutil.rmtree(ARCHIVE)
    save(changing=("gauge", "window"))
    assert f"lacks the rules of round {league.round.id}" in league.run("archive")["archive-incomplete"]
    assert "window" not in str(files())
    Path("questions.csv").unlink()
    resolved = sealcast("round", "resolve", "--outcome", "1=17", "--outcome", "3=no", "--json")
    assert resolved.json["state"] == "resolved"


def test_the_file_s_priors_are_never_taken_on_trust_for_a_round_that_has_none_on_chain(new, monkeypatch):
    monkeypatch.setattr(round_steps, "with_priors", lambda call, _: call)  # as 0.2.0 opened its rounds
    league = new()
    (ARCHIVE / "markets" / f"0x{league.round.market_ids[2].hex()}.json").unlink()
    assert f"lacks the priors of round {league.round.id}" in league.run("archive")["archive-incomplete"]
    league.travel_to(league.schedule.baseline_deadline - 10)
    league.run("baseline")
    assert league.past().prices == (2500, 8500, NO_PRICE)
