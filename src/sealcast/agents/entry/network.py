"""The relayers and the node behind an agent. With a node, what a relayer says is checked against it."""

import logging
import os
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from typing import TypeVar

from sealcast.agents.entry.home import Home, Profile
from sealcast.agents.entry.node import Node
from sealcast.agents.entry.relayer_client import RelayerClient, RelayerError, RelayerRefused
from sealcast.agents.entry.running_dev import RunningDev, decline_devs, default_dev, dev_to_join, find_dev
from sealcast.agents.entry.sign_in import SignIn
from sealcast.chain.networks import LOCAL_CHAIN_ID
from sealcast.chain.rpc import Rpc, RpcUnavailable
from sealcast.contracts.arena import Arena
from sealcast.documents.relayer import InfoReply
from sealcast.errors import BadInput, SealcastError
from sealcast.history.seen import keep_digest
from sealcast.protocol.primitives import Address
from sealcast.protocol.signing import Domain
from sealcast.protocol.types import RoundState
from sealcast.protocol.wire import ServedRound
from sealcast.support.fetching import Connect, is_loopback, is_web_address, open_client

RELAYER_VARIABLE, RPC_VARIABLE = "SEALCAST_RELAYER", "SEALCAST_RPC"
NO_NETWORK = (
    "no relayer is known: run `sealcast agent init URL` with the league's address, "
    f"or set {RELAYER_VARIABLE}. "
    "To practise, start `sealcast dev` with the same SEALCAST_HOME, and run `sealcast agent init`"
)
EARLY_READING = (
    "this league is on another machine and says that it runs its own chain (31337), so its operator could "
    "read your forecasts before their deadlines"
)
_log = logging.getLogger(__name__)
T = TypeVar("T")


def _chosen_urls(given: str | Sequence[str] | None, variable: str) -> tuple[str, ...]:
    return (given,) if isinstance(given, str) else tuple(given or os.environ.get(variable, "").split())


def _discover(
    relayers: Sequence[str],
    rpc: Sequence[str],
    arena: Address | None,
    league: int | None,
    connect: Connect = open_client,
) -> Profile:
    """Asks which chain, arena and league these addresses serve, and refuses any that disagree."""
    infos = _describe(relayers, connect)
    if len({info.domain for info in infos}) > 1:
        raise BadInput("the relayers serve different arenas: name only those of one")
    if infos and arena not in (None, infos[0].domain.contract):
        raise BadInput(f"the relayer serves the arena {infos[0].domain.contract}, not {arena}")
    domain, leagues = (infos[0].domain, sorted(each.id for each in infos[0].leagues)) if infos else (None, [])
    if rpc:
        with Rpc(rpc, timeout=10, attempts=3, connect=connect) as node:
            on_chain = Domain(node.chain_id(), domain.contract if domain else str(arena))
            if domain and domain != on_chain:
                raise BadInput(f"the node is on chain {on_chain.chain_id}, the relayer on {domain.chain_id}")
            domain, count = on_chain, Arena(node, on_chain.contract).league_count()
            leagues = leagues or list(range(1, min(count, 100_000) + 1))
    if league not in leagues and (league or len(leagues) != 1):
        raise BadInput(
            f"choose a league with --league: {', '.join(map(str, leagues[:20])) or 'there is none'}"
        )
    assert domain is not None
    league = league or leagues[0]
    served = infos[0].league(league) if infos and domain.chain_id == LOCAL_CHAIN_ID else None
    return Profile(
        chain_id=domain.chain_id,
        arena=domain.contract,
        league_id=league,
        relayers=tuple(relayers),
        rpc=tuple(rpc),
        local_run=served.beacon.chain_hash[:4].hex() if served else "",
    )


def profile_to_pin(
    home: Home,
    relayers: Sequence[str] | None,
    rpc: Sequence[str] | None,
    arena: Address | None,
    league: int | None,
    connect: Connect,
) -> Profile:
    """With no relayer named, an agent on a public chain stays there, and any other joins `sealcast dev`."""
    earlier = home.profile()
    relayers, rpc = _chosen_urls(relayers, RELAYER_VARIABLE), _chosen_urls(rpc, RPC_VARIABLE)
    if relayers or (rpc and arena):
        decline_devs(home)
        return _discover(relayers, rpc, arena, league, connect)
    if (earlier is None or earlier.chain_id == LOCAL_CHAIN_ID) and (dev := dev_to_join(home)):
        return _discover_dev(dev, rpc, arena, league)
    if earlier is None:
        raise BadInput(NO_NETWORK)
    profile = _discover(
        earlier.relayers, rpc or earlier.rpc, arena or earlier.arena, league or earlier.league_id, connect
    )
    if profile.chain_id != earlier.chain_id:
        raise BadInput(f"the agent is pinned to chain {earlier.chain_id}; to move it, name a --relayer")
    return profile


def resolve_profile(
    home: Home,
    relayers: str | Sequence[str] | None,
    rpc: str | Sequence[str] | None,
    league: int | None,
    connect: Connect,
) -> Profile:
    """Addresses come from the caller, else the environment, else `init`. The arena stays as it was pinned."""
    relayers, rpc = _chosen_urls(relayers, RELAYER_VARIABLE), _chosen_urls(rpc, RPC_VARIABLE)
    if pinned := home.profile():
        given = {"relayers": relayers, "rpc": rpc, "league_id": league}
        profile = pinned.model_copy(update={name: value for name, value in given.items() if value})
    elif relayers:
        profile = _discover(relayers, rpc, None, league, connect)
    elif dev := default_dev(home):
        profile = _discover_dev(dev, rpc, None, league)
    else:
        raise BadInput(NO_NETWORK)
    if needs_consent(profile, pinned):
        raise BadInput(
            f"{EARLY_READING}. If you accept that, join it with `sealcast agent init --trust-operator`"
        )
    return profile


def needs_consent(profile: Profile, pinned: Profile | None) -> bool:
    """On a local chain any beacon is accepted, so whoever says that its chain is local could read forecasts.

    An agent that has joined that league on another machine has agreed already.
    """

    def is_exposed(each: Profile) -> bool:
        # A node names the beacon too, whenever no relayer answers.
        urls = filter(is_web_address, each.relayers + each.rpc)
        return each.chain_id == LOCAL_CHAIN_ID and not all(map(is_loopback, urls))

    has_agreed = (
        pinned
        and is_exposed(pinned)
        and (pinned.arena, pinned.local_run) == (profile.arena, profile.local_run)
    )
    return is_exposed(profile) and not has_agreed


def _discover_dev(dev: RunningDev, rpc: Sequence[str], arena: Address | None, league: int | None) -> Profile:
    _log.info("Using the simulated league of `sealcast dev` at %s.", dev.relayer)
    return _discover([dev.relayer], rpc or [dev.rpc], arena, league)


def _describe(relayers: Sequence[str], connect: Connect) -> list[InfoReply]:
    infos, failures = [], []
    for url in relayers:
        with RelayerClient(url, connect=connect) as relayer:
            try:
                infos.append(relayer.info())
            except RelayerError as error:
                failures.append(str(error))
    if failures and not infos:
        raise RelayerError("; ".join(failures))
    for failure in failures:
        _log.warning("%s", failure)
    return infos


class Network:
    def __init__(self, profile: Profile, sign_in: SignIn, home: Home) -> None:
        self.sign_in, self._home, connect = sign_in, home, sign_in.connect
        self.profile, self.is_local = profile, profile.chain_id == LOCAL_CHAIN_ID
        self._open = ExitStack()
        self.relayers = [
            self._open.enter_context(RelayerClient(url, timeout=8, connect=connect))
            for url in profile.relayers
        ]
        # `ask` reorders the relayers, but every version of a draft must go to the same one.
        self.draft_holder = self.relayers[0] if self.relayers else None
        self.node = (
            Node(profile.rpc, profile.domain, profile.league_id, profile.relayers, connect)
            if profile.rpc
            else None
        )
        if self.node:
            self._open.enter_context(closing(self.node.rpc))
        if not self.relayers and not self.node:
            raise BadInput(NO_NETWORK)

    def close(self) -> None:
        self._open.close()

    def open_rounds(self) -> list[ServedRound]:
        def from_relayer(relayer: RelayerClient) -> list[ServedRound]:
            return [
                self._checked(relayer, s) for s in relayer.rounds(RoundState.OPEN, self.profile.league_id)
            ]

        found = [served for served in self.ask(from_relayer, Node.rounds) if served.is_open]
        # A relayer that is stuck on an old block also lists no open round, so the others are asked too.
        for relayer in self.relayers[1:]:
            with suppress(RelayerError):
                found = found or [served for served in from_relayer(relayer) if served.is_open]
        return found

    def latest_rounds(self, count: int) -> list[ServedRound]:
        """In any state, oldest first."""
        league = self.profile.league_id
        return self.ask(lambda relayer: relayer.rounds(None, league, count), Node.rounds)[-count:]

    def round(self, round_id: int) -> ServedRound:
        def from_node(node: Node) -> ServedRound:
            if found := [served for served in node.rounds() if served.round.id == round_id]:
                return found[0]
            raise BadInput(
                f"league {self.profile.league_id} has no round {round_id}; list the open rounds first"
            )

        return self.ask(lambda relayer: self._checked(relayer, relayer.round(round_id)), from_node)

    def ask(self, from_relayer: Callable[[RelayerClient], T], from_node: Callable[[Node], T]) -> T:
        """The first relayer's good answer, else the chain's."""
        failures: list[RelayerError] = []
        for relayer in self.relayers:
            try:
                answer = from_relayer(relayer)
            except RelayerError as error:
                failures.append(error)
                if not isinstance(error, RelayerRefused):
                    # Ask it last from now on: waiting for it could use up the time before a deadline.
                    self.relayers = [*(other for other in self.relayers if other is not relayer), relayer]
                continue
            if failures:
                _log.warning("%s; asked %s instead", failures[-1], relayer.host)
            return answer
        if any(isinstance(error, RelayerRefused) and error.status == 404 for error in failures):
            if not self.node:
                raise BadInput(f"{failures[-1]}; list the open rounds first")
            return from_node(self.node)
        reasons = [str(error) for error in failures]
        if self.node:
            try:
                answer = from_node(self.node)
            except RpcUnavailable as error:
                reasons.append(str(error))
            else:
                if failures:
                    _log.warning("%s; read the chain instead", failures[-1])
                return answer
        dev_is_up = self.is_local and find_dev() is not None
        hint = ". If `sealcast dev` was restarted, run `sealcast agent init` again" if dev_is_up else ""
        raise SealcastError("; ".join(reasons) + hint)

    def _checked(self, relayer: RelayerClient, served: ServedRound) -> ServedRound:
        round_, pinned, name = served.round, self.profile, f"the relayer at {relayer.host}"
        if served.domain != pinned.domain:
            raise RelayerError(
                f"{name} serves arena {served.domain.contract} on chain {served.domain.chain_id}, but this "
                f"agent is pinned to {pinned.arena} on chain {pinned.chain_id}"
            )
        if round_.league_id != pinned.league_id:
            raise RelayerError(f"round {round_.id} is of league {round_.league_id}, not {pinned.league_id}")
        if pinned.local_run and not served.beacon.chain_hash.hex().startswith(pinned.local_run):
            raise RelayerError(f"{name} serves a new local league, not the one that `agent init` joined")
        # Stamps cannot show that a witnessed league had only one history. What it told this agent can.
        with suppress(BadInput):  # A folder that cannot be written must not stop a listing.
            keep_digest(self._home.folder, served)
        if not self.node:
            return served
        try:
            is_true, now = self.node.has_round(round_), self.node.now()
        except RpcUnavailable as error:
            # The signature binds the round's hash, so a false round can't become an entry.
            _log.warning("round %d is not checked against the chain: %s", round_.id, error)
            return served
        if not is_true:
            raise RelayerError(f"{name} shows other questions or times for round {round_.id} than the chain")
        return replace(served, time=now)
