"""`sealcast verify`: recomputes every number from a chain or a bundle."""

import argparse

from sealcast.cli import options, source


def configure(parser: argparse.ArgumentParser) -> None:
    source.add_source(parser)
    options.add_json(parser)


def run(arguments: argparse.Namespace) -> int:
    return source.print_verified_board(source.read_source(arguments), as_json=arguments.json)
