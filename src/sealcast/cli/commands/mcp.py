"""`sealcast mcp`: serves the agent's tools on stdio."""

import argparse
from functools import partial

from sealcast.cli.options.agent import add_connection, connect
from sealcast.errors import BadInput


def configure(parser: argparse.ArgumentParser) -> None:
    add_connection(parser)


def run(arguments: argparse.Namespace) -> int:
    try:
        from sealcast.agents.mcp import build_server
    except ModuleNotFoundError as error:
        if not str(error.name).startswith("mcp"):
            raise
        raise BadInput("the MCP server needs an extra: in the clone, run pip install '.[mcp]'") from None
    from sealcast.agents.paper_account import PaperAccount

    url = arguments.relayer[0] if arguments.relayer else None
    paper = partial(PaperAccount, url, home=arguments.home, keystore=arguments.keystore)
    build_server(lambda: connect(arguments), paper).run("stdio")
    return 0
