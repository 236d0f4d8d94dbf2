import pytest
from fastapi import FastAPI

from sealcast.chain.drand import BeaconUnavailable, Drand
from sealcast.local.beacon import LocalBeacon
from sealcast.protocol import timelock
from sealcast.support.service import serving

BEACON = LocalBeacon(lambda: timelock.QUICKNET.time_of(100), secret=7)


@pytest.fixture(scope="module")
def urls():
    liar = FastAPI()
    liar.get("/false/{rest:path}")(lambda: {"signature": timelock.sign_round(8, 100).hex()})
    liar.get("/junk/{rest:path}")(lambda: ["not", "a", "beacon"])
    with serving(BEACON.app()) as honest, serving(liar) as lying:
        yield honest, lying + "/false", lying + "/junk"


def test_passes_over_endpoints_that_lie(urls):
    honest, false, junk = urls
    assert Drand(BEACON.beacon, [false, junk, honest]).signature(100) == timelock.sign_round(7, 100)


def test_never_returns_a_false_signature(urls):
    with pytest.raises(BeaconUnavailable, match=r"false signature.*malformed"):
        Drand(BEACON.beacon, urls[1:]).signature(100)


def test_the_local_beacon_keeps_future_rounds_secret(urls):
    with pytest.raises(BeaconUnavailable, match="does not have it yet"):
        Drand(BEACON.beacon, urls[:1]).signature(101)
