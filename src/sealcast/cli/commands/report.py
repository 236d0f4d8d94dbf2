"""`sealcast report`: the dashboard as a static site."""

import argparse
from contextlib import closing
from pathlib import Path

from sealcast.cli.options.common import add_json, whole_number
from sealcast.cli.options.dashboard import add_dashboard, note_if_unverified, open_dashboard
from sealcast.cli.render.output import note, print_json, say
from sealcast.support.text import count_of

DEFAULT_OUT = Path("sealcast-out/site")
DEFAULT_TOP = 100


def configure(parser: argparse.ArgumentParser) -> None:
    add_dashboard(parser)
    parser.add_argument(
        "--out",
        type=Path,
        default=DEFAULT_OUT,
        metavar="DIR",
        help=f"an empty folder, or an earlier site (default: {DEFAULT_OUT})",
    )
    parser.add_argument(
        "--top",
        type=whole_number(1, 10**9),
        default=DEFAULT_TOP,
        metavar="N",
        help=f"how many agents get pages of their own; the board lists all (default: {DEFAULT_TOP})",
    )
    add_json(parser)


def run(arguments: argparse.Namespace) -> int:
    from sealcast.web.site import Site

    with closing(open_dashboard(arguments)) as dashboard:
        if dashboard.is_live:
            dashboard.refresh()
        site = Site(dashboard, arguments.out, arguments.top)
        index = site.write(note).resolve()
    note_if_unverified(dashboard)
    if site.agents_left_out:
        note(f"{count_of(site.agents_left_out, 'agent')} past the top have no pages of their own; see --top.")
    verified = (dashboard.state().check or {}).get("verified")
    if arguments.json:
        print_json({"index": str(index), "pages": site.pages, "verified": verified})
    else:
        say(f"Wrote {count_of(site.pages, 'page')}. Open {index.as_uri()}")
    return 1 if verified is False else 0
