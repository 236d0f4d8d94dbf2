"""Checks many signatures on every core. The workers import only this, and are sent only bytes."""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future
from contextlib import ExitStack
from typing import TypeVar

from loky import ProcessPoolExecutor, cpu_count

from sealcast.protocol.primitives import Address
from sealcast.protocol.signing import KnownSigners

T = TypeVar("T")
# A place in the log, a digest, its signature, and who should have made it.
Claim = tuple[int, bytes, bytes, Address]
# Fewer are checked sooner than a worker starts.
_WORTH_WORKERS = 5000
# More would only wait for the one process that plays the entries.
_MOST_WORKERS = 4
_signers = KnownSigners()  # Each worker has its own.


def checked(batches: Iterable[tuple[T, list[Claim]]]) -> Iterator[tuple[T, int | None]]:
    """Each batch in turn, with the place of its first false claim."""
    checking: deque[tuple[T, Future[int | None]]] = deque()
    cores, count, pool = min(cpu_count(), _MOST_WORKERS), 0, None
    with ExitStack() as stack:
        for batch, claims in batches:
            count += len(claims)
            if count <= _WORTH_WORKERS:
                yield batch, _first_false(claims)
                continue
            pool = pool or stack.enter_context(ProcessPoolExecutor(cores))
            checking.append((batch, pool.submit(_first_false, claims)))
            if len(checking) > 2 * cores:
                oldest, result = checking.popleft()
                yield oldest, result.result()
        for batch, result in checking:
            yield batch, result.result()


def _first_false(claims: list[Claim]) -> int | None:
    return next(
        (place for place, digest, signature, by in claims if not _signers.is_signed(by, digest, signature)),
        None,
    )
