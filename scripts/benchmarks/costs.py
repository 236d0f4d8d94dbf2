"""What each step of a league would cost on Polygon, in gas and in POL.

Gas comes from receipts on Anvil. Polygon charges more for the first read of a storage slot, so that is added
for every slot that a trace shows the transaction touching. The result is an estimate.
"""

import argparse
from collections import Counter, defaultdict

from scripts.benchmarks.gas import AGENTS, START, Bench
from sealcast.chain.sending.fees import COIN, GWEI
from sealcast.cli.options.common import add_json, number
from sealcast.cli.render.output import print_json, print_table
from sealcast.contracts.publisher import COMPACT_PUBLISHER
from sealcast.local.anvil import local_chain
from sealcast.protocol.primitives import to_hex

MARKETS = 10
USUAL_GWEI = 280  # a base fee of 250 and a tip of 30
BATCH = 50  # At that price a node's fee limit lets a batch hold about 55 time-locked commits.
COLD_READ_SURCHARGE = 5460 - 2100
ROUND = {
    "openRound": "Open",
    "postBaseline": "Baseline",
    "resolve": "Resolve",
    "commit": f"Commit {AGENTS} returning agents, time-locked",
    "settle": "Settle them",
}


class Meter:
    """A chain whose account adds up gas by the label of each call."""

    def __init__(self, chain):
        self.rpc, self.now, self.travel_to, self._chain = chain.rpc, chain.now, chain.travel_to, chain
        self._gas = defaultdict(Counter)

    def account(self, address):
        self._account, self.address = self._chain.account(address), address
        return self

    def transact(self, call):
        return self.transact_all([call])[0]

    def transact_all(self, calls):
        receipts = self._account.transact_all(calls)
        for call, receipt in zip(calls, receipts, strict=True):
            touched = self.rpc.call(
                "debug_traceTransaction", to_hex(receipt.tx_hash), {"tracer": "prestateTracer"}
            )
            slots = sum(len(account.get("storage", ())) for account in touched.values())
            self._gas[call.label].update(
                anvil=receipt.gas_used, polygon=receipt.gas_used + COLD_READ_SURCHARGE * slots
            )
        return receipts

    def take(self):
        """What has been sent since the last time."""
        taken, self._gas = self._gas, defaultdict(Counter)
        return taken


def measure():
    with local_chain(frozen_at=START, flags=["--hardfork", "prague"]) as chain:
        bench = Bench(meter := Meter(chain), COMPACT_PUBLISHER)
        setup = meter.take()
        bench.play(MARKETS, BATCH, timelocked=True)
        bench.register()
        bench.publish()
        first = meter.take()
        bench.play(MARKETS, BATCH, timelocked=True)
        bench.publish()
        later = meter.take()
    ours = ("deploying CtfResolver", f"deploying {COMPACT_PUBLISHER}", "createLeague")
    return {
        "Deploy the arena (once on a chain)": setup["deploying Arena"],
        "Deploy the rest, and create a league": sum((setup[label] for label in ours), Counter()),
        **{step: later[label] for label, step in ROUND.items()},
        "A round": sum((later[label] for label in ROUND), Counter()),
        f"A round of {AGENTS} newcomers": sum((first[label] for label in ROUND), Counter()),
        "Register one agent": first["register"],
        "Publish one agent again, compactly": later["publish"],
    }


def rows_of(steps, gwei):
    return [
        [step, *(f"{round(gas[chain], -3):,}" for chain in ("anvil", "polygon")), f"{_pol(gas, gwei):.2f}"]
        for step, gas in steps.items()
    ]


def _pol(gas, gwei):
    return gas["polygon"] * gwei * GWEI / COIN


def main():
    parser = argparse.ArgumentParser(prog="scripts/bench costs", description=__doc__)
    parser.add_argument("--gwei", type=number(0, 1e6), default=USUAL_GWEI, help="the base fee and the tip")
    add_json(parser)
    arguments = parser.parse_args()

    steps, gwei = measure(), arguments.gwei
    if arguments.json:
        print_json(
            {"gwei": gwei, "steps": {step: {**gas, "pol": _pol(gas, gwei)} for step, gas in steps.items()}}
        )
    else:
        print_table(
            ["Step", "Anvil", "Polygon", f"POL at {gwei:g} gwei"], rows_of(steps, gwei), left=["Step"]
        )


if __name__ == "__main__":
    main()
