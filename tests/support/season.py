"""A team's league on a chain whose clock stands still. Its operator works only when told to."""

from contextlib import contextmanager
from pathlib import Path

from sealcast.league.config import load_config
from sealcast.league.parts.host import Host
from sealcast.league.parts.operator import operator_part
from sealcast.support.times import DAY
from sealcast.venues import question_file
from sealcast.venues.question_store import NewQuestion
from tests.support.polymarket import iso

WEEK = 7 * DAY
WAIT = WEEK // 10


class Team:
    def __init__(self, world, operator, folder):
        self.world, self.operator, self.season, self.folder = world, operator, operator.season, folder
        self.file, self.archive = folder / "questions.csv", folder / "league-data" / "archive"

    def add(self, question, days, kind="yes-no", **fields):
        return self.season.add(NewQuestion(kind, question, iso(self.now + days * DAY), **fields)).id

    @property
    def now(self):
        return self.world.chain.now()

    def listed(self, question):
        return next(each for each in self.season.questions() if each.id == question)

    def work(self, at=None):
        """Does every duty, and returns the alerts."""
        if at is not None:
            self.world.chain.travel_to(at)
        for duty in self.operator.duties:
            self.operator.attempt(duty)
        return dict(self.operator.alerts.firing())

    @property
    def rounds(self):
        return [past.round for past in self.operator.refresh().rounds.values()]

    def close(self, round_, forecasts=None):
        """Enters the round, and goes on until its entries are open."""
        if forecasts:
            self.world.commit(round_, forecasts)
        assert self.work(round_.schedule.commit_deadline) == {}
        assert self.work(self.world.beacon.time_of(round_.schedule.beacon_round)) == {}


@contextmanager
def team_league(world, folder, monkeypatch, file="id,question,end\n"):
    monkeypatch.setattr(question_file, "REST", 0)
    world.new_league(
        folder,
        monkeypatch,
        league={"questions": "questions.csv"},
        selection={"ask_again": True},
        schedule={"every": "7d", "first_deadline": iso(world.chain.now() + WEEK), "min_open": "5m"},
        keeper={"reveal_early": True},
    )
    Path("questions.csv").write_text(file)
    config = load_config(folder / "league.toml").changed("chain", arena=world.deployment.arena)
    with Host.apart(config, world.rpc) as host, operator_part(host, retry_after=0) as operator:
        yield Team(world, operator, folder)
