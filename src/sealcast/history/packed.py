"""A replay packs a table's unrelated events into few rounds. Its boards count each event as a round again."""

from dataclasses import replace

import numpy as np

from sealcast.history.model import RoundHistory
from sealcast.scoring.predictions import Predictions, count_pairs, pair_codes


def unpacked(table: Predictions) -> Predictions:
    """Each event keeps the name of its round on chain, by which pages link to it."""
    keys, cell = np.unique(pair_codes(table.round, table.event), return_inverse=True)
    entered = count_pairs(np.unique(pair_codes(table.agent, cell)), len(table.roster)).tolist()
    return replace(
        table,
        round=cell.astype(np.int32),
        round_names=[table.round_names[code] for code in (keys >> 32).tolist()],
        rounds=len(keys),
        roster=[
            replace(each, rounds_entered=count) for each, count in zip(table.roster, entered, strict=True)
        ],
    )


def unpacked_names(past: RoundHistory) -> list[str]:
    """For an export: each market's round, such as "3.17" for the 17th event of round 3."""
    numbers: dict[str, int] = {}
    return [
        f"{past.round.id}.{numbers.setdefault(each.event, len(numbers) + 1)}" for each in past.round.markets
    ]
