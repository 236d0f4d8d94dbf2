"""A training file, split by date so that no outcome in the training part is from the test's time."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from sealcast.errors import BadInput
from sealcast.labs.examples import Example
from sealcast.support.files import write_atomically

VERSION = 1
_TRAINING_SHARE = 0.8


@dataclass(frozen=True)
class Split:
    """`left_out` were asked before `split_at` and still open then, or have no date."""

    train: int
    test: int
    left_out: int
    split_at: str | None  # None if the questions have fewer than two dates, and all are for training


def write_training(examples: Sequence[Example], path: Path, split_at: str | None) -> Split:
    """Times are ISO text in UTC, which sorts in order of time."""
    if (split_at := split_at or _usual_split(examples)) is None:
        parts = {"train": list(examples), "test": []}
    else:
        test = [each for each in examples if _date_of(each) >= split_at]
        tested = {market for each in test for market in each["market_ids"]}
        known = (each for each in examples if "" < _date_of(each) < split_at > (each["resolved_at"] or ""))
        parts = {"train": [each for each in known if tested.isdisjoint(each["market_ids"])], "test": test}
        if not parts["train"]:
            raise BadInput(f"no question had resolved before {split_at[:10]}: give a later --split")
    rows = (
        {**each, "split": name, "sealcast_training": VERSION} for name, some in parts.items() for each in some
    )
    write_atomically(path, "".join(json.dumps(row) + "\n" for row in rows).encode())
    train, test_size = map(len, parts.values())
    return Split(train, test_size, len(examples) - train - test_size, split_at)


def _usual_split(examples: Sequence[Example]) -> str | None:
    """The latest fifth is the test, or less if nothing had resolved by then."""
    dates = sorted(filter(None, map(_date_of, examples)))
    first_known = min(
        (each["resolved_at"] or _date_of(each) for each in examples if _date_of(each)), default=""
    )
    return next((date for date in dates[int(len(dates) * _TRAINING_SHARE) :] if date > first_known), None)


def _date_of(example: Example) -> str:
    return example["asked_at"] or example["resolved_at"] or ""
