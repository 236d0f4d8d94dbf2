"""The one place where clients are made to reach a command's league.

Scoring a table or a bundle needs no client, so each is imported only when it is used.
"""

import os
from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Self

from sealcast.errors import BadInput
from sealcast.league import DEPLOYMENT
from sealcast.league.place import Place
from sealcast.support.files import log_cache_dir

if TYPE_CHECKING:
    import httpx

    from sealcast.agents.entry.sign_in import SignIn
    from sealcast.chain.drand import Drand
    from sealcast.chain.logs.log import LogSource
    from sealcast.chain.rpc import Rpc
    from sealcast.contracts.arena import Arena
    from sealcast.documents.discovery import Discovery
    from sealcast.history.findings import Verification
    from sealcast.history.reader import LeagueReader
    from sealcast.history.reasoning import Holder
    from sealcast.league.running import Running
    from sealcast.paper.accounts.client import PaperClient
    from sealcast.protocol.primitives import Address
    from sealcast.protocol.types import Beacon
    from sealcast.venues.archive import Archive

NODES_VARIABLE, LOGS_VARIABLE = "SEALCAST_RPC", "SEALCAST_LOGS"
NO_NODE = f"name a node with --rpc URL, or set {NODES_VARIABLE}"


def chosen_nodes(flagged: Sequence[str], configured: Sequence[str] = ()) -> Sequence[str]:
    return flagged or configured or os.environ.get(NODES_VARIABLE, "").split()


class _Claim(NamedTuple):
    """Which league a URL or a bundle says that it is."""

    chain_id: int
    arena: "Address"
    league_id: int


@dataclass(frozen=True)
class Source(Place):
    """Each client is made when it is first used, and a `with` block closes them."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._clients.close()

    # Where its services are

    @cached_property
    def description(self) -> "Discovery | None":
        """What the league's URL says of it."""
        if self.url is None:
            return None
        from sealcast.documents.discovery import discover

        return discover(self.url, self.connect)

    @property
    def nodes(self) -> Sequence[str]:
        """Empty if nothing names one."""
        if found := self.description:
            return self._nodes_for(found.chain_id, found.rpc)
        if self._own_chain:
            return [str(self._own_chain.rpc)]
        return chosen_nodes(self.flags.rpc, self.config.chain.rpc if self.config_file else ())

    @property
    def drand_urls(self) -> Sequence[str]:
        """Empty for drand's public endpoints."""
        if self.flags.drand:
            return self.flags.drand
        if self.description:
            return self.description.drand
        if self._own_chain and self._own_chain.drand:
            return [self._own_chain.drand]
        return self.config.drand.urls if self.config_file else ()

    @property
    def relayer_url(self) -> str | None:
        if self.flags.relayer or not self.config_file:
            return self.flags.relayer or (self.description.relayer if self.description else None)
        from sealcast.league.running import Running, runs_here

        data = self.config.service.data
        return Running.load(data).url if runs_here(data) else None

    @property
    def archive_place(self) -> str | Path | None:
        if self.flags.archive:
            return self.flags.archive
        if self.description:
            return self.description.archive
        folder = self.config_file and self.config.service.data / "archive"
        return folder if folder and folder.is_dir() else None

    @property
    def log_cache(self) -> Path | None:
        return None if self.flags.no_cache else log_cache_dir()

    # Its clients

    def connect(self, url: str, timeout: float) -> "httpx.Client":
        """Every request to the league's servers and nodes goes through a client from here."""
        return self._sign_in.connect(url, timeout)

    @cached_property
    def rpc(self) -> "Rpc":
        found = self.description
        rpc = self.rpc_for(found.chain_id, found.rpc) if found else self._open_rpc(self.nodes)
        rpc.log_sources += self._log_sources()
        return rpc

    def rpc_for(self, chain_id: int, offered: str | None) -> "Rpc":
        """For the server at its URL, which says which chain it is on, and may offer a node.

        A league's own chain has no other node. On a public chain the server's node could show anything.
        """
        from sealcast.chain.networks import LOCAL_CHAIN_ID
        from sealcast.support.fetching import host_of

        rpc = self._open_rpc(self._nodes_for(chain_id, offered))
        is_offered = not self._users_nodes or host_of(self.url or "") in map(host_of, rpc.urls)
        if chain_id != LOCAL_CHAIN_ID and is_offered:
            rpc.doubt = (
                f"the node is the league's own choice, and could show any history: name a node of chain "
                f"{chain_id} that you trust, with --rpc URL or {NODES_VARIABLE}"
            )
        return rpc

    @cached_property
    def arena(self) -> "Arena":
        from sealcast.contracts.arena import Arena

        claim, rpc = self._claim, self.rpc
        wanted = claim.chain_id if claim else self.config.chain.chain_id if self.config_file else None
        if wanted and wanted != (chain_id := rpc.chain_id()):
            whose = "that league is on" if claim else "the config is for"
            raise BadInput(f"{whose} chain {wanted}, but the node is on chain {chain_id}")
        if not rpc.code(address := self._arena_address()):
            raise BadInput(f"there is no contract at {address} on chain {rpc.chain_id()}")
        return Arena(rpc, address)

    @property
    def named_league(self) -> int | None:
        """By a flag, the config, the URL or the bundle."""
        if self.config_file:
            return self.config.league.id
        return self.flags.league or (self._claim.league_id if self._claim else None)

    @property
    def usual_league(self) -> int | None:
        """The one that the deployment file remembers. None if there is none, or if the user must choose."""
        from sealcast.league.remembered import remembered_leagues

        remembered = remembered_leagues(self.deployment, self.arena)
        return remembered[0] if len(remembered) == 1 else None

    @cached_property
    def reader(self) -> "LeagueReader":
        return self.reader_of(self.named_league or self.usual_league)

    def reader_of(self, league_id: int | None) -> "LeagueReader":
        from sealcast.history.reader import LeagueReader

        return LeagueReader(self.rpc, self.arena.address, league_id, self.log_cache)

    @cached_property
    def archive(self) -> "Archive | None":
        if not (place := self.archive_place):
            return None
        from sealcast.venues.archive import Archive

        return self._clients.enter_context(closing(Archive(place, self.connect)))

    @cached_property
    def accounts(self) -> "PaperClient":
        """Of the live paper accounts at its URL, which need not be a league's."""
        from sealcast.league.running import Running
        from sealcast.paper.accounts.client import PaperClient

        return self._clients.enter_context(
            PaperClient(self.url or Running.load(self.config.service.data).url, self.connect)
        )

    def reasoning_holders(self) -> "list[Holder]":
        """A relayer takes a request for each text, so it comes last."""
        from sealcast.agents.entry.relayer_client import RelayerClient
        from sealcast.history import reasoning

        holders = [reasoning.in_folder(self.file.parent / reasoning.FOLDER)] if self.file else []
        if self.archive:
            holders.append(reasoning.in_archive(self.archive))
        if url := self.relayer_url:
            relayer = self._clients.enter_context(RelayerClient(url, connect=self.connect))
            holders.append(reasoning.at_relayer(relayer.reasoning))
        return holders

    def drand(self, beacon: "Beacon") -> "Drand":
        from sealcast.chain.drand import drand_for

        return drand_for(beacon, self.drand_urls, self.connect)

    def verify(self) -> "Verification":
        """Only --rpc ties a bundle to a chain. $SEALCAST_RPC does not, since it may well name another."""
        from sealcast.history.verify import verify_bundle, verify_league

        if self.file is None:
            return verify_league(self.reader, self.drand, archive=self.archive)
        arena = self._arena_of_flags()
        verification = verify_bundle(
            self.file, self.rpc if self.flags.rpc else None, self.drand, archive=self.archive
        )
        if verification.has_history:
            history = verification.history
            asked = (
                ("arena", arena, history.domain.contract),
                ("league", self.flags.league, history.league.id),
            )
            for what, wanted, found in asked:
                if wanted and wanted != found:
                    raise BadInput(f"{self.file} is of {what} {found}, not {wanted}")
        return verification

    @cached_property
    def _clients(self) -> ExitStack:
        return ExitStack()

    @cached_property
    def _sign_in(self) -> "SignIn":
        """In a private league's folder, its own token stands in for a member's key."""
        from sealcast.agents.entry.home import Home
        from sealcast.agents.entry.sign_in import SignIn

        sign_in = SignIn.of_agent(Home(self.flags.home)) if self.flags.home else SignIn.of_reader()
        if self.config_file and self.config.is_private:
            from sealcast.league.running import Running, runs_here

            if runs_here(data := self.config.service.data) and (running := Running.load(data)).token:
                sign_in.keep(running.url, running.token)
        return sign_in

    @cached_property
    def _own_chain(self) -> "Running | None":
        """Where `sealcast up` now serves the config's own chain, unless a flag names a node."""
        if self.flags.rpc or not (self.config_file and self.config.chain.local):
            return None
        from sealcast.league.running import running_here

        return running_here(self.config)

    @cached_property
    def _claim(self) -> _Claim | None:
        if self.file:
            from sealcast.history.bundle_file import read_bundle

            bundle = read_bundle(self.file)
            return _Claim(bundle.domain.chain_id, bundle.domain.contract, bundle.league_id)
        found = self.description
        return _Claim(found.chain_id, found.arena, found.league_id) if found else None

    def _nodes_for(self, chain_id: int, offered: str | None) -> Sequence[str]:
        from sealcast.chain.networks import LOCAL_CHAIN_ID

        # For a league on its own chain, the environment's node is one of some other chain.
        users = self.flags.rpc if offered and chain_id == LOCAL_CHAIN_ID else self._users_nodes
        return users or ([offered] if offered else [])

    @property
    def _users_nodes(self) -> Sequence[str]:
        return chosen_nodes(self.flags.rpc)

    def _open_rpc(self, nodes: Sequence[str]) -> "Rpc":
        from sealcast.chain.rpc import Rpc

        if not nodes:
            need = f"{self.file} holds only logs, and this reads the chain: " if self.file else ""
            raise BadInput(need + self.advice(NO_NODE))
        return self._clients.enter_context(Rpc(nodes, connect=self.connect))

    def _arena_of_flags(self) -> "Address | None":
        from sealcast.protocol.primitives import parse_address

        if self.flags.deployment and not self.flags.arena:
            from sealcast.contracts.deployment import Deployment

            return Deployment.load(self.flags.deployment).arena
        return parse_address(self.flags.arena, "--arena") if self.flags.arena else None

    def _arena_address(self) -> "Address":
        from sealcast.contracts.deployment import Deployment

        named = self._arena_of_flags()
        if claim := self._claim:
            if named not in (None, claim.arena):
                raise BadInput(f"that league is on the arena {claim.arena}, not {named}")
            return claim.arena
        if named and self.flags.arena:
            return named
        if self.config_file and self.config.chain.arena and not self.flags.deployment:
            return self.config.chain.arena
        if (path := self.deployment) == Path(DEPLOYMENT) and not path.exists():
            raise BadInput(
                self.advice(
                    "name the arena with --arena ADDRESS or --deployment FILE, or run `sealcast deploy`"
                )
            )
        if (deployment := Deployment.load(path)).chain_id != (chain_id := self.rpc.chain_id()):
            raise BadInput(f"{path} is for chain {deployment.chain_id}, but the node is on chain {chain_id}")
        return deployment.arena

    def _log_sources(self) -> "list[LogSource]":
        """Holders of the logs that nodes forget."""
        from sealcast.chain.logs.cache import CacheFolder

        own = [self.description.logs] if self.description else []
        places = [*(self.flags.logs or own or os.environ.get(LOGS_VARIABLE, "").split())]
        places += [self.flags.relayer] if self.flags.relayer else []
        sources = [*map(self._log_source, dict.fromkeys(places))]
        if self.config_file and not self.flags.no_cache:
            # What the running operator has kept serves the commands that are run by hand beside it.
            sources.append(CacheFolder(self.config.service.data / "cache" / "operator"))
        return sources

    def _log_source(self, place: str) -> "LogSource":
        from sealcast.chain.logs.cache import CacheFolder
        from sealcast.chain.logs.sources import LogServer
        from sealcast.history.bundle import as_log_source
        from sealcast.history.bundle_file import read_bundle

        if "://" in place:
            return LogServer(place, self.connect)
        if os.path.isdir(path := Path(place)):  # noqa: PTH112 (it never raises)
            return CacheFolder(path)
        return as_log_source(read_bundle(path), place)
