"""`sealcast power`: how many predictions it takes to show an edge."""

import argparse

from sealcast.cli.options.common import add_json, whole_number
from sealcast.cli.options.scoring import add_ranking
from sealcast.cli.render.output import print_json, say
from sealcast.scoring.power import Assumptions, sample_size
from sealcast.scoring.ranking import Ranking
from sealcast.support.text import count_of


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--alpha", type=float, required=True, metavar="X", help="the true edge, such as 0.02")
    for name, kind, meaning in (
        ("level", float, "the single test's chance of a false alarm"),
        ("power", float, "the chance of finding a true edge"),
        ("probability", float, "the markets' true chance of YES; 0.5 is the worst case"),
        ("distance", float, "how far forecasts typically lie from the price"),
        ("markets", whole_number(1, 1_000_000), "markets in a round"),
        ("agents", whole_number(1, 1_000_000_000), "agents who enter in the same round"),
        ("earlier", whole_number(0, 1_000_000_000), "agents who entered the league before them"),
    ):
        default = getattr(Assumptions, name)
        metavar = "X" if kind is float else "N"
        parser.add_argument(
            f"--{name}", type=kind, default=default, metavar=metavar, help=f"{meaning} (default: {default})"
        )
    parser.add_argument("--two-sided", action="store_true", help="make the single test two-sided")
    add_ranking(parser)
    add_json(parser)


def run(arguments: argparse.Namespace) -> int:
    assumed = Assumptions(**{name: getattr(arguments, name) for name in Assumptions.__annotations__})
    result = sample_size(arguments.alpha, assumed)
    if arguments.json:
        print_json(result)
        return 0

    def size(needed: dict[str, int]) -> str:
        rounds = count_of(needed["rounds"], "round")
        return f"{count_of(needed['predictions'], 'prediction')}, {rounds} of {assumed.markets:,}"

    say(f"To show an edge of {result['alpha']:g} takes:")
    say(f"  {size(result)}, for one test at a size fixed beforehand")
    say(f"  {size(result['board_interval'])}, for the board's interval, which allows any number of looks")
    say(f"  {size(result['beats_market'])}, to be marked as beating the market")
    say()
    say("Assuming independent markets, and:")
    sides = "two-sided" if assumed.two_sided else "one-sided (see --two-sided)"
    say(f"  --power {assumed.power:g}: the chance of showing the edge by then")
    say(f"  --level {assumed.level:g}: the single test's chance of a false alarm, {sides}")
    say(f"  --probability {assumed.probability:g}: the markets' true chance of YES")
    say(f"  --distance {assumed.distance:g}: how far forecasts lie from the price")
    say(f"  --markets {assumed.markets}: markets in a round")
    rivals = "" if Ranking.named(assumed.ranking).settings.judges_alone else ", and no other with an edge"
    say(f"  --agents {assumed.agents}: agents who enter in the same round{rivals}")
    say(f"  --earlier {assumed.earlier}: agents who entered the league before them")
    say(f"  --ranking {assumed.ranking}: the ranking contract")
    say(f"Such an edge needs prices that are wrong by at least {result['least_mispricing']:.2g} (RMS).")
    return 0
