"""Fetches drand signatures, and trusts none that it has not checked."""

import time
from collections.abc import Sequence

import httpx

from sealcast.errors import BadInput, SealcastError
from sealcast.protocol.timelock import QUICKNET, verify_beacon
from sealcast.protocol.types import Beacon
from sealcast.support.fetching import Connect, TooLarge, check_urls, fetch, host_of, open_client
from sealcast.support.files import parse_json

PUBLIC_ENDPOINTS = ("https://api.drand.sh", "https://api2.drand.sh", "https://api3.drand.sh")
MAX_REPLY_BYTES = 4096
_OUTAGE_SECONDS = 60


class BeaconUnavailable(SealcastError):
    """The round is not out yet, or no endpoint serves a true signature for it."""


class Outage:
    """A beacon that has failed is left alone for a minute, by those who can do without it meanwhile."""

    def __init__(self) -> None:
        self._until = float("-inf")

    def begin(self) -> None:
        self._until = time.monotonic() + _OUTAGE_SECONDS

    @property
    def is_over(self) -> bool:
        return time.monotonic() >= self._until


class Drand:
    def __init__(
        self, beacon: Beacon, urls: Sequence[str], timeout: float = 10, connect: Connect = open_client
    ) -> None:
        self.beacon, self._timeout, self._connect = beacon, timeout, connect
        self.urls = [url.rstrip("/") for url in check_urls(urls, "a drand address")]
        self._verified: dict[int, bytes] = {}

    def signature(self, beacon_round: int) -> bytes:
        problems = []
        for url in self.urls:
            if beacon_round in self._verified:
                break
            try:
                self._verified[beacon_round] = self._fetch(url, beacon_round)
            except BeaconUnavailable as error:
                problems.append(f"{host_of(url)} {error}")
        if beacon_round not in self._verified:
            raise BeaconUnavailable(f"no signature for drand round {beacon_round}: {'; '.join(problems)}")
        return self._verified[beacon_round]

    def _fetch(self, url: str, beacon_round: int) -> bytes:
        address = f"{url}/{self.beacon.chain_hash.hex()}/public/{beacon_round}"
        try:
            with self._connect(url, self._timeout) as client:
                reply = fetch(client, "GET", address, limit=MAX_REPLY_BYTES, seconds=2 * self._timeout)
        except (httpx.HTTPError, TooLarge) as error:
            raise BeaconUnavailable(f"failed ({type(error).__name__})") from None
        if reply.status != 200:
            is_early = reply.status in (404, 425)
            raise BeaconUnavailable("does not have it yet" if is_early else f"answered HTTP {reply.status}")
        try:
            signature = bytes.fromhex(parse_json(reply.body)["signature"])
        except (ValueError, KeyError, TypeError):
            raise BeaconUnavailable("gave a malformed reply") from None
        if not verify_beacon(self.beacon.public_key, beacon_round, signature):
            raise BeaconUnavailable("gave a false signature")
        return signature


def drand_for(beacon: Beacon, urls: Sequence[str], connect: Connect = open_client) -> Drand:
    """With no `urls`, drand's public endpoints, which serve only its own networks."""
    if not urls and beacon != QUICKNET:
        raise BadInput("the league does not use quicknet, so name the drand URLs that serve its beacon")
    return Drand(beacon, urls or PUBLIC_ENDPOINTS, connect=connect)
