"""Stands in for the operator that a price league lacks. Its key has no more power than a stranger's."""

import time
from collections.abc import Callable, Sequence
from typing import Any

from sealcast.chain.calls import Call, Receipt
from sealcast.chain.sending.capped import CappedSender
from sealcast.keeper.price_reserve import KeepingReserve
from sealcast.operator.daemon import Operator


class PriceKeeper(Operator):
    """`feed_writes` gives the prices that are due in simulated feeds, which only this key may write."""

    def __init__(self, *parts: Any, feed_writes: Callable[[], list[Call]] | None) -> None:
        super().__init__(*parts)
        self._feed_writes = feed_writes

    @property
    def duties(self) -> dict[str, Callable[[], None]]:
        """The contract runs the rounds, so a fault in the config stops none of them."""
        feeds = {"feeds": self._write_prices} if self._feed_writes else {}
        return {"baseline": self._advance, "watch": self.look_out, **feeds}

    def keeper_may_send(self, calls: Sequence[Call]) -> list[Call]:
        """Here the keeper's own calls post the baselines, so it has nothing to give way to."""
        return list(calls)

    def send_in_turn(self, calls: Sequence[Call], *, capped: bool) -> list[Receipt]:
        sender = CappedSender(self.sender, self._daily_cap) if capped else self.sender
        with self._sending:
            return KeepingReserve(sender, self.sender, self.refresh).transact_all(calls)

    def _advance(self) -> None:
        self.keep()
        self.refresh()
        self.succeeded_at["opening"] = time.time()

    def _write_prices(self) -> None:
        if self._feed_writes and (writes := self._feed_writes()):
            super().send_in_turn(writes, capped=False)
