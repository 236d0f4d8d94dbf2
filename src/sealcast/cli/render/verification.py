"""How the result of verifying a league looks in a terminal."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from sealcast.cli.render.boards import paragraph, print_board
from sealcast.cli.render.output import note, print_json, say
from sealcast.cli.render.standings import print_standings
from sealcast.scoring.ranking import DEFAULT_RANKING
from sealcast.support.text import shorten

if TYPE_CHECKING:
    from sealcast.history.findings import Finding, Verification
    from sealcast.history.validity import Counts
    from sealcast.scoring.board import Board

_FINDINGS_SHOWN = 20


def facts_of(verification: "Verification") -> dict[str, Any]:
    """What belongs in the JSON of any command that shows a league's numbers."""
    from sealcast.documents.verification import verification_json

    document = verification_json(verification)
    return {**document, "validity": {key: document["validity"][key] for key in ("grade", "counts")}}


def print_verified_board(
    verification: "Verification",
    *,
    as_json: bool = False,
    extra: Mapping[str, object] | None = None,
    limit: int | None = None,
    ranking: str = DEFAULT_RANKING,
) -> int:
    """Returns the exit code. `extra` joins the JSON, and `limit` shows only the top rows of the table."""
    if as_json:
        print_json({**verified_board_json(verification, ranking), **(extra or {})})
        print_problems(verification, note)
    else:
        if verification.has_history:
            print_heading(verification)
            say()
            if extra and "standings" in extra:  # A team's board says little, and `leaderboard` has it.
                print_standings(extra)
            else:
                print_board(_board_of(verification, ranking), limit)
            say()
        print_outcome(verification)
    return 0 if verification.verified else 1


def verified_board_json(verification: "Verification", ranking: str) -> dict[str, Any]:
    from sealcast.documents.verification import verification_json

    board = _board_of(verification, ranking).to_dict() if verification.has_history else {"agents": []}
    return {**board, **verification_json(verification)}


def _board_of(verification: "Verification", ranking: str) -> "Board":
    from sealcast.history.predictions import league_predictions
    from sealcast.scoring.board import build_board

    return build_board(league_predictions(verification.history), ranking=ranking)


def print_heading(verification: "Verification", write: Callable[[str], None] = say) -> None:
    """Which league this is, and its labels."""
    from sealcast.history.validity import meanings_for

    history = verification.history
    league, domain = history.league, history.domain
    name = shorten(league.terms.name) or "Unnamed"
    write(f"{name}: league {league.id} of {domain.contract} on chain {domain.chain_id}")
    for label in verification.labels:
        write(f"{label.upper()}. {meanings_for(history)[label]}")
    if not verification.verified:
        write("NOT VERIFIED. Do not rely on these numbers.")


def print_outcome(
    verification: "Verification", write: Callable[[str], None] = say, round_id: int | None = None
) -> None:
    """The grade, the notes, whatever went wrong, and last the verdict."""
    from sealcast.history.baselines import baseline_of

    if verification.verified:
        item = baseline_of(verification.history).item
        graded = verification.validity if round_id is None else verification.validity.rounds[round_id]
        _print_grade(graded.grade, graded.counts, item, write)
        if round_id is None and verification.history.rounds:
            _print_oracles(verification, item, write)
    _print_findings("Note", verification.notes, write)
    if verification.bundle and verification.verified:
        signer = verification.bundle["signer"]
        write(
            f"Bundle {verification.bundle['bundle_hash']}, {f'signed by {signer}' if signer else 'unsigned'}."
        )
    if verification.verified and not verification.on_chain:
        paragraph(f"Offline, this shows that {'; '.join(verification.proves)}.", write)
        paragraph(f"It does not prove {'; '.join(verification.does_not_prove)}.", write)
        write("Add --rpc URL to tie the bundle to its chain.")
    if (
        verification.verified
        and verification.history.copies_polygon
        and not verification.history.outcomes_compared
    ):
        write("The outcomes were not compared with Polygon: `verify --polygon-rpc URL` does that.")
    print_problems(verification, write)
    if verification.verified:
        write(verification.verdict)


def print_problems(verification: "Verification", write: Callable[[str], None] = say) -> None:
    """Prints nothing if the league is verified."""
    _print_findings("Failure", verification.failures, write)
    _print_findings("Could not check", verification.unchecked, write)
    if not verification.verified:
        write(verification.verdict)


def _print_grade(grade: str | None, counts: "Counts", item: str, write: Callable[[str], None]) -> None:
    if grade is None:
        write("Validity: no grade until a round has finished.")
        return
    coverage = [] if counts.coverage is None else [f"coverage {counts.coverage:.1%}"]
    flaws = [
        f"{name.replace('_', ' ').replace('market', item)} {count:,} of {of:,}"
        for name, (count, of) in counts.flaws.items()
    ]
    paragraph(f"Validity {grade}: {', '.join(coverage + flaws)}.", write)


def _print_oracles(verification: "Verification", item: str, write: Callable[[str], None]) -> None:
    from sealcast.contracts.resolver import OracleKind
    from sealcast.history.validity import oracle_counts

    counts = oracle_counts(verification.history)
    if verification.history.is_autonomous:
        known, unknown = counts[OracleKind.CHAINLINK], counts[OracleKind.UNKNOWN]
        write(f"Legs by feed: {known:,} Chainlink's or a local stand-in, {unknown:,} unknown.")
        return
    write(
        f"{item.capitalize()}s by oracle: {counts[OracleKind.POLYMARKET]:,} Polymarket's, "
        f"{counts[OracleKind.OPERATOR]:,} the operator's, {counts[OracleKind.UNKNOWN]:,} unknown."
    )


def _print_findings(title: str, findings: Sequence["Finding"], write: Callable[[str], None]) -> None:
    for finding in findings[:_FINDINGS_SHOWN]:
        write(f"{title}: {finding}")
    if len(findings) > _FINDINGS_SHOWN:
        write(f"{title}: and {len(findings) - _FINDINGS_SHOWN:,} more, which --json lists")
