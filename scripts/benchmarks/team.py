"""Times every page of a team's league with 500 simulated members and 40 open questions, beside 12 members.

The league is real: its own chain, sealed entries, and pages behind its sign-in. Each week five questions
are resolved and five added. A page's first visit comes just after the last deadline's entries have opened.
"""

import argparse
import json
import random
import statistics
import tempfile
import time
from pathlib import Path

from sealcast.cli.render.output import print_table
from sealcast.protocol.envelope import seal_opening
from sealcast.protocol.primitives import ZERO_HASH
from sealcast.protocol.signing import sign_commit
from sealcast.protocol.types import Opening
from sealcast.support.times import DAY, HOUR, time_text
from sealcast.venues import question_file
from sealcast.venues.question_store import NewQuestion
from tests.support.league import address, key_of
from tests.support.team import Team

BASELINE_MEMBERS, OPEN_QUESTIONS, RESOLVED_A_WEEK = 12, 40, 5
BATCH, REPEATS = 50, 7
KINDS = (
    *[("yes-no", {}, "yes")] * 3,
    ("choice", {"options": "Us|Them|Nobody"}, "Them"),
    ("number", {"thresholds": "10|20|50"}, "15"),
)


class Played:
    def __init__(self, team, members):
        self.team, self.season, self.random = team, team.league.operator.season, random.Random(1)
        self.names, self.open, self.resolved = [f"member {at}" for at in range(members)], [], []
        for at, name in enumerate(self.names):
            team.members.add(address(name), "A benchmark", name.title(), is_bot=at % 10 == 9)
        self.ask(OPEN_QUESTIONS)
        self.season.open_round()

    def ask(self, count):
        for _ in range(count):
            number = len(self.open) + len(self.resolved)
            kind, fields, answer = KINDS[number % len(KINDS)]
            new = NewQuestion(kind, f"Question {number}?", time_text(self.team.now() + 200 * DAY), **fields)
            self.open.append((self.season.add(new).id, answer))

    def week(self, is_first):
        team, steps = self.team, self.team.league.operator.steps
        past = list(team.league.operator.refresh().rounds.values())[-1]
        commits = [self.commit(name, past, steps) for name in self.names]
        for start in range(0, len(commits), BATCH):
            call = steps.arena.commit(past.round.id, commits[start : start + BATCH])
            team.league.operator.sender.transact(call)
        if not is_first:
            for question, answer in self.open[:RESOLVED_A_WEEK]:
                self.resolved.append(self.season.propose(question, answer).id)
            del self.open[:RESOLVED_A_WEEK]
            self.ask(RESOLVED_A_WEEK)
        team.travel_to(team.now() + DAY)
        team.travel_to(deadline := past.round.schedule.commit_deadline)
        team.travel_to(deadline + 2 * HOUR)

    def commit(self, name, past, steps):
        given = []
        for question in past.questions:
            cuts = sorted(100 * self.random.randrange(101) for _ in question.legs)
            given += [cuts[0], cuts[1] - cuts[0], 10_000 - cuts[1]] if question.kind.is_choice else cuts
        opening, round_ = Opening(tuple(given), ZERO_HASH, self.random.randbytes(32)), past.round
        envelope = seal_opening(steps.league.terms.beacon.public_key, round_.schedule.beacon_round, opening)
        return sign_commit(key_of(name), steps.arena.domain, round_, opening, envelope)

    def paths(self, weeks):
        who = address(self.names[1])
        return {
            "front page": "/",
            "standings": "/standings",
            "a season": "/seasons/1",
            "questions": "/asked",
            "an open question": f"/asked/{self.open[3][0]}",
            "a resolved question": f"/asked/{self.resolved[-1]}",
            "everybody's answers": f"/questions/r{weeks}m4",
            "each round's questions": "/questions",
            "rounds": "/rounds",
            "the form's page": f"/rounds/{weeks + 1}",
            "the form's round": f"/v1/rounds/{weeks + 1}",
            "a closed round": f"/rounds/{weeks}",
            "an entry": f"/rounds/{weeks}/entries/{who}",
            "a member": f"/agents/{who}",
            "my forecasts": "/mine",
            "leaderboard": "/leaderboard",
            "verification": "/verification",
            "bots": "/bots",
            "reminders": "/reminders",
            "organiser: overview": "/organise",
            "organiser: questions": "/organise/questions",
            "organiser: a question": f"/organise/questions/{self.open[3][0]}",
            "organiser: ask": "/organise/ask",
            "organiser: people": "/organise/people",
            "organiser: a member": "/organise/people/2",
            "organiser: log": "/organise/log",
        }


def milliseconds(web, path):
    """By the clock, and of the whole process's CPU. A person pauses between pages, and so does this."""
    time.sleep(0.1)
    start, cpu = time.perf_counter(), time.process_time()
    web.get(path).raise_for_status()
    return 1000 * (time.perf_counter() - start), 1000 * (time.process_time() - cpu)


def timed(web, paths):
    firsts, pages = {name: milliseconds(web, path) for name, path in paths.items()}, {}
    for name, path in paths.items():
        later = map(statistics.median, zip(*(milliseconds(web, path) for _ in range(REPEATS)), strict=True))
        figures = zip(("first_ms", "first_cpu_ms", "ms", "cpu_ms"), (*firsts[name], *later), strict=True)
        pages[name] = {key: round(value) for key, value in figures}
    return pages


def measure(members, weeks):
    with tempfile.TemporaryDirectory() as folder, Team(Path(folder) / "Acme", "--team").running() as team:
        played = Played(team, members)
        web = team.joined(played.names[0], "organiser")
        for week in range(weeks):
            played.week(is_first=week == 0)
        standings = web.get("/api/v1/standings").json()
        assert (standings["total"], standings["resolved_questions"]) == (members, len(played.resolved))
        return {"members": members, "weeks": weeks, "pages": timed(web, played.paths(weeks))}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--members", type=int, default=500)
    parser.add_argument("--weeks", type=int, default=13)
    parser.add_argument("--json", action="store_true")
    arguments = parser.parse_args()
    if arguments.members < BASELINE_MEMBERS or arguments.weeks < 2:
        parser.error(f"it takes at least {BASELINE_MEMBERS} members and two weeks")
    question_file.REST = 0  # Nobody is editing the file by hand.
    small, large = (measure(members, arguments.weeks) for members in (BASELINE_MEMBERS, arguments.members))
    if arguments.json:
        print(json.dumps({"baseline": small, "large": large}))
        return
    print_table(
        (
            "Page",
            f"ms, {BASELINE_MEMBERS} members",
            "First visit",
            "Its CPU",
            f"ms, {large['members']}",
            "CPU",
        ),
        [(name, small["pages"][name]["ms"], *page.values()) for name, page in large["pages"].items()],
        left={"Page"},
    )


if __name__ == "__main__":
    main()
