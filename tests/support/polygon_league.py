"""A whole league behind a Polygon-like node, from `deploy` to a verifier that starts after the logs are gone.

The operator and the relayer are the real commands, with their default fees, caps and confirmations. Halfway
through, both are killed, and come back to a node that has forgotten everything they wrote.
"""

import random
from contextlib import ExitStack
from types import SimpleNamespace

import httpx
import pytest

from sealcast.chain.sending.fees import GWEI
from sealcast.history.reader import LeagueReader
from sealcast.protocol.envelope import seal_opening
from sealcast.protocol.primitives import ZERO_HASH, to_hex, word
from sealcast.protocol.signing import sign_commit
from sealcast.protocol.types import EntryState, Opening, RoundState
from sealcast.support.times import DAY, HOUR
from tests.support.cli import sealcast
from tests.support.league import address, key_of
from tests.support.operated import OperatorProcess, operated_world, place_preset_contracts
from tests.support.polygon_node import PolygonNode
from tests.support.polymarket import RECORDED_AT, iso
from tests.support.relayer import Api, RelayerProcess
from tests.support.waiting import eventually

MARKETS = 7
MEMORY = 300  # blocks
CHEAP_GWEI, USUAL_GWEI = 195, (230, 330)
FIRST = RECORDED_AT + DAY


def run_league(rounds, agents, folder, linger="auto"):
    with ExitStack() as stack:
        world = stack.enter_context(operated_world(137))
        node = stack.enter_context(PolygonNode(world.chain.url, base_fee=CHEAP_GWEI * GWEI, memory=MEMORY))
        patch = stack.enter_context(pytest.MonkeyPatch.context())
        place_preset_contracts(world.chain)
        operator = world.new_league(
            folder,
            patch,
            chain={"rpc": node.url, "confirmations": 5},
            league={"kind": "simulated"},
            selection={"markets": MARKETS, "per_category": MARKETS, "min_horizon": "1h"},
            schedule={"first_deadline": iso(FIRST), "last_deadline": iso(FIRST + (rounds - 1) * DAY)},
        )
        deployed = sealcast("deploy", "--rpc", node.url, "--preset", "polygon", "--confirmations", 1)
        assert deployed.code == 0, deployed.err
        world.load_deployment(folder)
        return _League(world, node, operator, folder, stack, linger).play(rounds, agents)


class _League:
    def __init__(self, world, node, operator, folder, stack, linger):
        self.world, self.node, self.folder, self.chance = world, node, folder, random.Random(1)
        self.payers = {"operator": operator, "relayer": address("relayer")}
        self.operator, self.relayer, self.stack = OperatorProcess(folder), None, stack
        self.linger = linger

    def play(self, rounds, agents):
        world = self.world
        for number in range(rounds * MARKETS):
            world.polymarket.add(FIRST + number // MARKETS * DAY + 2 * HOUR, volumeNum=900_000 - number)
        world.prepare(world.polymarket.markets)
        self._start()
        before = {name: self.node.paid_by(payer) for name, payer in self.payers.items()}
        for number in range(1, rounds + 1):
            self.node.set_fee(self.chance.randint(*USUAL_GWEI) * GWEI)
            self._play_round(number, agents)
            if number == rounds // 2:
                self._restart_after_the_node_forgets()
        spent = {name: self.node.paid_by(payer) - before[name] for name, payer in self.payers.items()}
        self._forget()
        alone, helped = self._verify(), self._verify("--logs", self.relayer.url)
        history = self.reader.refresh()
        states = [entry.state for past in history.rounds.values() for entry in past.entries.values()]
        return {
            "rounds": len(history.rounds),
            "void_rounds": sum(
                past.state(history.time) is RoundState.VOID for past in history.rounds.values()
            ),
            "scored_entries": states.count(EntryState.SCORED),
            "lost_entries": rounds * agents - states.count(EntryState.SCORED),
            "largest_batch": max(
                len(batch) for past in history.rounds.values() for batch in past.batches.values()
            ),
            **{f"{name}_pol_a_round": round(total / rounds, 2) for name, total in spent.items()},
            "verify_from_the_node_alone": alone["status"],
            "verify_with_the_relayer_s_logs": helped["status"],
            "verified_entries": helped["entries"],
        }

    def _start(self):
        world = self.world
        world.rpc.call("evm_setIntervalMining", 1)  # Creating the league waits for confirmations.
        self.operator.start()
        self.stack.callback(self.operator.kill)
        world.rpc.call("evm_setIntervalMining", 0)
        world.rpc.call("evm_setAutomine", True)
        self.reader = LeagueReader(world.rpc, world.deployment.arena, 1)
        world.chain.fund(self.payers["relayer"])
        # All the agents share one address, which no real league's do.
        flags = ("--rate", 10**6, "--database", self.folder / "relayer.sqlite", *world.polymarket.flags)
        flags += ("--linger", self.linger)
        league = SimpleNamespace(arena=world.arena, id=1)
        self.relayer = RelayerProcess(league, self.folder / "relayer.log", *flags, rpc_urls=[self.node.url])
        self.stack.enter_context(self.relayer)

    def _play_round(self, number, agents):
        world = self.world

        def past():
            return self.reader.refresh().rounds.get(number)

        round_ = self._until(past).round
        with Api(self.relayer.url) as api:
            self._until(lambda: api.get(f"/v1/rounds/{number}").is_success)
            for commit in [self._commit(round_, name) for name in range(agents)]:
                reply = api.commit(commit)
                assert reply.status_code == 202, reply.text
        self._until(lambda: len(past().entries) == agents)
        world.chain.travel_to(round_.schedule.commit_deadline)
        self._until(lambda: past().baseline)
        for market in round_.markets:
            world.pay_out(market, self.chance.choice([(1, 0), (0, 1)]))
        world.chain.travel_to(round_.schedule.end)
        self._until(lambda: all(entry.state is EntryState.SCORED for entry in past().entries.values()))

    def _commit(self, round_, name):
        forecast = tuple(self.chance.randrange(10_001) for _ in round_.markets)
        opening = Opening(forecast, ZERO_HASH, self.chance.randbytes(32))
        envelope = seal_opening(self.world.beacon.public_key, round_.schedule.beacon_round, opening)
        return sign_commit(key_of(name), self.world.arena.domain, round_, opening, envelope)

    def _restart_after_the_node_forgets(self):
        self._until(self._both_have_every_log)
        self.operator.kill()
        self.relayer.kill()
        self.world.rpc.call("anvil_mine", MEMORY + 1)
        self.operator.start()
        self.relayer.start()

    def _forget(self):
        self._until(self._both_have_every_log)
        self.world.rpc.call("anvil_mine", MEMORY + 1)

    def _both_have_every_log(self):
        last = self.reader.refresh().journal.last_block
        query = {
            "address": self.world.deployment.arena,
            "subject": to_hex(word(1)),
            "first": last,
            "last": last,
        }
        with httpx.Client(verify=False, trust_env=False, params=query, timeout=60) as client:
            return all(
                client.get(f"{each.url}/v1/logs").json()["logs"] for each in (self.operator, self.relayer)
            )

    def _verify(self, *flags):
        return sealcast("verify", "--rpc", self.node.url, "--no-cache", "--json", *flags).json

    def _until(self, check):
        """Mines meanwhile, since transactions need confirmations."""

        def logs():
            ends = (process.log.read_text()[-1500:] for process in (self.operator, self.relayer))
            return "stuck; the logs end:\n" + "\n".join(ends)

        return eventually(check, meanwhile=lambda: self.world.rpc.call("evm_mine"), pause=0.15, explain=logs)
