"""Checks drand's endpoints and the timestamp authorities."""

import secrets
import time
from contextlib import closing
from typing import Any

from sealcast.chain.drand import MAX_REPLY_BYTES
from sealcast.chain.timestamps import request_token, time_of
from sealcast.chain.witnesses import VARIABLE, Authority
from sealcast.league.doctor.checks import OUR_MISTAKE, Checks, Dated, Fault, Service
from sealcast.league.doctor.clock import TOLERANCE
from sealcast.protocol import timelock
from sealcast.protocol.types import Beacon
from sealcast.protocol.witness_terms import QUORUM
from sealcast.support.fetching import host_of
from sealcast.support.files import parse_json
from sealcast.venues.http import Endpoint


def check_drand(url: str, number: int, beacon: Beacon, *, keeps_time: bool) -> Checks:
    """A beacon that follows a local chain does not keep the time."""
    checks = Checks(Service("drand", f"drand {number}"))

    def read(path: str) -> dict[str, Any]:
        with closing(Endpoint("drand", url, attempts=2)) as endpoint:
            reply = endpoint.get(f"/{beacon.chain_hash.hex()}/{path}", limit=MAX_REPLY_BYTES)
        try:
            return dict(parse_json(reply.body if reply.status == 200 else b""))
        except (ValueError, TypeError):
            raise Fault(f"{host_of(url)} answers HTTP {reply.status} with no {path} of the beacon") from None

    def key() -> str:
        info = read("info")
        wanted = {"public_key": beacon.public_key.hex(), "schemeID": timelock.SCHEME}
        for name, value in (wanted | {"genesis_time": beacon.genesis, "period": beacon.period}).items():
            if info.get(name) != value:
                raise Fault(f"{host_of(url)} gives another {name} than the one that the league seals to")
        return f"{host_of(url)} has the key that the league seals to"

    def latest() -> str | Dated:
        asked_at, found = time.time(), read("public/latest")
        try:
            round_, signature = int(found["round"]), bytes.fromhex(found["signature"])
            holds = timelock.verify_beacon(beacon.public_key, round_, signature)
        except (KeyError, ValueError, TypeError, OverflowError):
            holds = False
        if not holds:
            raise Fault("its latest round does not have a true signature")
        detail = f"the true signature of round {round_:,}"
        tolerance = TOLERANCE + beacon.period
        return (
            Dated.of(detail, "drand", beacon.time_of(round_), asked_at, tolerance) if keeps_time else detail
        )

    remedy = f"Check that this machine can reach it, or name others in [drand] urls. {OUR_MISTAKE}"
    if checks.run("key", key, remedy):
        checks.run("latest beacon", latest, remedy)
    return checks


def check_authority(authority: Authority) -> Checks:
    checks = Checks(Service("authority", f"authority {authority.name}", QUORUM))

    def stamp() -> Dated:
        asked_at, message = time.time(), secrets.token_bytes(32)
        told = time_of(authority, message, request_token(authority, message))
        return Dated.of(
            "its stamp holds under its pinned root, and", authority.name, told, asked_at, TOLERANCE
        )

    remedy = (
        f"A round needs {QUORUM} authorities. Check that this machine can reach it, or try later. "
        f"If its root has changed, upgrade Sealcast or pin others in ${VARIABLE}."
    )
    checks.run("stamp", stamp, remedy)
    return checks
