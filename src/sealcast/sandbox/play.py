"""Plays a script on a local chain, through the operator's own steps."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

from sealcast.agents.entry.relayer_client import RelayerClient
from sealcast.chain.calls import Transactor
from sealcast.history.bundle_file import write_bundle
from sealcast.history.export import make_bundle
from sealcast.history.findings import Verification
from sealcast.history.verify import verify_league
from sealcast.keeper.keeper import Keeper
from sealcast.league.parts.host import Simulation
from sealcast.league.place import BUNDLE
from sealcast.local.anvil import local_chain
from sealcast.operator.round_steps import RoundSteps
from sealcast.protocol.primitives import to_hex
from sealcast.protocol.signing import address_of_key, text_hash
from sealcast.protocol.types import Round
from sealcast.sandbox.cast import Cast
from sealcast.sandbox.script import Script, ScriptedRound
from sealcast.sandbox.stage import GRACE, Stage, Unestimated, local_key, scripted_config, staged_league
from sealcast.support.files import write_atomically
from sealcast.support.text import count_of
from sealcast.support.times import DAY
from sealcast.venues.archive import Archive
from sealcast.venues.scripted import MARKET_LIFE, ScriptedVenue

# Rounds with no dates of their own come one a day from 2026-01-01, so that they always give the same board.
START = 1_767_225_600
OPEN_FOR = DAY - MARKET_LIFE


@dataclass(frozen=True)
class Played:
    verification: Verification
    bundle: Path | None  # only a verified league is exported


def play(script: Script, folder: Path, progress: Callable[[str], None]) -> Played:
    """Writes the bundle, the baselines' evidence and the agents' reasoning into `folder`."""

    def entries_at(place: int) -> ScriptedRound:
        scripted = script.completed(place) if script.completed else script.rounds[place]
        for text in filter(None, set(scripted.reasoning.values())):
            write_atomically(folder / "reasoning" / to_hex(text_hash(text)), text.encode(errors="replace"))
        return scripted

    deadlines = _deadlines(script.rounds)
    progress("Starting a local chain and deploying the contracts")
    venue = ScriptedVenue(zip(each.markets, each.outcomes, strict=True) for each in script.rounds)
    with ExitStack() as stack:
        chain = stack.enter_context(local_chain(frozen_at=deadlines[0] - OPEN_FOR))
        operator, config = (
            chain.account(address_of_key(local_key("operator"))),
            scripted_config(script.name, script.kind),
        )
        stage = stack.enter_context(staged_league(chain, config, operator, Simulation(script.rules, venue)))
        relayer = stack.enter_context(RelayerClient(stage.relayer_url, timeout=120))
        cast, keeper = Cast(stage, relayer, script.agents), stage.keeper("keeper")
        steps = RoundSteps(stage.reader.arena, stage.reader.refresh().league, venue, Archive(folder))
        progress(f"Registering {count_of(len(script.agents), 'agent')}")
        cast.register()
        _Season(stage, steps, operator, keeper, cast, entries_at).play(script.rounds, deadlines, progress)
        chain.travel_to(chain.now() + GRACE)
        return publish_and_verify(stage, keeper, folder, progress)


def publish_and_verify(stage: Stage, keeper: Keeper, folder: Path, progress: Callable[[str], None]) -> Played:
    progress("Publishing the records and verifying")
    keeper.publish_every = 0
    keeper.step()
    verification = verify_league(stage.reader)
    if not verification.verified:
        return Played(verification, None)
    write_bundle(make_bundle(verification, stage.chain.rpc), folder / BUNDLE)
    return Played(verification, folder / BUNDLE)


def _deadlines(rounds: Sequence[ScriptedRound]) -> list[int]:
    """A league opens no deadline twice, so rounds that share one close a second apart."""
    deadlines = [START - MARKET_LIFE]
    for scripted in rounds:
        earliest = deadlines[-1] + 1 if len(deadlines) > 1 else 0
        deadlines.append(max(earliest, scripted.deadline or deadlines[-1] + DAY))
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
        self,
        stage: Stage,
        steps: RoundSteps,
        operator: Transactor,
        keeper: Keeper,
        cast: Cast,
        entries_at: Callable[[int], ScriptedRound],
    ) -> None:
        self._entries_at = entries_at
        self._stage, self._steps, self._keeper, self._cast = stage, steps, keeper, cast
        self._operator = Unestimated(operator)
        self._rounds: list[Round] = []

    def play(
        self, script: Sequence[ScriptedRound], deadlines: Sequence[int], progress: Callable[[str], None]
    ) -> None:
        moments, steps = defaultdict[int, _Moment](_Moment), self._steps
        for place, (scripted, deadline) in enumerate(zip(script, deadlines, strict=True)):
            moments[deadline - OPEN_FOR].opening.append(place)
            moments[deadline].closing.append(place)
            moments[max(deadline + MARKET_LIFE, *(each.end for each in scripted.markets))].ending.append(
                place
            )
        for now, moment in sorted(moments.items()):
            self._stage.chain.travel_to(now)
            for place in moment.closing:
                plan = steps.plan_baseline(self._stage.reader.refresh(), self._rounds[place])
                steps.post_baseline(self._operator, plan)
            if moment.ending:
                self._end([self._rounds[place] for place in moment.ending])
            for place in moment.opening:
                progress(f"Round {place + 1} of {len(script)}")
                self._open(place, deadlines[place])

    def _open(self, place: int, deadline: int) -> None:
        steps, refresh = self._steps, self._stage.reader.refresh
        self._rounds.append(round_ := steps.open(self._operator, steps.plan_opening(refresh(), deadline)))
        self._cast.enter(round_, self._entries_at(place))

    def _end(self, rounds: Sequence[Round]) -> None:
        steps, history = self._steps, self._stage.reader.refresh()
        for round_ in rounds:
            plan = steps.plan_outcomes(history.rounds[round_.id], history.time, steps.known_outcomes(history))
            steps.report(self._operator, plan)
        self._keeper.step()
        for round_ in rounds:
            self._cast.reveal_wins(round_)
