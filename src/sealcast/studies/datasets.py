"""What a study or a board is made from: a table, rows, a frame, a bundle or a league."""

import hashlib
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from sealcast.errors import BadInput, SealcastError
from sealcast.league.source import Source
from sealcast.scoring.forecast_table import ForecastTable
from sealcast.scoring.forecasts import checked, read_forecasts, table_of
from sealcast.scoring.predictions import Floats, Predictions
from sealcast.scoring.tabulate import tabulate
from sealcast.studies.texts import LeagueTexts, TableTexts, Texts
from sealcast.tables import frames
from sealcast.tables.json_rows import read_records

if TYPE_CHECKING:
    from sealcast.history.findings import Verification


@dataclass(frozen=True)
class Dataset:
    table: Predictions
    name: str
    file: Path | None
    labels: Sequence[str] = ()
    notes: Sequence[str] = ()
    is_dated_by_forecast: bool = False
    # In a league, each round's deadline, by its place in the table's `round_names`.
    deadlines: Floats | None = None
    texts: Texts | None = None  # only for a study, and only while its source is open
    is_packed: bool = False  # whether its rounds join questions that were asked at different times
    asked_again: bool = False  # whether it is a replay that ran with --ask-again

    @cached_property
    def sha256(self) -> str:
        """Of the file's bytes, or else of the scored predictions."""
        if self.file is None:
            return _hash(self.table)
        with self.file.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()

    @property
    def dated_by(self) -> str:
        """Which date a study's cutoff and periods go by."""
        if self.deadlines is not None:
            return "the round's deadline"
        return "the date of forecast" if self.is_dated_by_forecast else "the date of resolution"


@contextmanager
def open_dataset(
    data: Any, need_times: bool, columns: Mapping[str, str] | None, encoding: str | None, *, with_texts: bool
) -> Iterator[Dataset]:
    """From Python's side: a place as the commands take it, rows or a frame."""
    if isinstance(data, str | os.PathLike):
        with Source.at(data) as source:
            yield dataset_of(source, need_times, columns, encoding, with_texts=with_texts)
        return

    name = "the table"
    if frames.library_of(data):
        read = partial(frames.read_frame, name, data)
    elif isinstance(data, Iterable) and not isinstance(data, Mapping | bytes):
        rows = (dict(row) if isinstance(row, Mapping) else row for row in data)
        read = partial(read_records, name, list(enumerate(rows, 1)))
    else:
        raise BadInput(
            f"give a path, a URL, a list of dictionaries or a DataFrame, not a {type(data).__name__}"
        )
    yield _of_forecasts(
        checked(table_of(read, name, columns, with_texts), need_times), "a table in memory", None
    )


def dataset_of(
    source: Source,
    need_times: bool,
    columns: Mapping[str, str] | None,
    encoding: str | None,
    *,
    with_texts: bool,
) -> Dataset:
    """A league that does not verify is refused."""
    if (path := source.file) and source.is_table(if_unknown=True):
        forecasts = read_forecasts(
            path, need_times=need_times, encoding=encoding, columns=columns, with_reasoning=with_texts
        )
        return _of_forecasts(forecasts, path.name, path)
    dataset = _of_league(verification := source.verify(), source.file)
    if not with_texts:
        return dataset
    return replace(dataset, texts=LeagueTexts(verification.history, source.reasoning_holders()))


def _of_league(verification: "Verification", bundle: Path | None) -> Dataset:
    from sealcast.history.model import ASKED_AGAIN
    from sealcast.history.predictions import league_predictions

    if not verification.verified:
        cause = (verification.failures or verification.unchecked)[0]
        raise SealcastError(f"nothing was scored, because the league does not verify: {cause}")
    history = verification.history
    table, domain = league_predictions(history), history.domain
    name = f"league {history.league.id} of {domain.contract} on chain {domain.chain_id}"
    name = f"{bundle.name}, a bundle of {name}" if bundle else f"{name}, at block {history.block}"
    deadlines = [history.rounds[int(each)].round.schedule.commit_deadline for each in table.round_names]
    return Dataset(
        table,
        name,
        _regular(bundle),
        verification.labels,
        deadlines=np.array(deadlines),
        is_packed=history.is_packed,
        asked_again=history.league.terms.rules.endswith(ASKED_AGAIN),
    )


def _of_forecasts(forecasts: ForecastTable, name: str, path: Path | None) -> Dataset:
    table, by_forecast = tabulate(forecasts), forecasts.time_column == "forecast_time"
    deadlines = None
    if not np.isnan(forecasts.seconds("deadline")).any():
        deadlines = np.empty(len(table.round_names))
        deadlines[forecasts.columns["round"].codes] = forecasts.seconds("deadline")
    labels, texts = forecasts.league_labels, TableTexts(forecasts, table)
    return Dataset(table, name, _regular(path), labels, forecasts.notes, by_forecast, deadlines, texts)


def _regular(path: Path | None) -> Path | None:
    """A pipe cannot be read again for its hash."""
    return path.resolve() if path and path.is_file() else None


def _hash(table: Predictions) -> str:
    names = [(each.name, each.address) for each in table.roster], table.round_names, table.market_names
    digest = hashlib.sha256(ascii(names).encode())
    for column in (table.agent, table.round, table.market, table.outcome, table.forfeited, table.filled_in):
        digest.update(column.astype("<i4").tobytes())
    for probabilities in (table.forecast, table.price):
        digest.update((probabilities / table.scale).astype("<f8").tobytes())
    return digest.hexdigest()
