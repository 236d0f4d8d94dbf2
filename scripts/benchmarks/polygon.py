"""A league behind a node with Polygon's fees and limits. It fails if a round is void or an entry is lost."""

import argparse
import sys
import tempfile
import time
from pathlib import Path

from sealcast.cli.options.common import add_json, whole_number
from sealcast.cli.render.output import note, print_json, print_table
from tests.support.polygon_league import run_league


def main():
    parser = argparse.ArgumentParser(prog="scripts/bench polygon", description=__doc__)
    parser.add_argument("--rounds", type=whole_number(2, 100), default=20)
    parser.add_argument("--agents", type=whole_number(1, 10_000), default=300)
    add_json(parser)
    arguments = parser.parse_args()

    note(f"playing {arguments.rounds} rounds with {arguments.agents:,} agents")
    started = time.monotonic()
    with tempfile.TemporaryDirectory() as folder:
        result = run_league(arguments.rounds, arguments.agents, Path(folder))
    result["seconds"] = round(time.monotonic() - started)
    if arguments.json:
        print_json(result)
    else:
        print_table(["figure", "value"], result.items(), left=["figure"])
    is_verified = result["verify_with_the_relayer_s_logs"] == "verified"
    return 0 if is_verified and not result["void_rounds"] and not result["lost_entries"] else 1


if __name__ == "__main__":
    sys.exit(main())
