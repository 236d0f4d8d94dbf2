// What an agent does when its relayer fails or lies. tests/agents/test_docs.py runs it against a real one.
import assert from "node:assert/strict";
import { mkdtempSync, readdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type TestContext, test } from "node:test";
import { toHex } from "viem";
import { privateKeyToAccount } from "viem/accounts";
import { Agent, type AgentOptions } from "../src/agent.js";
import { FolderStore } from "../src/folder-store.js";
import { packOpening } from "../src/forecast.js";
import type { Commit } from "../src/signing.js";
import { unseal } from "../src/timelock.js";
import { roundOf, vectors } from "./vectors.js";

const round = roundOf(vectors.rounds[2]);
const forecast = { probabilities: [0.7, null, 0.1, 0.2], reasoning: "A cold front." };

/** An agent whose relayer has the vectors' round, and answers every POST with `reply`. */
function setUp(context: TestContext, reply: () => Response, options: Partial<AgentOptions> = {}) {
  const folder = mkdtempSync(join(tmpdir(), "sealcast-"));
  context.after(() => rmSync(folder, { recursive: true }));
  context.mock.method(Date, "now", () => 1000 * vectors.time);
  const relayer = { round, entry: null as object | null, posts: [] as (Commit & { sequence: number })[] };
  context.mock.method(globalThis, "fetch", (url: string, request: RequestInit) => {
    if (request.body) {
      relayer.posts.push(JSON.parse(request.body as string) as Commit & { sequence: number });
      return Promise.resolve(reply());
    }
    const document = url.includes("/entries/") ? relayer.entry : relayer.round;
    return Promise.resolve(document ? Response.json(document) : refusal(404, "unknown-entry"));
  });
  const signer = privateKeyToAccount(vectors.privateKey);
  const agent = new Agent({ relayer: "http://127.0.0.1/v1/", signer, store: new FolderStore(folder), ...options });
  return { agent, relayer, folder: join(folder, agent.address.toLowerCase()) };
}

function refusal(status: number, code: string): Response {
  return Response.json({ code, detail: code }, { status });
}

test("each digest of a witnessed league is kept, unless it could name another file", async (context) => {
  const { agent, relayer, folder } = setUp(context, () => refusal(500, "unused"));
  const digest = toHex(7, { size: 32 });
  for (const shown of [digest, digest, "0x/../elsewhere" as const]) {
    relayer.round = { ...round, journal: [3, shown] };
    await agent.round(round.id);
  }
  const league = `${round.chainId}-${round.arena}-${round.leagueId}`;
  const kept = readdirSync(join(folder, "..", "seen"), { recursive: true });
  assert.deepEqual(kept, [league, join(league, `3-${digest}.json`)]);
});

test("every version is kept though none arrives, and the one that lands is recognised", async (context) => {
  const { agent, relayer, folder } = setUp(context, () => refusal(429, "budget-spent"));
  await assert.rejects(agent.hold(round, forecast), { code: "budget-spent" });
  assert.equal((await agent.status(round.id)).status, "unsent");
  relayer.entry = { status: "held", sequence: 7, commitment: relayer.posts[0]!.commitment };
  await assert.rejects(agent.hold(round, { probabilities: [0.9, 0.9, 0.9, 0.9] }));
  assert.deepEqual(
    relayer.posts.map((post) => post.sequence),
    [1, 8],
  );

  const { probabilities, answered, reasoning, isEarlierDraft } = await agent.status(round.id);
  assert.deepEqual(
    [probabilities, answered],
    [
      [0.7, 0.5, 0.1, 0.2],
      [true, false, true, true],
    ],
  );
  assert.deepEqual([reasoning, isEarlierDraft], [forecast.reasoning, true]);
  const [first] = await agent.saved();
  assert.equal(toHex(unseal(vectors.beaconSignature, relayer.posts[0]!.envelope)), packOpening(first!.opening));
  assert.deepEqual(
    readdirSync(folder).map((name) => statSync(join(folder, name)).mode & 0o777),
    [0o600, 0o600],
  );

  const path = join(folder, `3-${first!.commit.commitment}.json`);
  writeFileSync(path, JSON.stringify({ ...first, opening: { ...first!.opening, probabilities: [1, 2, 3, 4] } }));
  await assert.rejects(agent.status(round.id), (error: Error) => error.message.startsWith(`${path} is damaged`));
});

test("nothing is sent if it cannot be saved", async (context) => {
  const store = { load: () => Promise.resolve([]), save: () => Promise.reject(new Error("disk full")) };
  const { agent, relayer } = setUp(context, () => refusal(400, "bad-request"), { store });
  await assert.rejects(agent.commit(round, forecast), /disk full/);
  assert.deepEqual(relayer.posts, []);
});

test("nothing is signed for a false, closed, foreign or unsafe round", async (context) => {
  const { agent, relayer } = setUp(context, () => refusal(400, "bad-request"), { chainId: vectors.chainId });
  for (const [changes, message] of [
    [{ commitDeadline: round.commitDeadline + 1 }, /not those behind its hash/],
    [{ markets: [{}] }, /false or broken answer/],
    [{ state: "closed" }, /has closed/],
    [{ chainId: 31_337 }, /another league/],
    [{ beacon: { ...round.beacon, period: 30 } }, /another beacon/],
  ] as const) {
    relayer.round = { ...round, ...(changes as object) };
    await assert.rejects(async () => agent.hold(await agent.round(round.id), forecast), message);
  }
  assert.deepEqual([relayer.posts, await agent.saved()], [[], []]);
});

test("a receipt for something else is refused, and a passing failure is retried", async (context) => {
  const replies = [refusal(503, "unavailable"), Response.json({ status: "held", receipt: vectors.draftReceipt })];
  const { agent, relayer } = setUp(context, () => replies.shift()!);
  await assert.rejects(agent.hold(round, forecast), /the receipt is for another commit/);
  assert.deepEqual(relayer.posts[1], relayer.posts[0]);
  assert.deepEqual((await agent.saved())[0]!.receipts, []);
});

test("entries of an earlier local league at the same address are not taken for this one's", async (context) => {
  const { agent, relayer } = setUp(context, () => refusal(429, "budget-spent"));
  const local = (relayer.round = { ...round, chainId: 31_337, leagues: [{ beacon: round.beacon }] } as typeof round);
  await assert.rejects(agent.hold(local, forecast));
  assert.equal((await agent.status(round.id)).status, "unsent");
  relayer.round = { ...local, leagues: [{ beacon: { ...round.beacon, chainHash: "0x00" } }] } as typeof round;
  assert.deepEqual([(await agent.status(round.id)).status, await agent.saved()], ["not-entered", []]);
});

test("a relayer that claims a baseline early is not given the opening", async (context) => {
  const { agent, relayer } = setUp(context, () => refusal(429, "budget-spent"));
  await assert.rejects(agent.hold(round, forecast));
  relayer.round = { ...round, state: "pending" };
  await assert.rejects(agent.reveal(round.id), /no baseline yet/);
  assert.equal(relayer.posts.length, 1);
});

test("a league on another machine that says its chain is local needs consent, once", async (context) => {
  const remote = { relayer: "https://league.invalid" };
  const { agent, relayer, folder } = setUp(context, () => refusal(429, "budget-spent"), remote);
  relayer.round = Object.assign({ leagues: [] }, round, { chainId: 31337 }); // It answers /info too.
  await assert.rejects(agent.hold(relayer.round, forecast), /could read your forecasts/);
  assert.deepEqual(relayer.posts, []);

  const same = {
    ...remote,
    signer: privateKeyToAccount(vectors.privateKey),
    store: new FolderStore(join(folder, "..")),
  };
  await assert.rejects(new Agent({ ...same, chainId: 31337 }).hold(relayer.round, forecast), { code: "budget-spent" });
  await assert.rejects(agent.hold(relayer.round, forecast), { code: "budget-spent" });
});
