"""Acts for one key in one league. `sealcast.Agent`, the command line and the MCP server all use it."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Self

from sealcast.agents.entry.delivery import AlreadyEntered, Delivery, has_entered, held_sequence, reveal_entry
from sealcast.agents.entry.home import Home, find_keystore, model_key, own_address
from sealcast.agents.entry.joining import check_admitted
from sealcast.agents.entry.network import Network, resolve_profile
from sealcast.agents.entry.registration import (
    AgentIdentity,
    complete_file,
    register_agent,
    registration_place,
)
from sealcast.agents.entry.sealing import Openings, SavedEntry, commit_command, seal
from sealcast.agents.entry.sign_in import SignIn
from sealcast.agents.entry.status import EntryStatus, entry_status, standing_entry
from sealcast.agents.forecast import CheckedForecast, check_reasoning
from sealcast.agents.forecasters.observation import Market, Memory, Observation, utc_text
from sealcast.agents.forecasters.question import Question, questions_in
from sealcast.chain.networks import POLYGON
from sealcast.chain.rpc import RpcUnavailable
from sealcast.errors import BadInput, SealcastError
from sealcast.protocol.identity import Registration, registration_uri
from sealcast.protocol.primitives import Address, to_hex
from sealcast.protocol.types import CERTAIN, EntryState
from sealcast.protocol.wire import ServedRound
from sealcast.support.times import time_text
from sealcast.venues.polymarket.api import CLOB_URL, GAMMA_URL


@dataclass(frozen=True)
class OpenRound:
    """A round as an agent sees it. Times are Unix seconds by the chain's clock."""

    id: int
    commit_deadline: int
    markets: list[Market]
    served: ServedRound = field(repr=False)
    observation: Observation = field(repr=False)

    @classmethod
    def of(cls, served: ServedRound, home: Home) -> "OpenRound":
        round_ = served.round
        polymarket, memory = (
            _polymarket_of(served),
            Memory(str(home.calls.absolute()), evidence=str(home.evidence.absolute())),
        )
        seen = Observation.of(round_.markets, served.time, live=True, polymarket=polymarket, memory=memory)
        return cls(round_.id, round_.schedule.commit_deadline, list(seen.markets), served, seen)

    @property
    def questions(self) -> list[Question]:
        return questions_in(self.markets)

    def memory_for(self, forecast: str) -> Memory:
        """For a forecast of this round that, if it is cut off, should go on where it stopped."""
        assert self.observation.memory
        return self.observation.memory._replace(occasion=f"{to_hex(self.served.round.hash)} {forecast}")


@dataclass(frozen=True)
class SentEntry:
    """An entry that is on chain, or a draft that a relayer holds until `send_at`."""

    round_id: int
    agent: Address
    probabilities: list[float]
    commitment: str
    timelocked: bool
    route: str  # a relayer's host, or "own transaction"
    confirmed_by: str  # "chain", or "relayer" where there is no node to ask
    opening_file: str
    answered: list[bool]  # False where the price was filled in
    status: EntryState  # COMMITTED or HELD
    send_at: str | None
    label: str | None = None  # a model's name


class Client:
    """The key is loaded on first use: listing rounds needs none, and a status needs no password."""

    def __init__(
        self,
        network: Network,
        home: Home,
        keystore: Path | None,
        *,
        timelock: bool = True,
        owner: "Client | None" = None,
        label: str = "",
    ) -> None:
        self.network, self.home, self.keystore, self.timelock = network, home, keystore, timelock
        # A model's client has its name as the label, and the client of the agent's own key as the owner.
        self.owner, self.label = owner or self, label

    @classmethod
    def connect(
        cls,
        relayers: str | Sequence[str] | None = None,
        rpc: str | Sequence[str] | None = None,
        league: int | None = None,
        home: Path | str | None = None,
        keystore: Path | None = None,
        *,
        timelock: bool = True,
    ) -> Self:
        folder = Home(home)
        sign_in = SignIn.of_agent(folder, keystore)
        network = Network(resolve_profile(folder, relayers, rpc, league, sign_in.connect), sign_in, folder)
        return cls(network, folder, find_keystore(folder, keystore), timelock=timelock)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.network.close()

    def for_model(self, name: str) -> "Client":
        return Client(self.network, self.home, self.keystore, timelock=self.timelock, owner=self, label=name)

    @cached_property
    def key(self) -> bytes:
        return model_key(self.owner.key, self.label) if self.label else self.network.sign_in.key()

    @cached_property
    def address(self) -> Address:
        return own_address(None if self.label else self.keystore, lambda: self.key)

    @cached_property
    def openings(self) -> Openings:
        return Openings(self.home, self.network.profile, self.owner.address)

    def rounds(self) -> list[OpenRound]:
        return [OpenRound.of(served, self.home) for served in self.network.open_rounds()]

    def round(self, round_id: int | None = None) -> OpenRound:
        """One open round. It needs no id while only one is open."""
        if round_id is not None:
            return OpenRound.of(_still_open(self.network.round(round_id)), self.home)
        if len(rounds := self.rounds()) == 1:
            return rounds[0]
        if not rounds:
            raise BadInput("no round is open: the last one has closed, so wait for the next")
        raise BadInput(f"rounds {', '.join(str(r.id) for r in rounds)} are open: say which round you mean")

    def check_admitted(self) -> None:
        """Call it before paying for a forecast. In a members-only league, a member's model joins here."""
        check_admitted(self.network, self.address, self.label)

    def has_entered(self, round_: OpenRound) -> bool:
        """A queued entry counts only if it was made elsewhere: one saved here may need sending again."""
        return has_entered(self.network, round_.id, self.address, or_queued=self.saved(round_) is None)

    def has_draft_from_elsewhere(self, round_: OpenRound) -> bool:
        return self.saved(round_) is None and held_sequence(self.network, round_.id, self.address) > 0

    def refuse_second_entry(self, round_: OpenRound) -> None:
        if self.has_entered(round_):
            raise AlreadyEntered(round_.id, self.address)

    def saved(self, round_: OpenRound) -> SavedEntry | None:
        return self.openings.find(round_.served.round, self.address)

    def commit(self, round_: OpenRound, forecast: CheckedForecast, *, hold: bool = False) -> SentEntry:
        """Returns once the entry is on chain or, with `hold`, held as a draft. Either replaces a draft.

        The opening is on disk before anything is sent.
        """
        check_reasoning(forecast)
        key = self.key
        # The round may have closed while the forecast was made or the password typed.
        current = _still_open(self.network.round(round_.id))
        if current.round.hash != round_.served.round.hash:
            raise BadInput(f"round {round_.id} is not the one that was forecast; list the rounds again")
        block = self._latest_block()
        self.refuse_second_entry(round_)
        if not hold and self.has_draft_from_elsewhere(round_):
            raise BadInput(
                f"{self.address} has a draft in round {round_.id} that was made elsewhere; "
                "only another draft replaces it: add --hold"
            )
        with self.openings.locked():
            if (saved := self.saved(round_)) is None or saved.can_be_replaced:
                sealed = seal(key, current, forecast, timelock=self.timelock)
                saved = self._save(
                    sealed.model_copy(update={"label": self.label, "block": block}), saved, hold
                )
        if (saved.opening.probabilities, saved.reasoning) != (forecast.basis_points, forecast.reasoning):
            resend = commit_command("--resend", round_.id, self.label)
            raise BadInput(
                f"another forecast for round {round_.id} is already sealed and may be on its way, so it "
                f"cannot be changed; send it again with `sealcast {resend}`"
            )
        return self._deliver(saved, current, release=not hold)

    def resend(self, round_: OpenRound, *, release: bool = False) -> SentEntry:
        """A draft stays a draft, unless it is released: then it is sent now, and is final."""
        if (saved := self.saved(round_)) is None:
            raise BadInput(f"{self.address} has no saved entry in round {round_.id}")
        return self._deliver(saved, round_.served, release)

    def senders(self, round_: OpenRound) -> list["Client"]:
        """Whose saved entries a resend means: the agent's own or, where it has none, its models'."""
        labels = {entry.label for entry in self.saved_entries(round_.id)}
        return [self] if "" in labels or not labels else [*map(self.for_model, sorted(labels))]

    def advance(self) -> list[str]:
        if not self.network.node:
            raise BadInput("opening and resolving rounds takes a node: give --rpc")
        return self.network.node.advance(self.key)

    def saved_entries(self, round_id: int | None = None, last: int | None = None) -> list[SavedEntry]:
        """Entries of the agent and its models, oldest first: in one round, the `last` rounds, or all."""
        paths = self.openings.paths(round_id)
        if last:
            recent = set(list(dict.fromkeys(path.name.partition("-")[0] for path in paths))[-last:])
            paths = [path for path in paths if path.name.partition("-")[0] in recent]
        return [SavedEntry.load(path) for path in paths]

    def status(self, round_id: int) -> EntryStatus:
        own = [entry for entry in self.saved_entries(round_id) if entry.agent == self.address]
        if not own:
            return entry_status(self.network, round_id, self.address, None)
        # There are several only if a relayer once showed a false round under the same id.
        found = [self.standing(saved)[1] for saved in own]
        return next((status for status in found if status.status is not EntryState.SUPERSEDED), found[0])

    def standing(self, saved: SavedEntry) -> tuple[SavedEntry, EntryStatus]:
        return standing_entry(self.network, self.openings, saved)

    def reveal(self, round_id: int) -> list[EntryStatus]:
        """Opens the entries that the agent and its models have in the round."""
        if not (saved := self.saved_entries(round_id)):
            raise BadInput(f"no opening of {self.address} for round {round_id} is in {self.home.folder}")
        landed = [entry for entry, now in map(self.standing, saved) if now.status.is_on_chain]
        return [reveal_entry(self.network, entry, lambda: self.owner.key) for entry in landed or saved]

    def register(
        self,
        name: str,
        model: str = "",
        description: str = "",
        image: str = "",
        link: int | None = None,
        website: str = "",
    ) -> AgentIdentity:
        if not name.strip() or not name.isprintable():
            raise BadInput("a name needs at least one visible character, and no control characters")
        uri = ""
        if link is None:
            place = registration_place(self.network)
            uri = registration_uri(name, description, image, model, website=website, place=place)
        registration = Registration(self.address, name, model, uri, link)
        identity = register_agent(self.network, registration, self.key, self.owner.key)
        if link is None:
            complete_file(self.network, place, identity.agent_id, self.key)
        return identity

    def _save(self, sealed: SavedEntry, replaced: SavedEntry | None, hold: bool) -> SavedEntry:
        if replaced:
            self.openings.keep_replaced(replaced)
        if hold or replaced:
            own = replaced.draft.sequence if replaced and replaced.draft else 0
            latest = max(own, held_sequence(self.network, sealed.round.id, self.address))
            sealed = sealed.as_draft(self.key, latest + 1)
        self.openings.save(sealed)
        return sealed

    def _deliver(self, saved: SavedEntry, served: ServedRound, release: bool) -> SentEntry:
        if release and saved.can_be_replaced:
            self.openings.save(saved := saved.with_draft(released=True))
        delivery = Delivery(self.network, self.openings, saved, self.owner.key)
        landing = (delivery.hold() if saved.can_be_replaced else None) or delivery.send(served.seconds_left)
        if served.journal and not landing.send_at:
            with suppress(SealcastError):
                self.network.round(saved.round.id)  # to keep a digest that covers this entry
        return SentEntry(
            round_id=saved.round.id,
            agent=self.address,
            probabilities=[points / CERTAIN for points in saved.opening.probabilities],
            commitment=to_hex(saved.commit.commitment),
            timelocked=bool(saved.commit.envelope),
            route=landing.route,
            confirmed_by=landing.confirmed_by,
            opening_file=str(self.openings.path(saved.round, self.address)),
            answered=saved.forecast.answered,
            status=EntryState.HELD if landing.send_at else EntryState.COMMITTED,
            send_at=time_text(landing.send_at) if landing.send_at else None,
            label=self.label or None,
        )

    def _latest_block(self) -> int | None:
        with suppress(RpcUnavailable):
            return self.network.node.rpc.block().number if self.network.node else None
        return None


def _still_open(served: ServedRound) -> ServedRound:
    if not served.is_open:
        deadline = utc_text(served.round.schedule.commit_deadline)
        raise BadInput(
            f"round {served.round.id} closed at {deadline}; list the open rounds and enter one of those"
        )
    return served


def _polymarket_of(served: ServedRound) -> tuple[str, str] | None:
    """Only Polygon's markets can be looked up on the public API."""
    on_polygon = served.domain.chain_id == POLYGON.chain_id or "copied-outcomes" in served.labels
    gamma = os.environ.get("SEALCAST_GAMMA_URL") or (GAMMA_URL if on_polygon else "")
    clob = os.environ.get("SEALCAST_CLOB_URL") or (CLOB_URL if on_polygon else "")
    return (gamma, clob) if gamma and clob else None
