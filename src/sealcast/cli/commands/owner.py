"""What a league's owner does: `operator rotate`, `operator standby` and `league successor`."""

import argparse
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from sealcast.cli.options.common import AddAction
from sealcast.cli.options.operating import add_config, configured_source
from sealcast.cli.options.paying import add_fees
from sealcast.cli.render.output import note, print_json, say
from sealcast.errors import BadInput, SealcastError
from sealcast.league.source import Source

if TYPE_CHECKING:
    from sealcast.chain.sending.sender import Sender
    from sealcast.contracts.desk import Desk
    from sealcast.league.config import LeagueConfig


def add_key_actions(action: AddAction) -> None:
    rotate = _as_owner(action("rotate", _rotate, "replace the operator's key with a new one"))
    rotate.add_argument(
        "--stolen",
        action="store_true",
        help="do not wait for the new key's funds, and drop every standby too",
    )
    standby = _as_owner(action("standby", _standby, "choose the other keys that may operate the league"))
    standby.add_argument(
        "addresses", nargs="*", metavar="ADDRESS", help="all of them; none leaves no standby"
    )


def add_successor_action(action: AddAction) -> None:
    successor = _as_owner(action("successor", _successor, "name the league that takes over from this one"))
    successor.add_argument("successor", metavar="URL", help="of the new league, which must be running")


def _as_owner(parser: argparse.ArgumentParser) -> argparse.ArgumentParser:
    add_config(parser)
    parser.add_argument(
        "--owner", type=Path, metavar="FILE", help="the owner's keystore (default: the config's)"
    )
    add_fees(parser)
    return parser


@contextmanager
def _owning(arguments: argparse.Namespace) -> Iterator[tuple["LeagueConfig", "Desk", "Sender"]]:
    from sealcast.chain.keys import keystore_address, load_account
    from sealcast.chain.sending.sender import Sender
    from sealcast.contracts.desk import Desk
    from sealcast.league.by_hand import own_league

    with configured_source(arguments) as source:
        source.refuse_copy()
        league = own_league(source).refresh().league
        config, arena = source.config, source.arena
        if not (desk := Desk.at(arena.rpc, league.operator)):
            raise BadInput(f"league {league.id} has no owner: it is a plain key's, or a price league")
        keystore = arguments.owner or config.chain.owner_keystore or config.chain.keystore
        # A rotation that stopped after the new key took the Desk over is finished with that key.
        if (
            keystore
            and (waiting := _next_to(keystore)).exists()
            and keystore_address(waiting) == desk.owner()
        ):
            keystore = waiting
        owner = load_account(keystore)
        if owner.address != desk.owner():
            raise BadInput(f"league {league.id} is owned by {desk.owner()}, but this key is {owner.address}")
        with Sender(arena.rpc, bytes(owner.key), None, config.chain.policy) as sender:
            yield config, desk, sender


def _rotate(arguments: argparse.Namespace) -> int:
    """The new key is on disk before the chain knows it, so after any failure the command can be repeated."""
    from sealcast.chain.keys import (
        address_in,
        create_keystore_like,
        load_account,
        move_keystore,
        password_file,
    )
    from sealcast.chain.networks import LOCAL_CHAIN_ID
    from sealcast.chain.sending.sender import Sender
    from sealcast.league.running import runs_here

    with _owning(arguments) as (config, desk, sender):
        if not (keystore := config.chain.keystore):
            raise BadInput("give [chain] keystore: it is the file that this replaces")
        waiting = _next_to(keystore)
        gains_password = password_file(keystore).exists() and sender.rpc.chain_id() != LOCAL_CHAIN_ID
        if gains_password and runs_here(config.service.data):
            raise BadInput(
                "the new key will need a password, which the running league does not have: stop "
                "`sealcast up`, run this again, and start it with that password"
            )
        if not waiting.exists():
            create_keystore_like(sender.rpc.chain_id(), keystore, waiting)
        old, new = address_in(keystore) if keystore.exists() else None, address_in(waiting)
        is_funded = config.chain.local or sender.rpc.balance(new) > 0
        # An operator's key that owns its Desk must hand that over too, or it could take the league back.
        hands_over = sender.address == old
        if not is_funded and (hands_over or not arguments.stolen):
            raise SealcastError(
                f"the new key is {new}: fund it, and run this again. The old key still operates"
            )
        standbys = [] if arguments.stolen else [key for key in desk.allowed_keys() if key not in (old, new)]
        sender.transact(desk.set_keys([new, *standbys]))
        if hands_over:
            sender.transact(desk.offer_to(new))
            with Sender(sender.rpc, bytes(load_account(waiting).key), None, sender.policy) as heir:
                heir.transact(desk.accept())
    retired = keystore.with_suffix(f".{old}.json")
    if old:
        move_keystore(keystore, retired)
    move_keystore(waiting, keystore)
    _show_keys(arguments, new, standbys)
    note("`sealcast up` takes up the new key by itself; restart `sealcast operator run`. Back the key up.")
    if not is_funded:
        note(f"Fund {new} before the next deadline: with no gas it cannot post a baseline.")
    if old and not config.chain.local:
        note(f"The old key, with whatever funds it has left, is in {retired}.")
    return 0


def _next_to(keystore: Path) -> Path:
    return keystore.with_suffix(".next.json")


def _standby(arguments: argparse.Namespace) -> int:
    from sealcast.chain.keys import address_in
    from sealcast.contracts.desk import MAX_KEYS
    from sealcast.protocol.primitives import parse_address

    wanted = dict.fromkeys(parse_address(text, "a standby's address") for text in arguments.addresses)
    if len(wanted) >= MAX_KEYS:
        raise BadInput(f"a league has at most {MAX_KEYS - 1} standbys")
    with _owning(arguments) as (config, desk, sender):
        if not config.chain.keystore:
            raise BadInput("give [chain] keystore: it is the key that stays beside the standbys")
        own = address_in(config.chain.keystore)
        standbys = [address for address in wanted if address != own]
        sender.transact(desk.set_keys([own, *standbys]))
    _show_keys(arguments, own, standbys)
    return 0


def _show_keys(arguments: argparse.Namespace, key: str, standbys: list[str]) -> None:
    if arguments.json:
        print_json({"key": key, "standbys": standbys})
    else:
        say(f"The league is now operated by {key}, with {' and '.join(standbys) or 'nobody'} on standby.")


def _successor(arguments: argparse.Namespace) -> int:
    from sealcast.contracts.desk import MAX_URL_BYTES, Successor
    from sealcast.documents.discovery import split_link

    url = split_link(arguments.successor)[0]
    found = Source(url=url).description
    assert found
    if len(url.encode()) > MAX_URL_BYTES or "@" in url:
        raise BadInput(
            f"a successor's URL goes on chain: at most {MAX_URL_BYTES} bytes, and with no password"
        )
    successor = Successor(found.chain_id, found.arena, found.league_id, url)
    with _owning(arguments) as (_, desk, sender):
        ours = (sender.rpc.chain_id(), desk.arena().lower(), desk.league_id())
        if (found.chain_id, found.arena.lower(), found.league_id) == ours:
            raise BadInput("that is this league: give the URL of the new one")
        sender.transact(desk.name_successor(successor))
    if arguments.json:
        print_json({"successor": asdict(successor)})
        return 0
    say(f"This league's pages now lead to {found.name}, at {url}.")
    say("To link back, give the new league this one's URL as [service] predecessor.")
    say("To open no more rounds here, set [schedule] last_deadline. Keep it running until they are scored.")
    return 0
