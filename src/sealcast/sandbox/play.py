"""Plays a script on a local chain, through the operator's real desk."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from sealcast.agents.entry.relayer_client import RelayerClient
from sealcast.chain.calls import Call, Receipt
from sealcast.history.bundle_file import write_bundle
from sealcast.history.export import make_bundle
from sealcast.history.findings import Verification
from sealcast.history.verify import verify_league
from sealcast.operator.keeper import Keeper
from sealcast.protocol.primitives import to_hex
from sealcast.protocol.signing import address_of_key, text_hash
from sealcast.protocol.types import Round
from sealcast.sandbox.anvil import local_chain
from sealcast.sandbox.cast import Cast
from sealcast.sandbox.league import TIMING, LocalLeague, RelayedLeague, local_key, local_league
from sealcast.sandbox.script import Script, ScriptedRound
from sealcast.support.files import write_atomically
from sealcast.support.text import count_of
from sealcast.support.times import DAY
from sealcast.venues.archive import Archive
from sealcast.venues.scripted import MARKET_LIFE, ScriptedVenue

# Rounds with no dates of their own come one a day from 2026-01-01, so that they always give the same board.
START = 1_767_225_600
OPEN_FOR = DAY - MARKET_LIFE
BUNDLE_NAME = "bundle.json"
_CTF_GAS = 150_000


@dataclass(frozen=True)
class Played:
    verification: Verification
    bundle: Path | None  # only a verified league is exported


def play(script: Script, folder: Path, progress: Callable[[str], None]) -> Played:
    """Writes the bundle, the baselines' evidence and the agents' reasoning into `folder`."""
    texts = {text for scripted in script.rounds for text in scripted.reasoning.values() if text}
    for text in texts:
        write_atomically(folder / "reasoning" / to_hex(text_hash(text)), text.encode(errors="replace"))
    deadlines = _deadlines(script.rounds)
    progress("Starting a local chain and deploying the contracts")
    venue = ScriptedVenue(zip(each.markets, each.outcomes, strict=True) for each in script.rounds)
    with (
        local_chain(frozen_at=deadlines[0] - OPEN_FOR) as chain,
        local_league(chain, script.name, script.rules, script.kind, venue, Archive(folder)) as league,
        RelayerClient(league.relayer_url, timeout=120) as relayer,
    ):
        cast, keeper = Cast(league, relayer, script.agents), local_keeper(league, "keeper")
        progress(f"Registering {count_of(len(script.agents), 'agent')}")
        cast.register()
        _Season(league, keeper, cast, script.rounds).play(deadlines, progress)
        chain.travel_to(chain.now() + TIMING.grace)
        return publish_and_verify(league, keeper, folder, progress)


def local_keeper(league: RelayedLeague, role: str) -> Keeper:
    account = league.chain.account(address_of_key(local_key(role)))
    return Keeper(league.reader, account, league.drand, publish_every=None, publications_per_day=10**9)


def publish_and_verify(
    league: RelayedLeague, keeper: Keeper, folder: Path, progress: Callable[[str], None]
) -> Played:
    progress("Publishing the records and verifying")
    keeper.publish_every = 0
    keeper.step()
    verification = verify_league(league.reader)
    if not verification.verified:
        return Played(verification, None)
    write_bundle(make_bundle(verification, league.chain.rpc), folder / BUNDLE_NAME)
    return Played(verification, folder / BUNDLE_NAME)


def _deadlines(rounds: Sequence[ScriptedRound]) -> list[int]:
    deadlines = [START - MARKET_LIFE]
    for scripted in rounds:
        deadlines.append(scripted.deadline or deadlines[-1] + DAY)
    return deadlines[1:]


@dataclass
class _Moment:
    """The rounds that end, open or close at one time, by their places in the script."""

    ending: list[int] = field(default_factory=list)
    opening: list[int] = field(default_factory=list)
    closing: list[int] = field(default_factory=list)


class _Season:
    """Moves the clock from one moment to the next. Rounds with real dates overlap, as they did then."""

    def __init__(
        self, league: LocalLeague, keeper: Keeper, cast: Cast, script: Sequence[ScriptedRound]
    ) -> None:
        self._league, self._keeper, self._cast = league, keeper, cast
        self._script, self._operator = script, _OperatorAccount(league)
        self._rounds: list[Round] = []

    def play(self, deadlines: Sequence[int], progress: Callable[[str], None]) -> None:
        moments, desk = defaultdict[int, _Moment](_Moment), self._league.desk
        for place, (scripted, deadline) in enumerate(zip(self._script, deadlines, strict=True)):
            moments[deadline - OPEN_FOR].opening.append(place)
            moments[deadline].closing.append(place)
            moments[max(deadline + MARKET_LIFE, *(each.end for each in scripted.markets))].ending.append(
                place
            )
        for now, moment in sorted(moments.items()):
            self._league.chain.travel_to(now)
            for place in moment.closing:
                desk.post_baseline(self._operator, desk.plan_baseline(self._rounds[place], now))
            if moment.ending:
                self._end([self._rounds[place] for place in moment.ending])
            for place in moment.opening:
                progress(f"Round {place + 1} of {len(self._script)}")
                self._open(self._script[place], deadlines[place])

    def _open(self, scripted: ScriptedRound, deadline: int) -> None:
        desk, refresh = self._league.desk, self._league.reader.refresh
        self._rounds.append(round_ := desk.open(self._operator, desk.plan_opening(refresh(), deadline)))
        self._cast.enter(round_, scripted)

    def _end(self, rounds: Sequence[Round]) -> None:
        desk, history = self._league.desk, self._league.reader.refresh()
        for round_ in rounds:
            plan = desk.plan_outcomes(history.rounds[round_.id], history.time, desk.known_outcomes())
            desk.report(self._operator, plan)
        self._keeper.step()
        for round_ in rounds:
            self._cast.reveal_wins(round_)


class _OperatorAccount:
    """Gives calls to the CTF a fixed gas limit, which saves estimating it for each of hundreds of markets."""

    def __init__(self, league: LocalLeague) -> None:
        self.address = league.desk.league.operator
        self._account, self._ctf = league.chain.account(self.address), league.contracts.ctf.address

    def transact(self, call: Call) -> Receipt:
        return self.transact_all([call])[0]

    def transact_all(self, calls: Sequence[Call]) -> list[Receipt]:
        sized = [replace(call, gas=_CTF_GAS) if call.to == self._ctf else call for call in calls]
        return self._account.transact_all(sized)
