"""The hash chain that each league, and the publisher, keeps over its logs, so that a missing log shows."""

from dataclasses import dataclass

from sealcast.protocol.primitives import ZERO_HASH, keccak, word


@dataclass(frozen=True, slots=True)
class Journal:
    digest: bytes = ZERO_HASH
    count: int = 0
    last_block: int = 0

    def after(self, block: int, signature: bytes, subject: bytes, data: bytes) -> "Journal":
        """The journal once a log with these two topics and this data is added."""
        return Journal(
            keccak(self.digest + word(block) + signature + subject + keccak(data)), self.count + 1, block
        )
