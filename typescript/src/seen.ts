// The digests of its logs that a witnessed league has shown. `sealcast verify --seen` fails one that contradicts them.
import { type Hex, getAddress } from "viem";
import type { Store } from "./entries.js";
import type { Round } from "./rounds.js";

export interface Seen {
  format: "sealcast-seen";
  version: 1;
  /** CHAIN-ARENA-LEAGUE */
  league: string;
  count: number;
  digest: Hex;
  time: number;
}

/** Its parts name a file, and come from a relayer or a backup, so anything of another shape is left out. */
export async function keepSeen(store: Store, record: unknown): Promise<void> {
  const { league, count, digest, time } = (record ?? {}) as Seen;
  const isSound = /^\d+-0x[0-9a-fA-F]{40}-\d+ 0x[0-9a-f]{64}$/.test(`${league} ${digest}`);
  if (isSound && Number.isSafeInteger(count) && Number.isSafeInteger(time)) {
    await store.keep?.({ format: "sealcast-seen", version: 1, league, count, digest, time });
  }
}

/** Gives the round back. A store that cannot be written must not stop a listing. */
export async function keepDigest(store: Store, round: Round): Promise<Round> {
  if (Array.isArray(round.journal)) {
    const [count, digest] = round.journal;
    const league = `${round.chainId}-${getAddress(round.arena)}-${round.leagueId}`;
    await keepSeen(store, { league, count, digest, time: round.time }).catch(() => undefined);
  }
  return round;
}
