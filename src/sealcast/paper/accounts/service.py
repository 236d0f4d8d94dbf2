"""Puts a server of paper accounts together, and gives it its HTTP routes."""

import math
from collections.abc import Container, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from fastapi import Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel

from sealcast import __version__
from sealcast.chain.networks import LOCAL_CHAIN_ID
from sealcast.chain.rpc import Rpc
from sealcast.chain.sending.sender import Sender, SendPolicy
from sealcast.contracts.factory import Creation
from sealcast.contracts.feeds import Feed, check_feed
from sealcast.contracts.order_anchor import ARTIFACT
from sealcast.errors import BadInput
from sealcast.paper.accounts import rules
from sealcast.paper.accounts.checkpoint import Checkpoint
from sealcast.paper.accounts.documents import PATH, AccountsBoard, Info, Quote, Statement
from sealcast.paper.accounts.exchange import Exchange
from sealcast.paper.accounts.kept_news import KeptNews
from sealcast.paper.accounts.log import Log, has_terms, settle_terms
from sealcast.paper.accounts.markets import Books
from sealcast.paper.accounts.orders import Instruction, Order, PinnedFeed, Receipt, Terms
from sealcast.paper.ranking import DEFAULT_WINDOW, PAPER_V1
from sealcast.protocol.primitives import Address, from_hex, parse_address
from sealcast.protocol.signing import key_signature
from sealcast.support.budgets import RateLimiter, Storage
from sealcast.support.database import open_database
from sealcast.support.guard import Guard, Route, read_document
from sealcast.support.models import Settings, validated
from sealcast.support.problems import Problem, refusing_app
from sealcast.support.service import repeating
from sealcast.support.turns import Weight

# Seconds between anchors while orders wait, and between looks at the chain.
LOCAL_PACE, PUBLIC_PACE = (0.5, 0.5), (30, 5)
# Orders wait for a feed's next round. In a slow feed a trader can see that price coming.
STALE_PRICE = 600
DAILY_CAP = 20.0  # in the chain's coin


@dataclass(frozen=True)
class PaperLimits:
    """Each rate may be saved up for ten seconds. None switches a limit off."""

    requests_per_second: float | None = 20  # from one client
    orders_per_second: float | None = 1  # from one account
    allowlist: Container[Address] | None = None
    storage: Storage | None = None


class SignedOrder(Settings):
    order: Order
    signature: str


@contextmanager
def open_exchange(
    rpc: Rpc,
    key: bytes,
    database: Path | str | None,
    feeds: Mapping[str, Address],
    *,
    resolver: Address | None = None,
    books: Books | None = None,
    policy: SendPolicy | None = None,
    daily_cap: float | None = None,
) -> Iterator[Exchange]:
    """Deploys the anchor contract if the chain lacks it. `database` is as for `open_database`."""
    with open_database(database) as store:
        sender = Sender(rpc, key, store, policy)
        if not store.hold(sender.role):
            raise BadInput(f"another process is serving the accounts in {store.name}")
        if not rpc.balance(sender.address):
            raise BadInput(
                f"the anchors are paid for by {sender.address}, which holds nothing: fund it first"
            )
        if resolver and not rpc.code(resolver):
            raise BadInput(f"there is no resolver at {resolver} on chain {rpc.chain_id()}")
        pinned = {coin: pinned_feed(rpc, coin, address) for coin, address in feeds.items()}
        if not has_terms(store):
            for coin, address in feeds.items():
                check_feed(rpc, address, f"the feed for {coin}", STALE_PRICE)
        wanted = {
            "feeds": pinned,
            "chain_id": rpc.chain_id(),
            "anchor": Creation.of(ARTIFACT).deploy(rpc, sender),
            "server": sender.address,
            "resolver": resolver,
        }
        terms = settle_terms(store, validated(Terms, wanted))
        with closing(Log(store, terms)) as log:
            news, checkpoint = KeptNews(store, rpc, terms), Checkpoint(store, terms, key)
            yield Exchange(terms, log, news, checkpoint, key, sender, books, daily_cap)


def pinned_feed(rpc: Rpc, coin: str, address: Address) -> PinnedFeed:
    if not rpc.code(address):
        raise BadInput(f"there is no feed for {coin} at {address} on chain {rpc.chain_id()}")
    feed = Feed(rpc, address)
    if (places := feed.decimals()) != rules.PLACES:
        raise BadInput(f"the feed for {coin} has {places} decimals, and a USD feed has {rules.PLACES}")
    if not (latest := feed.latest()).phase:
        raise BadInput(f"the feed for {coin} is an aggregator, with no phases: name its proxy instead")
    if not latest.observed:
        raise BadInput(
            f"the feed for {coin} does not say when its prices were observed, so no order would fill"
        )
    if feed.rounds(latest.phase, [latest.number]) == [None]:
        raise BadInput(f"the feed for {coin} does not give its rounds by number, so nobody could replay it")
    return PinnedFeed(address=address, phase=latest.phase)


@contextmanager
def running(exchange: Exchange, anchor_every: float | None = None) -> Iterator[None]:
    usual, follow_every = LOCAL_PACE if exchange.terms.chain_id == LOCAL_CHAIN_ID else PUBLIC_PACE
    with (
        repeating(exchange.anchoring, anchor_every or usual, exchange.anchoring.name),
        repeating(exchange.following, follow_every, exchange.following.name),
        repeating(exchange.marking, follow_every, exchange.marking.name),
    ):
        try:
            yield
        finally:
            exchange.stopping.set()


def accounts_app(exchange: Exchange, limits: PaperLimits, public_rpc: str | None = None) -> Guard:
    """The docstrings of the routes are their descriptions in the OpenAPI document."""
    app = refusing_app(
        title="Sealcast paper accounts", version=__version__, openapi_url=f"{PATH}/openapi.json"
    )
    per_account = RateLimiter(limits.orders_per_second) if limits.orders_per_second else None
    storage = limits.storage

    def check_limits(account: Address) -> None:
        if limits.allowlist is not None and account not in limits.allowlist:
            raise Problem("not-allowed", f"{account} is not a member")
        if per_account and (wait := per_account.wait_for(account)):
            raise Problem("rate-limited", "too many orders from this account", retry_after=math.ceil(wait))
        if storage:
            storage.require(storage.row_bytes)

    @app.post(f"{PATH}/orders", response_model=Receipt, status_code=202, openapi_extra=_body(SignedOrder))
    async def order(request: Request) -> Response:
        """Takes `order` and its `signature`. 202 means that it is on disk. Repeating it is harmless."""
        signed = validated(SignedOrder, read_document(request), "the request")
        account, digest = signed.order.account, signed.order.digest(exchange.terms)
        if not (signature := key_signature(account, digest, from_hex(signed.signature, "signature"))):
            raise Problem("bad-signature", f"the order is not signed by the key of {account} for these terms")
        is_new = False

        def check_new(account: Address) -> None:
            nonlocal is_new
            check_limits(account)
            is_new = True

        receipt = await exchange.place(signed.order, signature, check_new)
        if storage and is_new:
            storage.record(storage.row_bytes + len(receipt.entry))
        return _json(receipt, 202)

    @app.post(f"{PATH}/quotes", response_model=Quote, openapi_extra=_body(Instruction))
    async def quote(request: Request) -> Response:
        """Takes an order without its account, id, expiry or reason. It binds nobody."""
        asked = validated(Instruction, read_document(request), "the request")
        return _json(await run_in_threadpool(exchange.quote, asked))

    @app.get(f"{PATH}/info", response_model=Info)
    def info() -> Response:
        """The terms that orders sign, and the constants."""
        return _json(exchange.info().model_copy(update={"rpc": public_rpc}))

    @app.get(f"{PATH}/board", response_model=AccountsBoard)
    def board(window: str = DEFAULT_WINDOW, contract: str = PAPER_V1) -> Response:
        """Every account that has sent an order, ranked by its closed trades and open losses."""
        return _json(exchange.board(window, contract))

    @app.get(f"{PATH}/accounts/{{address}}", response_model=Statement)
    def account(address: str) -> Response:
        """Every address has an account."""
        return _json(exchange.statement(parse_address(address)))

    @app.get(f"{PATH}/log")
    def log(after: Annotated[int, Query(ge=0, lt=2**53)] = 0) -> Response:
        """The entries that follow the first `after`, one a line. An empty page is the last."""
        lines = b"".join(line + b"\n" for line in exchange.log.page(after))
        return Response(lines, media_type="application/x-ndjson")

    @app.get("/healthz")
    def health() -> dict[str, bool]:
        """The process answers."""
        return {"ok": True}

    @app.get("/readyz")
    def ready() -> dict[str, bool]:
        """503 while it replays its log, cannot follow the chain, or has failed for five minutes to anchor."""
        exchange.check_ready()
        return {"ok": True}

    rate, route = limits.requests_per_second, partial(Route, app=app, any_origin=True)
    routes = [
        route(f"{PATH}/orders", per_second=rate, takes_entries=True),
        route(f"{PATH}/log", weight=Weight.BULK, per_second=rate),
        route(f"{PATH}/board", weight=Weight.PAGE, per_second=rate),
        route(f"{PATH}/", per_second=rate),
        route("/"),  # Health checks have no rate, or heavy traffic could get a healthy service restarted.
    ]
    return Guard(routes, takes_turns=rate is not None)


def _body(model: type[BaseModel]) -> dict[str, Any]:
    """A route reads its own body, to apply the limits, so FastAPI must be told the body's schema."""
    schema = model.model_json_schema()
    for name, nested in schema.pop("$defs", {}).items():
        schema["properties"][name.lower()] = nested
    return {"requestBody": {"required": True, "content": {"application/json": {"schema": schema}}}}


def _json(reply: BaseModel, status: int = 200) -> Response:
    return Response(reply.model_dump_json(), status, media_type="application/json")
