"""Challenges, sessions and the tokens of forms. Each is signed and none is stored, so all outlast a restart.

A session says only whose key signed in. What that key may do is looked up at every request.
"""

import hmac
from collections.abc import Callable

from sealcast.protocol.primitives import Address
from sealcast.support.times import DAY

CHALLENGE_SECONDS, SESSION_SECONDS = 300, DAY


class Sessions:
    def __init__(self, league_key: bytes, now: Callable[[], int]) -> None:
        self._secret, self._now = hmac.digest(league_key, b"sealcast-sessions-1", "sha256"), now

    def challenge(self) -> str:
        return self._issue("challenge", "", CHALLENGE_SECONDS)

    def is_challenge(self, text: str) -> bool:
        return self._subject("challenge", text) is not None

    def open(self, address: Address) -> str:
        return self._issue("session", address, SESSION_SECONDS)

    def holder(self, token: str) -> Address | None:
        return self._subject("session", token)

    def seal(self, purpose: str, subject: str) -> str:
        """Only this league can make it, and it fits no other purpose."""
        return hmac.digest(self._secret, f"{purpose} {subject}".encode(errors="replace"), "sha256")[:20].hex()

    def is_seal(self, given: str, purpose: str, subject: str) -> bool:
        return hmac.compare_digest(given.encode(errors="replace"), self.seal(purpose, subject).encode())

    def _issue(self, purpose: str, subject: str, seconds: int) -> str:
        claim = f"{subject}.{self._now() + seconds}"
        return f"{claim}.{self.seal(purpose, claim)}"

    def _subject(self, purpose: str, token: str) -> str | None:
        claim, _, seal = token.rpartition(".")
        subject, _, expires = claim.partition(".")
        return subject if self.is_seal(seal, purpose, claim) and self._now() < int(expires) else None
