"""`sealcast init`: writes a league's folder, for `sealcast up` to run."""

import argparse
import shlex
from dataclasses import replace
from pathlib import Path

from sealcast.cli.options.common import add_json, seconds
from sealcast.cli.render.output import print_json, program, say
from sealcast.errors import BadInput
from sealcast.league import CONFIG
from sealcast.support.times import DAY, HOUR

# POL for each key: enough for the first start, and for a few weeks of a small daily league.
_FUNDS = {"polygon": {"operator": 20, "relayer": 10}, "amoy": {"operator": 2, "relayer": 1}, "local": {}}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR")
    parser.add_argument(
        "--chain",
        choices=("local", "amoy", "polygon"),
        default="local",
        help="local is a chain of the league's own, which needs no money and no node (default: local)",
    )
    parser.add_argument("--name", help="the league's (default: the folder's)")
    parser.add_argument(
        "--every",
        type=seconds(60, 365 * DAY),
        metavar="SPAN",
        help="between rounds; try 5m to see a whole round in minutes (default: 1d; --team, 7d; prices, 1h)",
    )
    parser.add_argument(
        "--team", action="store_true", help="a private, weekly tournament on its own chain, with standings"
    )
    parser.add_argument(
        "--markets",
        choices=("polymarket",),
        help="ask Polymarket's live questions; on the league's own chain that is free, and witnessed",
    )
    parser.add_argument(
        "--witness", action="store_true", help="have outside authorities timestamp the league's own chain"
    )
    parser.add_argument("--members-only", action="store_true", help="only those whom you invite can enter")
    parser.add_argument(
        "--price-league", action="store_true", help="a league with nobody in charge, on Chainlink's prices"
    )
    add_json(parser)


def run(arguments: argparse.Namespace) -> int:
    from sealcast.chain.keys import choose_password
    from sealcast.league.config_values import parse_line
    from sealcast.league.folder import Wishes, check_unused, write_folder

    folder, chain = arguments.folder, arguments.chain
    wanted = (folder.resolve().name or "League") if arguments.name is None else arguments.name
    name = parse_line(wanted, "a league's name")
    if arguments.team and (arguments.price_league or chain != "local"):
        raise BadInput("a team asks its own questions on its own chain: leave out --chain and --price-league")
    every = arguments.every or (7 * DAY if arguments.team else HOUR if arguments.price_league else DAY)
    if arguments.price_league and every < HOUR:
        raise BadInput("a price league's rounds are at least an hour apart")
    wishes = Wishes(
        name, chain, every, arguments.members_only or arguments.team, arguments.price_league, arguments.team
    )
    if arguments.markets and (arguments.team or arguments.price_league or chain == "amoy"):
        raise BadInput("--markets polymarket goes with neither --team, --price-league nor --chain amoy")
    if arguments.witness and (arguments.price_league or chain != "local"):
        raise BadInput("--witness is for a league on its own chain: leave out --chain and --price-league")
    copies = bool(arguments.markets) and chain == "local"
    wishes = replace(wishes, witnessed=arguments.witness or copies, copies_polygon=copies)
    check_unused(folder)
    password = choose_password() if chain != "local" else None
    addresses = write_folder(folder, wishes, password)
    funds = [{"role": role, "address": addresses[role], "amount": pol} for role, pol in _FUNDS[chain].items()]
    if arguments.json:
        print_json({"folder": str(folder), "chain": chain, "addresses": addresses, "fund": funds})
        return 0
    say(f"Wrote {folder}:")
    say(f"  {CONFIG:15}its settings; some are fixed by the first start, so read it first")
    if wishes.team:
        say("  questions.csv  its questions, which the organiser's pages write and you can edit too")
    elif wishes.has_own_questions:
        say("  questions.csv  example questions, to replace with your own")
    protection = "encrypted with your password" if password else "with their passwords beside them"
    say(f"  keys/          its keys, {protection}; keep them private, and back them up")
    say()
    if funds:
        say(f"Fund these on {chain}, and set SEALCAST_RPC to the URL of a node:")
        for each in funds:
            say(f"  {each['address']}  {each['amount']} POL, for the {each['role']}")
        if "owner" in addresses:
            say(f"The owner, {addresses['owner']}, needs 0.1 POL only when it changes a key.")
    else:
        say("There is nothing to fund: the league runs on a chain of its own.")
    if wishes.witnessed:
        say("Keep it running through each deadline: a round that it sleeps through is not witnessed.")
    say(f"Next: `{program()} up {shlex.quote(str(folder))}`")
    return 0
