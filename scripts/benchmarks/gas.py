"""Gas per agent per round: the sum of a round's receipts, its fixed costs included, over its agents.

Everything is seeded, so the figures are exact, and a test holds them to gas.json. Registration and the
ConditionalTokens contract's own transactions are left out of a round's cost, as they are for the peer.
"""

import argparse
import json
import random
import string
import time
from dataclasses import replace
from pathlib import Path
from unittest import mock

from sealcast.agents.entry.delivery import wait_for
from sealcast.agents.entry.relayer_client import RelayerClient
from sealcast.chain.calls import Call
from sealcast.cli.render import output
from sealcast.contracts.arena import created_league_id, opened_round
from sealcast.contracts.factory import Creation
from sealcast.contracts.publisher import COMPACT_PUBLISHER
from sealcast.contracts.resolver import NO_PAYOUTS, YES_PAYOUTS, condition_id
from sealcast.contracts.settler import Batch, Settler
from sealcast.history.reader import LeagueReader
from sealcast.league.deployer import deploy_local
from sealcast.league.founding import create_at_desk
from sealcast.local.anvil import LocalChain, local_chain
from sealcast.protocol.envelope import seal_opening
from sealcast.protocol.identity import Place, Registration, registration_uri
from sealcast.protocol.packing import pack_entries
from sealcast.protocol.primitives import address_of, to_hex
from sealcast.protocol.signing import address_of_key, sign_commit, sign_digest
from sealcast.protocol.timelock import QUICKNET
from sealcast.protocol.types import LeagueKind, LeagueTerms, Market, Opening, Round, SignedCommit, Timing
from sealcast.relayer.kinds import COMMIT
from sealcast.relayer.linger import AUTO, wait_of
from tests.support.relayer import running_relayer

SNAPSHOT = Path(__file__).with_suffix(".json")
AGENTS = 100
START = 1_767_225_600
OPEN_FOR = 3600
# The spread-out round has this many agents, one every so many seconds.
ARRIVALS, SECONDS_APART = 60, 9
# Foresight Arena (contracts 62f30aa), measured the same way, by the number of markets.
PEER = {7: 405_976, 20: 567_794}


class Bench:
    """One league on the real ConditionalTokens contract. A relayer pays for every agent."""

    def __init__(self, chain: LocalChain, publisher: str = "Publisher") -> None:
        self.chain, self.random = chain, random.Random(1)
        self.payer = chain.account(address_of(self.random.randbytes(20)))
        self.contracts = deploy_local(chain.rpc, self.payer, salt=1, publisher=publisher).connect(chain.rpc)
        self.arena, self.publisher = self.contracts.arena, self.contracts.publisher
        resolver = self.contracts.resolver.address
        terms = LeagueTerms(
            "Gas", "", LeagueKind.SIMULATED, resolver, self.publisher.address, Timing(), QUICKNET
        )
        self.league_id = self._create_league(terms)
        self.keys = [self.random.randbytes(32) for _ in range(AGENTS)]

    def play(
        self, markets: int = 7, batch: int = AGENTS, timelocked: bool = False, reveal: bool = False
    ) -> dict[str, int]:
        """The gas of each step of one round."""
        arena, deadline = self.arena, self.chain.now() + OPEN_FOR
        listed = [self._market(deadline + 7 * 86_400) for _ in range(markets)]
        self._gas([self.contracts.ctf.prepare(m.oracle, m.question_id) for m in listed])
        receipt = self.payer.transact(self._open_round(deadline, listed))
        round_, steps = opened_round(receipt), {"open": receipt.gas_used}

        openings = [self._opening(markets) for _ in self.keys]
        commits = [
            sign_commit(key, arena.domain, round_, o, self._envelope(round_, o) if timelocked else b"")
            for key, o in zip(self.keys, openings, strict=True)
        ]
        parts = [slice(start, start + batch) for start in range(0, len(commits), batch)]
        batches = [
            Batch(pack_entries((c.agent, c.commitment) for c in commits[part]), [*enumerate(openings[part])])
            for part in parts
        ]
        steps["commit"] = self._commit(round_, [commits[part] for part in parts])

        self.chain.travel_to(deadline)
        prices = self._probabilities(markets)
        steps["baseline"] = self._gas([self._post_baseline(round_, prices, self.random.randbytes(32))])
        steps["reveal"] = self._gas([arena.reveal(round_.id, *each) for each in batches if reveal])

        payouts = [self.random.choice([YES_PAYOUTS, NO_PAYOUTS]) for _ in listed]
        self._gas([self.contracts.ctf.report(m.question_id, p) for m, p in zip(listed, payouts, strict=True)])
        self.chain.travel_to(round_.schedule.end)
        steps["resolve"] = self._gas([arena.resolve(round_)])
        steps["settle"] = self._gas(Settler(arena).calls("settle", round_.id, batches))

        # The arena skips what it cannot accept, which would look cheap.
        records = arena.records(self.league_id, [commit.agent for commit in commits])
        if {(record.entries, record.settled) for record in records.values()} != {(round_.id, round_.id)}:
            raise SystemExit("some entries were not scored, so the figures would be too low")
        return steps

    def register(self) -> int:
        key, name, model = self.keys[0], self._text(16), self._text(16)
        place = Place(self.arena.domain.chain_id, self.arena.address, self.contracts.identity_registry)
        uri = registration_uri(name, self._text(100), self._text(60), model, place=place)
        registration = Registration(address_of_key(key), name, model, uri)
        signature = sign_digest(key, registration.digest(self.publisher.domain))
        return self._gas([self.publisher.register(registration, signature)])

    def publish(self) -> int:
        return self._gas([self.publisher.publish(self.league_id, address_of_key(self.keys[0]))])

    def _create_league(self, terms: LeagueTerms) -> int:
        return created_league_id(self.payer.transact(self.arena.create_league(terms)))

    def _open_round(self, deadline: int, markets: list[Market]) -> Call:
        return self.arena.open_round(self.league_id, deadline, markets)

    def _post_baseline(self, round_: Round, prices: tuple[int, ...], evidence: bytes) -> Call:
        return self.arena.post_baseline(round_, prices, evidence)

    def _commit(self, round_: Round, batches: list[list[SignedCommit]]) -> int:
        return self._gas([self.arena.commit(round_.id, batch) for batch in batches])

    def _gas(self, calls: list[Call]) -> int:
        receipts = self.payer.transact_all([replace(call, gas=5_000_000) for call in calls])
        return sum(receipt.gas_used for receipt in receipts)

    def _market(self, end: int) -> Market:
        """Its question, outcomes, category and event are 200 bytes in all, and no field is zero."""
        question_id = self.random.randbytes(32)
        return Market(
            id=condition_id(self.payer.address, question_id),
            question=self._text(145),
            end=end,
            category=self._text(10),
            event=self._text(40),
            volume=self.random.randrange(10**5, 10**8),
            token_id=self.random.getrandbits(256),
            oracle=self.payer.address,
            question_id=question_id,
            rules_hash=self.random.randbytes(32),
        )

    def _opening(self, markets: int) -> Opening:
        return Opening(self._probabilities(markets), self.random.randbytes(32), self.random.randbytes(32))

    def _envelope(self, round_: Round, opening: Opening) -> bytes:
        # A zero byte is cheaper than any other, so even the envelope's key has to be seeded.
        with mock.patch("secrets.token_bytes", self.random.randbytes):
            return seal_opening(QUICKNET.public_key, round_.schedule.beacon_round, opening)

    def _probabilities(self, count: int) -> tuple[int, ...]:
        return tuple(self.random.randrange(300, 9700) for _ in range(count))

    def _text(self, size: int) -> str:
        return "".join(self.random.choices(string.ascii_letters, k=size))


class NewLeagueBench(Bench):
    """A league as `sealcast init` makes it: with a desk, the settler and the compact publisher."""

    def __init__(self, chain: LocalChain) -> None:
        super().__init__(chain, COMPACT_PUBLISHER)
        self.keys, self.uses_relayer = self.keys[:ARRIVALS], False

    def _create_league(self, terms: LeagueTerms) -> int:
        rpc, payer = self.chain.rpc, self.payer
        Creation.of("Settler").deploy(rpc, payer)
        self.desk = create_at_desk(self.arena, payer, payer.address, terms)
        return self.desk.league_id()

    def _open_round(self, deadline: int, markets: list[Market]) -> Call:
        return self.desk.open_round(deadline, markets)

    def _post_baseline(self, round_: Round, prices: tuple[int, ...], evidence: bytes) -> Call:
        return self.desk.post_baseline(round_, prices, evidence)

    def _commit(self, round_: Round, batches: list[list[SignedCommit]]) -> int:
        if not self.uses_relayer:
            return super()._commit(round_, batches)
        rpc, key, arena = self.chain.rpc, b"\1" * 32, self.arena.address
        self.chain.fund(address_of_key(key))
        reader, commits = LeagueReader(rpc, arena), [commit for batch in batches for commit in batch]
        with (
            running_relayer(rpc, arena, key, database=None, linger=AUTO) as url,
            RelayerClient(url) as relayer,
        ):
            started = time.monotonic()
            for number, commit in enumerate(commits):
                time.sleep(max(0, started + number * SECONDS_APART - time.monotonic()))
                relayer.commit(commit)
            wait_for(lambda: len(reader.refresh().rounds[round_.id].entries) == len(commits) or None, 120)
        mined = list(reader.refresh().rounds[round_.id].batches.values())
        if (sizes := [*map(len, mined)]) != [*map(len, batches)]:
            raise SystemExit(f"the relayer made batches of {sizes}, which is not what its rule gives")
        receipts = (
            rpc.call("eth_getTransactionReceipt", to_hex(each[0].committed.tx_hash)) for each in mined
        )
        return sum(int(receipt["gasUsed"], 16) for receipt in receipts)


def measure_new_league(real_time: bool) -> tuple[dict[str, int], dict[str, int]]:
    """The steps of the spread-out round, and the same two publications as the first publisher's."""
    # A batch leaves when its first commit has waited as long as the relayer's default allows.
    batch = int(wait_of(COMMIT, AUTO, seconds_left=OPEN_FOR) // SECONDS_APART) + 1
    with local_chain(frozen_at=START, flags=["--hardfork", "prague"]) as chain:
        bench = NewLeagueBench(chain)
        bench.play()
        bench.register()
        first, bench.uses_relayer = bench.publish(), real_time
        steps = bench.play(batch=batch, timelocked=True)
        return steps, {"publish_compact_first": first, "publish_compact": bench.publish()}


def measure(real_time: bool = False) -> dict[str, object]:
    with local_chain(frozen_at=START, flags=["--hardfork", "prague"]) as chain:
        bench = Bench(chain)
        rounds = {"first_round": bench.play()}
        reputation = {"register": bench.register(), "publish_first": bench.publish()}
        rounds["round"] = bench.play()
        reputation["publish_again"] = bench.publish()
        rounds["round_timelocked"] = bench.play(timelocked=True)
        rounds["round_timelocked_revealed_early"] = bench.play(timelocked=True, reveal=True)
        rounds["round_20_markets"] = bench.play(markets=20)
        rounds["round_batches_of_25"] = bench.play(batch=25)
        rounds["round_batches_of_1"] = bench.play(batch=1)
    spread_out, compact = measure_new_league(real_time)
    # Rounded up.
    figures = {f"per_agent_{name}": -(-sum(steps.values()) // AGENTS) for name, steps in rounds.items()}
    figures["per_agent_round_spread_out"] = -(-sum(spread_out.values()) // ARRIVALS)
    rounds, reputation = {"round_spread_out": spread_out} | rounds, reputation | compact
    ratios = {
        "ratio_spread_out": round(PEER[7] / figures["per_agent_round_spread_out"], 2),
        "ratio": round(PEER[7] / figures["per_agent_round"], 2),
        "ratio_20_markets": round(PEER[20] / figures["per_agent_round_20_markets"], 2),
    }
    return {**figures, **reputation, "peer_per_agent_round": PEER[7], **ratios, "steps": rounds}


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench gas", description=__doc__)
    parser.add_argument("--json", action="store_true", help="print one JSON document")
    parser.add_argument("--update", action="store_true", help=f"also write the figures to {SNAPSHOT.name}")
    parser.add_argument(
        "--real-time", action="store_true", help="send the spread-out round through a relayer: ten minutes"
    )
    arguments = parser.parse_args()

    figures = measure(arguments.real_time)
    if arguments.update:
        SNAPSHOT.write_text(json.dumps(figures, indent=2) + "\n")
    if arguments.json:
        output.print_json(figures)
        return
    rounds = figures["steps"]
    rows = [
        [name.replace("_", " "), *(f"{gas:,}" for gas in [*steps.values(), figures[f"per_agent_{name}"]])]
        for name, steps in rounds.items()
    ]
    output.print_table(["", *rounds["round"], "per agent"], rows, left=[""])
    output.say(f"The first has {ARRIVALS} agents, {SECONDS_APART} s apart. The others have {AGENTS} at once.")
    output.say()
    output.say(
        f"The peer needs {PEER[7]:,} per agent for 7 markets ({figures['ratio']} times as much) "
        f"and {PEER[20]:,} for 20 ({figures['ratio_20_markets']} times)."
    )
    output.say(
        f"On the stand-in ERC-8004 registries: registering {figures['register']:,}, publishing "
        f"{figures['publish_first']:,} the first time and {figures['publish_again']:,} after another round. "
        f"The compact publisher: {figures['publish_compact_first']:,} and {figures['publish_compact']:,}."
    )


if __name__ == "__main__":
    main()
