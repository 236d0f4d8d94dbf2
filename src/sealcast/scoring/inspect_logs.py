"""Reads the logs of the Inspect task as rows of a table of forecasts."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sealcast.errors import BadInput, SealcastError
from sealcast.protocol.questions import QuestionKind
from sealcast.protocol.types import CERTAIN
from sealcast.scoring.combining import median_answer
from sealcast.support.files import check_version
from sealcast.support.text import count_of, shorten

if TYPE_CHECKING:
    from inspect_ai.log import EvalLog, EvalSample

MARK, VERSION = "sealcast-inspect", 1
_JSON_LOG = re.compile(rb'\s*\{\s*"version":\s*\d+,\s*"status":\s*"\w+",\s*"eval":')
_UNREAD = {"events", "messages", "store", "attachments"}


def logs_at(path: Path) -> list[Path]:
    """The log, or those in the folder. Empty for anything else. A pipe is not read."""
    with suppress(OSError):
        return sorted(filter(_is_log, path.iterdir() if os.path.isdir(path) else [path]))  # noqa: PTH112
    return []


def log_rows(paths: Sequence[Path]) -> tuple[list[dict[str, Any]], list[str]]:
    """The rows, and notes for the user. Each run is a forecaster, and its retries are part of it."""
    notes, runs = [], defaultdict[str, list["EvalLog"]](list)
    for path, log in sorted(((path, _read(path)) for path in paths), key=lambda each: each[1].eval.created):
        if MARK not in (log.eval.metadata or {}):
            notes.append(f"Left out {path}: it is not a log of the task sealcast/forecast")
        elif not any(map(_score_of, log.samples or ())):
            why = "add them with `inspect score`" if log.status == "success" else "its run did not finish"
            notes.append(f"Left out {path}: it has no scores; {why}")
        else:
            check_version((log.eval.metadata or {})[MARK], VERSION, path)
            runs[log.eval.task_id].append(log)
    if not runs:
        raise BadInput(notes[0].replace("Left out", "there is nothing to score in", 1))
    if len({(logs[-1].eval.metadata or {})["priced"] for logs in runs.values()}) > 1:
        raise BadInput("some of these logs have prices and some have none, so score them apart")

    rows, uses = list[dict[str, Any]](), Counter[str]()
    for logs in runs.values():
        log, about = logs[-1], logs[-1].eval.metadata or {}
        name = " with ".join(filter(None, (log.eval.model, log.eval.solver))) + " (blind)" * about["blind"]
        uses[name] += 1
        if uses[name] > 1:
            name = f"{name} ({uses[name]})"
            notes.append(f"{name} is the run in {Path(log.location).name}")
        if log.status != "success":
            notes.append(f"The run of {name} did not finish, so it has only some of the questions")
        latest = {(each.id, each.epoch): each for retry in logs for each in retry.samples or ()}
        epochs = defaultdict[object, list["EvalSample"]](list)
        for sample in latest.values():
            epochs[sample.id].append(sample)
        own = [row for samples in epochs.values() for row in _rows(name, samples, is_priced=about["priced"])]
        if gaps := sum(not row["answered"] for row in own):
            notes.append(f"{count_of(gaps, 'prediction')} of {name} had no answer, and took the baseline")
        rows += own
    return rows, notes


def _is_log(path: Path) -> bool:
    if path.suffix.lower() not in (".eval", ".json") or not path.is_file():
        return False
    with path.open("rb") as file:
        return path.suffix.lower() == ".eval" or bool(_JSON_LOG.match(file.read(200)))


def _read(path: Path) -> "EvalLog":
    try:
        from inspect_ai.log import read_eval_log
    except ImportError:
        raise SealcastError(
            "Inspect's logs need Inspect: in the clone, run pip install '.[inspect]'"
        ) from None
    try:
        if path.suffix.lower() == ".json":
            return read_eval_log(path.absolute(), format="json")
        return read_eval_log(path.absolute(), format="eval", exclude_fields=set(_UNREAD))
    except Exception as error:  # It raises whatever its zip and JSON readers do.
        raise BadInput(f"{path} cannot be read as a log of Inspect's: {shorten(str(error), 200)}") from None


def _score_of(sample: "EvalSample") -> Any:
    return next((each for each in (sample.scores or {}).values() if "points" in (each.metadata or {})), None)


def _rows(name: str, epochs: Sequence["EvalSample"], *, is_priced: bool) -> Iterator[dict[str, Any]]:
    """A row for each leg of one question."""
    facts, kind = epochs[0].metadata, QuestionKind(epochs[0].metadata["kind"])
    usable = [score for score in map(_score_of, epochs) if score and score.metadata["points"]]
    points = median_answer(kind, [score.metadata["points"] for score in usable]) if usable else None
    for leg, price in enumerate(facts["prices"]):
        yield {
            "forecaster": name,
            "condition_id": facts["market_ids"][0],
            **{key: facts[key] for key in ("question", "round", "event", "category", "resolved_at")},
            "forecast_time": facts["asked_at"],
            "option": facts["legs"][leg] if kind.is_choice else None,
            "threshold": facts["legs"][leg].split()[-1] if kind is QuestionKind.THRESHOLDS else None,
            **({"market_price": price} if is_priced else {}),
            "forecast": points[leg] / CERTAIN if points else price,
            "outcome_yes_no": epochs[0].target[leg],
            "answered": bool(points),
            "reasoning": usable[0].explanation if usable else None,
        }
