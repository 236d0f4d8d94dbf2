"""How the operator's commands find their league: from league.toml, from flags, or both. Flags win."""

import argparse
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

from sealcast.cli.options.chain import (
    DEFAULT_DEPLOYMENT,
    add_arena,
    deployment_file,
    open_arena,
    usual_league,
)
from sealcast.cli.options.common import add_columns
from sealcast.cli.options.finding import with_running_chain
from sealcast.cli.options.venue import add_polymarket, polymarket_urls
from sealcast.cli.render.output import note
from sealcast.errors import BadInput
from sealcast.support.times import parse_span, time_text

if TYPE_CHECKING:
    from sealcast.contracts.arena import Arena
    from sealcast.history.model import History
    from sealcast.history.reader import LeagueReader
    from sealcast.league.config import LeagueConfig
    from sealcast.operator.round_steps import RoundSteps
    from sealcast.protocol.types import League, LeagueTerms
    from sealcast.venues.archive import Archive
    from sealcast.venues.venue import Venue

DEFAULT_CONFIG = Path("league.toml")
# Each flag, with the section and the key that it overrides.
_FLAGS = {
    "league": ("league", "id"),
    "questions": ("league", "questions"),
    "columns": ("league", "columns"),
    "keystore": ("chain", "keystore"),
    "max_fee": ("chain", "max_fee_gwei"),
    "confirmations": ("chain", "confirmations"),
    "gamma_url": ("polymarket", "gamma_url"),
    "clob_url": ("polymarket", "clob_url"),
    "data": ("service", "data"),
}
_SERVICE_FLAGS = {"drand": ("drand", "urls"), **_FLAGS}


def add_league(parser: argparse.ArgumentParser, *, positional: bool = False) -> None:
    meaning = f"the league's settings (default: {DEFAULT_CONFIG}, if it is there and no --arena is given)"
    if positional:
        parser.add_argument("config", nargs="?", type=Path, metavar="FILE", help=meaning)
    else:
        parser.add_argument("--config", type=Path, metavar="FILE", help=meaning)
    add_arena(parser)


def add_sources(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--questions", type=Path, metavar="FILE", help="your own questions, as CSV or TOML")
    add_columns(parser)
    parser.add_argument(
        "--data",
        type=Path,
        metavar="DIR",
        help="for evidence, rules and priors (default: the config's, or sealcast-out/operator)",
    )
    add_polymarket(parser)


def add_deadline(parser: argparse.ArgumentParser) -> None:
    either = parser.add_mutually_exclusive_group()
    either.add_argument(
        "--deadline", metavar="TIME", help="the commit deadline, such as 2027-01-31T12:00:00Z"
    )
    either.add_argument(
        "--open-for",
        metavar="SPAN",
        help="from now to the deadline, such as 12h (default: as the schedule has it, or 1d)",
    )


def chosen_deadline(
    arguments: argparse.Namespace, config: "LeagueConfig", now: int, history: "History | None" = None
) -> int:
    from sealcast.league.config_values import parse_time
    from sealcast.protocol.rounds import MAX_HORIZON

    cadence = config.schedule.cadence
    taken = {past.round.schedule.commit_deadline for past in history.rounds.values()} if history else set()
    try:
        if arguments.deadline is not None:
            deadline = parse_time(arguments.deadline)
        elif arguments.open_for is not None:
            deadline = now + parse_span(arguments.open_for)
        else:
            # The schedule's own deadline, so that `operator run` does not open that round again.
            due = cadence.due(now) if arguments.config else ()
            deadline = next((each for each in due if each not in taken), now + cadence.lead)
    except ValueError as error:
        raise BadInput(f"{'--open-for' if arguments.deadline is None else '--deadline'} {error}") from None
    if not now < deadline < now + MAX_HORIZON:
        raise BadInput(
            f"the deadline {time_text(deadline)} must be after now, {time_text(now)}, and within ten years"
        )
    return deadline


def read_config(arguments: argparse.Namespace) -> "LeagueConfig":
    """The file's settings, overridden by the flags. It also fills in the flags that were not given."""
    from sealcast.league.config import LeagueConfig, load_config

    if arguments.config is None and not arguments.arena and DEFAULT_CONFIG.exists():
        arguments.config = DEFAULT_CONFIG
    config = load_config(arguments.config) if arguments.config else LeagueConfig()
    for flag, (section, key) in _FLAGS.items():
        if (given := getattr(arguments, flag, None)) is None:
            setattr(arguments, flag, getattr(getattr(config, section), key))
        else:
            config = config.changed(section, **{key: given})
    if not arguments.rpc:
        config = with_running_chain(config)
    arguments.rpc = arguments.rpc or list(config.chain.rpc)
    if arguments.config and not arguments.deployment:
        beside = arguments.config.parent / DEFAULT_DEPLOYMENT
        arguments.deployment = config.chain.deployment or (beside if beside.exists() else None)
        arguments.arena = arguments.arena or config.chain.arena
    config = config.changed("chain", deployment=deployment_file(arguments))
    if getattr(arguments, "checks_questions", False):
        check_questions(config)
    return config


def service_config(arguments: argparse.Namespace) -> "LeagueConfig":
    """For a service that reads no config file: the defaults, with its flags."""
    from sealcast.league.config import LeagueConfig

    config = LeagueConfig()
    for flag, (section, key) in _SERVICE_FLAGS.items():
        if flag != "league" and (given := getattr(arguments, flag, None)) is not None:
            config = config.changed(section, **{key: tuple(given) if isinstance(given, list) else given})
    return config


def refuse_price_league() -> NoReturn:
    raise BadInput(
        "a price league has no operator: its contract writes the questions, and `sealcast up` or "
        "`sealcast keeper` pays for each step"
    )


def check_questions(config: "LeagueConfig") -> None:
    from sealcast.venues.questions import read_questions

    if config.league.questions:
        for assumption in read_questions(config.league.questions, config.league.columns)[1]:
            note(assumption)


@contextmanager
def connected(arguments: argparse.Namespace, config: "LeagueConfig") -> Iterator["Arena"]:
    from sealcast.chain.logs.cache import CacheFolder
    from sealcast.contracts.releases import is_released

    arena = open_arena(arguments)
    # What the running operator has kept serves the commands that are run by hand beside it.
    arena.rpc.log_sources.append(CacheFolder(config.service.data / "cache" / "operator"))
    with arena.rpc:
        wanted, found = config.chain.chain_id, arena.domain.chain_id
        if wanted not in (None, found):
            raise BadInput(f"the config is for chain {wanted}, but the node is on chain {found}")
        if not is_released("Arena", arena.rpc.code(arena.address)):
            raise BadInput(f"the contract at {arena.address} is not a Sealcast arena that this release knows")
        yield arena


def follow_league(arguments: argparse.Namespace, config: "LeagueConfig", arena: "Arena") -> "LeagueReader":
    """For commands that may have no key, so it is looked at only to choose among several leagues."""
    from sealcast.history.reader import LeagueReader
    from sealcast.league.founding import find_league
    from sealcast.support.files import log_cache_dir

    is_by_key = config.league.id is None and config.league.name and not config.is_tied_to_deployment
    if is_by_key and arena.league_count() > 1 and (key := _own_address(config)):
        if reader := find_league(config, arena, key, log_cache_dir()):
            return reader
        raise BadInput(f"{key} has no league named {config.league.name!r} on this arena")
    return LeagueReader(
        arena.rpc, arena.address, config.league.id or usual_league(arguments, arena), log_cache_dir()
    )


@contextmanager
def open_steps(
    arguments: argparse.Namespace,
    config: "LeagueConfig",
    arena: "Arena",
    league: "League",
) -> Iterator["RoundSteps"]:
    from sealcast.league.terms import check_league
    from sealcast.operator.round_steps import RoundSteps
    from sealcast.venues.archive import Archive

    if arguments.config:
        check_league(config, league, arena.domain.chain_id)
    rule, data = config.selection.rule_in(league.terms.rules), config.service.data
    archive = Archive(data / "archive")
    with closing(
        _open_venue(arguments, config, arena, league.terms.timing.baseline_window, archive)
    ) as venue:
        yield RoundSteps(arena, league, venue, archive, rule=rule, data=data)


def new_terms(arguments: argparse.Namespace, config: "LeagueConfig", arena: "Arena") -> "LeagueTerms":
    from sealcast.league.founding import deployment_of
    from sealcast.league.terms import terms_of

    deployment = deployment_of(config, arena)
    with closing(_open_venue(arguments, config, arena, config.league.baseline_window, None)) as venue:
        venue.check_usable()
    return terms_of(config, arena, deployment)


def _open_venue(
    arguments: argparse.Namespace,
    config: "LeagueConfig",
    arena: "Arena",
    baseline_window: int,
    archive: "Archive | None",
) -> "Venue":
    from sealcast.operator.round_steps import price_timeout
    from sealcast.venues.mixed import open_venue
    from sealcast.venues.polymarket.api import polymarket_for

    if config.league.questions:
        return open_venue(None, archive, config.league.questions, config.league.columns)
    timeout = price_timeout(baseline_window)
    return open_venue(polymarket_for(arena.domain.chain_id, *polymarket_urls(arguments), timeout), archive)


def _own_address(config: "LeagueConfig") -> str | None:
    """A keystore shows its address, so that looking at a league takes no password."""
    from sealcast.chain.keys import has_key_in_environment, keystore_address, load_account

    if config.chain.keystore is None:
        return load_account().address if has_key_in_environment() else None
    return keystore_address(config.chain.keystore) or load_account(config.chain.keystore).address
