// A session's sources in a real browser: its storage, the league's relayer, and the dashboard's API.
import type { Address } from "viem";
import { type SavedEntry, inOrder } from "../src/entries.js";
import { SealcastError } from "../src/errors.js";
import { Relayer } from "../src/relayer.js";
import type { Round } from "../src/rounds.js";
import { keepDigest } from "../src/seen.js";
import { type Past, carriedSheet } from "./carrying.js";
import { asMember } from "./membership.js";
import { Session, type Sources } from "./session.js";
import { versionOf } from "./sheet.js";
import { isOnChain, openedVersion } from "./state.js";
import { heard, openNotebook, roundKey } from "./storage.js";
import { type Site, agentOf, currentAccount, ensureAccount, store } from "./visitor.js";

/** How many of a visitor's latest entries are looked up, for answers that were given in another browser. */
const ROUNDS_LOOKED_UP = 3;
const TIMEOUT_MS = 20_000;

export async function openSession(site: Site, roundId: number, onChange: () => void): Promise<Session> {
  const notebook = await openNotebook(site, roundId, () => {
    onChange();
    if (session.state?.contact === "stale") session.refresh().catch(console.warn);
  });
  const session = new Session(sourcesOf(site, roundId), notebook, onChange);
  return session;
}

function sourcesOf(site: Site, roundId: number): Sources {
  const relayer = new Relayer(site.relayer);
  const nameOf = (address: Address | null) => `${roundKey(site, roundId)}${address}`;
  return {
    clock: () => Date.now() / 1000,
    address: async () => (await currentAccount())?.address ?? null,
    saved: (address) => savedEntries(site, address, roundId),
    remember: (address, last) => heard.put(nameOf(address), { version: 1, heard: last }),
    async recall(address) {
      const [own] = await heard.all(nameOf(address));
      if (own?.version === 1) return own.heard;
      // Failing that, the questions at least: as another key heard them, or as an entry has them.
      const [other] = await heard.all(roundKey(site, roundId));
      if (other?.version === 1) return { ...other.heard, reply: null, carried: null };
      const round = (await savedEntries(site, address, roundId)).at(-1)?.round;
      return round ? { round: { ...round, time: site.time }, reply: null, carried: null, at: Date.now() / 1000 } : null;
    },
    async ask(address) {
      const round = await relayer.round(roundId);
      if (!isOfSite(site, round)) throw new SealcastError("another league is at this address now, so reload the page");
      await keepDigest(store, round);
      // After the round, so that a closed round with no entry is the last word.
      return { round, reply: address && (await relayer.entry(roundId, address)) };
    },
    async carried(address, round) {
      return address && round.state === "open" ? carriedSheet(round, await pastOf(site, address, round)) : null;
    },
    async seal(round, forecast, onSaved) {
      const agent = agentOf(site, await ensureAccount(), {
        load: (address, id) => store.load(address, id),
        save: (entry) => store.save(entry).then(onSaved),
        keep: (seen) => store.keep(seen),
      });
      const [hold, resend] = [() => agent.hold(round, forecast), () => agent.resend(roundId)];
      return (await asMember(site, agent, hold, resend)).commitment!;
    },
    release: async () => agentOf(site, await ensureAccount()).release(roundId),
  };
}

function isOfSite(site: Site, { chainId, arena, leagueId, beacon }: Round): boolean {
  // Local leagues share all but their beacons.
  const place = [chainId, arena.toLowerCase(), leagueId, beacon.chainHash];
  return String(place) === String([site.chainId, site.arena.toLowerCase(), site.league, site.beacon]);
}

/** Oldest first. Unlike an `Agent`, it needs no relayer. */
export async function savedEntries(site: Site, address: Address | null, roundId?: number): Promise<SavedEntry[]> {
  return inOrder(address ? await store.load(address, roundId) : []).filter(({ round }) => isOfSite(site, round));
}

/** One of the dashboard's documents, or null if it has none or does not answer. */
export function dashboardDocument<T>(url: string): Promise<T | null> {
  return fetch(url, { signal: AbortSignal.timeout(TIMEOUT_MS) })
    .then((reply) => (reply.ok ? (reply.json() as Promise<T>) : null))
    .catch(() => null);
}

/** The rounds in which an address has an entry on chain, newest first. */
export async function enteredRounds(site: Site, address: Address): Promise<number[]> {
  const listing = await dashboardDocument<{ entries: { round: number }[] }>(site.link("entries", address));
  return (listing?.entries ?? []).map((entry) => entry.round);
}

/** What was entered in other rounds. Within a round, the later in the list is the better known to have counted. */
async function pastOf(site: Site, address: Address, current: Round): Promise<Past[]> {
  const [relayer, saved] = [new Relayer(site.relayer), await savedEntries(site, address)];
  const lookUp = async (id: number, key: Address): Promise<Past[]> => {
    const round = saved.find((entry) => entry.round.id === id)?.round ?? (await relayer.round(id));
    if (!round.markets.some((market) => current.markets.some((each) => each.id === market.id))) return [];
    const reply = await relayer.entry(id, key);
    const own = saved.find((entry) => entry.commit.commitment === reply?.commitment);
    const version = own ? versionOf(own) : openedVersion(reply);
    return version && isOnChain(reply) ? [{ round, version }] : [];
  };
  // A member who lost a laptop goes on from what the old key answered.
  const keys = site.memberKeys.includes(address) ? site.memberKeys : [address];
  const entered = await Promise.all(
    keys.map(async (key) => (await enteredRounds(site, key)).map((id) => ({ id, key }))),
  );
  const others = entered.flat().filter(({ id }) => id !== current.id);
  const latest = others.sort((a, b) => b.id - a.id).slice(0, ROUNDS_LOOKED_UP);
  const counted = await Promise.all(latest.map(({ id, key }) => lookUp(id, key).catch(() => [])));
  const taken = saved.filter((entry) => entry.receipts.length);
  return [...taken.map((entry) => ({ round: entry.round, version: versionOf(entry) })), ...counted.flat()];
}
