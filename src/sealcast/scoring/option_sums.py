"""Whether a question's options exclude each other, as far as the sums of its forecasts show."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np

from sealcast.scoring.numeric import floats_of
from sealcast.scoring.predictions import Coded, Flags, joint_codes, pairs_in
from sealcast.scoring.repairs import NEAR_ONE

# Above a bookmaker's margin, and a careless forecaster's error.
CLEARLY_OVER_ONE = 1.25


class OptionSums:
    def __init__(self, columns: Mapping[str, Coded[Any]], groups: Coded[str], legs: Coded[Any]) -> None:
        self._columns, self._groups, self._legs = columns, groups, legs

    def are_apart(self, group: str, winners: int) -> bool:
        """Two winners where every forecast adds up to 1 are more likely a mistake."""
        whole, other, modest = self.of(group)
        return other if winners > 1 else not (whole or modest)

    def some_add_up(self, group: str) -> bool:
        return self.of(group)[0]

    def of(self, group: str) -> tuple[bool, bool, bool]:
        """Whether any forecast adds up to 1, any does not, and any is not clearly over 1."""
        return self._found[group]

    @cached_property
    def _found(self) -> dict[str, tuple[bool, bool, bool]]:
        columns, groups = self._columns, self._groups
        author = joint_codes(*(columns[name].codes for name in ("forecaster", "address", "round")))
        answer, group_of, _ = pairs_in(groups.codes, author)
        given = np.nan_to_num(floats_of(columns["forecast"]))
        moment, answer_of_moment, _ = pairs_in(answer, columns["forecast_time"].codes)
        # Options may be forecast one by one, so an answer's sum is also taken over all of its times.
        leg, answer_of_leg, _ = pairs_in(answer, self._legs.codes)
        total = np.bincount(answer_of_leg, np.bincount(leg, given) / np.bincount(leg))
        is_whole = np.abs(total - 1) <= NEAR_ONE
        is_whole[answer_of_moment[np.abs(np.bincount(moment, given) - 1) <= NEAR_ONE]] = True

        def in_any(answers: Flags) -> list[bool]:
            return [*map(bool, np.bincount(group_of[answers], minlength=len(groups.values)))]

        flags = zip(in_any(is_whole), in_any(~is_whole), in_any(total <= CLEARLY_OVER_ONE), strict=True)
        return dict(zip(groups.values, flags, strict=True))
