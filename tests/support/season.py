"""A team's league on a chain whose clock stands still. Its operator works only when told to."""

from contextlib import contextmanager
from pathlib import Path

from sealcast.league.config import load_config
from sealcast.league.parts.host import Host
from sealcast.league.parts.operator import operator_part
from sealcast.protocol.answered import declaring_salt
from sealcast.protocol.envelope import seal_opening
from sealcast.protocol.primitives import ZERO_HASH
from sealcast.protocol.signing import sign_commit
from sealcast.protocol.types import Opening
from sealcast.support.times import DAY
from sealcast.venues.notices import ListedKey, ListedMember
from sealcast.venues.question_store import NewQuestion
from tests.support.league import address, key_of
from tests.support.operated import REPORTER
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


def member(name, *keys, is_bot=False):
    """`keys` are names, each but the last in a pair with the time until which it counts."""
    pairs = [each if isinstance(each, tuple) else (each, None) for each in keys or [name]]
    listed = tuple(ListedKey(address=address(key), until=until) for key, until in pairs)
    return ListedMember(id=name, name=name.capitalize(), is_bot=is_bot, keys=listed)


def play_season(team):
    """Three weeks, which leave every round waiting for `long`. Returns the questions' ids by name."""
    members = [member("ada"), member("bob"), member("cy"), member("robo", is_bot=True)]
    season, world = team.season, team.world
    season.follow_members(lambda: members)
    asked = {
        "long": team.add("Who wins <the> bid?", 90, "choice", options="Us|Them", rules="By the letter."),
        "ship": team.add("Will we ship?", 80),
        "rain": team.add("Rain on Monday?", 8),
    }
    first = season.open_round()
    week = {
        "ada": (6000, 4000, 8000, 1000),
        "bob": (5000, 5000, 6000, 9000),
        "robo": (1000, 9000, 10_000, 5000),
    }
    team.close(first, week | {"stranger": (0, 10_000, 0, 0)})
    season.propose(asked["rain"], "yes")
    season.clarify(asked["long"], "A <b>shared</b> award is Them.")

    # Bob loses his laptop after entering, and enters again. Cy's envelope is bad, and Ada skips one question.
    second = team.rounds[1]
    world.commit(second, {"bob": (5000, 5000, 0), "robo": (2000, 8000, 5000)})
    world.chain.travel_to(team.now + 100)
    members[1] = member("bob", ("bob", team.now), "bob's phone")
    world.commit(second, {"bob's phone": (7000, 3000, 9000)})
    skipping = Opening((5000, 5000, 7000), ZERO_HASH, declaring_salt([False, False, True], bytes(range(32))))
    envelope = seal_opening(world.beacon.public_key, second.schedule.beacon_round, skipping)
    commits = [
        sign_commit(key_of(name), world.arena.domain, second, skipping, sealed)
        for name, sealed in (("ada", envelope), ("cy", envelope[:-1] + bytes([envelope[-1] ^ 1])))
    ]
    world.chain.account(REPORTER).transact(world.arena.commit(second.id, commits))
    team.close(second)

    # By the third deadline everybody could know that it had shipped.
    third = team.rounds[2]
    team.close(third, {"ada": (9000, 1000, 0), "cy": (8000, 2000, 10_000), "bob": (0, 10_000, 0)})
    season.propose(asked["ship"], "yes", third.schedule.commit_deadline - DAY)
    assert team.work(team.now + WAIT + 10) == {}
    return asked
