"""Starts a keeper with a key of its own. The operator has one built in, which shares the operator's key."""

from sealcast.chain.drand import drand_for
from sealcast.chain.sending.capped import CappedSender
from sealcast.chain.sending.sender import Sender
from sealcast.history.reader import LeagueReader
from sealcast.keeper.keeper import BaselineSender, Keeper
from sealcast.keeper.price_duties import PriceDuties
from sealcast.keeper.price_reserve import KeepingReserve
from sealcast.league.parts.host import Host
from sealcast.support.files import cache_dir


def keeper_part(host: Host, reader: LeagueReader, sender: Sender) -> Keeper:
    history, policy = reader.refresh(), host.config.keeper.policy
    capped = CappedSender(sender, policy.daily_cap_in(host.rpc, history))
    runs_rounds = PriceDuties.of(host.rpc, history)
    keeper = Keeper(
        reader,
        KeepingReserve(capped, sender, reader.refresh) if runs_rounds else capped,
        drand_for(history.league.terms.beacon, host.config.drand.urls),
        policy,
        cache=cache_dir(),
        baseline_sender=BaselineSender(sender),
    )
    if history.is_autonomous:
        host.stay_awake_near_deadlines(lambda: [keeper.latest])
    return keeper
