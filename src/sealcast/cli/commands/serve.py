"""`sealcast serve`: the dashboard of a live league, a bundle, a table or paper runs."""

import argparse
import threading
import webbrowser
from contextlib import suppress

from sealcast.cli.options.common import PORT, add_json, add_trusted_proxy, seconds, whole_number
from sealcast.cli.options.dashboard import add_dashboard, note_if_unverified, open_dashboard
from sealcast.cli.render.output import print_json
from sealcast.errors import BadInput
from sealcast.support.budgets import PAGES_PER_SECOND
from sealcast.support.service import LOOPBACK, listen, serving

DEFAULT_PORT = 8000


def configure(parser: argparse.ArgumentParser) -> None:
    add_dashboard(parser)
    parser.add_argument("--host", default=LOOPBACK, help=f"the address to listen on (default: {LOOPBACK})")
    parser.add_argument(
        "--port",
        type=PORT,
        help=f"0 is any free one (default: {DEFAULT_PORT}, or a free one if that is taken)",
    )
    parser.add_argument(
        "--interval",
        type=seconds(1, 86_400),
        default=4,
        metavar="SECONDS",
        help="between looks at a live league (default: 4)",
    )
    parser.add_argument(
        "--rate",
        type=whole_number(1, 1_000_000),
        default=PAGES_PER_SECOND,
        help=f"requests a second from one visitor (default: {PAGES_PER_SECOND})",
    )
    add_trusted_proxy(parser)
    parser.add_argument("--open", action="store_true", help="open the dashboard in a browser")
    add_json(parser)


def run(arguments: argparse.Namespace) -> int:
    from sealcast.web.app import create_app

    try:
        listener = listen(arguments.host, DEFAULT_PORT if arguments.port is None else arguments.port)
    except BadInput:
        if arguments.port is not None:
            raise
        listener = listen(arguments.host)
    with listener:
        dashboard = open_dashboard(arguments, waits_for_node=True)
        note_if_unverified(dashboard)
        app = create_app(dashboard, arguments.interval, arguments.rate)
        with serving(app, listener, arguments.trusted_proxy) as url, suppress(KeyboardInterrupt):
            if arguments.json:
                print_json({"dashboard": url})
            else:
                print(f"The dashboard is at {url} (Ctrl-C stops it).", flush=True)
            if arguments.open:
                webbrowser.open(url)
            threading.Event().wait()
    return 0
