"""Checks a chain that is not the league's own: its contracts, feeds and gas, and the keys' funds there."""

from collections.abc import Callable, Mapping
from functools import cached_property, partial

from sealcast.chain.networks import PRESETS, currency_of
from sealcast.chain.rpc import Rpc
from sealcast.chain.sending.fees import COIN, GWEI, Cost
from sealcast.contracts.deployment import Deployment
from sealcast.contracts.factory import FACTORY, FACTORY_CODE_HASH
from sealcast.contracts.feeds import Feed, check_feed
from sealcast.contracts.releases import identify
from sealcast.league.config import LeagueConfig
from sealcast.league.deployer import Deployer, outside_of
from sealcast.league.doctor.checks import OUR_MISTAKE, Checks, Fault, Weight
from sealcast.league.founding import league_gas
from sealcast.league.prices import real_feed
from sealcast.paper.accounts.service import STALE_PRICE, pinned_feed
from sealcast.protocol.primitives import ZERO_ADDRESS, Address, keccak, to_hex
from sealcast.support.times import span_text

OPENING_GAS = 60_000  # for each market, at Polygon's prices
_NAMES = {"ctf": "CTF", "neg_risk_module": "neg-risk module"}


def check_outside(rpc: Rpc, outside: Mapping[str, Address]) -> Checks:
    """Other people's contracts, by role. Most can be upgraded, so it goes by their answers, not a hash."""
    checks, deployer = Checks(), Deployer(rpc, outside)

    def look(role: str) -> str:
        deployer.check_role(role)
        code_hash = to_hex(keccak(rpc.code(outside[role]))[:4])
        return f"{outside[role]} answers as one, and its code's hash starts {code_hash}"

    for role in outside:
        name = _NAMES.get(role, role.replace("_", " "))
        checks.run(f"contract: {name}", partial(look, role), f"Try another node. {OUR_MISTAKE}")
    return checks


class LeagueChain:
    """`payers` are the addresses of the league's keys, by role. `is_new` if it has yet to be created."""

    def __init__(
        self, config: LeagueConfig, rpc: Rpc, chain_id: int, payers: Mapping[str, Address], *, is_new: bool
    ) -> None:
        self._config, self._rpc, self._chain_id = config, rpc, chain_id
        self._payers, self._is_new, self._preset = payers, is_new, PRESETS.get(chain_id)
        self._deployment = Deployment.load(config.deployment) if config.deployment.exists() else None

    def examine(self) -> Checks:
        checks = Checks()
        checks.run("contract: factory", self._factory, f"Try another node. {OUR_MISTAKE}")
        if named := self._deployment or self._preset:
            checks += check_outside(self._rpc, outside_of(named))
        if self._deployment:
            restore = f"Restore {self._config.deployment.name}, or name a node of its chain."
            checks.run("contract: ours", partial(self._ours, self._deployment), restore)
        for name, look in self._feeds().items():
            checks.run(name, look, "Give the address of a fast Chainlink proxy for that coin in league.toml.")
        checks.run("gas price", self._gas_price, "Raise [chain] max_fee_gwei, or wait.", Weight.WARNS)
        for role, address in self._payers.items():
            fund = f"Send {currency_of(self._chain_id)} to {address}."
            checks.run(f"balance: {role}", partial(self._balance, role, address), fund, Weight.WARNS)
        return checks

    def largest_transaction(self) -> tuple[str, int]:
        opening = OPENING_GAS * max(10, self._config.selection.rule.markets)
        return max([("opening a round", opening), *self._deployments.items()], key=lambda each: each[1])

    @cached_property
    def _deployments(self) -> dict[str, int]:
        """The gas of each that the first start would make."""
        if self._deployment or not (self._preset and self._is_new):
            return {}
        deployer = Deployer(self._rpc, outside_of(self._preset))
        deployer.look(self._payers.get("operator", ZERO_ADDRESS))
        return {f"deploying {part.contract}": deployer.gas(part) for part in deployer.missing}

    def _factory(self) -> str:
        if not (code := self._rpc.code(FACTORY)):
            if self._preset or self._config.prices.feeds or self._config.paper.enabled:
                raise Fault(f"there is no CREATE2 factory at {FACTORY}")
            return "this chain has none, so contracts are created directly"
        if keccak(code) != FACTORY_CODE_HASH:
            raise Fault(f"the code at {FACTORY} is not the standard CREATE2 factory's")
        return f"{FACTORY} has the standard code"

    def _ours(self, deployment: Deployment) -> str:
        names = []
        for role in ("arena", "resolver", "publisher"):
            if not (found := identify(self._rpc.code(address := getattr(deployment, role)))):
                raise Fault(f"the {role} at {address} does not have the code of any release")
            names.append(found.name)
        return f"{', '.join(names)} have the code of a release"

    def _feeds(self) -> dict[str, Callable[[], str]]:
        config, looks = self._config, dict[str, Callable[[], str]]()
        for name in config.prices.feeds:
            looks[f"feed: {name}"] = partial(self._price_feed, name)
        if config.paper.enabled:
            for coin, address in (config.paper.feeds or (self._preset.feeds if self._preset else {})).items():
                looks[f"paper feed: {coin}"] = partial(self._paper_feed, coin, address)
        return looks

    def _price_feed(self, name: str) -> str:
        return self._feed(name, real_feed(self._rpc, name), self._config.prices.max_age)

    def _paper_feed(self, coin: str, address: Address) -> str:
        pinned_feed(self._rpc, coin, address)
        return self._feed(coin, address, STALE_PRICE)

    def _feed(self, name: str, address: Address, max_age: int) -> str:
        check_feed(self._rpc, address, name, max_age)
        feed = Feed(self._rpc, address)
        age = span_text(self._rpc.block().time - feed.latest().time)
        return f"{address} calls itself {feed.description()!r}, keeps its pace, and wrote {age} ago"

    def _gas_price(self) -> str:
        price, cap = Cost.of(self._rpc, 1).gas_price / GWEI, self._config.chain.policy.max_fee_gwei
        if price > cap:
            raise Fault(f"gas costs {price:,.4g} gwei, and the league pays {cap:,g} at most")
        return f"gas costs {price:,.4g} gwei, of the {cap:,g} that the league would pay"

    def _balance(self, role: str, address: Address) -> str:
        wei, least = self._rpc.balance(address), self._config.alerts.min_balance
        has = f"{address} has {wei / COIN:,.4g} {currency_of(self._chain_id)}"
        if role == "operator" and self._is_new:
            cost = Cost.of(self._rpc, league_gas(self._config) + sum(self._deployments.values()))
            if wei < cost.wei:
                raise Fault(f"{has}, but creating the league takes {cost}", weight=Weight.STOPS)
        if role == "operator" and wei < least * COIN:
            raise Fault(f"{has}, which is under [alerts] min_balance, {least:g}")
        if not wei:
            raise Fault(has)
        return has
