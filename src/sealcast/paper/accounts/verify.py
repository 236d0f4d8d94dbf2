"""A stranger's check of a server: it takes the log from the server, and all else from the chain."""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence

from sealcast.chain.rpc import Block, Rpc
from sealcast.contracts.feeds import Feed
from sealcast.contracts.order_anchor import ARTIFACT, OrderAnchor
from sealcast.contracts.resolver import Resolver
from sealcast.errors import BadInput, SealcastError
from sealcast.history.findings import Finding, Findings
from sealcast.history.verify.code import check_creation, check_outcome_source, released_as
from sealcast.paper.accounts import rules
from sealcast.paper.accounts.client import PaperClient
from sealcast.paper.accounts.documents import AccountsBoard, board_of, has_chainlink_prices
from sealcast.paper.accounts.markets import settlements
from sealcast.paper.accounts.news import News, Place, read_anchors, read_ticks
from sealcast.paper.accounts.orders import Receipt, Terms, next_head
from sealcast.paper.accounts.replay import BrokenLog, Line, Replay, read_lines
from sealcast.paper.accounts.signatures import Claim, checked
from sealcast.paper.ranking import ARENA_V1, DEFAULT_WINDOW
from sealcast.protocol.primitives import to_hex
from sealcast.support.collector import collector_paused
from sealcast.support.fetching import TryAgain, retried
from sealcast.support.models import Model
from sealcast.support.text import count_of
from sealcast.support.times import parse_iso_time, time_text

# A board that is older than this many seconds leaves too much out to be called verified.
STALE_SECONDS = 600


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


@collector_paused()
def verify_accounts(
    client: PaperClient, rpc: Rpc, receipts: Sequence[Receipt] = (), window: str = DEFAULT_WINDOW
) -> AccountsCheck:
    """The receipts of other servers are passed over."""
    if (claimed := client.board(window)).contract.version == ARENA_V1:
        claimed = client.board("all")  # Version 0.2.0 dates sales otherwise, so only this window agrees.
    info, findings = client.info(), Findings()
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
            _compare(replay, board, claimed, findings)
            _check_phases(rpc, replay, findings)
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
    replay.play(news, lines)
    deque(lines, maxlen=0)


def _signed(terms: Terms, pages: Iterable[list[bytes]]) -> Iterator[Line]:
    """The lines, once each is known to be new and each order to be signed."""
    for lines, forged in checked(_with_claims(terms, pages)):
        if forged:
            raise BrokenLog(f"entry {forged:,} is not signed by its account: it was changed or forged")
        yield from lines


def _with_claims(terms: Terms, pages: Iterable[list[bytes]]) -> Iterator[tuple[list[Line], list[Claim]]]:
    seen: defaultdict[str, set[str]] = defaultdict(set)
    count = 0
    for page in pages:
        lines, claims = list(read_lines(page, count)), []
        for _, entry in lines:
            count += 1
            owner, name = entry.key
            if name in (names := seen[owner]):
                raise BrokenLog(f"entry {count:,} repeats an earlier one: {owner} {name}")
            names.add(name)
            if (order := entry.order) and (signature := entry.signature):
                claims.append((count, order.digest(terms), bytes.fromhex(signature[2:]), owner))
        yield lines, claims


def _matching(terms: Terms, receipts: Sequence[Receipt], lines: Iterable[Line]) -> Iterator[Line]:
    promised, head = defaultdict[int, list[Receipt]](list), terms.hash
    for receipt in receipts:
        promised[receipt.sequence].append(receipt)
    for sequence, (line, entry) in enumerate(lines, 1):
        if promised:
            head = next_head(head, line)
            for receipt in promised.pop(sequence, ()):
                if (receipt.entry.encode(), receipt.head) != (line, to_hex(head)):
                    raise BrokenLog(f"the log differs from the server's receipt for entry {sequence:,}")
        yield line, entry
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
    return True


def _check_phases(rpc: Rpc, replay: Replay, findings: Findings) -> None:
    for coin, logged in replay.engine.phases.items():
        phase = Feed(rpc, replay.terms.feeds[coin].address).latest().phase
        if phase < logged:
            findings.failures.append(Finding(f"the log moves {coin} to phase {logged}, which its feed lacks"))
        elif phase > logged:
            findings.notes.append(
                Finding(f"the feed of {coin} has left the log's phase, whose price may be old")
            )


def _block_after(rpc: Rpc, time: int) -> Block:
    def latest() -> Block:
        if (block := rpc.block()).time < time:
            raise TryAgain(
                SealcastError(f"the board is of {time_text(time)}, which the node has not reached")
            )
        return block

    return retried(latest, 6)


def _compare(replay: Replay, board: AccountsBoard, shown: AccountsBoard, findings: Findings) -> None:
    is_old = replay.engine.version < rules.VERSION and shown.contract.version == ARENA_V1
    # A server that has not been upgraded shows fewer fields, under the other contract.
    claimed = shown.model_dump(
        mode="json", exclude_unset=is_old, exclude={"contract", "proves"} if is_old else None
    )
    replayed = (board_of(replay, "all", ARENA_V1) if is_old else board).model_dump(mode="json")
    for ours, theirs in zip(replayed["agents"], claimed["agents"], strict=False):
        for key, value in theirs.items():
            message = f"the server's board has another {key} in row {ours['rank']}"
            if not findings.expect(ours[key], value, message, agent=ours["address"]):
                return
    findings.expect(
        len(replayed["agents"]), len(claimed["agents"]), "the board has another number of accounts"
    )
    for key in claimed.keys() - {"agents"}:
        findings.expect(replayed[key], claimed[key], f"the server's board has another {key}")


def _check_settlements(rpc: Rpc, replay: Replay, findings: Findings) -> None:
    engine, resolver = replay.engine, replay.terms.resolver
    if not (markets := [*engine.settled, *engine.questions]):
        return
    if resolver is None:
        findings.failures.append(Finding("the log has prediction markets, but the terms name no resolver"))
        return
    resolved = {each.market: each.outcome for each in settlements(Resolver(rpc, resolver), markets, "latest")}
    for market, outcome in engine.settled.items():
        findings.expect(resolved.get(market), outcome, f"market {market} is not settled as the resolver says")
    for market in sorted(resolved.keys() & engine.questions.keys()):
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
