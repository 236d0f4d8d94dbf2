// Seals a forecast into a signed entry, in the form in which it is kept.
import { type Address, type Hex, hexToBytes, stringToBytes } from "viem";
import { SealcastError } from "./errors.js";
import { type Opening, packOpening } from "./forecast.js";
import { type Round, checkedRound, textHash } from "./rounds.js";
import type { Seen } from "./seen.js";
import { type Commit, type Receipt, type Signer, commitmentOf, typedData } from "./signing.js";
import { checkTimelock, seal } from "./timelock.js";

const FORMAT = "sealcast-js-entry";
const VERSION = 1;

/** All that it takes to send an entry again, or to open it. It is plain JSON. */
export interface SavedEntry {
  format: typeof FORMAT;
  version: typeof VERSION;
  /** Counts the forecasts that were sealed here for this round, from 1. */
  revision: number;
  round: Round;
  opening: Opening;
  reasoning: string;
  commit: Commit;
  draft: { sequence: number; signature: Hex } | null;
  /** It is to be sent at once, and not held. */
  isFinal: boolean;
  receipts: Receipt[];
}

/** Keeps every entry for good, since even a replaced draft can still land. */
export interface Store {
  /** Resolves once the entry would survive a crash. It replaces only an entry with the same commitment. */
  save(entry: SavedEntry): Promise<void>;
  /** An agent's entries, in one round or in all, in any order. */
  load(agent: Address, roundId?: number): Promise<SavedEntry[]>;
  /** Keeps a digest that a witnessed league showed. The same one may come many times. */
  keep?(seen: Seen): Promise<void>;
}

export interface Placing {
  revision: number;
  /** Null for an entry that is no draft and replaces none. */
  sequence: number | null;
  isFinal: boolean;
}

/** Oldest first. Versions may come from several machines, and only their sequences order those. */
export function inOrder(entries: readonly SavedEntry[]): SavedEntry[] {
  return [...entries].sort(compareVersions);
}

export function isLater(one: SavedEntry, other: SavedEntry): boolean {
  return compareVersions(one, other) > 0;
}

function compareVersions(one: SavedEntry, other: SavedEntry): number {
  // Of two drafts with one sequence, a relayer takes only one.
  const isTaken = ({ draft, receipts }: SavedEntry) => Number(draft !== null && receipts.length > 0);
  return (
    one.round.id - other.round.id ||
    (one.draft?.sequence ?? 0) - (other.draft?.sequence ?? 0) ||
    isTaken(one) - isTaken(other) ||
    one.revision - other.revision
  );
}

/** Places a new version after all that are saved, and after the one that the relayer has. */
export function placingAfter(saved: readonly SavedEntry[], relayed: number | null, isFinal: boolean): Placing {
  const highest = Math.max(relayed ?? 0, ...saved.map((entry) => entry.draft?.sequence ?? 0));
  const revision = Math.max(0, ...saved.map((entry) => entry.revision)) + 1;
  return { revision, sequence: highest || !isFinal ? highest + 1 : null, isFinal };
}

export async function sealEntry(
  signer: Signer,
  round: Round,
  opening: Opening,
  reasoning: string,
  { revision, sequence, isFinal }: Placing,
): Promise<SavedEntry> {
  checkTimelock(round);
  const lock = (content: Uint8Array) => seal(round.beacon.publicKey, round.beaconRound, content);
  const unsigned = {
    roundId: round.id,
    agent: signer.address,
    commitment: commitmentOf(round, round.id, signer.address, opening),
    envelope: lock(hexToBytes(packOpening(opening))),
    ...(reasoning && { sealedReasoning: lock(stringToBytes(reasoning)) }),
  };
  const sign = (type: "Commit" | "Draft") =>
    signer.signTypedData(
      typedData(type, round.chainId, round.arena, { ...unsigned, roundHash: round.roundHash, sequence }),
    );
  const commit = { ...unsigned, signature: await sign("Commit") };
  const draft = sequence === null ? null : { sequence, signature: await sign("Draft") };
  // Rules are long, and can be fetched again.
  const kept = { ...round, markets: round.markets.map((market) => ({ ...market, rules: null })) };
  return {
    format: FORMAT,
    version: VERSION,
    revision,
    round: kept,
    opening,
    reasoning,
    commit,
    draft,
    isFinal,
    receipts: [],
  };
}

/** Reads an entry from a file's JSON, and refuses one that would not open. `source` names the file. */
export function checkedEntry(document: unknown, source: string): SavedEntry {
  const entry = document as SavedEntry | null;
  if (entry?.format !== FORMAT) throw new SealcastError(`${source} is not a saved entry`);
  if (entry.version !== VERSION) throw new SealcastError(`${source} was saved by a later version of Sealcast`);
  try {
    const { round, opening, commit, reasoning } = entry;
    const opens = commitmentOf(round, round.id, commit.agent, opening) === commit.commitment;
    if (
      opens &&
      Array.isArray(entry.receipts) &&
      commit.roundId === round.id &&
      textHash(reasoning) === opening.reasoningHash
    ) {
      return { ...entry, round: checkedRound(round) };
    }
  } catch {
    // refused below
  }
  throw new SealcastError(`${source} is damaged: its forecast is not the one that was sealed`);
}
