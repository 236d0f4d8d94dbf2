"""The kinds of message that the relayer carries, one module each."""

from typing import Any

from sealcast.relayer.kinds.commit import COMMIT
from sealcast.relayer.kinds.draft import DRAFT
from sealcast.relayer.kinds.registration import REGISTRATION
from sealcast.relayer.kinds.reveal import REVEAL
from sealcast.relayer.messages import Kind

__all__ = ["COMMIT", "DRAFT", "KINDS", "REGISTRATION", "REVEAL"]

KINDS: dict[str, Kind[Any, Any]] = {kind.name: kind for kind in (COMMIT, REVEAL, REGISTRATION)}
