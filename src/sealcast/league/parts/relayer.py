"""Starts the relayer."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path

from sealcast.chain.networks import LOCAL_CHAIN_ID
from sealcast.history.reader import LeagueReader
from sealcast.league.members import Members, database_for
from sealcast.league.parts.host import Host
from sealcast.operator.alerts import LOG_CACHE, VISITORS_REFUSED, Alerts
from sealcast.protocol.primitives import Address
from sealcast.relayer import archiving
from sealcast.relayer.limits import NO_LIMITS, Limits
from sealcast.relayer.linger import AUTO
from sealcast.relayer.service import Relayer, relaying
from sealcast.support.service import repeating
from sealcast.venues.archive import Archive

_LOCAL_LINGER = 0.1
_LOW_GAS = 2_500_000  # what about 100 commits take on Polygon
# Gas is free there, but each address is work for every later round. A round has gas for over 10,000 entries.
_ON_OWN_CHAIN = Limits(
    round_gas=1_000_000_000, registration_gas=2_000_000_000, new_addresses=1000, margin=0, daily_cap=None
)


@contextmanager
def relayer_part(
    host: Host,
    key: bytes,
    arena: Address,
    leagues: Sequence[int | LeagueReader],
    limits: Limits,
    *,
    database: Path | str | None = None,
    archive: Archive | None = None,
    resend_after: float | None = None,
) -> Iterator[Relayer]:
    """The caller serves its app. The queue is by default in the data folder."""
    if limits.requests_per_second is not None:
        limits = replace(limits, storage=host.visitors.entries)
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
            league_ids=leagues,
            limits=limits,
            drand_urls=host.config.drand.urls,
            feed=lambda round_: venue.shown(round_.markets),
            archive=archive,
            linger=AUTO if isinstance(linger, str) else linger,
            policy=replace(host.policy, resend_after=resend_after or host.policy.resend_after),
        ) as relayer,
        _archiving_reasoning(relayer, archive),
    ):
        _watch(host.alerts, relayer)
        host.stay_awake_near_deadlines(relayer.histories)
        yield replace(relayer, app=host.visitors.limiting(relayer.app))


def _watch(alerts: Alerts, relayer: Relayer) -> None:
    """It accepts drafts while it cannot send, so its operator must hear of that before their deadline."""
    view = relayer.view
    short = f"the relayer's key can pay for under 100 more entries: fund {view.payer}"
    alerts.watch("relayer-low-balance", lambda: short if view.affordable_gas < _LOW_GAS else None)
    alerts.watch("relayer-stopped", relayer.batcher.sending.problem)
    alerts.watch(VISITORS_REFUSED, lambda: "; ".join(relayer.admission.spent_budgets))
    for reader in view.readers:
        alerts.watch(LOG_CACHE, reader.cache_problem)


def _archiving_reasoning(relayer: Relayer, archive: Archive | None) -> AbstractContextManager[None]:
    if archive is None or archive.is_remote:
        return nullcontext()
    archiver = archiving.ReasoningArchiver(relayer.view, relayer.queue, relayer.reports, archive)
    return repeating(archiver.step, archiving.INTERVAL, "archiving reasoning")


def limits_of(host: Host, members: Members | None) -> Limits:
    if host.simulation:
        limits = NO_LIMITS
    elif host.chain and members:
        limits = replace(_ON_OWN_CHAIN, round_gas=None, registration_gas=None)
    else:
        limits = _ON_OWN_CHAIN if host.chain else Limits()
    if (daily_cap := host.config.relayer.daily_cap) is not None:
        limits = replace(limits, daily_cap=daily_cap)
    return replace(limits, allowlist=members, members_only=members is not None, is_only_way=bool(host.chain))
