"""What the parts of a league share in one process: its settings, its node, its keys and its markets."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Self

from sealcast.chain.keys import load_account
from sealcast.chain.networks import LOCAL_CHAIN_ID
from sealcast.chain.paced import RESTING_SECONDS, PacedRpc
from sealcast.chain.rpc import Rpc
from sealcast.chain.sending.sender import SendPolicy
from sealcast.history.model import History
from sealcast.league.config import LeagueConfig
from sealcast.league.parts.visitors import AWAKE_AFTER_REQUEST, Visitors
from sealcast.league.venues import venue_of
from sealcast.local.lasting_chain import LastingChain
from sealcast.operator.alerts import Alerts
from sealcast.operator.watch import owed_baselines
from sealcast.protocol.receipts import DRAFT_MARGIN
from sealcast.relayer.linger import NEAR_DEADLINE
from sealcast.support.service import repeating
from sealcast.venues.archive import Archive
from sealcast.venues.venue import Venue

_ALERTS_EVERY = 10


@dataclass(frozen=True)
class Simulation:
    """The markets of a league that is only for trying things, and so has no limits on its visitors."""

    rules: str  # published on chain, in place of a selection rule
    venue: Venue
    seed: int = 0  # of the paper accounts' prices


@dataclass(frozen=True)
class Host:
    """`password` opens keystores that have none beside them. `chain` is the league's own, if it has one."""

    config: LeagueConfig
    rpc: PacedRpc
    password: str | None = field(default=None, repr=False)
    chain: LastingChain | None = None
    simulation: Simulation | None = None
    alerts: Alerts = field(default_factory=Alerts)

    @classmethod
    @contextmanager
    def apart(
        cls,
        config: LeagueConfig,
        node: Rpc,
        look_every: float | None = None,
        simulation: Simulation | None = None,
    ) -> Iterator[Self]:
        """For one part on its own. A local chain costs nothing to ask, and its clock may jump unseen."""
        resting = 0 if node.chain_id() == LOCAL_CHAIN_ID else look_every or RESTING_SECONDS
        with PacedRpc(node.urls, resting) as rpc:
            rpc.log_sources += node.log_sources
            yield cls(config, rpc, simulation=simulation)

    @cached_property
    def visitors(self) -> Visitors:
        has_own_chain, is_limited = self.chain is not None, self.simulation is None
        return Visitors(self.config.service, self.rpc, self.alerts, has_own_chain, is_limited)

    @property
    def data(self) -> Path:
        return self.config.service.data

    @property
    def archive_folder(self) -> Path:
        return self.data / "archive"

    @property
    def policy(self) -> SendPolicy:
        return self.config.chain.policy

    def key(self, keystore: Path | None) -> bytes:
        """With no keystore, the key in the environment."""
        return bytes(load_account(keystore, password=self.password).key)

    def log_cache(self, part: str) -> Path:
        return self.data / "cache" / part

    @contextmanager
    def venue(self, archive: Archive | None) -> Iterator[Venue]:
        if self.simulation:
            yield self.simulation.venue
            return
        window = self.config.league.baseline_window
        with closing(venue_of(self.config, self.rpc.chain_id(), window, archive)) as venue:
            yield venue

    @contextmanager
    def alerting(self, league_id: int | None) -> Iterator[None]:
        """For a part that runs with no operator, which otherwise looks for alerts and delivers them."""

        def look_and_deliver() -> None:
            self.alerts.look()
            self.alerts.deliver()

        self.alerts.send_to(league_id, self.config.alerts.named_webhook)
        with repeating(look_and_deliver, _ALERTS_EVERY, "alerts"):
            yield

    def wake(self) -> None:
        """For a caller that needs the chain as it is now."""
        self.rpc.wake(AWAKE_AFTER_REQUEST)

    def stay_awake_near_deadlines(self, histories: Callable[[], Iterable[History | None]]) -> None:
        """From the last two minutes until the baseline is posted, and at the moment when drafts are sent."""

        def seconds_left(now: int) -> list[int]:
            owed = (round_ for history in histories() if history for round_ in owed_baselines(history))
            return [round_.schedule.commit_deadline - now for round_ in owed]

        def is_urgent(now: int) -> bool:
            return any(
                left <= NEAR_DEADLINE + 5 or abs(left - DRAFT_MARGIN) <= 2 for left in seconds_left(now)
            )

        self.rpc.urgencies.append(is_urgent)
        self.visitors.deadlines.append(seconds_left)
