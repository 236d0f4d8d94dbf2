"""`--standings`, and the standings of a source."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sealcast.cli.options.common import ID
from sealcast.cli.render.output import note
from sealcast.errors import BadInput
from sealcast.league.source import Source

if TYPE_CHECKING:
    from sealcast.history.findings import Verification

NO_ARCHIVE = (
    "this league's standings need its signed notices: name it by its URL or its folder, or give --archive"
)


def add_standings(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--standings",
        action="store_true",
        help="compare the forecasters with each other and with their crowd",
    )
    parser.add_argument("--season", type=ID, metavar="N", help="of a team's standings (default: the latest)")


def table_standings(path: Path, arguments: argparse.Namespace) -> dict[str, Any]:
    from sealcast.scoring.forecasts import read_forecasts
    from sealcast.scoring.standings import standings_of, tally_of
    from sealcast.scoring.table_answers import table_answers
    from sealcast.support.shapes import as_json

    if arguments.season:
        raise BadInput(f"{path} is a table, which has no seasons")
    forecasts = read_forecasts(path, encoding=arguments.encoding, columns=arguments.columns)
    for line in forecasts.notes:
        note(line)
    if forecasts.as_of:
        note(f"{path} has no members, early outcomes or notices: for a team's own standings, use its bundle")
    labels = {"labels": forecasts.league_labels} if forecasts.league_labels else {}
    return as_json(standings_of(tally_of(table_answers(forecasts)))) | labels


def verified_with_annex(source: Source) -> "Verification":
    """The league, with the reports and the archive's documents that a bundle of it would carry."""
    from sealcast.history.verify.annex_checks import needs_archive, with_annex

    verification = source.verify()
    if source.file or not verification.has_history:
        return verification
    if needs_archive(verification.history, source.archive):
        raise BadInput(NO_ARCHIVE)
    return with_annex(verification, source.rpc, source.archive)


def league_standings(verification: "Verification", season: int | None = None) -> dict[str, Any] | None:
    """None if its annex could not be read, or its notices are not sound. Its findings then say why."""
    from sealcast.history.standings import LeagueStandings
    from sealcast.history.verify.annex_checks import notices_in
    from sealcast.support.shapes import as_json

    if (annex := verification.annex) is None or not verification.has_history:
        return None
    try:
        notices = notices_in(annex, verification.history)
    except BadInput:
        return None
    return as_json(LeagueStandings(verification.history, annex.reports, notices).season(season))
