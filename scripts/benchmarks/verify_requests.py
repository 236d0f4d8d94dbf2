"""The HTTP requests that `sealcast verify` makes of a node when its logs are cached.

The baseline is the same command against a node that refuses batches.
"""

import argparse
import os
import tempfile
from dataclasses import replace
from unittest import mock

from sealcast.cli.options.common import add_json, whole_number
from sealcast.cli.render.output import note, print_json, print_table
from sealcast.contracts.arena import opened_round
from tests.support.cli import sealcast
from tests.support.league import played_league
from tests.support.rpc_proxy import RpcProxy

MARKETS = 7


def play(league, count):
    """All the rounds at once, which is quicker to build and the same to verify."""

    def send(calls):
        return [
            receipt
            for start in range(0, len(calls), 100)
            for receipt in league.operator.transact_all(
                [replace(c, gas=1_000_000) for c in calls[start : start + 100]]
            )
        ]

    arena, deadline = league.arena, league.chain.now() + 3600
    listed = [league.markets(MARKETS, deadline + 86_400) for _ in range(count)]
    rounds = [*map(opened_round, send([league.opening(deadline - n, each) for n, each in enumerate(listed)]))]
    league.register("ada")
    send([arena.commit(each.id, [league.sign(each, "ada", [6000] * MARKETS)]) for each in rounds])
    league.chain.travel_to(deadline)
    send([league.posting(each, [5000] * MARKETS) for each in rounds])
    send([league.reporting(market, True) for each in listed for market in each])
    league.chain.travel_to(rounds[0].schedule.end)
    send([arena.resolve(each) for each in rounds])
    league.settle(rounds[0])
    league.publish("ada")


def measure(count):
    with (
        played_league() as league,
        RpcProxy(league.chain.url) as node,
        tempfile.TemporaryDirectory() as cache,
        mock.patch.dict(os.environ, SEALCAST_CACHE=cache),
    ):

        def requests(batch_limit):
            node.batch_limit, node.posts = batch_limit, 0
            result = sealcast("verify", "--rpc", node.url, "--arena", league.arena.address, "--json")
            assert result.json["verified"] and result.json["entries"] == count, result.err
            return node.posts

        play(league, count)
        requests(100)
        return {"rounds": count, "requests": requests(100), "baseline_requests": requests(0)}


def main():
    parser = argparse.ArgumentParser(prog="scripts/bench verify_requests", description=__doc__)
    parser.add_argument("--rounds", type=whole_number(1, 10_000), default=300)
    add_json(parser)
    arguments = parser.parse_args()

    note(f"playing {arguments.rounds:,} rounds of {MARKETS} markets")
    result = measure(arguments.rounds)
    if arguments.json:
        print_json(result)
    else:
        print_table(["figure", "value"], result.items(), left=["figure"])


if __name__ == "__main__":
    main()
