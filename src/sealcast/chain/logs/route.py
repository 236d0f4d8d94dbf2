"""The route by which a league's servers offer its logs, for readers whose nodes have forgotten them."""

from collections.abc import Callable, Iterable, Sequence
from typing import Annotated, Literal, Self

from fastapi import APIRouter, Query, Response

from sealcast.chain.logs.log import MAX_BLOCK, Log
from sealcast.chain.logs.sources import PATH, VERSION, HeldLogs
from sealcast.protocol.primitives import parse_address
from sealcast.support.files import MEGABYTE
from sealcast.support.models import Model

PAGE_BYTES = MEGABYTE  # of log data; a page ends with the block that passes this

Hex32 = Annotated[str | None, Query(pattern="^0x[0-9a-fA-F]{64}$")]
Hex20 = Annotated[str, Query(pattern="^0x[0-9a-fA-F]{40}$")]
BlockNumber = Annotated[int, Query(ge=0, le=MAX_BLOCK)]


class LogPage(Model):
    """Each log is as `eth_getLogs` gives it."""

    format: Literal["sealcast-logs"]
    version: Literal[1]
    logs: list[dict[str, str | list[str]]]

    @classmethod
    def ending(cls, logs: Sequence[Log]) -> Self:
        """As many of the last blocks as make a page."""
        start, size = len(logs), 0
        while start and (size < PAGE_BYTES or logs[start - 1].block == logs[start].block):
            start -= 1
            size += len(logs[start].data)
        return cls.model_construct(
            format="sealcast-logs", version=VERSION, logs=[log.to_rpc() for log in logs[start:]]
        )


def logs_route(journals: Callable[[], Iterable[Sequence[Log]]]) -> APIRouter:
    router = APIRouter()

    @router.get(PATH, response_model=LogPage)
    def get_logs(
        address: Hex20, last: BlockNumber, first: BlockNumber = 0, subject: Hex32 = None
    ) -> Response:
        """A journal's logs of block `last` and of a page of blocks before it. Empty if it has none."""
        wanted = parse_address(address.lower()), bytes.fromhex(subject[2:]) if subject else None
        found = HeldLogs("this server", *journals()).ending_at(*wanted, last, first)
        return Response(LogPage.ending(found).model_dump_json(), media_type="application/json")

    return router
