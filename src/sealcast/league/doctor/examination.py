"""Runs the checks that a league's config calls for, and no others. Slow services are asked side by side."""

from collections.abc import Callable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace
from functools import partial

from sealcast.chain.drand import PUBLIC_ENDPOINTS
from sealcast.chain.networks import LOCAL_CHAIN_ID, POLYGON
from sealcast.chain.timestamps import require_library
from sealcast.chain.witnesses import VARIABLE, Authority, pinned_witnesses
from sealcast.contracts.deployment import Deployment
from sealcast.league.config import LeagueConfig
from sealcast.league.config_sections import POLYGON_VARIABLE
from sealcast.league.deployer import outside_of
from sealcast.league.doctor.chain import LeagueChain, check_outside
from sealcast.league.doctor.checks import Check, Checks, Fault, with_spares
from sealcast.league.doctor.clock import with_clock
from sealcast.league.doctor.machine import check_address, check_files, check_keys
from sealcast.league.doctor.nodes import Node
from sealcast.league.doctor.polymarket import PolymarketChecks
from sealcast.league.doctor.secrecy import Secrets
from sealcast.league.doctor.witnesses import check_authority, check_drand
from sealcast.league.running import is_new
from sealcast.league.terms import beacon_of
from sealcast.protocol.primitives import Address
from sealcast.venues.polymarket.api import polymarket_for
from sealcast.venues.polymarket.settlement import PUBLIC_NODES, Settlement
from sealcast.venues.polymarket.venue import NO_API
from sealcast.venues.rule import POLYMARKET

_AT_ONCE = 16


def examine(config: LeagueConfig, password: str | None) -> list[Check]:
    """A check that needs one which failed is left out. No text in the result holds a secret."""
    with ExitStack() as clients, ThreadPoolExecutor(_AT_ONCE, "doctor") as pool:
        examination = _Examination(config, clients, pool)
        checks = examination.run(password)
    written = [config.service.data / "chain.sqlite", *filter(None, [config.chain.keystore])]
    urls = (url for each in examination.authorities for url in (each.url, each.certificates_url) if url)
    hide = Secrets(config, urls).hidden_in
    return [replace(each, detail=hide(each.detail)) for each in with_spares(with_clock(checks, written))]


class _Examination:
    def __init__(self, config: LeagueConfig, clients: ExitStack, pool: ThreadPoolExecutor) -> None:
        self._config, self._clients, self._pool = config, clients, pool
        self._is_new, self._settings = is_new(config), Checks()
        self.authorities: tuple[Authority, ...] = ()

    def run(self, password: str | None) -> list[Check]:
        config = self._config
        keys, payers = check_keys(config, password, is_new=self._is_new)
        address, nodes = self._pool.submit(check_address, config), self._nodes()
        self._examine_nodes(nodes)
        working = [node for node in nodes if node.head and not any(each.stops for each in node.checks)]
        best = max(working, key=lambda node: node.head.number if node.head else 0, default=None)
        chain_id = (best.chain_id if best else config.chain.chain_id) or LOCAL_CHAIN_ID
        witnesses = self._ask_witnesses(is_on_test_chain=bool(best) and chain_id == LOCAL_CHAIN_ID)
        polymarket = self._polymarket(POLYGON.chain_id if config.copies_polygon else chain_id)
        listing = self._pool.submit(polymarket.examine) if polymarket else None
        on_chain = self._examine_chain(best, working, payers) if best else []
        if polymarket and listing:
            listing.result()
            if best and chain_id == POLYGON.chain_id:
                polymarket.compare_outcomes(Settlement(best.rpc))
        groups: list[list[Check]] = [keys, check_files(config), address.result(), self._settings]
        groups += [node.checks for node in nodes]
        groups += [on_chain, polymarket.checks if polymarket else [], *(each.result() for each in witnesses)]
        return [check for group in groups for check in group]

    def _nodes(self) -> list[Node]:
        config = self._config
        urls, setting = config.chain.rpc, "$SEALCAST_RPC or [chain] rpc"
        if config.copies_polygon:
            urls = config.witness.named_nodes or PUBLIC_NODES
            setting = f"${POLYGON_VARIABLE} or [witness] polygon_rpc"
        nodes = [Node(url, n, setting, is_read_only=config.copies_polygon) for n, url in enumerate(urls, 1)]
        for node in nodes:
            self._clients.enter_context(node.rpc)
        return nodes

    def _examine_nodes(self, nodes: list[Node]) -> None:
        config = self._config
        wanted = POLYGON.chain_id if config.copies_polygon else config.chain.chain_id
        if nodes and not wanted and config.deployment.exists():
            wanted = Deployment.load(config.deployment).chain_id
        # If nothing names a chain, they must all be on that of the first to answer.
        agreed = {"chain": wanted} if wanted else {}
        list(self._pool.map(lambda node: node.examine(partial(agreed.setdefault, "chain")), nodes))

    def _examine_chain(self, best: Node, nodes: list[Node], payers: Mapping[str, Address]) -> Checks:
        assert best.chain_id
        if self._config.copies_polygon:
            read = {role: at for role, at in outside_of(POLYGON).items() if not role.endswith("registry")}
            return check_outside(best.rpc, read)
        chain = LeagueChain(self._config, best.rpc, best.chain_id, payers, is_new=self._is_new)
        checks = chain.examine()
        for node in nodes:
            node.check_fee_limit(chain.largest_transaction)
        return checks

    def _polymarket(self, chain_id: int) -> PolymarketChecks | None:
        config, found = self._config, list[PolymarketChecks]()
        asks = config.source == POLYMARKET
        if config.prices.feeds or not (asks or config.paper.enabled):
            return None

        def connect() -> str:
            if api := polymarket_for(chain_id, *config.polymarket.urls):
                is_first = self._is_new and asks
                found.append(PolymarketChecks(config, self._clients.enter_context(api), is_new=is_first))
            elif asks and (config.chain.local or chain_id != LOCAL_CHAIN_ID):
                raise Fault(NO_API)
            return ""

        self._if_failing("Polymarket: address", connect, "Correct league.toml.")
        return found[0] if found else None

    def _ask_witnesses(self, *, is_on_test_chain: bool) -> list[Future[Checks]]:
        config, asked = self._config, list[Future[Checks]]()

        def drand() -> str:
            beacon = beacon_of(config)
            keeps_time = config.witness.enabled or not (is_on_test_chain and config.drand.chain_hash)
            for number, url in enumerate(config.drand.urls or PUBLIC_ENDPOINTS, 1):
                asked.append(self._pool.submit(check_drand, url, number, beacon, keeps_time=keeps_time))
            return ""

        def authorities() -> str:
            require_library()
            self.authorities = pinned_witnesses().authorities
            return ""

        remedy = f"Do that, or correct the file that ${VARIABLE} names."
        if config.witness.enabled and not self._if_failing("authorities", authorities, remedy):
            return []
        if not config.drand.beacon_key:
            self._if_failing("drand", drand, "Correct chain_hash and urls under [drand].")
        return asked + [self._pool.submit(check_authority, each) for each in self.authorities]

    def _if_failing(self, name: str, prepare: Callable[[], str], remedy: str) -> bool:
        """For a step towards other checks, which is worth a line only if it fails."""
        if passed := self._settings.run(name, prepare, remedy):
            self._settings.pop()
        return passed
