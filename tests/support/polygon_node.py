"""A loopback proxy that makes Anvil as awkward as one of Polygon's public nodes. The words are Bor's."""

import json
import threading
from dataclasses import dataclass

import rlp

from sealcast.chain.sending.fees import COIN, GWEI
from sealcast.protocol.primitives import keccak, to_hex
from sealcast.protocol.signing import recover_signer
from tests.support.rpc_proxy import SEND, RpcProxy, error_reply, result_reply

LEAST_TIP, SUGGESTED_TIP = 25 * GWEI, 30 * GWEI
MAX_TRANSACTION_BYTES, MAX_UNMINED = 128 * 1024, 16
MAX_LOG_BLOCKS = 100


@dataclass(frozen=True)
class Sent:
    raw: bytes
    sender: str
    nonce: int
    tip: int
    max_fee: int
    gas: int

    @classmethod
    def of(cls, raw):
        *fields, parity, r, s = rlp.decode(raw[1:])
        _, nonce, tip, max_fee, gas = map(int.from_bytes, fields[:5])
        # eth-account would recover the sender in plain Python, which is a hundred times slower.
        signature = r.rjust(32, b"\0") + s.rjust(32, b"\0") + bytes([27 + int.from_bytes(parity)])
        sender = recover_signer(keccak(raw[:1] + rlp.encode(fields)), signature)
        return cls(raw, sender, nonce, tip, max_fee, gas)


class PolygonNode(RpcProxy):
    """Gas costs `base_fee`, and one transaction may cost `fee_limit` at most.

    Logs and blocks are forgotten once they are `memory` blocks old. Asking for those logs is an error, or
    with `forgets_silently` gives none. A transaction that offers too little waits in the pool, as all do
    while `is_congested`. `refusals` lists what it has refused.

    The fees show in the latest block and in receipts. Anvil itself charges its own, lower ones, so that a
    test can still send to it directly.
    """

    def __init__(self, node_url, *, base_fee=250 * GWEI, memory=10**9, forgets_silently=False):
        super().__init__(node_url)
        self.base_fee, self.fee_limit, self.is_congested = base_fee, COIN, False
        self.memory, self.forgets_silently, self.batch_limit = memory, forgets_silently, 100
        self.refusals, self._waiting, self._pool_lock = [], {}, threading.RLock()
        self.offers_signing = False  # as Bor does, and most providers do not
        self._prices, self._costs = {}, {}  # by transaction hash

    def paid_by(self, sender):
        """In POL, for the transactions whose receipts have been asked for."""
        return sum(wei for payer, wei in self._costs.values() if payer == sender.lower()) / COIN

    def set_fee(self, base_fee):
        """Also ends any congestion, so that whatever now offers enough is mined."""
        with self._pool_lock:
            self.base_fee, self.is_congested = base_fee, False
            self._release()

    def _forward(self, request):
        method, params = request["method"], request["params"]
        if method == SEND:
            with self._pool_lock:
                return self._take(Sent.of(bytes.fromhex(params[0][2:])))
        if method == "eth_signTransaction":
            return self._sign(int(params[0]["gas"], 16) * int(params[0]["gasPrice"], 16))
        if method == "eth_maxPriorityFeePerGas":
            return result_reply(hex(SUGGESTED_TIP))
        if method == "eth_getLogs":
            return self._logs(params[0])
        if method == "eth_getBlockByNumber":
            return self._block(*params)
        if method == "eth_getTransactionReceipt":
            return self._receipt(params[0])
        if method == "eth_getTransactionCount" and params[1] == "pending":
            with self._pool_lock:
                count = self._number(method, *params)
                while (params[0], count) in self._waiting:
                    count += 1
            return result_reply(hex(count))
        return super()._forward(request)

    def _take(self, sent):
        if refusal := self._refusal_of(sent):
            self.refusals.append(refusal)
            return error_reply(refusal)
        place = (sent.sender, sent.nonce)
        if self._must_wait(sent):
            self._waiting[place] = sent
            return result_reply(to_hex(keccak(sent.raw)))
        self._waiting.pop(place, None)
        reply = self._mine(sent)
        self._release()
        return reply

    def _sign(self, fee):
        if not self.offers_signing:
            return error_reply("the method eth_signTransaction does not exist/is not available", -32601)
        return error_reply(self._over_limit(fee) or "unknown account")

    def _over_limit(self, fee):
        if self.fee_limit and fee > self.fee_limit:
            limit = self.fee_limit / COIN
            return f"tx fee ({fee / COIN:.2f} ether) exceeds the configured cap ({limit:.2f} ether)"
        return None

    def _refusal_of(self, sent):
        if refusal := self._over_limit(sent.gas * sent.max_fee):
            return refusal
        if len(sent.raw) > MAX_TRANSACTION_BYTES:
            return "oversized data"
        if sent.tip < LEAST_TIP:
            return "transaction gas price below minimum"
        mined = self._number("eth_getTransactionCount", sent.sender, "latest")
        if sent.nonce < mined:
            return "nonce too low"
        if self._number("eth_getBalance", sent.sender, "latest") < sent.gas * sent.max_fee:
            return "insufficient funds for gas * price + value"
        if sent.nonce >= mined + MAX_UNMINED:
            return "txpool is full"
        if (earlier := self._waiting.get((sent.sender, sent.nonce))) is None:
            return None
        if earlier == sent:
            return "already known"
        is_raised = 10 * sent.tip >= 11 * earlier.tip and 10 * sent.max_fee >= 11 * earlier.max_fee
        return None if is_raised else "replacement transaction underpriced"

    def _must_wait(self, sent):
        is_behind = (sent.sender, sent.nonce - 1) in self._waiting
        return self.is_congested or is_behind or sent.max_fee < self.base_fee + LEAST_TIP

    def _release(self):
        for place, sent in sorted(self._waiting.items()):
            if not self._must_wait(sent):
                self._mine(self._waiting.pop(place))

    def _mine(self, sent):
        self._prices[to_hex(keccak(sent.raw))] = min(sent.max_fee, self.base_fee + sent.tip)
        return super()._forward(_request(SEND, to_hex(sent.raw)))

    def _receipt(self, tx_hash):
        receipt, price = self._ask("eth_getTransactionReceipt", tx_hash), self._prices.get(tx_hash)
        if receipt and price:
            receipt["effectiveGasPrice"] = hex(price)
            self._costs[tx_hash] = receipt["from"].lower(), price * int(receipt["gasUsed"], 16)
        return result_reply(receipt)

    def _logs(self, query):
        head = self._number("eth_blockNumber")
        first, last = (
            head if (n := query[end]) == "latest" else int(n, 16) for end in ("fromBlock", "toBlock")
        )
        if last - first >= MAX_LOG_BLOCKS:
            return error_reply(f"ranges over {MAX_LOG_BLOCKS} blocks are not supported on free plan", 35)
        oldest = head - self.memory
        if first < oldest and not self.forgets_silently:
            return error_reply("pruned history unavailable", 4444)
        if last < oldest:
            return result_reply([])
        return super()._forward(_request("eth_getLogs", query | {"fromBlock": hex(max(first, oldest))}))

    def _block(self, tag, with_transactions):
        if tag.startswith("0x") and 0 < int(tag, 16) < self._number("eth_blockNumber") - self.memory:
            return result_reply(None)
        block = self._ask("eth_getBlockByNumber", tag, with_transactions)
        return result_reply(block | {"baseFeePerGas": hex(self.base_fee)} if tag == "latest" else block)

    def _ask(self, method, *params):
        return json.loads(super()._forward(_request(method, *params))[1])["result"]

    def _number(self, method, *params):
        return int(self._ask(method, *params), 16)


def _request(method, *params):
    return {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
