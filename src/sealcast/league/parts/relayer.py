"""Starts the relayer."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from sealcast.chain.networks import LOCAL_CHAIN_ID
from sealcast.league.members import Members, database_for
from sealcast.league.parts.host import Host
from sealcast.league.site import calling_first
from sealcast.operator.alerts import LOG_CACHE
from sealcast.protocol.primitives import Address
from sealcast.relayer.limits import NO_LIMITS, Limits
from sealcast.relayer.linger import AUTO
from sealcast.relayer.service import Relayer, relaying
from sealcast.venues.archive import Archive

_LOCAL_LINGER = 0.1


@contextmanager
def relayer_part(
    host: Host,
    key: bytes,
    arena: Address,
    league_ids: Sequence[int],
    limits: Limits,
    *,
    database: Path | str | None = None,
    archive: Archive | None = None,
    resend_after: float | None = None,
) -> Iterator[Relayer]:
    """The caller serves its app. The queue is by default in the data folder."""
    linger = host.config.relayer.linger
    if linger is None:
        linger = _LOCAL_LINGER if host.rpc.chain_id() == LOCAL_CHAIN_ID else "auto"
    with (
        host.venue(archive) as venue,
        relaying(
            host.rpc,
            arena,
            key,
            database=database or database_for(host.data, "relayer"),
            league_ids=league_ids,
            limits=limits,
            drand_urls=host.config.drand.urls,
            feed=lambda round_: venue.shown(round_.markets),
            linger=AUTO if isinstance(linger, str) else linger,
            policy=replace(host.policy, resend_after=resend_after or host.policy.resend_after),
        ) as relayer,
    ):
        for reader in relayer.view.readers:
            host.alerts.watch(LOG_CACHE, reader.cache_problem)
        host.stay_awake_near_deadlines(relayer.histories)
        yield replace(relayer, app=calling_first(host.wake, relayer.app, on="/v1/"))


def limits_of(host: Host, members: Members | None) -> Limits:
    """Gas costs nothing on the league's own chain, so there only requests are limited."""
    limits = Limits()
    if host.simulation:
        limits = NO_LIMITS
    elif host.chain:
        limits = replace(NO_LIMITS, requests_per_second=limits.requests_per_second)
    if (daily_cap := host.config.relayer.daily_cap) is not None:
        limits = replace(limits, daily_cap=daily_cap)
    return replace(limits, allowlist=members, members_only=members is not None)
