"""Gamma and the CLOB on loopback, with the habits that their users have reported."""

import itertools
import json
import threading
from contextlib import suppress
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

from sealcast.chain.networks import POLYGON
from sealcast.contracts.resolver import condition_id
from sealcast.protocol.primitives import keccak, to_hex
from sealcast.venues.polymarket.api import Polymarket

UMA_ADAPTER, NEG_RISK_ADAPTER = POLYGON.polymarket_oracles[2:4]
PAGE_CAP = 100
RECORDED_AT = 1_782_670_540  # the June 2026 recordings


def iso(seconds):
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def position_id(module, seed, index=0):
    """The YES position of a V2 market. Neg-risk siblings share a seed."""
    base_hash = int.from_bytes(keccak(str(seed).encode())[:16])
    return module << 248 | base_hash << 120 | (8 << 104 if module == 2 else 0) | index << 8


def token_of(market):
    return int(
        market["positionIds"][0] if market.get("version") == "v2" else json.loads(market["clobTokenIds"])[0]
    )


def id_of(market):
    """The id that a round knows it by."""
    return (
        token_of(market).to_bytes(32)
        if market.get("version") == "v2"
        else bytes.fromhex(market["conditionId"][2:])
    )


class LoopbackPolymarket:
    """`markets` are Gamma's objects; `books` and `histories` are by token. Put a path, or a token, in `down`
    to have it answer 503. `scripted[path]` is a list of (status, body, headers) to answer first."""

    def __init__(self, clock=lambda: RECORDED_AT):
        self.clock, self.shape = clock, {}
        self.markets, self.books, self.histories = [], {}, {}
        self.resolutions = {}  # the Data API's status of a V2 market, by its id
        self.down, self.scripted, self.requests = set(), {}, []
        self._numbers = itertools.count(1)
        self.ignores_filters = self.repeats_page = False

    def __enter__(self):
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.polymarket = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        self.flags = ("--gamma-url", self.url, "--clob-url", self.url)
        self.client = Polymarket(self.url, self.url, timeout=60, attempts=2)
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.client.close()
        self._server.shutdown()
        self._server.server_close()

    def load_recordings(self, data):
        """Serves the recorded markets and books. Later markets take their other fields from one."""

        def read(name):
            return json.loads((data / "polymarket" / f"{name}.json").read_bytes())

        event = read("polyarb/gamma_negrisk_event")
        parent = {
            "events": [{"id": event["id"], "slug": event["slug"], "title": event["title"]}],
            "tags": event["tags"],
        }
        self.shape = read("polyarb/gamma_binary_market")
        self.markets += [
            dict(self.shape),
            read("polyarb/gamma_feed_market"),
            read("polymarket-cli/market_detail"),
        ]
        self.markets += [market | parent for market in event["markets"]]
        for name in ("polyarb/clob_book_binary", "polyarb/clob_book_negrisk_outcome", "polymarket-cli/book"):
            book = read(name)
            self.books[int(book["asset_id"])] = book

    def add(self, end, price=0.5, *, spread=0.02, category="politics", event=None, position=None, **fields):
        """A made-up market with a book. `position`, from `position_id`, makes it a V2 market."""
        number = next(self._numbers)
        question_id = keccak(f"question {number}".encode())
        token = int.from_bytes(keccak(question_id))
        oracle = NEG_RISK_ADAPTER if fields.get("negRiskMarketID") else UMA_ADAPTER
        market = self.shape | {
            "id": str(9_000_000 + number),
            "question": f"Simulated question {number}?",
            "description": f"Resolves Yes if simulated thing {number} happens.",
            "slug": f"simulated-{number}",
            "conditionId": to_hex(condition_id(oracle, question_id)),
            "questionID": to_hex(question_id),
            "resolvedBy": UMA_ADAPTER,
            "endDate": iso(end),
            "outcomes": '["Yes", "No"]',
            "outcomePrices": json.dumps([f"{price:.4f}", f"{1 - price:.4f}"]),
            "clobTokenIds": json.dumps([str(token), str(token + 1)]),
            "volumeNum": 1_000_000.5 - number,
            "bestBid": round(price - spread / 2, 4),
            "bestAsk": round(price + spread / 2, 4),
            "active": True,
            "closed": False,
            "acceptingOrders": True,
            "negRisk": bool(fields.get("negRiskMarketID")),
            "events": [{"id": str(number), "slug": event or f"event-{number}"}],
            "tags": [{"id": "1", "label": category.title(), "slug": category}],
        }
        if position:
            market |= {"version": "v2", "positionIds": [str(position), str(position + 1)], "questionID": None}
            market["conditionId"] = to_hex(position.to_bytes(32)[:31])
        self.markets.append(market := market | fields)
        self.set_book(market, market["bestBid"], market["bestAsk"])
        return market

    def set_book(self, market, bid, ask):
        """The best level comes last. None leaves a side empty."""

        def side(best, away):
            prices = [] if best is None else [round(best + away * step, 4) for step in (0.002, 0.001, 0)]
            return [{"price": str(price), "size": "100"} for price in prices if 0 < price < 1]

        self.books[token_of(market)] = {
            "market": market["conditionId"],
            "asset_id": str(token_of(market)),
            "bids": side(bid, -1),
            "asks": side(ask, 1),
            "last_trade_price": "",
        }

    def answer(self, path, query):
        self.requests.append((path, query))
        one = {name: values[0] for name, values in query.items()}
        token = one.get("token_id") or one.get("market") or "0"
        if self.scripted.get(path):
            return self.scripted[path].pop(0)
        if not token.isdecimal():
            return 400, {"error": "Invalid token id"}
        if path in self.down or int(token) in self.down:
            return 503, {"type": "service unavailable", "error": "try again later"}
        if path == "/markets/keyset":
            return self._page(query, one)
        if path == "/v2/resolutions":
            if len(one.get("condition_id", "")) != 66:
                return 400, {"error": "invalid condition id"}
            status = self.resolutions.get(bytes.fromhex(one["condition_id"][2:]))
            return 200, {"data": [{"condition_id": one["condition_id"], "status": status}] if status else []}
        if path == "/book" and int(token) in self.books:
            return 200, {"timestamp": f"{self.clock()}073"} | self.books[int(token)]
        if path == "/book":
            return 404, {"error": "No orderbook exists for the requested token id"}
        if path == "/prices-history":
            points = self.histories.get(int(token), [])
            inside = [(t, p) for t, p in points if int(one["startTs"]) <= t <= int(one["endTs"])]
            present = [(self.clock(), points[-1][1])] if points else []  # even after endTs
            return 200, {"history": [{"t": t, "p": p} for t, p in inside + present]}
        return 404, {"type": "not found", "error": path}

    def _page(self, query, one):
        cursor = one.get("after_cursor", "at-0")
        if "offset" in one or "_" in one.get("order", "") or not cursor.removeprefix("at-").isdecimal():
            return 422, {"type": "validation error", "error": "bad offset, order or cursor"}
        matches = [market for market in self.markets if self.ignores_filters or _matches(market, query, one)]
        start = 0 if self.repeats_page else int(cursor.removeprefix("at-"))
        stop = start + min(int(one.get("limit", 20)), PAGE_CAP)
        hidden = () if one.get("include_tag") == "true" else ("tags",)
        page = [{key: value for key, value in m.items() if key not in hidden} for m in matches[start:stop]]
        return 200, {"markets": page} | ({"next_cursor": f"at-{stop}"} if stop < len(matches) else {})


def _matches(market, query, one):
    return (
        bool(market.get("closed")) == (one.get("closed") == "true")
        and market.get("version", "v1") == one.get("version", "v1")
        and market.get("conditionId") in query.get("condition_ids", [market.get("conditionId")])
        and one.get("end_date_min", "") <= (market.get("endDate") or "") <= one.get("end_date_max", "9")
        and (market.get("volumeNum") or 0) >= float(one.get("volume_num_min", 0))
    )


class _Server(ThreadingHTTPServer):
    request_queue_size = 128


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url = urlsplit(self.path)
        status, document, *headers = self.server.polymarket.answer(url.path, parse_qs(url.query))
        body = document if isinstance(document, bytes) else json.dumps(document).encode()
        self.send_response(status)
        for name, value in {"Content-Length": str(len(body)), **(headers[0] if headers else {})}.items():
            self.send_header(name, value)
        with suppress(ConnectionError):  # A client may refuse a reply half-way.
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, *_):
        pass
