"""`sealcast.Agent`, for programs that enter rounds themselves."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Self

from sealcast.agents.client import Client, OpenRound, SentEntry
from sealcast.agents.entry.registration import AgentIdentity
from sealcast.agents.entry.status import AgentRecord, EntryStatus, agent_record
from sealcast.agents.forecast import CheckedForecast, Forecast, check_forecast
from sealcast.agents.forecasters.observation import Market
from sealcast.agents.forecasters.worker import call_forecaster


class Agent:
    """Takes what it is not given from the environment, then from the folder of `sealcast agent init`."""

    def __init__(
        self,
        relayer: str | Sequence[str] | None = None,
        *,
        rpc: str | Sequence[str] | None = None,
        league: int | None = None,
        home: Path | str | None = None,
        keystore: Path | str | None = None,
        timelock: bool = True,
    ) -> None:
        named = Path(keystore) if keystore else None
        self._client = Client.connect(relayer, rpc, league, home, named, timelock=timelock)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._client.network.close()

    @property
    def address(self) -> str:
        return self._client.address

    def rounds(self) -> list[OpenRound]:
        """The open rounds, oldest first."""
        return self._client.rounds()

    def enter(self, forecaster: Callable[[list[Market]], Any]) -> list[SentEntry]:
        """Calls the function, in this process, for each open round that the agent has not entered."""
        client = self._client
        client.check_admitted()

        def forecast(round_: OpenRound) -> CheckedForecast:
            observation = round_.observation.changed(memory=round_.memory_for(client.address))
            return call_forecaster(forecaster, observation)

        return [
            client.resend(round_) if client.saved(round_) else client.commit(round_, forecast(round_))
            for round_ in client.rounds()
            if not client.has_entered(round_) and not client.has_draft_from_elsewhere(round_)
        ]

    def commit(
        self,
        probabilities: Any,
        round: OpenRound | int | None = None,
        reasoning: str = "",
        *,
        hold: bool = False,
    ) -> SentEntry:
        """Checks, seals, saves and sends a forecast, and returns once it is on chain.

        With `hold` it returns once a relayer holds it as a draft, which a later commit replaces.
        """
        chosen = round if isinstance(round, OpenRound) else self._client.round(round)
        answer = Forecast(probabilities, reasoning) if reasoning else probabilities
        return self._client.commit(chosen, check_forecast(answer, chosen.markets), hold=hold)

    def release(self, round: OpenRound | int | None = None) -> SentEntry:
        """Makes a draft final, and returns once it is on chain."""
        chosen = round if isinstance(round, OpenRound) else self._client.round(round)
        return self._client.resend(chosen, release=True)

    def reveal(self, round_id: int) -> EntryStatus:
        """Only an entry without a time lock needs this."""
        self._client.reveal(round_id)
        return self.status(round_id)

    def advance(self) -> list[str]:
        """In a price league: opens, prices and resolves what is due, with the agent's own node and gas."""
        return self._client.advance()

    def status(self, round_id: int) -> EntryStatus:
        return self._client.status(round_id)

    def record(self) -> AgentRecord:
        return agent_record(self._client.network, self.address)

    def register(
        self,
        name: str,
        *,
        model: str = "",
        description: str = "",
        image: str = "",
        link: int | None = None,
        website: str = "",
    ) -> AgentIdentity:
        """Optional. With `link`, uses an ERC-8004 identity that the address already owns."""
        return self._client.register(name, model, description, image, link, website)
