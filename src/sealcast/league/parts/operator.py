"""Starts the operator, and founds its league if that does not exist yet.

A late baseline voids its round. So while one is owed, a fault that a baseline can do without does not stop
the start: the operator then only posts baselines, and raises an alert.
"""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

from sealcast.chain.drand import drand_for
from sealcast.chain.sending.sender import Sender
from sealcast.chain.timestamps import require_library
from sealcast.chain.witnesses import pinned_witnesses
from sealcast.errors import BadInput, SealcastError
from sealcast.history.model import History
from sealcast.league.config import LeagueConfig
from sealcast.league.config_sections import WEBHOOK_VARIABLE
from sealcast.league.founding import arena_of, create_league, find_league
from sealcast.league.parts.host import Host
from sealcast.league.prices import check_price_terms, simulated_writes
from sealcast.league.remembered import remember_league
from sealcast.league.terms import check_league, check_operator
from sealcast.operator.daemon import PATIENCE, Operator, Policy
from sealcast.operator.price_keeper import PriceKeeper
from sealcast.operator.round_steps import RoundSteps
from sealcast.operator.watch import owed_baselines
from sealcast.support.database import DatabaseUnavailable, UnusableDatabase, open_database
from sealcast.support.fetching import check_urls
from sealcast.venues.archive import Archive
from sealcast.venues.questions import read_questions
from sealcast.venues.rule import POLYMARKET, QUESTIONS

# Seconds between attempts to open a round. Reading a file again costs nothing.
_RETRY_AFTER = {POLYMARKET: 60, QUESTIONS: 10}


@contextmanager
def operator_part(
    host: Host,
    *,
    faults: Sequence[SealcastError] = (),
    state: Path | None = None,
    retry_after: float | None = None,
) -> Iterator[Operator]:
    """Yields it with no duty running. `faults` are the caller's own, such as a port in use.

    `state` is where its pending transactions are kept, if not in the data folder.
    """
    config, found = host.config, list(faults)
    webhook = drand = None
    with _noting(found, BadInput):
        if wanted := config.alerts.named_webhook:
            [webhook] = check_urls(wanted, WEBHOOK_VARIABLE)
    if config.witness.enabled:
        with _noting(found, BadInput):
            require_library()
            pinned_witnesses()
    with ExitStack() as stack:
        venue = stack.enter_context(host.venue(archive := Archive(host.archive_folder)))
        if not config.prices.feeds:
            venue.check_usable()
        key = host.key(config.chain.keystore)
        sender = _open_sender(stack, host, key, state or host.data / "transactions.sqlite", found)
        if found and not (config.chain.arena or config.deployment.exists()):
            raise found[0]
        arena, cache = arena_of(config, host.rpc, sender), host.log_cache("operator")
        reader = find_league(config, arena, sender.address, cache)
        history = reader.refresh() if reader else None
        _stop_unless_owing(found, history)
        # The file is read anew for each round, so in a running league a slip in it is an alert that clears.
        if config.league.questions and not (history and history.rounds):
            is_season = config.selection.rule.ask_again
            read_questions(config.league.questions, config.league.columns, may_be_empty=is_season)
        rules = host.simulation.rules if host.simulation else None
        reader = reader or create_league(config, arena, sender, cache, rules)
        history = history or reader.refresh()
        league = history.league
        if not config.prices.feeds:
            check_operator(host.rpc, league, sender.address)
        remember_league(config.deployment, arena, league.id)
        with _noting(found, BadInput):
            _check_config(host, history)
        with _noting(found, BadInput):
            drand = drand_for(league.terms.beacon, config.drand.urls) if config.keeper.enabled else None
        # Only its keeper posts a price league's baselines, and a keeper needs the beacon.
        _stop_unless_owing(found, history if drand or not config.prices.feeds else None)

        sender.policy = replace(sender.policy, patience=PATIENCE)
        rule = config.selection.rule_in(league.terms.rules)
        steps = RoundSteps(arena, league, venue, archive, rule=rule, data=host.data)
        policy = _policy(config, _RETRY_AFTER[config.source] if retry_after is None else retry_after)
        host.alerts.send_to(league.id, webhook)
        parts = (policy, steps, reader, sender, drand, host.alerts, "; ".join(map(str, found)) or None)
        if config.prices.feeds:
            writes = simulated_writes(host.rpc, league, config.prices.max_age) if config.chain.local else None
            operator: Operator = PriceKeeper(*parts, feed_writes=writes)
        else:
            operator = Operator(*parts, key)
        if host.chain:
            host.alerts.watch("clock-wrong", host.chain.clock_problem)
            host.alerts.watch("chain-intruded", host.chain.intrusion)
        host.stay_awake_near_deadlines(lambda: [operator.latest])
        yield operator


def _open_sender(stack: ExitStack, host: Host, key: bytes, path: Path, faults: list[SealcastError]) -> Sender:
    """If its file cannot be used, it keeps its transactions only in memory."""
    with _noting(faults, UnusableDatabase, DatabaseUnavailable):
        store = stack.enter_context(open_database(path))
        sender = Sender(host.rpc, key, store, host.policy)
        if not store.hold(sender.role):
            raise BadInput(f"another process is sending from {sender.address} with {path}")
        return sender
    return stack.enter_context(Sender(host.rpc, key, None, host.policy))


def _check_config(host: Host, history: History) -> None:
    config, league = host.config, history.league
    if config.prices.feeds:
        check_price_terms(config, host.rpc, history)
    else:
        check_league(config, league, history.domain.chain_id)
    if config.drand.beacon_key and config.drand.chain_hash != league.terms.beacon.chain_hash:
        raise BadInput(f"league {league.id} was not created with the beacon of {config.drand.beacon_key}")


def _policy(config: LeagueConfig, retry_after: float) -> Policy:
    cache = config.service.data / "cache"
    return Policy(
        config.schedule.cadence, config.keeper.policy, config.alerts.min_balance, cache, retry_after
    )


def _stop_unless_owing(faults: Sequence[SealcastError], history: History | None) -> None:
    if faults and not (history and owed_baselines(history)):
        raise faults[0]


@contextmanager
def _noting(faults: list[SealcastError], *kinds: type[SealcastError]) -> Iterator[None]:
    try:
        yield
    except kinds as error:
        faults.append(error)
