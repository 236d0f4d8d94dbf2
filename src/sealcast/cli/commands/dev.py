"""`sealcast dev`: a whole simulated league on this machine, to build agents against."""

import argparse
import threading
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict

from sealcast.cli.options.common import PORT, add_json, whole_number
from sealcast.cli.options.scoring import add_ranking
from sealcast.cli.render.local_league import add_seed
from sealcast.cli.render.output import note, print_json, program, say
from sealcast.cli.render.verification import print_verified_board
from sealcast.errors import BadInput, SealcastError
from sealcast.protocol.types import MAX_MARKETS
from sealcast.support import logs


def configure(parser: argparse.ArgumentParser) -> None:
    _add_port(parser, "--port", 0, "the dashboard's")
    _add_port(parser, "--relayer-port", 0, "the relayer's")
    parser.add_argument(
        "--markets",
        type=whole_number(1, MAX_MARKETS),
        default=7,
        metavar="N",
        help="in each round; default: 7",
    )
    add_seed(parser)
    logs.add_logging(parser, "warning")
    add_json(parser)
    parser.set_defaults(action=_stay_up)
    actions = parser.add_subparsers(title="or instead", metavar="ACTION")

    next_ = actions.add_parser(
        "next", help="play the running league's open round to its end, and open another"
    )
    next_.add_argument("--rpc", metavar="URL", help="where several are running (default: the newest)")
    add_ranking(next_)
    add_json(next_)
    next_.set_defaults(action=_next)

    chain = actions.add_parser(
        "chain", help="run only an empty chain and a beacon, to rehearse as an operator"
    )
    chain.add_argument("--fund", action="append", default=[], metavar="ADDRESS", help="may be repeated")
    _add_port(chain, "--port", 8545, "the chain's")
    _add_port(chain, "--beacon-port", 8546, "the beacon's")
    add_json(chain)
    chain.set_defaults(action=_chain)


def run(arguments: argparse.Namespace) -> int:
    code: int = arguments.action(arguments)
    return code


def _add_port(parser: argparse.ArgumentParser, flag: str, default: int, whose: str) -> None:
    about = f"{whose} (default: {default or 'a free one'})"
    parser.add_argument(flag, type=PORT, default=default, metavar="N", help=about)


def _chain(arguments: argparse.Namespace) -> int:
    from sealcast.protocol.primitives import parse_address
    from sealcast.sandbox.dev import bare_chain
    from sealcast.support.service import listen

    funded = [parse_address(text, "--fund") for text in arguments.fund]
    listen(port=arguments.port).close()
    with (
        listen(port=arguments.beacon_port) as beacon,
        bare_chain(arguments.port, beacon, funded) as where,
        suppress(KeyboardInterrupt),
    ):
        if arguments.json:
            print_json(where)
        else:
            print(f"An empty local chain and a simulated beacon are running.\n\n{_listed(where)}", flush=True)
        threading.Event().wait()
    return 0


def _listed(where: Mapping[str, object]) -> str:
    return "".join(f"  {name:12} {value}\n" for name, value in where.items())


def _stay_up(arguments: argparse.Namespace) -> int:
    from sealcast.support.service import listen

    with listen(port=arguments.relayer_port) as relayer, listen(port=arguments.port) as dashboard:
        from sealcast.sandbox.dev import dev_league

        note("Starting a simulated league on a local chain")
        logs.start_logging(arguments)
        with (
            dev_league(arguments.markets, arguments.seed, relayer, dashboard) as dev,
            suppress(KeyboardInterrupt),
        ):
            if arguments.json:
                print_json(asdict(dev))
            else:
                print(
                    "A simulated league is running. Ctrl-C stops it and forgets everything.\n\n"
                    + _listed(asdict(dev))
                    + "\nIn another terminal:\n"
                    f"  {program()} agent init      make an agent for this league\n"
                    f"  {program()} agent rounds    see the open round\n"
                    f"  {program()} dev next        play it to its end, and open another",
                    flush=True,
                )
            threading.Event().wait()
    return 0


def _next(arguments: argparse.Namespace) -> int:
    from sealcast.agents.entry.running_dev import find_dev
    from sealcast.chain.rpc import Rpc
    from sealcast.history.reader import LeagueReader
    from sealcast.history.verify import verify_league
    from sealcast.protocol.types import EntryState

    if (found := find_dev(arguments.rpc)) is None:
        raise BadInput(
            f"no development league is running{' there' if arguments.rpc else ''} with this SEALCAST_HOME: "
            f"start `{program()} dev`"
        )
    dev, next_url = found
    note("Moving the clock through the open round: its baseline, its outcomes and its scores")
    round_id = _play(next_url)
    with Rpc(dev.rpc) as rpc:
        verification = verify_league(LeagueReader(rpc, dev.arena, dev.league_id))
    rounds = verification.history.rounds
    sealed = [e.agent for e in rounds[round_id].entries.values() if e.state is EntryState.COMMITTED]
    extra = {"played_round": round_id, "open_round": max(rounds), "sealed": sealed}
    code = print_verified_board(verification, as_json=arguments.json, extra=extra, ranking=arguments.ranking)
    write = note if arguments.json else say
    for agent in sealed:
        write(f"{agent} has no envelope that opens, so it is forfeited in an hour unless it reveals.")
    write(f"Round {round_id} is over, and round {max(rounds)} is open. The dashboard is at {dev.dashboard}")
    return code


def _play(next_url: str) -> int:
    import httpx

    try:
        reply = httpx.post(next_url, timeout=None, trust_env=False).raise_for_status().json()
    except httpx.HTTPError:
        raise SealcastError("the development league does not answer: look at its terminal") from None
    if "problem" in reply:
        raise SealcastError(reply["problem"])
    return int(reply["round"])
