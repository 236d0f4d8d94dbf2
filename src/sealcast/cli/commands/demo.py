"""`sealcast demo`: a simulated league, from the first signature to a verified board."""

import argparse

from sealcast.cli.options.common import whole_number
from sealcast.cli.render.local_league import (
    Show,
    add_output,
    fewer_collections,
    play_and_show,
    prepare_folder,
)
from sealcast.protocol.types import MAX_MARKETS


def configure(parser: argparse.ArgumentParser) -> None:
    for flag, highest, default, about in (
        ("--rounds", 2000, 50, ""),
        ("--markets", MAX_MARKETS, 7, "in each round; "),
        ("--agents", 5000, 9, "the three built-ins included; "),
    ):
        kind = whole_number(1, highest)
        parser.add_argument(flag, type=kind, default=default, metavar="N", help=f"{about}default: {default}")
    add_output(parser, "demo")


@fewer_collections()
def run(arguments: argparse.Namespace) -> int:
    from sealcast.sandbox.demo_script import HIDER, alpha_if_revealed, demo_script

    script = demo_script(arguments.rounds, arguments.markets, arguments.agents, arguments.seed)
    prepare_folder(arguments.out)
    facts: dict[str, object] = {"seed": arguments.seed}
    remarks = []
    if any(agent.name == HIDER for agent in script.agents):
        facts["hider_alpha_if_revealed"] = alpha = alpha_if_revealed(script, HIDER)
        remarks.append(
            f"{HIDER} reveals only the rounds that it won. Revealing all would have scored {alpha:+.4f}."
        )
    return play_and_show(arguments, Show(script, facts, remarks))
