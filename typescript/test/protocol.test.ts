import assert from "node:assert/strict";
import { test } from "node:test";
import { concatHex, hexToBytes, keccak256, zeroHash } from "viem";
import { privateKeyToAccount } from "viem/accounts";
import { answeredOf, declaringSalt, openingOf, packOpening, toBasisPoints } from "../src/forecast.js";
import { signRegistration } from "../src/identity.js";
import { evenOdds, incoherence, isDated, questionsOf } from "../src/questions.js";
import { type Market, type Round, checkedRound, roundHash, textHash } from "../src/rounds.js";
import { type Signer, checkReceipt, commitmentOf, typedData } from "../src/signing.js";
import { LOCAL_CHAIN_ID, QUICKNET, checkTimelock, seal, unseal } from "../src/timelock.js";
import { roundOf, vectors } from "./vectors.js";

const { chainId, arena, agent } = vectors;
const signer: Signer = privateKeyToAccount(vectors.privateKey);
const sealed = vectors.rounds[2];
const round = roundOf(sealed);

test("rounds, commitments and signatures are those of the vectors", async () => {
  for (const each of vectors.rounds) {
    assert.equal(roundHash(vectors.league.id, each.schedule, each.markets), each.roundHash);
    assert.equal(textHash(each.reasoning), each.reasoningHash);
    assert.equal(commitmentOf(vectors, each.id, agent, each), each.commitment);
    assert.equal(
      await signer.signTypedData(typedData("Commit", chainId, arena, { ...each, roundId: each.id, agent })),
      each.signature,
    );
  }
  const draft = typedData("Draft", chainId, arena, { ...vectors.draft, agent, commitment: sealed.commitment });
  assert.equal(await signer.signTypedData(draft), vectors.draft.draftSignature);
});

test("registrations and links are signed as in the vectors", async () => {
  const { register, link, publisher } = vectors;
  assert.equal(await signer.signTypedData(typedData("Register", chainId, publisher, register)), register.signature);
  const registry = { chainId, arena, publisher };
  const signed = await signRegistration(
    privateKeyToAccount(link.privateKey),
    { ...link, agentId: BigInt(link.agentId) },
    registry,
  );
  assert.deepEqual(signed, {
    agent: link.agent,
    name: link.name,
    model: link.model,
    agentId: "1",
    signature: link.signature,
  });
  await assert.rejects(signRegistration(signer, { name: "é".repeat(33) }, registry), /name takes 66 bytes/);
  await assert.rejects(signRegistration(signer, { name: " " }, registry), /visible character/);
});

test("the envelope is the vectors', and quicknet's real signature opens it", () => {
  assert.deepEqual(QUICKNET, vectors.league.beacon);
  const content = hexToBytes(packOpening(sealed));
  const lock = (beaconRound: number) =>
    seal(QUICKNET.publicKey, beaconRound, content, hexToBytes(sealed.envelopeKey), hexToBytes(sealed.sigma));
  assert.equal(lock(round.beaconRound), sealed.envelope);
  assert.deepEqual(unseal(vectors.beaconSignature, sealed.envelope), content);
  assert.throws(() => unseal(vectors.beaconSignature, lock(round.beaconRound + 1)), /another beacon round/);
  assert.notEqual(
    seal(QUICKNET.publicKey, round.beaconRound, content),
    seal(QUICKNET.publicKey, round.beaconRound, content),
  );
  assert.throws(() => seal(`0xc0${"00".repeat(95)}`, 1, content), /not a valid/);
});

test("a lock that could be opened early is refused", () => {
  const strangers = { ...round, beacon: { ...QUICKNET, genesis: QUICKNET.genesis + 3 } };
  checkTimelock(round, vectors.time);
  checkTimelock({ ...strangers, chainId: LOCAL_CHAIN_ID });
  assert.throws(() => checkTimelock(strangers, vectors.time), /another beacon/);
  assert.throws(
    () => checkTimelock({ ...round, chainId: LOCAL_CHAIN_ID, beaconRound: round.beaconRound - 101 }),
    /before its baseline/,
  );
  assert.throws(() => checkTimelock(round, round.end), /already out/);
});

test("a round is believed only as far as its hash covers it", () => {
  const changed = (fields: Partial<Market>) =>
    checkedRound({ ...round, markets: round.markets.with(0, { ...round.markets[0]!, ...fields }) });
  assert.throws(() => changed({ question: "Will it not snow?" }), /not those behind its hash/);
  assert.throws(() => checkedRound({ ...round, markets: round.markets.toReversed() }), /not those behind its hash/);
  const { rules, price } = changed({ rules: "Made up.", price: 7 }).markets[0]!;
  assert.deepEqual([rules, price], [null, null]);
});

test("a receipt must be for the commit, and signed by its relayer", async () => {
  const commit = { ...sealed, roundId: sealed.id, agent };
  for (const receipt of [vectors.receipt, vectors.draftReceipt]) {
    await checkReceipt(receipt, vectors, commit);
    await assert.rejects(checkReceipt(receipt, vectors, { ...commit, envelope: "0x" }), /another commit/);
    await assert.rejects(checkReceipt(receipt, { arena, chainId: 1 }, commit), /another commit/);
    await assert.rejects(checkReceipt({ ...receipt, sendAt: 1 }, vectors, commit), /not signed by/);
  }
});

test("questions are grouped and judged as in the vectors", () => {
  const { markets, questions, forecasts } = vectors.grouping;
  const found = questionsOf(markets).map((question) => {
    const { legs, ...rest } = question;
    return { ...rest, markets: legs.map((index) => index + 1), evenOdds: evenOdds(question) };
  });
  assert.deepEqual(found, questions);
  for (const { kind, probabilities, coherent } of forecasts)
    assert.equal(incoherence(kind, probabilities) === null, coherent);
});

test("thresholds that are days are grouped as in the vectors", () => {
  for (const { outcomes, thresholds } of vectors.grouping.dates) {
    const ids = outcomes.map((_, leg) => vectors.grouping.markets[leg]!.id);
    const event = `When? [thresholds ${keccak256(concatHex(ids)).slice(0, 10)}]`;
    const [first] = questionsOf(
      outcomes.map((labels, leg) => ({ id: ids[leg]!, question: "", outcomes: labels, event })),
    );
    assert.deepEqual([first!.thresholds, isDated(first!)], [thresholds ?? [], thresholds !== null]);
  }
});

test("salts declare what was answered as in the vectors", () => {
  for (const { markets, salt, answered } of vectors.answered) {
    assert.deepEqual(answeredOf({ salt, probabilities: Array<number>(markets).fill(0) }), answered);
    if (answered) assert.equal(declaringSalt(answered, new Uint8Array(32).fill(0xee)), salt);
  }
  assert.notEqual(declaringSalt([true]), declaringSalt([true]));
});

test("gaps take the price or even odds, and a bad forecast is refused by its place", () => {
  const markets = vectors.grouping.markets
    .slice(0, 6)
    .map((leg, index) => ({ ...leg, price: index ? null : 0.615 }) as Market);
  const grouped: Round = { ...round, markets, questions: questionsOf(markets) };
  const opening = openingOf(grouped, { answers: [null, [0.5, 0.3, 0.2], null] });
  assert.deepEqual(opening.probabilities, [6150, 5000, 3000, 2000, 3333, 6667]);
  assert.deepEqual([answeredOf(opening), opening.reasoningHash], [[false, true, true, true, false, false], zeroHash]);
  assert.deepEqual(
    openingOf(grouped, { probabilities: [0, 1, 1, 1, 0.9, 0.1] }).probabilities,
    [0, 10000, 10000, 10000, 9000, 1000],
  );
  for (const [forecast, message] of [
    [{ answers: [0.5] }, /the round has 3, and the forecast 1/],
    [{ answers: [62, null, null] }, /question 1 \("Will it rain\?"\): 62 is not a probability/],
    [{ answers: [NaN, null, null] }, /NaN is not a probability/],
    [{ answers: [null, 0.5, null] }, /question 2 .* takes 3 probabilities, and has 1/],
    [{ answers: [null, [0.5, 0.3, 0.1], null] }, /add up to 0.9/],
    [{ answers: [null, null, [0.6, 0.4]] }, /falls from 0.6 to 0.4/],
    [{ answers: [null, null, null] }, /answers no question/],
    [{ answers: [1, null, null], reasoning: "é".repeat(32_769) }, /takes 65538 bytes/],
  ] as const) {
    assert.throws(() => openingOf(grouped, forecast), message);
  }
  assert.deepEqual(
    [0.00005, 0.00015, 0.00025, 0.12345, 0.57, 1e-7, 1].map(toBasisPoints),
    [0, 2, 2, 1234, 5700, 0, 10000],
  );
});
