"""One raw log of a journal, as a node serves it."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from sealcast.chain.logs.decoding import WORD
from sealcast.errors import SealcastError
from sealcast.protocol.primitives import Address, address_of, to_hex

if TYPE_CHECKING:
    from web3.types import LogReceipt

MAX_BLOCK = 2**48 - 1


class MalformedLog(SealcastError):
    """The log does not have the shape of a journal's."""


@dataclass(frozen=True, slots=True)
class Log:
    """It has two topics: the event's signature, and its subject, such as a league's id.

    Its data starts with a stamp of two words: the block's time, and the block of the journal's previous log.
    """

    address: Address
    signature: bytes
    subject: bytes
    data: bytes
    block: int
    index: int
    tx_hash: bytes

    @classmethod
    def from_rpc(cls, reply: Any) -> "Log":
        try:
            signature, subject = (bytes.fromhex(topic[2:]) for topic in reply["topics"])
            log = cls(
                address=address_of(bytes.fromhex(reply["address"][2:])),
                signature=signature,
                subject=subject,
                data=bytes.fromhex(reply["data"][2:]),
                block=int(reply["blockNumber"], 16),
                index=int(reply["logIndex"], 16),
                tx_hash=bytes.fromhex(reply["transactionHash"][2:]),
            )
        except (TypeError, KeyError, ValueError):
            raise MalformedLog("the node served a malformed log") from None
        sizes = (len(log.address), len(signature), len(subject), len(log.tx_hash))
        if sizes != (42, WORD, WORD, WORD) or not (0 <= log.block <= MAX_BLOCK and 0 <= log.index < 2**32):
            raise MalformedLog("the node served a malformed log")
        return log

    def to_rpc(self) -> dict[str, object]:
        return {
            "address": self.address,
            "topics": [to_hex(self.signature), to_hex(self.subject)],
            "data": to_hex(self.data),
            "blockNumber": hex(self.block),
            "logIndex": hex(self.index),
            "transactionHash": to_hex(self.tx_hash),
        }

    @classmethod
    def from_receipt(cls, entry: "LogReceipt") -> "Log":
        signature, subject = map(bytes, entry["topics"])
        place = entry["blockNumber"], entry["logIndex"], bytes(entry["transactionHash"])
        return cls(entry["address"], signature, subject, bytes(entry["data"]), *place)

    @property
    def time(self) -> int:
        return int.from_bytes(self.data[:32])

    @property
    def previous_block(self) -> int:
        """The block of the log before this one in its journal, or 0."""
        return int.from_bytes(self.data[32:64])


class LogSource:
    """A holder of logs other than a node."""

    name: str  # for messages
    is_spare = False  # asked only for what no node has

    def ending_at(self, address: Address, subject: bytes | None, last: int, earliest: int) -> list[Log]:
        """A journal's logs, in order, of block `last` and of some whole blocks before it.

        Gives none if it lacks that block. Raises `LogsGone` if it cannot be asked.
        """
        raise NotImplementedError

    def close(self) -> None:
        pass
