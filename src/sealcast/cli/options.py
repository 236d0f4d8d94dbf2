"""Flags that mean the same in every command."""

import argparse
from collections.abc import Callable
from pathlib import Path


def add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print one JSON document")


def add_keystore(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--keystore", type=Path, metavar="FILE", help="encrypted key (default: $SEALCAST_PRIVATE_KEY)"
    )


def whole_number(lowest: int, highest: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        try:
            if lowest <= (number := int(text)) <= highest:
                return number
        except ValueError:
            pass
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from {lowest:,} to {highest:,}")

    return parse
