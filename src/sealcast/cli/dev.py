"""`sealcast dev`: a whole simulated league on this machine, to build agents against."""

import argparse
import threading
from contextlib import suppress
from dataclasses import asdict

from sealcast import logs
from sealcast.cli import playing, source
from sealcast.cli.options import PORT, add_json, whole_number
from sealcast.cli.output import note, print_json, program, say
from sealcast.errors import BadInput
from sealcast.protocol.types import MAX_MARKETS


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "action",
        nargs="?",
        choices=["next"],
        help="next: play the running league's open round to its end, and open another",
    )
    parser.add_argument(
        "--port", type=PORT, default=0, metavar="N", help="the dashboard's (default: a free one)"
    )
    parser.add_argument("--relayer-port", type=PORT, default=0, metavar="N", help="default: a free one")
    parser.add_argument(
        "--markets",
        type=whole_number(1, MAX_MARKETS),
        default=7,
        metavar="N",
        help="in each round; default: 7",
    )
    playing.add_seed(parser)
    parser.add_argument(
        "--rpc", metavar="URL", help="for next, where several are running (default: the newest)"
    )
    logs.add_logging(parser)
    add_json(parser)


def run(arguments: argparse.Namespace) -> int:
    return _next(arguments) if arguments.action else _stay_up(arguments)


def _stay_up(arguments: argparse.Namespace) -> int:
    from sealcast.service import listen

    if arguments.rpc:
        raise BadInput("--rpc goes with `dev next`: `dev` starts a chain of its own")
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
                    + "".join(f"  {name:10} {value}\n" for name, value in asdict(dev).items())
                    + "\nIn another terminal:\n"
                    f"  {program()} agent init      make an agent for this league\n"
                    f"  {program()} agent rounds    see the open round\n"
                    f"  {program()} dev next        play it to its end, and open another",
                    flush=True,
                )
            threading.Event().wait()
    return 0


def _next(arguments: argparse.Namespace) -> int:
    from sealcast.chain.running_dev import find_dev
    from sealcast.history.verify import verify_league
    from sealcast.protocol.types import EntryState
    from sealcast.sandbox.dev import play_open_round

    if (found := find_dev(arguments.rpc)) is None:
        raise BadInput(
            f"no development league is running{' there' if arguments.rpc else ''}: start `{program()} dev`"
        )
    reader, round_id = play_open_round(*found, note)
    verification = verify_league(reader)
    rounds = verification.history.rounds
    sealed = [e.agent for e in rounds[round_id].entries.values() if e.state is EntryState.COMMITTED]
    extra = {"played_round": round_id, "open_round": max(rounds), "sealed": sealed}
    code = source.print_verified_board(verification, as_json=arguments.json, extra=extra)
    write = note if arguments.json else say
    for agent in sealed:
        write(f"{agent} has no envelope that opens, so it is forfeited in an hour unless it reveals.")
    write(
        f"Round {round_id} is over, and round {max(rounds)} is open. The dashboard is at {found[0].dashboard}"
    )
    return code
