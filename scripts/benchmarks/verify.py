"""Verification against the usual way of doing it, and its time and memory as a league grows.

The league is simulated: 100 agents, 7 markets a round, an envelope with every entry. Both sides of the ratio
start from the same eth_getLogs reply and must end with the same records. Only ours also checks the deadlines,
the round hashes and the journal. The larger runs time the whole `sealcast verify BUNDLE` command.
"""

import argparse
import json
import os
import struct
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

from scripts.benchmarks._league_logs import DOMAIN, league_logs
from sealcast.chain.logs.log import Log
from sealcast.cli.options import common as options
from sealcast.cli.render import output
from sealcast.contracts.binding import artifact
from sealcast.contracts.events import signatures
from sealcast.history.bundle import Anchor, bundle_of
from sealcast.history.bundle_file import write_bundle
from sealcast.history.replay import pinned, replay
from sealcast.protocol.primitives import ZERO_HASH, to_hex

SIZES = (100_000, 1_000_000)
TURNS = 3

Totals = dict[str, tuple[int, int, int]]  # predictions, the agent's error, the market's


def ours(replies: list[dict]) -> Totals:
    history = replay(DOMAIN, [Log.from_rpc(reply) for reply in replies])
    return {agent: (r.predictions, r.agent_error, r.market_error) for agent, r in history.records.items()}


def make_baseline() -> Callable[[list[dict]], Totals]:
    """web3's process_log, eth-account's encode_typed_data, and a loop. Setting up is not timed."""
    from eth_account.messages import encode_typed_data
    from eth_utils import keccak, to_checksum_address
    from web3 import Web3
    from web3._utils.method_formatters import log_entry_formatter

    contract = Web3().eth.contract(DOMAIN.contract, abi=artifact("Arena").abi)
    names = {to_hex(signature): name for name, signature in signatures().items()}
    decoders = {
        item["name"]: contract.events[item["name"]]() for item in contract.abi if item["type"] == "event"
    }
    domain = {
        "name": "Sealcast",
        "version": "1",
        "chainId": DOMAIN.chain_id,
        "verifyingContract": DOMAIN.contract,
    }
    kinds = {"roundId": "uint256", "agent": "address", "probabilities": "uint16[]"}
    kinds |= {"reasoningHash": "bytes32", "salt": "bytes32"}
    types = {"Forecast": [{"name": name, "type": kind} for name, kind in kinds.items()]}

    def baseline(replies: list[dict]) -> Totals:
        batches, prices, outcomes, totals = {}, {}, {}, defaultdict(lambda: [0, 0, 0])
        for reply in replies:
            name = names[reply["topics"][0]]
            fields = decoders[name].process_log(log_entry_formatter(reply))["args"]
            if name == "Committed":
                batches[keccak(fields["entries"])] = list(struct.iter_unpack("20s32s", fields["entries"]))
            elif name == "BaselinePosted":
                prices[fields["roundId"]] = fields["prices"]
            elif name == "Resolved":
                outcomes[fields["roundId"]] = fields["outcomes"]
            elif name == "Scored":
                round_id = fields["roundId"]
                layout = f">B32s32s{len(prices[round_id])}H"
                for index, reasoning, salt, *forecast in struct.iter_unpack(layout, fields["openings"]):
                    agent, commitment = batches[fields["batchId"]][index]
                    message = dict(zip(kinds, (round_id, agent, forecast, reasoning, salt), strict=True))
                    signable = encode_typed_data(domain, types, message)
                    if keccak(b"\x19" + signable.version + signable.header + signable.body) != commitment:
                        raise SystemExit("an opening does not match its commitment")
                    total = totals[agent]
                    for probability, price, outcome in zip(
                        forecast, prices[round_id], outcomes[round_id], strict=True
                    ):
                        truth = 10_000 if outcome == 2 else 0
                        total[0] += 1
                        total[1] += (probability - truth) ** 2
                        total[2] += (price - truth) ** 2
        return {to_checksum_address(agent): tuple(total) for agent, total in totals.items()}

    return baseline


def compare(predictions: int) -> dict[str, float]:
    """The best of a few alternating turns, in CPU time."""
    replies, sides = [_as_served(log) for log in league_logs(predictions)], (ours, make_baseline())
    seconds, results = [[], []], []
    for _ in range(TURNS):
        for side, times in zip(sides, seconds, strict=True):
            start = time.process_time()
            results.append(side(replies))
            times.append(time.process_time() - start)
    if any(result != results[0] for result in results):
        raise SystemExit("the two sides disagree")
    fast, slow = map(min, seconds)
    return {"ratio": round(slow / fast, 1), "seconds": round(fast, 3), "baseline_seconds": round(slow, 3)}


def write_league(predictions: int, path: Path) -> None:
    history = replay(DOMAIN, list(league_logs(predictions)))
    history = pinned(history, history.logs[-1].block, ZERO_HASH, history.logs[-1].time)
    write_bundle(bundle_of(history, Anchor(history.block, ZERO_HASH, history.time)), path)


def run_command(predictions: int) -> dict[str, float]:
    """Each step has its own process, because a child's peak memory starts from its parent's."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "league.json"
        subprocess.run([sys.executable, "-m", __spec__.name, "--write", str(predictions), path], check=True)
        command = [sys.executable, "-m", "sealcast", "verify", path, "--json"]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
            report = json.load(process.stdout)
            _, status, usage = os.wait4(process.pid, 0)
        if status or not report["verified"]:
            raise SystemExit("the bundle does not verify")
        return {
            "predictions": report["predictions"],
            "seconds": round(usage.ru_utime + usage.ru_stime, 2),
            "peak_mb": round(usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6),
            "bundle_mb": round(path.stat().st_size / 1e6, 1),
        }


def _as_served(log: Log) -> dict:
    return {
        "address": log.address.lower(),
        "topics": [to_hex(log.signature), to_hex(log.subject)],
        "data": to_hex(log.data),
        "blockNumber": hex(log.block),
        "blockHash": to_hex(ZERO_HASH),
        "logIndex": hex(log.index),
        "transactionIndex": "0x0",
        "transactionHash": to_hex(log.tx_hash),
    }


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench verify", description=__doc__)
    options.add_json(parser)
    parser.add_argument(
        "--predictions",
        type=options.whole_number(1, 5_000_000),
        nargs="+",
        default=SIZES,
        metavar="N",
        help="the sizes to run; the ratio is measured at the first",
    )
    parser.add_argument("--write", nargs=2, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.write:
        write_league(int(arguments.write[0]), Path(arguments.write[1]))
        return

    runs = [run_command(size) for size in arguments.predictions]
    figures = {**compare(arguments.predictions[0]), "predictions": runs[0]["predictions"], "runs": runs}
    if arguments.json:
        output.print_json(figures)
        return
    output.say(
        f"{figures['predictions']:,} simulated predictions: {figures['seconds']} s against the baseline's "
        f"{figures['baseline_seconds']} s, {figures['ratio']} times as fast."
    )
    output.say()
    rows = [[f"{value:,}" for value in run.values()] for run in runs]
    output.print_table(("Predictions", "CPU seconds", "Peak MB", "Bundle MB"), rows)


if __name__ == "__main__":
    main()
