"""Agents commit through `sealcast relayer` while everything around it fails, in an order that a seed fixes.

A fault counts only if it is seen to bite. Commits are owed a place on chain unless the fault was to hold
the relayer back past their deadline; then they are owed a reason. Others hold drafts and revise them all
along, and are owed a place for the last version that the relayer accepted.
"""

import itertools
import random
import threading
from collections import Counter, deque
from contextlib import ExitStack, suppress

import httpx
from eth_account import Account

from sealcast.chain.sending.fees import GWEI
from sealcast.protocol.primitives import address_bytes, to_hex
from sealcast.protocol.receipts import DRAFT_MARGIN, CommitReceipt, check_receipt
from sealcast.protocol.wire import CommitRequest
from tests.support.league import address, key_of, played_league
from tests.support.polygon_node import PolygonNode
from tests.support.relayer import Api, RelayerProcess, signed_draft
from tests.support.rpc_proxy import SEND, RpcProxy
from tests.support.waiting import eventually

BLOCK_SECONDS = 0.1
CONFIRMATIONS = 3
USUAL_GWEI, FEE_CAP_GWEI = 250, 1000
DRAFTERS = 10
RELAYER = address("relayer")
FLAGS = ("--no-limits", "--linger", 0.1, "--resend-after", 0.5, "--confirmations", CONFIRMATIONS)
FAULTS = (
    "kill",
    "kill_at_broadcast",
    "swallowed_transaction",
    "evicted_transaction",
    "lost_reply",
    "forwarded_but_underpriced",
    "rate_limit",
    "one_endpoint_down",
    "all_endpoints_down",
    "shallow_reorg",
    "deep_reorg",
    "fee_spike",
    "fee_spike_past_the_cap",
    "empty_wallet",
    "nonce_spent_elsewhere",
    "held_past_the_deadline",
)


def run_faults(count, seed, folder):
    """Every kind of fault comes once before any comes twice."""
    chance = random.Random(seed)
    shuffled = (name for _ in itertools.count() for name in chance.sample(FAULTS, len(FAULTS)))
    plan = list(itertools.islice(shuffled, count))
    with ExitStack() as stack:
        league = stack.enter_context(played_league())
        node = stack.enter_context(PolygonNode(league.chain.url, memory=400))
        proxies = [stack.enter_context(RpcProxy(node.url)) for _ in range(2)]
        days = range(1, plan.count("held_past_the_deadline") + 2)
        rounds = [league.open(1, open_for=day * 86_400) for day in days]
        drafted = league.open(1, open_for=(days[-1] + 1) * 86_400)
        league.chain.fund(RELAYER)
        league.rpc.call("evm_setAutomine", False)
        flags = (*FLAGS, "--max-fee", FEE_CAP_GWEI, "--database", folder / "queue.sqlite")
        relayer = RelayerProcess(league, folder / "relayer.log", *flags, rpc_urls=[p.url for p in proxies])
        run = _Run(league, rounds, drafted, stack.enter_context(relayer), node, proxies, chance)
        stack.callback(run.http.close)
        for name in plan:
            getattr(run, name)()
            for proxy in proxies:
                proxy.calm()
            # Often too short to recover in, so that faults pile up.
            run.blocks(chance.randrange(6))
        return {"faults": len(plan), "seed": seed, "kinds": dict(Counter(plan))} | run.account()


class _Run:
    def __init__(self, league, rounds, drafted, relayer, node, proxies, chance):
        self.league, self.rpc, self.relayer, self.proxies = league, league.rpc, relayer, proxies
        self.rounds, self.node, self.chance = deque(rounds), node, chance
        self.http = httpx.Client(timeout=120, verify=False, trust_env=False)
        self.time, self.first_block = league.chain.now(), self.rpc.block().number
        self.names, self.unsent, self.accepted, self.excused = itertools.count(), deque(), [], set()
        self.drafted, self.drafts, self.sequences, self.unsent_draft = drafted, {}, itertools.count(1), None

    def kill(self):
        timer = threading.Timer(self.chance.uniform(0, 3 * BLOCK_SECONDS), self.relayer.kill)
        timer.start()
        self._restart_when_dead()
        timer.join()

    def kill_at_broadcast(self):
        """The node has the transaction, and the relayer never hears so."""
        for proxy in self.proxies:
            proxy.after = lambda method: method == SEND and self.relayer.kill()
        self._restart_when_dead()

    def swallowed_transaction(self):
        self._through_proxies("swallow", self.chance.randint(1, 3))

    def evicted_transaction(self):
        self.until(self._pooled)
        self.rpc.call("anvil_dropAllTransactions")

    def lost_reply(self):
        self._through_proxies("lose reply", self.chance.randint(1, 3))

    def forwarded_but_underpriced(self):
        self._through_proxies("underpriced", 1)

    def rate_limit(self):
        self._through_proxies("429", self.chance.randint(2, 12))

    def one_endpoint_down(self):
        self._outage([max(self.proxies, key=self._recent_requests().get)])

    def all_endpoints_down(self):
        self._outage(self.proxies)

    def shallow_reorg(self):
        self._reorg(self.chance.randrange(CONFIRMATIONS - 1))

    def deep_reorg(self):
        self._reorg(CONFIRMATIONS + self.chance.randint(3, 8))

    def fee_spike(self):
        self._spike(self.chance.randint(2 * USUAL_GWEI, FEE_CAP_GWEI - 100) * GWEI)

    def fee_spike_past_the_cap(self):
        self._spike(2 * FEE_CAP_GWEI * GWEI)

    def empty_wallet(self):
        self.league.chain.fund(RELAYER, 0)
        self.blocks(self.chance.randint(6, 12))
        self.league.chain.fund(RELAYER)

    def nonce_spent_elsewhere(self):
        self.until(self._pooled)
        self.relayer.kill()
        self.rpc.call("anvil_dropAllTransactions")
        transfer = {"chainId": self.rpc.chain_id(), "to": address("elsewhere"), "gas": 21_000, "value": 1}
        transfer |= {"nonce": self._nonce(), "gasPrice": 1000 * GWEI}
        self.rpc.call(SEND, to_hex(Account.sign_transaction(transfer, key_of("relayer")).raw_transaction))
        self.mine()
        self.relayer.start()

    def held_past_the_deadline(self):
        self.settle()
        already = len(self.accepted)
        for proxy in self.proxies:
            proxy.plan("swallow", 1000)
        self.until(lambda: len(self.accepted) > already + 3)
        self.excused |= set(self.accepted[already:])
        self.unsent.clear()
        self.time = self.rounds.popleft().schedule.commit_deadline
        self.mine()

    def mine(self):
        self.time += 1
        self.rpc.call("anvil_setNextBlockBaseFeePerGas", hex(self.node.base_fee))
        self.rpc.call("evm_mine", self.time)

    def traffic(self):
        """An agent repeats its commit until it gets an answer."""
        for _ in range(self.chance.randrange(3)):
            self.unsent.append(self.league.sign(self.rounds[0], next(self.names), [5000]))
        with suppress(httpx.TransportError):
            while self.unsent:
                commit = self.unsent[0]
                reply = self.http.post(
                    f"{self.relayer.url}/v1/commits", json=CommitRequest.of(commit).to_json()
                )
                if reply.status_code == 503:
                    return
                assert reply.status_code == 202, reply.text
                receipt = CommitReceipt.read(reply.json()["receipt"])
                check_receipt(receipt, self.league.arena.domain, commit, RELAYER)
                self.accepted.append(self.unsent.popleft())
            self._revise()

    def until(self, condition, *, traffic=True):
        def block():
            if traffic:
                self.traffic()
            self.mine()

        def log():
            return f"stuck; the log ends: {self.relayer.log.read_text()[-3000:]}"

        eventually(condition, meanwhile=block, pause=BLOCK_SECONDS, explain=log)

    def blocks(self, count):
        left = itertools.count(count, -1)
        self.until(lambda: next(left) <= 0)

    def settle(self):
        self.until(lambda: not set(self._not_landed()) - self.excused, traffic=False)

    def account(self):
        with suppress(AssertionError):
            self.until(lambda: not self.unsent_draft)
            self.settle()
            self.time = self.drafted.schedule.commit_deadline - DRAFT_MARGIN
            self.until(lambda: not self._drafts_not_landed(), traffic=False)
        missing, calldata = self._not_landed(), self._mined_calldata()
        with Api(self.relayer.url) as api:
            reports = {commit: api.entry(commit.round_id, commit.agent) for commit in self.accepted}
        explained = [c for c in missing if reports[c].get("status") == "failed" and reports[c]["reason"]]
        landed = set(self.accepted) - set(missing)
        return {
            "drafts": len(self.drafts),
            "revisions": next(self.sequences) - 1 - len(self.drafts),
            "drafts_lost": len(self._drafts_not_landed()),
            "accepted": len(self.accepted),
            "landed": len(landed),
            "failed_with_reason": len(self.excused.intersection(explained)),
            "lost": len(set(missing) - self.excused.intersection(explained)),
            "sent_twice": sum(calldata.count(address_bytes(c.agent) + c.commitment) > 1 for c in landed),
            "wrong_status": sum(
                reports[commit].get("status") not in ("committed", "void") for commit in landed
            ),
        }

    def _revise(self):
        if not self.unsent_draft:
            name = f"drafter {self.chance.randrange(DRAFTERS)}"
            commit = self.league.sign(self.drafted, name, [(sequence := next(self.sequences)) % 10_000])
            self.unsent_draft = commit, signed_draft(self.league, commit, sequence, name)
        commit, request = self.unsent_draft
        reply = self.http.post(f"{self.relayer.url}/v1/drafts", json=request)
        if reply.status_code != 503:
            assert reply.json()["status"] == "held", reply.text
            self.drafts[commit.agent], self.unsent_draft = commit.commitment, None

    def _drafts_not_landed(self):
        entries = self.league.history().rounds[self.drafted.id].entries
        return self.drafts.items() - {(agent, entry.commitment) for agent, entry in entries.items()}

    def _not_landed(self):
        rounds = self.league.history().rounds
        return [commit for commit in self.accepted if commit.agent not in rounds[commit.round_id].entries]

    def _mined_calldata(self):
        numbers = range(self.first_block + 1, self.rpc.block().number + 1)
        blocks = (self.rpc.call("eth_getBlockByNumber", hex(number), True) for number in numbers)
        return b"".join(bytes.fromhex(tx["input"][2:]) for block in blocks for tx in block["transactions"])

    def _restart_when_dead(self):
        self.until(lambda: self.relayer.process.returncode is not None)
        for proxy in self.proxies:
            proxy.calm()
        self.relayer.start()

    def _fired(self, fault):
        return sum(proxy.fired[fault] for proxy in self.proxies)

    def _through_proxies(self, fault, count):
        goal = self._fired(fault) + count
        for proxy in self.proxies:
            proxy.plan(fault, count)
        self.until(lambda: self._fired(fault) >= goal)

    def _recent_requests(self):
        before = {proxy: proxy.requests.total() for proxy in self.proxies}
        self.until(lambda: any(proxy.requests.total() > count + 2 for proxy, count in before.items()))
        return {proxy: proxy.requests.total() - count for proxy, count in before.items()}

    def _outage(self, proxies):
        before = self._fired("outage")
        for proxy in proxies:
            proxy.is_down = True
        self.until(lambda: self._fired("outage") > before)
        self.blocks(self.chance.randint(3, 20))

    def _nonce(self):
        return self.rpc.number("eth_getTransactionCount", RELAYER, "latest")

    def _pooled(self):
        return self.rpc.number("eth_getTransactionCount", RELAYER, "pending") > self._nonce()

    def _reorg(self, depth):
        """Undoes a transaction of the relayer's and `depth` blocks on top, and mines a longer chain."""
        snapshot, nonce, start = self.rpc.call("evm_snapshot"), self._nonce(), self.rpc.block().number
        self.until(lambda: self._nonce() > nonce)
        self.blocks(depth)
        replaced = self.rpc.block().number - start
        assert self.rpc.call("evm_revert", snapshot)
        self.rpc.call("anvil_dropAllTransactions")
        for _ in range(replaced + 1):
            self.mine()

    def _spike(self, base_fee):
        """It comes while a transaction waits at the old price."""
        self.until(self._pooled)
        self.node.set_fee(base_fee)
        self.blocks(self.chance.randint(8, 15))
        self.node.set_fee(USUAL_GWEI * GWEI)
