"""Whom a witnessed league relies on: timestamp authorities, and the beacon that locks its envelopes.

A league never names them itself, since its owner could then name its own.
"""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Self

from pydantic import AfterValidator, Field, model_validator

from sealcast.protocol.timelock import QUICKNET
from sealcast.protocol.types import Beacon
from sealcast.protocol.wire import BeaconFields
from sealcast.protocol.wire_fields import Hash
from sealcast.protocol.witness_terms import QUORUM
from sealcast.support.fetching import is_web_address
from sealcast.support.files import check_version, read_toml
from sealcast.support.models import Settings, validated

VARIABLE = "SEALCAST_WITNESSES"
VERSION = 1


def _web_address(url: str) -> str:
    if not is_web_address(url):
        raise ValueError("must be a URL that starts with http:// or https://")
    return url


_Url = Annotated[str, AfterValidator(_web_address)]


class Authority(Settings):
    """Its root certificate is pinned, and not its signer, which changes every few years."""

    name: Annotated[str, Field(min_length=1, max_length=60)]
    url: _Url
    root: Hash  # the SHA-256 of the root certificate
    certificates_url: _Url | None = None  # serves that certificate as PEM, if its replies leave it out


@dataclass(frozen=True)
class Witnesses:
    authorities: tuple[Authority, ...]
    beacon: Beacon


class _PinnedBeacon(BeaconFields, Settings):
    """In a file, where an unknown key is refused."""


class _File(Settings):
    authority: Annotated[tuple[Authority, ...], Field(min_length=QUORUM, max_length=8)]
    beacon: _PinnedBeacon | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        for key in ("name", "root"):
            if len({getattr(each, key) for each in self.authority}) < len(self.authority):
                raise ValueError(f"two authorities have the same {key}")
        return self


def pinned_witnesses() -> Witnesses:
    """Those of this release, or those in the file that `SEALCAST_WITNESSES` names."""
    if not (named := os.environ.get(VARIABLE)):
        return Witnesses(released_authorities(), QUICKNET)
    document = read_toml(Path(named))
    check_version(document.pop("version", VERSION), VERSION, named)
    file = validated(_File, document, named)
    return Witnesses(file.authority, file.beacon.to_beacon() if file.beacon else QUICKNET)


def released_authorities() -> tuple[Authority, ...]:
    return (
        Authority(
            name="Sigstore",
            url="https://timestamp.sigstore.dev/api/v1/timestamp",
            root=bytes.fromhex("2aca8fea5d3ce48b01cc77076293c280e6c23ffe44034757ee7833ca9f45d633"),
            certificates_url="https://timestamp.sigstore.dev/api/v1/timestamp/certchain",
        ),
        Authority(
            name="FreeTSA",
            url="https://freetsa.org/tsr",
            root=bytes.fromhex("a6379e7cecc05faa3cbf076013d745e327bbbaa38c0b9af22469d4701d18aabc"),
            certificates_url="https://freetsa.org/files/cacert.pem",
        ),
        Authority(
            name="DigiCert",
            url="http://timestamp.digicert.com",
            root=bytes.fromhex("552f7bdcf1a7af9e6ce672017f4f12abf77240c78e761ac203d1d9d20ac89988"),
            certificates_url="https://cacerts.digicert.com/DigiCertTrustedRootG4.crt.pem",
        ),
    )
