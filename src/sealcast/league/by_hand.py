"""What an operator's commands work with: their own league, its terms, and the steps of its rounds."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

from sealcast.chain.keys import address_in, has_key_in_environment, load_account
from sealcast.contracts.arena import Arena
from sealcast.contracts.releases import is_released
from sealcast.errors import BadInput
from sealcast.history.reader import LeagueReader
from sealcast.league.config import LeagueConfig
from sealcast.league.founding import deployment_of, find_league
from sealcast.league.source import Source
from sealcast.league.terms import check_league, terms_of
from sealcast.league.venues import venue_of
from sealcast.operator.round_steps import RoundSteps
from sealcast.protocol.types import League, LeagueTerms
from sealcast.venues.archive import Archive
from sealcast.venues.mixed import open_venue
from sealcast.venues.venue import Venue


def released_arena(source: Source) -> Arena:
    """A reader reports an unknown arena as a failure, but an operator must send it nothing."""
    arena = source.arena
    if not is_released("Arena", arena.rpc.code(arena.address)):
        raise BadInput(f"the contract at {arena.address} is not a Sealcast arena that this release knows")
    return arena


def own_league(source: Source) -> LeagueReader:
    """For commands that may have no key, so it is looked at only to choose among several leagues."""
    config, arena = source.config, released_arena(source)
    is_by_key = config.league.id is None and config.league.name and not config.is_tied_to_deployment
    if is_by_key and arena.league_count() > 1 and (key := own_address(config)):
        if reader := find_league(config, arena, key, source.log_cache):
            return reader
        raise BadInput(f"{key} has no league named {config.league.name!r} on this arena")
    return source.reader


@contextmanager
def open_steps(source: Source, league: League) -> Iterator[RoundSteps]:
    config, arena = source.config, source.arena
    if source.config_file:
        check_league(config, league, arena.domain.chain_id)
    rule, data = config.selection.rule_in(league.terms.rules), config.service.data
    archive = Archive(data / "archive")
    with closing(_open_venue(config, arena, league.terms.timing.baseline_window, archive)) as venue:
        yield RoundSteps(arena, league, venue, archive, rule=rule, data=data)


def new_terms(config: LeagueConfig, arena: Arena) -> LeagueTerms:
    deployment = deployment_of(config, arena)
    with closing(_open_venue(config, arena, config.league.baseline_window, None)) as venue:
        venue.check_usable()
    return terms_of(config, arena, deployment)


def _open_venue(config: LeagueConfig, arena: Arena, baseline_window: int, archive: Archive | None) -> Venue:
    if config.league.questions:
        return open_venue(None, archive, config.league.questions, config.league.columns)
    return venue_of(config, arena.domain.chain_id, baseline_window, archive)


def own_address(config: LeagueConfig) -> str | None:
    """A keystore shows its address, so that looking at a league takes no password."""
    if config.chain.keystore is None:
        return load_account().address if has_key_in_environment() else None
    return address_in(config.chain.keystore)
