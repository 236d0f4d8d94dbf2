"""Flags that mean the same in every command."""

import argparse
import ipaddress
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from sealcast.support.times import parse_span

# From an action's name, its function and its summary, to its parser.
AddAction = Callable[[str, Callable[..., object], str], argparse.ArgumentParser]


def add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print one JSON document")


def add_keystore(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--keystore", type=Path, metavar="FILE", help="encrypted key (default: $SEALCAST_PRIVATE_KEY)"
    )


def add_trusted_proxy(parser: argparse._ActionsContainer) -> None:
    parser.add_argument(
        "--trusted-proxy",
        type=_network,
        action="append",
        metavar="IP",
        help="a proxy whose X-Forwarded-For names the client",
    )


def _network(text: str) -> str:
    try:
        return str(ipaddress.ip_network(text))
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not an IP address or network") from None


def add_columns(parser: argparse.ArgumentParser) -> None:
    """For a command that reads a table. Pass `arguments.columns` to `read_table` as its `renames`."""
    parser.add_argument(
        "--columns",
        action=_AddRenames,
        metavar="OURS=THEIRS,...",
        help="your table's headers for columns that are not recognized",
    )


class _AddRenames(argparse.Action):
    def __call__(self, parser: Any, namespace: argparse.Namespace, values: Any, flag: Any = None) -> None:
        from sealcast.tables.headers import parse_renames

        try:
            namespace.columns = (namespace.columns or {}) | parse_renames(values)
        except ValueError as error:
            raise argparse.ArgumentError(self, str(error)) from None


def add_actions(parser: argparse.ArgumentParser) -> AddAction:
    """Returns a function that adds a subcommand. Each gets --json, and sets `arguments.action`."""
    actions = parser.add_subparsers(title="actions", metavar="ACTION", required=True)

    def add(name: str, action: Callable[..., object], summary: str) -> argparse.ArgumentParser:
        command = actions.add_parser(name, help=summary, description=summary[0].upper() + summary[1:] + ".")
        command.set_defaults(action=action)
        add_json(command)
        return command

    return add


def whole_number(lowest: int, highest: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        with suppress(ValueError):
            if lowest <= (value := int(text)) <= highest:
                return value
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from {lowest:,} to {highest:,}")

    return parse


def number(lowest: float, highest: float) -> Callable[[str], float]:
    def parse(text: str) -> float:
        with suppress(ValueError):
            if lowest <= (value := float(text)) <= highest:
                return value
        raise argparse.ArgumentTypeError(f"{text!r} is not a number from {lowest:g} to {highest:,.0f}")

    return parse


def seconds(lowest: int, highest: int) -> Callable[[str], int]:
    """Whole seconds, or a span as league.toml writes one."""

    def parse(text: str) -> int:
        with suppress(ValueError):
            if lowest <= (value := int(text) if text.isdecimal() else parse_span(text)) <= highest:
                return value
        raise argparse.ArgumentTypeError(
            f"{text!r} is not from {lowest:,} to {highest:,} seconds; write it like 90, 15m or 7d"
        )

    return parse


PORT = whole_number(0, 65_535)
# A league's or a round's number.
ID = whole_number(1, 2**40)
