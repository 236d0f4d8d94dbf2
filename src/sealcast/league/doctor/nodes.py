"""Checks one node: its chain, how fresh it is, and what it limits and forgets."""

import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from sealcast.chain.networks import LOCAL_CHAIN_ID, PRESETS
from sealcast.chain.rpc import STALE_SECONDS, Block, NoSuchBlock, Rpc, RpcError
from sealcast.chain.sending.fees import COIN, GWEI, Cost
from sealcast.chain.sending.refusals import USUAL_FEE_LIMIT, stated_fee_limit
from sealcast.contracts.factory import FACTORY
from sealcast.errors import SealcastError
from sealcast.league.doctor.checks import Checks, Dated, Fault, Service, Weight
from sealcast.protocol.primitives import ZERO_HASH, Address, to_hex
from sealcast.support.fetching import host_of
from sealcast.support.text import count_of
from sealcast.support.times import DAY, HOUR, span_text

LOG_RANGES = (10_000, 1_000, 100, 10)  # blocks; the last is the least that any free plan allows
LOG_AGES = (HOUR, DAY, 7 * DAY, 30 * DAY)
LEAST_LOG_AGE = DAY
STATE_DEPTH = 32  # blocks; a quarter of what Bor keeps
_RECEIPTS_TRIED = 5


class Node:
    """`setting` says where its URL is given. An `is_read_only` one is asked only for final outcomes."""

    def __init__(self, url: str, number: int, setting: str, *, is_read_only: bool) -> None:
        kind = "Polygon node" if is_read_only else "node"
        self.rpc, self._host, self._setting = Rpc(url, timeout=10, attempts=2), host_of(url), setting
        self.checks, self._is_read_only = Checks(Service(kind, f"{kind} {number}")), is_read_only
        self.chain_id: int | None = None  # once it is known to be the league's
        self.head: Block | None = None

    def examine(self, wanted_chain: Callable[[int], int]) -> None:
        """`wanted_chain` is given the node's own chain id."""
        run, another = self.checks.run, f"Name another node in {self._setting}"
        if not run("chain", lambda: self._chain(wanted_chain), f"Check its URL and API key. {another}."):
            return
        if run("freshness", self._freshness, f"{another}: this one is stuck, or still syncing."):
            run(
                "log range", self._log_range, f"{another}, or a plan that allows eth_getLogs.", self._for_logs
            )
            run("memory", self._memory, f"{another}, which keeps more of the chain's past.")

    def check_fee_limit(self, largest: Callable[[], tuple[str, int]]) -> None:
        """`largest` gives the name and the gas of the largest transaction that the league has yet to send."""

        def look() -> str:
            (label, gas), stated = largest(), stated_fee_limit(self.rpc)
            cost, limit = Cost.of(self.rpc, gas), stated or USUAL_FEE_LIMIT
            allowed = f"{limit / COIN:,.7g} {cost.currency} for a transaction"
            allowed = f"it allows {allowed}" if stated else f"it does not say, and most nodes allow {allowed}"
            if cost.wei <= limit:
                return f"{allowed}; {label} takes {cost}"
            remedy = f"Wait until gas costs under {limit // gas // GWEI} gwei, tip included, or {higher}"
            raise Fault(f"{allowed}, but {label} takes {cost}", remedy, None if stated else Weight.WARNS)

        higher = "use a node with a higher limit (Bor's --rpc.txfeecap)."
        self.checks.run("fee limit", look, f"Name another node in {self._setting}.")

    @property
    def _for_logs(self) -> Weight:
        """Only a verifier reads Polygon's logs, and only to date a market that expired."""
        return Weight.WARNS if self._is_read_only else Weight.NEEDS_SPARE

    def _chain(self, wanted_chain: Callable[[int], int]) -> str:
        found = self.rpc.chain_id()
        if found != (wanted := wanted_chain(found)):
            # No spare makes up for it, since requests would fail over to it.
            remedy = f"Take it out of {self._setting}, or give its URL for chain {wanted}."
            raise Fault(f"{self._host} is on chain {found}, not {wanted}", remedy, Weight.STOPS)
        self.chain_id = found
        return f"{self._host} is on chain {found}"

    def _freshness(self) -> str | Dated:
        asked_at, tag = time.time(), "finalized" if self._is_read_only else "latest"
        self.head = head = self.rpc.block(tag)
        detail = f"its {tag} block ({head.number:,})"
        if self.chain_id == LOCAL_CHAIN_ID:
            return f"{detail} may be of any age, since a local chain mines when it is asked to"
        return Dated.of(detail, "the chain", head.time, asked_at, STALE_SECONDS)

    def _log_range(self) -> str:
        assert self.head
        last, refusal = self.head.number, None
        for width in dict.fromkeys(min(each, last + 1) for each in LOG_RANGES):
            try:
                # No log has this topic, so only the range can be refused.
                self._logs(self._busy_contract, last - width + 1, last, topics=[to_hex(ZERO_HASH)])
            except SealcastError as error:
                refusal = error
            else:
                return f"it searches {count_of(width, 'block')} in one request"
        raise Fault(f"it does not search even {LOG_RANGES[-1]} blocks: {refusal}")

    def _memory(self) -> str:
        assert self.head
        head, depth = self.head, min(STATE_DEPTH, self.head.number)
        try:
            self.rpc.code(self._busy_contract, head.number - depth)
        except RpcError as error:
            raise Fault(f"it has forgotten the state of {depth} blocks ago: {error}") from None
        pace = max(1, (head.time - self.rpc.block(head.number - depth).time) / max(1, depth))
        kept = ""
        for age in LOG_AGES:
            if not self._keeps_logs(number := max(head.number - int(age / pace), 0)):
                if age > LEAST_LOG_AGE:
                    break
                remedy = f"Add a node that keeps logs for longer to {self._setting}, or export bundles often."
                raise Fault(f"it has forgotten the logs of {span_text(age)} ago", remedy, Weight.WARNS)
            kept = f"for at least {span_text(age)}" if number else "from the first block on"
            if not number:
                break
        return f"it keeps recent states, and logs {kept}"

    def _keeps_logs(self, number: int) -> bool:
        """Some nodes answer with no logs for a block that they have forgotten, so a receipt must agree."""
        with suppress(RpcError, NoSuchBlock):
            if self._logs(self._busy_contract, number, number):
                return True
            if not (block := self.rpc.call("eth_getBlockByNumber", hex(number), False)):
                return False
            for sent in block["transactions"][:_RECEIPTS_TRIED]:
                if not (receipt := self.rpc.call("eth_getTransactionReceipt", sent)):
                    return False
                if receipt["logs"]:
                    return bool(self._logs(receipt["logs"][0]["address"], number, number))
            return True
        return False

    @property
    def _busy_contract(self) -> Address:
        """Some providers refuse a search that names no address."""
        return PRESETS[self.chain_id].ctf if self.chain_id in PRESETS else FACTORY

    def _logs(self, address: Address, first: int, last: int, **more: object) -> list[Any]:
        query = {"address": address, "fromBlock": hex(first), "toBlock": hex(last), **more}
        if not isinstance(logs := self.rpc.call("eth_getLogs", query), list):
            raise Fault("its answer to eth_getLogs is not a list")
        return logs
