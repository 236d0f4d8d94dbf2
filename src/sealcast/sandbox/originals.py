"""What a replay's chain does not hold of its markets: their real ids, their rules and their dates.

It is kept beside the bundle, so that a replay's folder gives the same prompts as its source did.
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal

from sealcast.history.model import History
from sealcast.protocol.primitives import to_hex
from sealcast.protocol.signing import text_hash
from sealcast.support.files import MEGABYTE, check_version, read_json, write_atomically
from sealcast.support.models import Model, validated
from sealcast.venues.past import PastMarket, PastRound

NAME, VERSION = "originals.json", 1
_MAX_BYTES = 512 * MEGABYTE


class Original(Model):
    id: str
    rules: str
    end: int
    cutoff: int
    resolved_at: int | None

    def restored(self, local: PastMarket) -> PastMarket:
        """The rules count only if they have the hash that is on chain."""
        rules = self.rules if text_hash(self.rules) == local.market.rules_hash else local.market.rules
        market = replace(local.market, rules=rules, end=self.end)
        return replace(
            local, market=market, source_id=self.id, resolved_at=self.resolved_at, own_cutoff=self.cutoff
        )


class _File(Model):
    format: Literal["sealcast-originals"] = "sealcast-originals"
    version: int = VERSION
    markets: dict[str, Original]  # by their ids on the replay's chain


def write_originals(folder: Path, history: History, rounds: Sequence[PastRound]) -> None:
    markets = {
        to_hex(local.id): Original(
            id=each.real_id,
            rules=each.market.rules,
            end=each.market.end,
            cutoff=(past.cutoff or 0) if each.own_cutoff is None else each.own_cutoff,
            resolved_at=each.resolved_at,
        )
        for played, past in zip(history.rounds.values(), rounds, strict=True)
        for local, each in zip(played.round.markets, past.markets, strict=True)
    }
    write_atomically(folder / NAME, _File(markets=markets).model_dump_json().encode())


def read_originals(folder: Path) -> dict[str, Original]:
    if not (path := folder / NAME).is_file():
        return {}
    document = read_json(path, _MAX_BYTES)
    check_version(document.get("version") if isinstance(document, dict) else None, VERSION, path)
    return validated(_File, document, path).markets
