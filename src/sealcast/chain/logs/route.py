"""The route by which a league's servers offer its logs, for readers whose nodes have forgotten them."""

from collections.abc import Callable, Iterable, Sequence
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Response

from sealcast.chain.logs.log import MAX_BLOCK, Log
from sealcast.chain.logs.sources import PATH, HeldLogs, page_document
from sealcast.protocol.primitives import parse_address
from sealcast.support.models import Model

Hex32 = Annotated[str | None, Query(pattern="^0x[0-9a-fA-F]{64}$")]
Hex20 = Annotated[str, Query(pattern="^0x[0-9a-fA-F]{40}$")]
BlockNumber = Annotated[int, Query(ge=0, le=MAX_BLOCK)]


class LogPage(Model):
    """Each log is as `eth_getLogs` gives it."""

    format: Literal["sealcast-logs"]
    version: Literal[1]
    logs: list[dict[str, str | list[str]]]


def logs_route(journals: Callable[[], Iterable[Sequence[Log]]]) -> APIRouter:
    router = APIRouter()

    @router.get(PATH, response_model=LogPage)
    def get_logs(
        address: Hex20, last: BlockNumber, first: BlockNumber = 0, subject: Hex32 = None
    ) -> Response:
        """A journal's logs of block `last` and of a page of blocks before it. Empty if it has none."""
        wanted = parse_address(address.lower()), bytes.fromhex(subject[2:]) if subject else None
        found = HeldLogs("this server", *journals()).ending_at(*wanted, last, first)
        return Response(page_document(found), media_type="application/json")

    return router
