"""The long fault run. It fails if a commit or a draft is lost, is sent twice, or has the wrong status."""

import argparse
import sys
import tempfile
import time
from pathlib import Path

from sealcast.cli.options.common import add_json, whole_number
from sealcast.cli.render.output import note, print_json, print_table
from tests.support.faults import run_faults


def main():
    parser = argparse.ArgumentParser(prog="scripts/bench faults", description=__doc__)
    parser.add_argument("--faults", type=whole_number(1, 10_000), default=240)
    parser.add_argument("--seed", type=whole_number(0, 2**64), default=1)
    add_json(parser)
    arguments = parser.parse_args()

    note(f"injecting {arguments.faults:,} faults, at about two seconds each")
    started = time.monotonic()
    with tempfile.TemporaryDirectory() as folder:
        result = run_faults(arguments.faults, arguments.seed, Path(folder))
    result["seconds"] = round(time.monotonic() - started)
    if arguments.json:
        print_json(result)
    else:
        kinds = sorted(result.pop("kinds").items())
        print_table(["figure", "value"], [*kinds, *result.items()], left=["figure"])
    return int(any(result[fault] for fault in ("lost", "drafts_lost", "sent_twice", "wrong_status")))


if __name__ == "__main__":
    sys.exit(main())
