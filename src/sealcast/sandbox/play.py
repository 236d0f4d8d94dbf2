"""Plays a script on a local chain. Agents hold no gas: all that they send goes through the relayer."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from pathlib import Path

from sealcast.agents.entry.relayer_client import RelayerClient
from sealcast.chain.calls import Call, Receipt
from sealcast.history.bundle_file import write_bundle
from sealcast.history.export import make_bundle
from sealcast.history.findings import Verification
from sealcast.history.verify import verify_league
from sealcast.operator.keeper import Keeper
from sealcast.protocol.answered import declaring_salt
from sealcast.protocol.envelope import seal_opening, seal_reasoning
from sealcast.protocol.identity import Registration, registration_uri
from sealcast.protocol.primitives import Address, keccak, to_hex, word
from sealcast.protocol.scores import total_error
from sealcast.protocol.signing import address_of_key, sign_commit, sign_digest, text_hash
from sealcast.protocol.types import Opening, Round, SignedCommit
from sealcast.sandbox.anvil import local_chain
from sealcast.sandbox.league import TIMING, LocalLeague, local_key, local_league, wait_until
from sealcast.sandbox.script import Script, ScriptedAgent, ScriptedRound
from sealcast.support.files import write_atomically
from sealcast.support.text import count_of
from sealcast.support.times import DAY
from sealcast.venues.archive import Archive
from sealcast.venues.scripted import MARKET_LIFE, ScriptedVenue

# Rounds with no dates of their own come one a day from 2026-01-01, so that they always give the same board.
START = 1_767_225_600
OPEN_FOR = DAY - MARKET_LIFE
BUNDLE_NAME = "bundle.json"
_CONNECTIONS = 16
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
        agents = {agent.name: _Agent(agent, league, relayer) for agent in script.agents}
        progress(f"Registering {count_of(len(agents), 'agent')}")
        for agent in agents.values():
            agent.register()
        wait_until(lambda: len(league.reader.refresh().identities) == len(agents), "the registrations")

        account = chain.account(address_of_key(local_key("keeper")))
        keeper = Keeper(league.reader, account, league.drand, publish_every=None, publications_per_day=10**9)
        _Season(league, keeper, relayer, agents, script.rounds).play(deadlines, progress)

        progress("Publishing the records and verifying")
        chain.travel_to(chain.now() + TIMING.grace)
        keeper.publish_every = 0
        keeper.step()
        verification = verify_league(league.reader)
        if not verification.verified:
            return Played(verification, None)
        write_bundle(make_bundle(verification, chain.rpc), folder / BUNDLE_NAME)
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
        self,
        league: LocalLeague,
        keeper: Keeper,
        relayer: RelayerClient,
        agents: dict[str, "_Agent"],
        script: Sequence[ScriptedRound],
    ) -> None:
        self._league, self._keeper, self._relayer = league, keeper, relayer
        self._agents, self._script, self._operator = agents, script, _OperatorAccount(league)
        self._rounds: list[Round] = []
        self._hidden: dict[int, list[tuple[_Agent, Opening]]] = {}  # by round id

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
        agents = [self._agents[name] for name in scripted.forecasts]
        openings, commits, reasonings = zip(*(agent.seal(round_, scripted) for agent in agents), strict=True)
        # Sent at once, as agents do before a deadline, so that they share a transaction.
        with ThreadPoolExecutor(_CONNECTIONS) as pool:
            list(pool.map(self._relayer.commit, commits, reasonings))
        wait_until(lambda: len(refresh().rounds[round_.id].entries) == len(agents), "the commits")
        entered = zip(agents, openings, strict=True)
        self._hidden[round_.id] = [pair for pair in entered if pair[0].scripted.hides_bad_rounds]

    def _end(self, rounds: Sequence[Round]) -> None:
        desk, history = self._league.desk, self._league.reader.refresh()
        for round_ in rounds:
            plan = desk.plan_outcomes(history.rounds[round_.id], history.time, desk.known_outcomes())
            desk.report(self._operator, plan)
        self._keeper.step()
        for round_ in rounds:
            for agent, opening in self._hidden.pop(round_.id):
                agent.reveal_if_it_won(round_, opening)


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


class _Agent:
    def __init__(self, scripted: ScriptedAgent, league: LocalLeague, relayer: RelayerClient) -> None:
        self.scripted, self._league, self._relayer = scripted, league, relayer
        self._key = local_key(f"agent {scripted.name}")
        self.address: Address = address_of_key(self._key)

    def register(self) -> None:
        name, model = self.scripted.name, self.scripted.model
        uri = registration_uri(name, self.scripted.description, model=model)
        registration = Registration(self.address, name, model, uri)
        signature = sign_digest(self._key, registration.digest(self._league.contracts.publisher.domain))
        self._relayer.register(registration, signature)

    def seal(self, round_: Round, scripted: ScriptedRound) -> tuple[Opening, SignedCommit, bytes]:
        """Its opening, its signed commit and its sealed reasoning."""
        name, reasoning = self.scripted.name, scripted.reasoning.get(self.scripted.name, "")
        answered = scripted.answered.get(name, [True] * len(scripted.markets))
        salt = declaring_salt(answered, keccak(self._key + word(round_.id)))
        opening = Opening(tuple(scripted.forecasts[name]), text_hash(reasoning), salt)
        envelope = sealed_reasoning = b""
        if not self.scripted.hides_bad_rounds:
            lock = (self._league.drand.beacon.public_key, round_.schedule.beacon_round)
            envelope = seal_opening(*lock, opening)
            sealed_reasoning = seal_reasoning(*lock, reasoning) if reasoning else b""
        commit = sign_commit(self._key, self._league.contracts.arena.domain, round_, opening, envelope)
        return opening, commit, sealed_reasoning

    def reveal_if_it_won(self, round_: Round, opening: Opening) -> None:
        reader = self._league.reader
        past = reader.refresh().rounds[round_.id]
        if total_error(opening.probabilities, past.truths) <= past.market_error:
            self._relayer.reveal(round_.id, self.address, opening)
            wait_until(lambda: reader.refresh().rounds[round_.id].entries[self.address].opening, "a reveal")
