"""A stranger's check of a server: it takes the log from the server, and all else from the chain."""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import ExitStack
from typing import Any

from loky import ProcessPoolExecutor, cpu_count

from sealcast.chain.rpc import Block, Rpc
from sealcast.contracts.feeds import Feed
from sealcast.contracts.order_anchor import ARTIFACT, OrderAnchor
from sealcast.contracts.resolver import Resolver
from sealcast.errors import BadInput, SealcastError
from sealcast.history.findings import Finding, Findings
from sealcast.history.verify.code import check_creation, check_outcome_source, released_as
from sealcast.paper.accounts.client import PaperClient
from sealcast.paper.accounts.documents import LOG_PAGE, AccountsBoard, board_of, has_chainlink_prices
from sealcast.paper.accounts.markets import settlements
from sealcast.paper.accounts.news import News, Place, read_anchors, read_ticks
from sealcast.paper.accounts.orders import Receipt, Terms, next_head
from sealcast.paper.accounts.replay import BrokenLog, Replay, read_entry
from sealcast.paper.ranking import DEFAULT_WINDOW
from sealcast.protocol.primitives import to_hex
from sealcast.support.collector import collector_paused
from sealcast.support.fetching import TryAgain, retried
from sealcast.support.models import Model
from sealcast.support.text import count_of
from sealcast.support.times import parse_iso_time, time_text

# A board that is older than this many seconds leaves too much out to be called verified.
STALE_SECONDS = 600
# More would only take memory, since one process plays the entries that they have checked.
_MOST_WORKERS = 4


class AccountsCheck(Model):
    """`board` is the verifier's own, and is absent if the log could not be replayed."""

    verified: bool
    server: str
    entries: int
    anchors: int
    receipts: int
    failures: list[str]
    unchecked: list[str]
    notes: list[str]
    board: AccountsBoard | None


def verify_accounts(
    client: PaperClient, rpc: Rpc, receipts: Sequence[Receipt] = (), window: str = DEFAULT_WINDOW
) -> AccountsCheck:
    """The receipts of other servers are passed over."""
    claimed, info, findings = client.board(window), client.info(), Findings()
    terms, as_of = info.terms, int(parse_iso_time(claimed.as_of))
    if (chain_id := rpc.chain_id()) != terms.chain_id:
        raise BadInput(f"these accounts are on chain {terms.chain_id}, but the node is on chain {chain_id}")
    replay, board = Replay(terms), None
    own = _own_receipts(terms, receipts, findings)
    if _check_contracts(rpc, terms, findings):
        block = _block_after(rpc, as_of)
        anchors = list(read_anchors(rpc, terms, 0, block.number, as_of))
        start = Place(0, anchors[0].time if anchors else None, {})
        news = News(anchors, read_ticks(rpc, terms, start, block.number, as_of), as_of)
        wanted = max([info.entries, *(a.entries for a in anchors[-1:]), *(each.sequence for each in own)])
        try:
            replay_log(replay, news, client.pages(wanted), own)
        except BrokenLog as error:
            findings.failures.append(Finding(str(error)))
        else:
            board = board_of(replay, window)
            _compare(board.model_dump(mode="json"), claimed.model_dump(mode="json"), findings)
            _check_settlements(rpc, replay, findings)
            _note_what_waits(replay, wanted, block.time, findings)
    findings.unchecked += [Finding(rpc.doubt)] if rpc.doubt else []
    return AccountsCheck(
        verified=not (findings.failures or findings.unchecked),
        server=terms.server,
        entries=replay.entries,
        anchors=replay.anchors,
        receipts=len(own),
        failures=list(map(str, findings.failures)),
        unchecked=list(map(str, findings.unchecked)),
        notes=list(map(str, findings.notes)),
        board=board,
    )


def replay_log(
    replay: Replay, news: News, pages: Iterable[list[bytes]], receipts: Sequence[Receipt] = ()
) -> None:
    """Plays the anchored entries, and checks the rest too. Raises `BrokenLog`."""
    lines = _matching(replay.terms, receipts, _signed(replay.terms, pages))
    with collector_paused():
        replay.play(news, lines)
        deque(lines, maxlen=0)


def _signed(terms: Terms, pages: Iterable[list[bytes]]) -> Iterator[bytes]:
    """The lines, once each order is known to be signed and new. A long log's are checked in parallel."""
    seen: set[str] = set()
    checking: deque[tuple[int, list[bytes], Future[list[str]]]] = deque()
    cores, first, pool = min(cpu_count(), _MOST_WORKERS), 1, None

    def checked(start: int, page: list[bytes], keys: list[str]) -> list[bytes]:
        for sequence, key in enumerate(keys, start):
            if key in seen:
                raise BrokenLog(f"entry {sequence:,} repeats an earlier one: {key}")
            seen.add(key)
        return page

    with ExitStack() as stack:
        for page in pages:
            if first <= LOG_PAGE:
                yield from checked(first, page, _keys_if_signed(terms, first, page))
            else:
                if pool is None:
                    pool = stack.enter_context(ProcessPoolExecutor(cores))
                checking.append((first, page, pool.submit(_keys_if_signed, terms, first, page)))
            first += len(page)
            if len(checking) > 2 * cores:
                start, oldest, keys = checking.popleft()
                yield from checked(start, oldest, keys.result())
        for start, page, keys in checking:
            yield from checked(start, page, keys.result())


def _keys_if_signed(terms: Terms, first: int, page: list[bytes]) -> list[str]:
    """For each entry, what no other may share with it."""
    keys = []
    for sequence, line in enumerate(page, first):
        if not (entry := read_entry(sequence, line)).is_signed(terms):
            raise BrokenLog(f"entry {sequence:,} is not signed by its account: it was changed or forged")
        keys.append(" ".join(entry.key))
    return keys


def _matching(terms: Terms, receipts: Sequence[Receipt], lines: Iterable[bytes]) -> Iterator[bytes]:
    promised, head = defaultdict[int, list[Receipt]](list), terms.hash
    for receipt in receipts:
        promised[receipt.sequence].append(receipt)
    for sequence, line in enumerate(lines, 1):
        if promised:
            head = next_head(head, line)
            for receipt in promised.pop(sequence, ()):
                if (receipt.entry.encode(), receipt.head) != (line, to_hex(head)):
                    raise BrokenLog(f"the log differs from the server's receipt for entry {sequence:,}")
        yield line
    if promised:
        raise BrokenLog(f"the log lacks entry {min(promised):,}, for which the server signed a receipt")


def _own_receipts(terms: Terms, receipts: Sequence[Receipt], findings: Findings) -> list[Receipt]:
    signed = [receipt for receipt in receipts if receipt.signer(terms.domain) == terms.server]
    own = [receipt for receipt in signed if receipt.terms == to_hex(terms.hash)]
    if lost := len(signed) - len(own):
        message = f"the server signed {count_of(lost, 'receipt')} under other terms than those that it shows"
        findings.failures.append(Finding(message))
    if others := len(receipts) - len(signed):
        findings.notes.append(Finding(f"passed over {count_of(others, 'receipt')} of other servers"))
    return own


def _check_contracts(rpc: Rpc, terms: Terms, findings: Findings) -> bool:
    """Returns whether the anchors can be read."""
    if not released_as(rpc, "anchor contract", terms.anchor, (ARTIFACT,), findings):
        return False
    check_creation(OrderAnchor(rpc, terms.anchor, terms.server).contract, ARTIFACT, (), findings)
    if terms.resolver:
        check_outcome_source(Resolver(rpc, terms.resolver), terms.chain_id, findings)
    if not has_chainlink_prices(terms):
        findings.notes.append(Finding("the feeds are not Chainlink's: whoever runs them chooses the prices"))
    for coin, pinned in terms.feeds.items():
        if Feed(rpc, pinned.address).latest().phase != pinned.phase:
            findings.notes.append(
                Finding(f"the feed of {coin} has left the pinned phase, whose price may be old")
            )
    return True


def _block_after(rpc: Rpc, time: int) -> Block:
    def latest() -> Block:
        if (block := rpc.block()).time < time:
            raise TryAgain(
                SealcastError(f"the board is of {time_text(time)}, which the node has not reached")
            )
        return block

    return retried(latest, 6)


def _compare(replayed: dict[str, Any], claimed: dict[str, Any], findings: Findings) -> None:
    for ours, theirs in zip(replayed["agents"], claimed["agents"], strict=False):
        for key, value in ours.items():
            message = f"the server's board has another {key} in row {ours['rank']}"
            if not findings.expect(value, theirs[key], message, agent=ours["address"]):
                return
    findings.expect(
        len(replayed["agents"]), len(claimed["agents"]), "the board has another number of accounts"
    )
    for key in replayed.keys() - {"agents"}:
        findings.expect(replayed[key], claimed[key], f"the server's board has another {key}")


def _check_settlements(rpc: Rpc, replay: Replay, findings: Findings) -> None:
    engine, resolver = replay.engine, replay.terms.resolver
    if not (markets := [*engine.settled, *engine.books]):
        return
    if resolver is None:
        findings.failures.append(Finding("the log has prediction markets, but the terms name no resolver"))
        return
    resolved = {each.market: each.outcome for each in settlements(Resolver(rpc, resolver), markets, "latest")}
    for market, outcome in engine.settled.items():
        findings.expect(resolved.get(market), outcome, f"market {market} is not settled as the resolver says")
    for market in sorted(resolved.keys() & engine.books.keys()):
        findings.notes.append(Finding(f"market {market} has resolved, and the board does not count that yet"))
    findings.notes.append(Finding("the order books of prediction markets are as the server recorded them"))


def _note_what_waits(replay: Replay, entries: int, now: int, findings: Findings) -> None:
    if waiting := max(entries - replay.entries, 0):
        findings.notes.append(
            Finding(f"the board does not count the last {count_of(waiting, 'entry', 'entries')} yet")
        )
    if now - replay.as_of > STALE_SECONDS:
        message = f"the board is of {time_text(replay.as_of)}, and leaves out all that happened since"
        findings.unchecked.append(Finding(message))
