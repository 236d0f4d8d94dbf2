"""A stand-in for drand, with its scheme and API, that follows a local chain's clock."""

import hashlib
import secrets
from collections.abc import Callable
from typing import Any

from fastapi import FastAPI, HTTPException

from sealcast.protocol import timelock
from sealcast.protocol.types import Beacon


class LocalBeacon:
    def __init__(self, clock: Callable[[], int], secret: int | None = None) -> None:
        self._clock = clock
        self._secret = secrets.randbits(250) if secret is None else secret
        public_key = timelock.public_key_of(self._secret)
        chain_hash = hashlib.sha256(public_key).digest()
        genesis = min(timelock.QUICKNET.genesis, clock())  # A replay's clock may start before drand's did.
        self.beacon = Beacon(chain_hash, public_key, genesis, timelock.QUICKNET.period)

    def app(self) -> FastAPI:
        app = FastAPI(title="Simulated drand beacon", openapi_url=None)
        root = f"/{self.beacon.chain_hash.hex()}"

        @app.get(root + "/info")
        def info() -> dict[str, Any]:
            return {
                "public_key": self.beacon.public_key.hex(),
                "period": self.beacon.period,
                "genesis_time": self.beacon.genesis,
                "hash": self.beacon.chain_hash.hex(),
                "schemeID": timelock.SCHEME,
                "metadata": {"beaconID": "simulated"},
            }

        @app.get(root + "/public/latest")
        def latest() -> dict[str, Any]:
            return public(self.beacon.latest_round(self._clock()))

        @app.get(root + "/public/{number}")
        def public(number: int) -> dict[str, Any]:
            if not 0 < number <= self.beacon.latest_round(self._clock()):
                raise HTTPException(425, "this round is not out yet")
            signature = timelock.sign_round(self._secret, number)
            return {
                "round": number,
                "randomness": hashlib.sha256(signature).hexdigest(),
                "signature": signature.hex(),
            }

        return app
