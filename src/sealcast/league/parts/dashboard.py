"""Starts the dashboard of a league that this process runs."""

from functools import partial

from sealcast.chain.drand import drand_for
from sealcast.history.reader import LeagueReader
from sealcast.history.verify import verify_league
from sealcast.league.members import Members
from sealcast.league.parts.host import Host
from sealcast.operator.daemon import Operator
from sealcast.paper.accounts.exchange import Exchange
from sealcast.protocol.primitives import Address
from sealcast.protocol.types import LeagueKind
from sealcast.relayer.reports import Reports
from sealcast.venues.archive import Archive
from sealcast.web.dashboard import Dashboard, DashboardSettings


def dashboard_part(
    host: Host,
    reader: LeagueReader,
    *,
    url: str,
    reports: Reports,
    public_rpc: str,
    members: Members | None,
    accounts: Exchange | None,
    operator: Operator,
) -> Dashboard:
    """`url` is the league's address for visitors, and `reports` are its relayer's."""

    def reasoning_of(round_id: int, agent: Address) -> str:
        return reports.reasoning(round_id, agent).reasoning

    def known_early() -> set[bytes]:
        steps, history = operator.steps, operator.latest
        venue = steps.venue.own_questions()
        if not (venue and history and history.league.terms.kind == LeagueKind.LIVE):
            return set()
        return venue.known_early(steps.context_at(history))

    settings = DashboardSettings(
        relayer=url,
        public_rpc=public_rpc,
        drand=host.config.drand.urls,
        url=url,
        own_relayer=reasoning_of,
        archive=host.archive_folder,
        predecessor=host.config.service.predecessor,
        members=(lambda: members.roster.names) if members else None,
        is_private=host.config.is_private,
        known_early=known_early,
        accounts=accounts,
    )
    archive = Archive(host.archive_folder)
    beacons = partial(drand_for, urls=settings.drand)
    dashboard = Dashboard(settings, lambda: verify_league(reader, beacons, archive=archive), host.rpc)
    host.alerts.watch("dashboard-stopped", dashboard.following.problem)
    return dashboard
