"""The run record: what it holds, how it is hashed, and how it is saved and read.

Its parts are dataclasses, which the engine makes quickly and pydantic validates when a file is read.
"""

import operator
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import AfterValidator, Field, PlainSerializer, TypeAdapter
from pydantic_core import from_json

from sealcast.errors import BadInput, SealcastError
from sealcast.paper.money import decimal_text
from sealcast.paper.runs.bars import Anomaly
from sealcast.paper.runs.bars_file import BarsReading
from sealcast.paper.runs.trading_days import Cadence
from sealcast.protocol.attestation import canonical_json, checked_signer, document_hash, sign_hash
from sealcast.support.files import MEGABYTE, check_version, read_text, write_atomically
from sealcast.support.models import Model, validated

if TYPE_CHECKING:
    from eth_account.signers.local import LocalAccount

FORMAT = "sealcast-paper-run"
# A record is verified under the rules of its version. docs/paper-trading.md lists how they differ.
VERSION = 3
MAX_RECORD_BYTES = 256 * MEGABYTE
_PURPOSE = "paper run"


def _bounded(amount: Decimal) -> Decimal:
    if abs(amount.adjusted()) > 60:
        raise ValueError("is out of range")
    return amount


Amount = Annotated[Decimal, AfterValidator(_bounded), PlainSerializer(decimal_text)]
Positive = Annotated[Amount, Field(gt=0)]
FillAt = Literal["open", "close"]
Allowance = Literal["short", "limit", "stop"]
UnfilledReason = Literal["no bar", "no cash", "nothing held", "price not reached", "its other order filled"]
# Terms and orders that use nothing new in version 2 keep the hashes that they had in version 1.
_OMITTED_IF_UNUSED = Field(exclude_if=operator.not_)


@dataclass(frozen=True)
class Terms:
    """Runs are comparable only if all of these are the same."""

    data_hash: str
    benchmark: str
    universe: tuple[str, ...]
    start: date
    end: date
    capital: Positive
    cadence: Cadence
    cost_bps: Annotated[Amount, Field(ge=0, le=1000)]
    fill: FillAt
    simulated: bool = False
    allow: Annotated[tuple[Allowance, ...], _OMITTED_IF_UNUSED] = ()


@dataclass(frozen=True)
class StrategyFacts:
    kind: Literal["built-in", "llm", "code"]
    reference: str
    seed: int
    strict: bool
    decision_seconds: Annotated[Amount, Field(gt=0, le=86_400)]
    source_hash: str | None = None
    model: str | None = None
    prompt_version: str | None = None


@dataclass(frozen=True, slots=True)
class Order:
    """Hold `amount` of the portfolio ("weight"), or trade that many "shares" or that much "value".

    A negative amount sells. With a `limit` or a `stop`, the order waits for that price.
    """

    symbol: str
    kind: Literal["weight", "shares", "value"]
    amount: Amount
    limit: Annotated[Positive | None, _OMITTED_IF_UNUSED] = None
    stop: Annotated[Positive | None, _OMITTED_IF_UNUSED] = None

    @property
    def needs(self) -> list[str]:
        """What the terms must allow for this order."""
        uses = {"short": self.kind == "weight" and self.amount < 0, "limit": self.limit, "stop": self.stop}
        return [name for name, is_used in uses.items() if is_used]


@dataclass(frozen=True, slots=True)
class UnfilledOrder:
    placed: date
    order: Order
    reason: UnfilledReason


@dataclass(frozen=True, slots=True)
class Decision:
    orders: tuple[Order, ...] = ()
    # The strategy's reason, or why the model gave no answer.
    note: str = ""
    # The model gave no usable answer, so the portfolio stayed as it was.
    missed: bool = False


@dataclass(frozen=True, slots=True)
class Fill:
    """`shares` is negative for a sale. `trimmed` says that cash or the holding didn't cover the order."""

    symbol: str
    shares: Amount
    price: Amount
    cost: Amount
    trimmed: bool


@dataclass(frozen=True, slots=True)
class Day:
    """The decision before the day's bar, its fills, and the portfolio at its close."""

    date: date
    decision: Decision | None
    fills: tuple[Fill, ...]
    cash: Amount
    positions: dict[str, Amount]
    value: Positive


@dataclass(frozen=True)
class ModelReply:
    request_hash: str
    text: str
    error: Literal["missed", "fatal"] | None = None


@dataclass(frozen=True)
class LookAheadAttempt:
    date: date
    asked_for: str


@dataclass(frozen=True)
class Checks:
    """What the validity grade is made from. None means that the check wasn't reached."""

    failure: str | None
    bars_present: int
    bars_expected: Annotated[int, Field(gt=0)]
    days_outside_data: int
    anomalies: tuple[Anomaly, ...]
    look_aheads: tuple[LookAheadAttempt, ...]
    reproducible: bool | None
    future_altered_on: tuple[date, ...]
    decision_changed_on: date | None


@dataclass(frozen=True)
class Run:
    name: str
    strategy: StrategyFacts
    terms: Terms
    days: tuple[Day, ...]
    benchmark_values: Annotated[tuple[Positive, ...], Field(min_length=1)]
    last_prices: dict[str, Amount]
    replies: tuple[ModelReply, ...]
    checks: Checks
    unfilled: tuple[UnfilledOrder, ...] = ()
    days_a_year: Literal[252, 365] = 252


@dataclass(frozen=True)
class Record:
    """A run with its hashes. The paths and `reading` only lead to the bars and code, and aren't hashed."""

    run: Run
    hashes: dict[str, str]
    signer: str | None
    path: Path
    bars_path: Path
    code_folder: Path
    reading: BarsReading
    version: int = VERSION

    @property
    def id(self) -> str:
        return self.hashes["record"][2:18]


class AlteredRecord(SealcastError):
    """The record's content is not what its hashes or its signature say."""


RUN_ADAPTER = TypeAdapter(Run)


class _Paths(Model):
    """Relative to the record's folder."""

    bars: str
    code: str


class _RecordFile(Model):
    run: Run
    paths: _Paths
    reading: BarsReading = Field(default_factory=BarsReading)
    # Anything wrong in these two makes the record altered, not malformed.
    hashes: Any = None
    attestation: Any = None


def hashes_of(run: Mapping[str, Any], version: int = VERSION) -> dict[str, str]:
    days = run["days"]
    outputs = {
        "decisions": document_hash([[day["date"], day["decision"]] for day in days]),
        "fills": document_hash([[day["date"], day["fills"]] for day in days]),
        "states": document_hash([[day["date"], day["cash"], day["positions"], day["value"]] for day in days]),
    }
    return {
        **outputs,
        "output": document_hash(outputs),
        "terms": document_hash(run["terms"]),
        "fingerprint": document_hash({"strategy": run["strategy"], "terms": run["terms"]}),
        "record": document_hash({"format": FORMAT, "version": version, "run": run}),
    }


def save_record(
    run: Run,
    folder: Path,
    bars_path: Path,
    code_folder: Path,
    reading: BarsReading,
    account: "LocalAccount | None" = None,
) -> Record:
    """The file's name holds the record's hash, so a different run never overwrites an earlier one."""
    body = RUN_ADAPTER.dump_python(run, mode="json")
    hashes = hashes_of(body)
    places = {"bars": bars_path, "code": code_folder}
    document = {
        "format": FORMAT,
        "version": VERSION,
        "run": body,
        "hashes": hashes,
        "paths": {key: os.path.relpath(place.resolve(), folder.resolve()) for key, place in places.items()},
        "reading": reading.model_dump(),
        "attestation": sign_hash(account, _PURPOSE, hashes["record"]) if account else None,
    }
    stem = re.sub(r"[^A-Za-z0-9_]+", "-", run.name).strip("-")[:80]
    signed = f"-{account.address[2:8].lower()}" if account else ""
    path = folder / f"{stem}-{hashes['record'][2:10]}{signed}.json"
    write_atomically(path, canonical_json(document))
    return Record(run, hashes, account.address if account else None, path, bars_path, code_folder, reading)


def read_record(path: Path) -> Record:
    text = read_text(path, MAX_RECORD_BYTES)
    try:
        document = from_json(text, allow_inf_nan=False)
    except ValueError as error:
        raise BadInput(f"{path}: not JSON, or cut short ({error})") from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise BadInput(f"{path} is not a run record")
    version = next((each for each in range(1, VERSION) if each == document.get("version")), VERSION)
    check_version(document.get("version"), version, path)
    stored = validated(_RecordFile, document, path)
    try:
        hashes = hashes_of(document["run"], version)
        bars, code = ((path.parent / place).resolve() for place in (stored.paths.bars, stored.paths.code))
    except ValueError:
        raise BadInput(f"{path}: the record's run or paths are malformed") from None
    if stored.hashes != hashes:
        raise AlteredRecord(f"{path} was changed after it was written: its hashes don't match")
    signer = None
    if stored.attestation is not None:
        try:
            signer = checked_signer(stored.attestation, _PURPOSE, hashes["record"])
        except BadInput as error:
            raise AlteredRecord(f"{path}: {error}") from None
    return Record(stored.run, hashes, signer, path, bars, code, stored.reading, version)


def record_paths(places: Sequence[Path]) -> list[Path]:
    """Files as they are named, and the JSON files of folders."""
    paths = []
    for place in places:
        found = sorted(place.glob("*.json")) if place.is_dir() else [place]
        if not found:
            raise BadInput(f"{place} holds no run records")
        paths += found
    return paths


def read_records(places: Sequence[Path]) -> tuple[list[Record], list[str]]:
    """The records in these files and folders, once each, and why any others could not be read."""
    records: dict[str, Record] = {}
    problems: list[SealcastError] = []
    for path in record_paths(places):
        try:
            record = read_record(path)
        except SealcastError as error:
            problems.append(error)
            continue
        if record.signer or record.hashes["record"] not in records:
            records[record.hashes["record"]] = record
    if not records:
        raise problems[0]
    return list(records.values()), [str(problem) for problem in problems]
