"""Follows one league on a chain."""

from sealcast.chain.arena import Arena
from sealcast.chain.events import Log
from sealcast.chain.publisher import Publisher
from sealcast.chain.rpc import Block, BlockId, Rpc
from sealcast.errors import BadInput, SealcastError
from sealcast.history.model import History
from sealcast.history.replay import apply_log, start_history
from sealcast.protocol.primitives import ZERO_ADDRESS, Address, to_hex, word


class LeagueReader:
    """`refresh` brings one `History` up to date in place, so threads that share it need a lock."""

    def __init__(self, rpc: Rpc, arena: Address, league_id: int | None = None) -> None:
        self.rpc, self.arena = rpc, Arena(rpc, arena)
        count = self.arena.league_count()
        if not (count == 1 if league_id is None else 1 <= league_id <= count):
            raise BadInput(f"the arena has {count} leagues: choose one with --league")
        self.league_id = league_id or 1
        self._history: History | None = None

    def refresh(self, at: BlockId = "latest") -> History:
        """The league at one block, with every log accounted for against the contracts' journals."""
        block = self.rpc.block(at)
        history, self._history = self._history, None
        try:
            self._history = self._extend(history, block)
        except SealcastError:
            if history is None:
                raise
            self._history = self._extend(None, block)
        return self._history

    def _extend(self, history: History | None, block: Block) -> History:
        journal = self.arena.league(self.league_id, block.number).journal
        start = history.block + 1 if history else 0
        logs = []
        if history is None or history.journal != journal:
            logs = self._logs(self.arena.address, [None, to_hex(word(self.league_id))], start, block.number)
        history = history or start_history(self.arena.domain, logs.pop(0))
        publisher, publisher_journal = history.league.terms.publisher, history.publisher_journal
        if publisher != ZERO_ADDRESS:
            publisher_journal = Publisher(self.rpc, publisher).journal(block.number)
            if publisher_journal != history.publisher_journal:
                logs += self._logs(publisher, [], start, block.number)
        for log in sorted(logs, key=lambda log: (log.block, log.index)):
            apply_log(history, log)
        if (history.journal, history.publisher_journal) != (journal, publisher_journal):
            raise SealcastError("the node's logs are not those that the contracts wrote")
        history.block, history.block_hash, history.time = block.number, block.hash, block.time
        return history

    def _logs(self, address: Address, topics: list[str | None], first: int, last: int) -> list[Log]:
        query = {"address": address, "topics": topics, "fromBlock": hex(first), "toBlock": hex(last)}
        return [Log.from_rpc(reply) for reply in self.rpc.call("eth_getLogs", query)]
