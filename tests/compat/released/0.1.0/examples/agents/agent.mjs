// Enters a round over HTTP with nothing but viem (npm install viem).
// Needs SEALCAST_RELAYER and SEALCAST_PRIVATE_KEY.
//   node agent.mjs commit            enter the oldest open round
//   node agent.mjs reveal ROUND_ID   after its baseline: this entry has no envelope, so it must be revealed
import { randomBytes } from "node:crypto";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { encodeAbiParameters, hashTypedData, keccak256, parseAbiParameters, toHex, zeroHash } from "viem";
import { privateKeyToAccount } from "viem/accounts";

const forecast = (markets) => markets.map((market) => market.price ?? 0.5); // yours goes here

const { SEALCAST_RELAYER: relayer, SEALCAST_PRIVATE_KEY: key } = process.env;
if (!relayer || !key) fail("set SEALCAST_RELAYER and SEALCAST_PRIVATE_KEY");
const account = privateKeyToAccount(key.startsWith("0x") ? key : `0x${key}`);
const agent = account.address;
const fileOf = (round) => `opening-${round.id}-${round.roundHash.slice(2, 18)}-${agent}.json`;
const struct = (text) => parseAbiParameters(text).map(({ name, type }) => ({ name, type }));
const types = {
  Forecast: struct("uint256 roundId, address agent, uint16[] probabilities, bytes32 reasoningHash, bytes32 salt"),
  Commit: struct("uint256 roundId, bytes32 roundHash, address agent, bytes32 commitment, bytes envelope"),
};

async function commit() {
  const round = (await api("/rounds?state=open")).rounds[0] ?? fail("no round is open");
  const roundId = round.id;
  // Saved before anything is sent, and never replaced: without its salt an entry is forfeited.
  if (!existsSync(fileOf(round))) {
    const answer = forecast(round.markets);
    const isValid = answer.length === round.markets.length && answer.every((p) => Number.isFinite(p) && p >= 0 && p <= 1);
    if (!isValid) fail("give one probability from 0 to 1 for each market");
    const probabilities = answer.map((p) => Math.round(p * 10_000));
    const opening = { roundId, agent, probabilities, reasoningHash: zeroHash, salt: toHex(randomBytes(32)) };
    writeFileSync(fileOf(round), JSON.stringify(opening), { flag: "wx", mode: 0o600, flush: true });
  }
  const domain = { name: "Sealcast", version: "1", chainId: round.chainId, verifyingContract: round.arena };
  const commitment = hashTypedData({ domain, types, primaryType: "Forecast", message: saved(round) });
  const message = { roundId, roundHash: hashOf(round), agent, commitment, envelope: "0x" };
  const signature = await account.signTypedData({ domain, types, primaryType: "Commit", message });
  await api("/commits", { roundId, agent, commitment, envelope: "0x", signature });
  await waitFor(roundId, ["committed"]);
}

async function reveal(roundId) {
  const round = await api(`/rounds/${Number(roundId)}`);
  if (!["pending", "resolved"].includes(round.state)) fail(`round ${round.id} has no baseline: it is ${round.state}`);
  await api("/reveals", saved(round));
  await waitFor(round.id, ["revealed", "scored"]);
}

// Computed from the questions that were shown, so that a relayer can't reorder or reword them.
function hashOf(round) {
  const layout = parseAbiParameters(
    "uint256, uint40[5], (bytes32 id, string question, string[2] outcomes, string category, string event_, " +
      "uint40 end, uint64 volume, uint256 tokenId, address oracle, bytes32 questionId, bytes32 rulesHash)[]",
  );
  const times = [round.commitDeadline, round.baselineDeadline, round.beaconRound, round.end, round.expiry];
  const markets = round.markets.map((m) => ({ ...m, event_: m.event, volume: BigInt(m.volume), tokenId: BigInt(m.tokenId) }));
  return keccak256(encodeAbiParameters(layout, [BigInt(round.leagueId), times, markets]));
}

async function waitFor(roundId, wanted) {
  for (let tries = 0; tries < 240; tries++, await sleep(500)) {
    const { status, reason } = await api(`/rounds/${roundId}/entries/${agent}`);
    if (wanted.includes(status)) return console.log(JSON.stringify({ roundId, agent, status }));
    if (status === "failed") fail(reason);
  }
  fail("it has not landed yet; running this again is harmless");
}

async function api(path, body) {
  const post = { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(`${relayer.replace(/\/$/, "")}/v1${path}`, body && post);
  const reply = await response.json();
  return response.ok ? reply : fail(reply.detail);
}

function saved(round) {
  return JSON.parse(readFileSync(fileOf(round), "utf8"));
}

function fail(message) {
  console.error(message);
  process.exit(1);
}

const [command, roundId] = process.argv.slice(2);
const action = { commit, reveal }[command] ?? fail("usage: node agent.mjs commit | reveal ROUND_ID");
await action(roundId).catch((error) => fail(error.message));
