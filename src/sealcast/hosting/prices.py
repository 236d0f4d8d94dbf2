"""A price league under `sealcast up`: creating it, keeping it, and on a local chain simulating its feeds."""

import itertools
import secrets
import time
from collections.abc import Callable, Sequence
from functools import cached_property

from sealcast.chain.calls import Call
from sealcast.chain.networks import PRESETS
from sealcast.chain.sending.sender import Sender
from sealcast.contracts.arena import Arena
from sealcast.contracts.deployment import Deployment
from sealcast.contracts.feeds import Feed
from sealcast.contracts.price_league import ChainlinkResolver, PriceLeague, PriceQuestions
from sealcast.errors import BadInput
from sealcast.history.model import History
from sealcast.operator.config import LeagueConfig
from sealcast.operator.daemon import Operator
from sealcast.operator.leagues import terms_of
from sealcast.operator.price_league import create_price_league
from sealcast.protocol.price_legs import PERIODS
from sealcast.protocol.primitives import Address, parse_address
from sealcast.sandbox.feeds import UNIT, LocalFeed, simulated_prices


def found_price_league(config: LeagueConfig, sender: Sender, arena: Arena, deployment: Deployment) -> int:
    settings, period = config.prices, config.schedule.cadence.every
    terms = terms_of(config, arena, deployment)
    find = _simulated_feed if config.chain.local else _real_feed
    questions = PriceQuestions(
        [find(sender, name, period) for name in settings.feeds], settings.offsets, period
    )
    return create_price_league(arena, sender, terms, questions, settings.max_age)


def check_price_terms(config: LeagueConfig, sender: Sender, history: History) -> None:
    league, settings = history.league, config.prices
    if not history.is_autonomous:
        raise BadInput(f"the config has [prices], but league {league.id} is no price league")
    asked = PriceLeague(sender.rpc, league.operator).questions
    max_age = ChainlinkResolver(sender.rpc, league.terms.resolver).max_age
    wanted = (len(settings.feeds), list(settings.offsets), config.schedule.cadence.every, settings.max_age)
    if wanted != (len(asked.feeds), list(asked.offsets), asked.period, max_age):
        raise BadInput(
            f"league {league.id} was created with other feeds, offsets, max_age or every; a league's terms "
            "never change, so put that back or create another league"
        )


class PriceKeeper(Operator):
    """Stands in for the operator that a price league lacks. Its key has no more power than a stranger's."""

    @property
    def duties(self) -> dict[str, Callable[[], None]]:
        duties = {"baseline": self._advance, "watch": self.look_out}
        return duties | ({"feeds": self._write_prices} if self.config.chain.local else {})

    def keeper_may_send(self, calls: Sequence[Call]) -> list[Call]:
        """Here the keeper's own calls post the baselines, so it has nothing to give way to."""
        return list(calls)

    def _advance(self) -> None:
        self.keep()
        self.refresh()
        self.succeeded_at["opening"] = time.time()

    def _write_prices(self) -> None:
        rpc, step = self.sender.rpc, self.config.prices.max_age // 3
        for feed in self._local_feeds:
            latest = Feed(rpc, feed.proxy).latest()
            if (age := rpc.block().time - latest.time) >= step:
                walk = simulated_prices(secrets.token_hex(), latest.answer / UNIT, age)
                self.send_in_turn([feed.write(next(itertools.islice(walk, 1, None)))], capped=False)

    @cached_property
    def _local_feeds(self) -> list[LocalFeed]:
        rpc = self.sender.rpc
        return [
            LocalFeed.at(rpc, proxy) for proxy in PriceLeague(rpc, self.desk.league.operator).questions.feeds
        ]


def _real_feed(sender: Sender, name: str, period: int) -> Address:
    chain_id = sender.rpc.chain_id()
    known = PRESETS[chain_id].feeds if chain_id in PRESETS else {}
    if name.upper() not in known and not name.lower().startswith("0x"):
        advice = f"choose from {', '.join(known)}, or give" if known else "give"
        raise BadInput(
            f"[prices] feeds: {name} is not known on chain {chain_id}: {advice} its proxy's address"
        )
    address = known.get(name.upper()) or parse_address(name, "[prices] feeds: the address")
    if not sender.rpc.code(address):
        raise BadInput(f"[prices] feeds: there is no contract at {address} on chain {chain_id}")
    # The addresses that we know come from third parties, and a league's feeds are for good.
    found = Feed(sender.rpc, address).description()
    if name.upper() in known and not found.startswith(f"{name.upper()} /"):
        raise BadInput(
            f"[prices] feeds: {address} calls itself {found!r}: give the address of {name}'s proxy"
        )
    return address


def _simulated_feed(sender: Sender, name: str, period: int) -> Address:
    """With enough of a past for the first baseline."""
    last = sender.rpc.block().time // period * period
    times = range(last - PERIODS * period, last + 1, period)
    past = list(zip(times, simulated_prices(secrets.token_hex(), step=period), strict=False))
    return LocalFeed.deploy(sender.rpc, sender, f"Simulated {name}", past).proxy
