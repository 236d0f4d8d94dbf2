"""`sealcast.score` and `sealcast.study`, for scripts and notebooks."""

import importlib
import os
import warnings
from collections.abc import Mapping, Sequence
from datetime import date
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sealcast.errors import SealcastError
from sealcast.scoring.board import build_board
from sealcast.scoring.ranking import DEFAULT_RANKING
from sealcast.studies import files, writeup
from sealcast.studies.analysis import Analysis
from sealcast.studies.datasets import Dataset, open_dataset
from sealcast.studies.design import Design, cutoff
from sealcast.tables.frames import library_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def score(
    data: Any,
    *,
    window: str = "all",
    category: str | None = None,
    ranking: str = DEFAULT_RANKING.value,
    columns: Mapping[str, str] | None = None,
    encoding: str | None = None,
) -> Any:
    """The board of `sealcast score`, with a row for each agent.

    `data` is the path of a table, a bundle or a league's folder, a league's URL, a list of dictionaries, or a
    pandas or polars frame. A polars frame gives one back. Anything else gives a pandas frame, or a list of
    dictionaries without pandas.
    """
    with open_dataset(data, window != "all", columns, encoding, with_texts=False) as source:
        _warn_of_notes(source)
    rows = build_board(source.table, window, category, ranking).csv_rows()
    return _frame(
        [row | {"labels": " ".join(source.labels)} for row in rows] if source.labels else rows,
        library_of(data),
    )


def study(
    data: Any,
    *,
    since: str | date | None = None,
    category: str | None = None,
    agents: Sequence[str] = (),
    answered_only: bool = False,
    cluster: str = "round",
    period: str | None = None,
    columns: Mapping[str, str] | None = None,
    encoding: str | None = None,
) -> "Study":
    """What `sealcast study` computes. `data` is as for `score`, and the keywords are the command's flags."""
    chosen = [agents] if isinstance(agents, str) else list(agents)
    design = Design(cutoff(since), category, chosen, answered_only, cluster, period)
    with open_dataset(data, since is not None, columns, encoding, with_texts=True) as source:
        _warn_of_notes(source)
        return Study(Analysis(source, design), library_of(data))


class Study:
    """Its tables are frames, of the kind that `score` gives."""

    def __init__(self, analysis: Analysis, library: str | None) -> None:
        self._analysis = analysis
        self.agents = _frame(analysis.agents, library)
        self.pairs = _frame(analysis.pairs, library)
        self.categories = _frame(analysis.categories, library)
        self.dates = _frame(analysis.dates, library)
        self.misses = _frame(analysis.misses, library)
        self.recalibration = _frame(analysis.recalibration, library)
        self.method = writeup.method(analysis)
        self.warnings = analysis.warnings

    def figures(self) -> dict[str, "Figure"]:
        """Matplotlib figures: intervals, calibration, cumulative and pairs."""
        if not files.can_draw():
            raise SealcastError(files.FIGURES_NEED)
        from sealcast.studies.figures import draw

        return draw(self._analysis)

    def write(self, folder: str | os.PathLike[str]) -> list[Path]:
        """Writes what `--out` does."""
        if not files.can_draw():
            warnings.warn(files.FIGURES_NEED, stacklevel=2)
        return files.write_study(self._analysis, Path(folder))

    def __repr__(self) -> str:
        return "\n".join([*(sheet.as_markdown() for sheet in self._main_sheets()), *self.warnings])

    def _repr_html_(self) -> str:
        tables = "".join(sheet.as_html() for sheet in self._main_sheets())
        return tables + "".join(f"<p>{writeup.html_text(text)}</p>" for text in (*self.warnings, self.method))

    def _main_sheets(self) -> list[writeup.Sheet]:
        sheets = writeup.sheets(self._analysis)
        return [sheets[name] for name in ("agents", "pairs") if sheets[name].rows]


def _warn_of_notes(source: Dataset) -> None:
    for note in source.notes:
        warnings.warn(note, stacklevel=3)


def _frame(rows: list[dict[str, Any]], library: str | None) -> Any:
    if library == "polars":
        return importlib.import_module("polars").DataFrame(rows, infer_schema_length=None)
    return importlib.import_module("pandas").DataFrame(rows) if find_spec("pandas") else rows
