// A client written from docs/protocol.md with viem alone. Reads a document shaped like docs/vectors.json.
import { readFileSync } from "node:fs";
import { privateKeyToAccount } from "viem/accounts";
import { encodeAbiParameters, hashTypedData, keccak256, parseAbiParameters } from "viem/utils";

const input = JSON.parse(readFileSync(0, "utf8"));
const fields = (text) => parseAbiParameters(text).map(({ name, type }) => ({ name, type }));
const types = {
  Forecast: fields("uint256 roundId, address agent, uint16[] probabilities, bytes32 reasoningHash, bytes32 salt"),
  Commit: fields("uint256 roundId, bytes32 roundHash, address agent, bytes32 commitment, bytes envelope"),
  Register: fields("address agent, string name, string model, string agentURI"),
  Link: fields("address agent, string name, string model, uint256 agentId"),
};
const typed = (verifyingContract, primaryType, message) => ({
  domain: { name: "Sealcast", version: "1", chainId: input.chainId, verifyingContract },
  types,
  primaryType,
  message,
});
const roundLayout = parseAbiParameters([
  "uint256, Schedule, Market[]",
  "struct Schedule { uint40 commitDeadline; uint40 baselineDeadline; uint40 beaconRound; uint40 end; uint40 expiry; }",
  "struct Market { bytes32 id; string question; string[2] outcomes; string category; string eventLabel; uint40 end;" +
    " uint64 volume; uint256 tokenId; address oracle; bytes32 questionId; bytes32 rulesHash; }",
]);

const account = privateKeyToAccount(input.privateKey);
const rounds = [];
for (const round of input.rounds) {
  const markets = round.markets.map((m) => ({ ...m, eventLabel: m.event, tokenId: BigInt(m.tokenId) }));
  const roundHash = keccak256(encodeAbiParameters(roundLayout, [input.league.id, round.schedule, markets]));
  const head = { roundId: round.id, agent: account.address };
  const { probabilities, reasoningHash, salt, envelope } = round;
  const commitment = hashTypedData(typed(input.arena, "Forecast", { ...head, probabilities, reasoningHash, salt }));
  const commit = typed(input.arena, "Commit", { ...head, roundHash, commitment, envelope });
  rounds.push({ roundHash, commitment, signature: await account.signTypedData(commit) });
}
const register = await account.signTypedData(typed(input.publisher, "Register", input.register));
const link = await privateKeyToAccount(input.link.privateKey).signTypedData(typed(input.publisher, "Link", input.link));
console.log(JSON.stringify({ rounds, register, link }));
