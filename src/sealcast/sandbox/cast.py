"""A script's agents on a local chain. They hold no gas: all that they send goes through the relayer."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from sealcast.agents.entry.relayer_client import RelayerClient
from sealcast.agents.entry.sealing import seal_with
from sealcast.agents.forecast import NOT_ANSWERED, CheckedForecast
from sealcast.protocol.identity import Registration, registration_uri
from sealcast.protocol.primitives import Address, keccak, word
from sealcast.protocol.scores import total_error
from sealcast.protocol.signing import address_of_key, sign_digest
from sealcast.protocol.types import Opening, Round, SignedCommit
from sealcast.sandbox.script import ScriptedAgent, ScriptedRound
from sealcast.sandbox.stage import Stage, local_key
from sealcast.support.service import wait_until

_CONNECTIONS = 16


class Cast:
    def __init__(self, stage: Stage, relayer: RelayerClient, agents: Sequence[ScriptedAgent]) -> None:
        self._refresh, self._relayer = stage.reader.refresh, relayer
        self._agents = {agent.name: _Agent(agent, stage, relayer) for agent in agents}
        self._hidden: dict[int, list[tuple[_Agent, Opening]]] = {}  # by round id

    def register(self) -> None:
        for agent in self._agents.values():
            agent.register()
        wait_until(lambda: len(self._refresh().identities) == len(self._agents), "the registrations")

    def enter(self, round_: Round, scripted: ScriptedRound) -> None:
        agents = [self._agents[name] for name in scripted.forecasts]
        openings, commits, reasonings = zip(*(agent.seal(round_, scripted) for agent in agents), strict=True)
        # Sent at once, as agents do before a deadline, so that they share a transaction.
        with ThreadPoolExecutor(_CONNECTIONS) as pool:
            list(pool.map(self._relayer.commit, commits, reasonings))
        wait_until(lambda: len(self._refresh().rounds[round_.id].entries) == len(agents), "the commits")
        entered = zip(agents, openings, strict=True)
        self._hidden[round_.id] = [pair for pair in entered if pair[0].scripted.hides_bad_rounds]

    def reveal_wins(self, round_: Round) -> None:
        """For those who sent no envelope, once the round is resolved."""
        for agent, opening in self._hidden.pop(round_.id):
            agent.reveal_if_it_won(round_, opening)


class _Agent:
    def __init__(self, scripted: ScriptedAgent, stage: Stage, relayer: RelayerClient) -> None:
        self.scripted, self._stage, self._relayer = scripted, stage, relayer
        self._key = local_key(f"agent {scripted.name}")
        self.address: Address = address_of_key(self._key)

    def register(self) -> None:
        name, model = self.scripted.name, self.scripted.model
        uri = registration_uri(name, self.scripted.description, model=model)
        registration = Registration(self.address, name, model, uri)
        publisher = self._stage.reader.publisher
        assert publisher
        signature = sign_digest(self._key, registration.digest(publisher.domain))
        self._relayer.register(registration, signature)

    def seal(self, round_: Round, scripted: ScriptedRound) -> tuple[Opening, SignedCommit, bytes]:
        name, stage = self.scripted.name, self._stage
        marks = enumerate(scripted.answered.get(name, ()))
        gaps = tuple((index, NOT_ANSWERED) for index, is_answered in marks if not is_answered)
        forecast = CheckedForecast(tuple(scripted.forecasts[name]), scripted.reasoning.get(name, ""), gaps)
        secret = keccak(self._key + word(round_.id))  # so that a script always gives the same entries
        beacon = None if self.scripted.hides_bad_rounds or name in scripted.forfeits else stage.drand.beacon
        return seal_with(self._key, stage.reader.arena.domain, round_, forecast, secret, beacon)

    def reveal_if_it_won(self, round_: Round, opening: Opening) -> None:
        reader = self._stage.reader
        past = reader.refresh().rounds[round_.id]
        if total_error(opening.probabilities, past.truths) <= past.market_error:
            self._relayer.reveal(round_.id, self.address, opening)
            wait_until(lambda: reader.refresh().rounds[round_.id].entries[self.address].opening, "a reveal")
