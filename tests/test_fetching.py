import gzip
import json
import threading
import time
import tracemalloc
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
import pytest

from sealcast.chain.drand import BeaconUnavailable, Drand
from sealcast.chain.rpc import Rpc, RpcUnavailable
from sealcast.errors import BadInput
from sealcast.protocol.timelock import QUICKNET
from sealcast.support.fetching import TooLarge, TryAgain, check_urls, fetch, open_client, retried
from sealcast.venues.http import Endpoint

GZIP = {"Content-Encoding": "gzip"}
PACKED = gzip.compress(b"abc")


@contextmanager
def answering(*pieces, headers=None, pause=0.0):
    """A loopback server that gives every request the same reply. Yields its URL and the paths asked for."""
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            self.send_response(200)
            for name, value in (headers or {}).items():
                self.send_header(name, value)
            self.end_headers()
            with suppress(OSError):
                for piece in pieces:
                    self.wfile.write(piece)
                    time.sleep(pause)

        do_POST = do_GET

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", asked
        finally:
            server.shutdown()


@pytest.fixture
def set_proxy(monkeypatch):
    def set_to(url):
        for name in ("http_proxy", "all_proxy", "no_proxy"):
            for spelling in (name, name.upper()):
                monkeypatch.setenv(spelling, "" if name == "no_proxy" else url)

    return set_to


def get(url, limit=1000):
    with open_client(url, 30) as client:
        return fetch(client, "GET", url, limit=limit, seconds=30)


def test_requests_to_this_machine_pass_the_proxy_by(set_proxy):
    with answering(b'{"result": "0x7a69"}') as (url, asked), answering(b"{}") as (proxy, proxied):
        set_proxy(proxy)
        with Rpc(url, attempts=1) as rpc:
            assert rpc.chain_id() == 31_337
        endpoint = Endpoint("the archive", url)
        assert json.loads(endpoint.get("/a").body) == {"result": "0x7a69"}
        endpoint.close()
        with pytest.raises(BeaconUnavailable, match="malformed"):
            Drand(QUICKNET, [url]).signature(1)
    assert (len(asked), proxied) == (3, [])


def test_a_proxy_that_cannot_be_used_is_bad_input(set_proxy):
    set_proxy("gopher://user:hunter2@127.0.0.1")
    with pytest.raises(BadInput, match="HTTP_PROXY") as refusal:
        open_client("http://node.invalid", 1)  # makes no request
    assert "hunter2" not in str(refusal.value)


def test_gzip_is_unpacked_up_to_the_limit_and_no_further():
    with answering(gzip.compress(b"a" * 1000), headers=GZIP | {"Retry-After": "7"}) as (url, _):
        reply = get(url)
        assert (reply.body, reply.retry_after) == (b"a" * 1000, 7)
        with pytest.raises(TooLarge, match="999 bytes"):
            get(url, 999)
    with answering(gzip.compress(bytes(30 << 20)), headers=GZIP) as (url, _):
        tracemalloc.start()
        try:
            with pytest.raises(TooLarge):
                get(url)
            assert tracemalloc.get_traced_memory()[1] < 8 << 20
        finally:
            tracemalloc.stop()


@pytest.mark.parametrize("body", [b"plain text", PACKED[:-4], PACKED + b"more"], ids=["plain", "cut", "long"])
def test_damaged_gzip_is_a_failed_request(body):
    with answering(body, headers=GZIP) as (url, _), pytest.raises(httpx.DecodingError):
        get(url)


def test_a_node_that_only_trickles_is_given_up_on():
    with (
        answering(*[b" "] * 400, b'{"result": "0x1"}', pause=0.01) as (url, _),
        Rpc(url, timeout=0.1, attempts=1) as rpc,
        pytest.raises(RpcUnavailable),
    ):
        rpc.chain_id()


@pytest.mark.parametrize("url", ["", "127.0.0.1:8545", "ws://127.0.0.1", "http://", "http://127.0.0.1:99999"])
def test_what_is_no_web_address_is_refused(url):
    with pytest.raises(BadInput, match="the node must be a URL"):
        check_urls(url, "the node")


def test_retries_pause_longer_each_time_or_as_asked_and_end_in_the_last_failure():
    asked, pauses = iter([None, None, 0, 60, None]), []

    def attempt():
        raise TryAgain(KeyError(len(pauses)), next(asked))

    with pytest.raises(KeyError, match="4"):
        retried(attempt, 5, first_pause=1, growth=3, longest_pause=7, sleep=pauses.append)
    assert pauses == [1, 3, 0, 7]


def test_any_other_failure_is_not_retried():
    pauses = []
    with pytest.raises(ZeroDivisionError):
        retried(lambda: 1 / 0, 5, sleep=pauses.append)
    assert pauses == []
