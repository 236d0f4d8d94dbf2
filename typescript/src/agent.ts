// Acts for one address in one league, through one relayer.
import { type Address, type Hex, isAddressEqual } from "viem";
import { type SavedEntry, type Store, inOrder, isLater, placingAfter, sealEntry } from "./entries.js";
import { RelayerError, SealcastError } from "./errors.js";
import { type Forecast, type Opening, answeredOf, openingOf, toFractions } from "./forecast.js";
import { type Identity, signRegistration } from "./identity.js";
import {
  type Acceptance,
  type AgentRecord,
  type EntryReply,
  type EntryState,
  type MarketResult,
  type Registration,
  type Scores,
  Relayer,
  checkingReply,
} from "./relayer.js";
import { type Round, checkedRound, isOpen } from "./rounds.js";
import { keepDigest } from "./seen.js";
import { type Arena, type Signer, checkReceipt } from "./signing.js";
import { LOCAL_CHAIN_ID } from "./timelock.js";

export interface AgentOptions {
  relayer: string;
  signer: Signer;
  store: Store;
  /** Needed only if the relayer serves several. */
  league?: number;
  /**
   * Give these if you know them. Then a round of any other chain or arena is refused. With 31337 you accept that the
   * league's operator could read forecasts early.
   */
  chainId?: number;
  arena?: Address;
}

export interface EntryStatus extends Scores {
  roundId: number;
  agent: Address;
  /** "unsent" is an entry that is saved here, and that the relayer does not know. */
  status: EntryState | "unsent" | "not-entered";
  commitment: Hex | null;
  txHash: Hex | null;
  reason: string | null;
  /** While the relayer has it, the latest that it will be sent. */
  sendAt: number | null;
  /** From 0 to 1, for each market. Null while an entry that was made elsewhere is sealed. */
  probabilities: number[] | null;
  answered: boolean[] | null;
  /** Null if the entry was made elsewhere. */
  reasoning: string | null;
  /** What counts is an earlier draft, which the last one that was sealed here has not replaced. */
  isEarlierDraft: boolean;
  /** Once the round is resolved. */
  results: MarketResult[] | null;
}

const PATIENCE_MS = 120_000;
const LOOPBACK = ["127.0.0.1", "localhost", "[::1]"];
const ON_CHAIN = ["committed", "revealed", "scored", "forfeited", "void"];

export class Agent {
  readonly address: Address;
  readonly relayer: Relayer;
  readonly #options: AgentOptions;

  constructor(options: AgentOptions) {
    this.address = options.signer.address;
    this.relayer = new Relayer(options.relayer, options.signer);
    this.#options = options;
  }

  /** The open rounds, oldest first. */
  async rounds(): Promise<Round[]> {
    const open = (await this.relayer.rounds("open", this.#options.league)).filter(isOpen);
    return Promise.all(open.map((round) => keepDigest(this.#options.store, this.#own(round))));
  }

  /** It needs no id while only one round is open. */
  async round(id?: number): Promise<Round> {
    if (id !== undefined) return keepDigest(this.#options.store, this.#own(await this.relayer.round(id)));
    const rounds = await this.rounds();
    if (rounds.length === 1) return rounds[0]!;
    if (!rounds.length) throw new SealcastError("no round is open: the last one has closed, so wait for the next");
    throw new SealcastError(`rounds ${rounds.map((round) => round.id).join(", ")} are open: say which round you mean`);
  }

  /** Seals a draft, or replaces one. The relayer sends it shortly before the deadline, or at once if that is near. */
  hold(round: Round, forecast: Forecast): Promise<EntryStatus> {
    return this.#enter(round, forecast, false);
  }

  /** Seals a final entry, in place of any draft, and returns once it is on chain. */
  commit(round: Round, forecast: Forecast): Promise<EntryStatus> {
    return this.#enter(round, forecast, true);
  }

  /** Makes the last draft final, and returns once it is on chain. */
  async release(roundId: number): Promise<EntryStatus> {
    return this.#deliver({ ...(await this.#latest(roundId)), isFinal: true });
  }

  /** Sends the last entry again, after a failure. A draft stays a draft. */
  async resend(roundId: number): Promise<EntryStatus> {
    return this.#deliver(await this.#latest(roundId));
  }

  async status(roundId: number): Promise<EntryStatus> {
    const reply = await this.relayer.entry(roundId, this.address);
    const saved = await this.saved(roundId);
    const counted = reply ? saved.find((entry) => entry.commit.commitment === reply.commitment) : saved.at(-1);
    const points = counted?.opening.probabilities ?? reply?.probabilities;
    return {
      roundId,
      agent: this.address,
      status: reply?.status ?? (counted ? "unsent" : "not-entered"),
      commitment: reply?.commitment ?? counted?.commit.commitment ?? null,
      txHash: reply?.txHash ?? null,
      reason: reply?.reason ?? null,
      sendAt: reply?.sendAt ?? null,
      probabilities: points ? toFractions(points) : null,
      answered: counted ? answeredOf(counted.opening) : (reply?.answered ?? null),
      reasoning: counted?.reasoning ?? null,
      isEarlierDraft: counted !== undefined && isLater(saved.at(-1)!, counted),
      brier: reply?.brier ?? null,
      marketBrier: reply?.marketBrier ?? null,
      alpha: reply?.alpha ?? null,
      results: reply?.results ?? null,
    };
  }

  /** Every version that was sealed here, in one round or in all, oldest first. */
  async saved(roundId?: number): Promise<SavedEntry[]> {
    const entries = await this.#options.store.load(this.address, roundId);
    const { chainId = 0, arena } = this.#options;
    const info = chainId && arena && chainId !== LOCAL_CHAIN_ID ? null : await this.relayer.info();
    const place = info ?? { chainId, arena: arena! };
    // Local leagues share a chain id, an arena and round ids. Only its beacon tells one from an earlier one.
    const isOfThisRun = ({ chainId, beacon }: Round) =>
      chainId !== LOCAL_CHAIN_ID || info?.leagues.some((league) => league.beacon.chainHash === beacon.chainHash);
    return inOrder(entries)
      .filter(({ round }) => round.chainId === place.chainId && isAddressEqual(round.arena, place.arena))
      .filter(({ round }) => isOfThisRun(round));
  }

  /** Opens an entry by hand. Its envelope makes that needless, unless the beacon has stopped. */
  async reveal(roundId: number): Promise<EntryStatus> {
    const [{ commitment }, round] = [await this.status(roundId), await this.round(roundId)];
    const entry = (await this.saved(roundId)).find((each) => each.commit.commitment === commitment);
    if (!entry) throw new SealcastError(`no opening of ${this.address} for round ${roundId} is saved here`);
    // A relayer could claim a baseline to see the forecast early, so this machine's clock must agree.
    const isLateEnough = entry.round.chainId === LOCAL_CHAIN_ID || Date.now() / 1000 >= entry.round.baselineDeadline;
    if (!isLateEnough || !["pending", "resolved"].includes(round.state)) {
      throw new SealcastError(`round ${roundId} has no baseline yet; reveal after its baseline deadline`);
    }
    await this.relayer.reveal(roundId, this.address, entry.opening, entry.reasoning);
    return until(
      "the opening",
      () => this.status(roundId),
      ({ status }) => ["revealed", "scored"].includes(status),
    );
  }

  record(): Promise<AgentRecord> {
    return this.relayer.record(this.address, this.#options.league);
  }

  /** Joins a members-only league, with an invitation's link or its code. Repeating it is harmless. */
  join(invitation: string, { name = "", bot = false } = {}): Promise<void> {
    return this.relayer.join(this.address, invitation.replace(/^.*invitation=/, "").trim(), name, bot);
  }

  /** Takes a name, for good, and returns once it is on chain. Repeating it is harmless. */
  async register(identity: Identity): Promise<Registration> {
    const { signer, league: leagueId } = this.#options;
    const ask = () => this.relayer.registration(this.address, leagueId);
    const before = await ask();
    if (!before || before.status === "failed") {
      const info = this.#own(await this.relayer.info());
      const league = info.leagues.find(({ id }) => id === (leagueId ?? id));
      if (!league?.publisher) throw new SealcastError("this league keeps no names: agents enter under their addresses");
      const signed = await signRegistration(signer, identity, { ...info, ...league, publisher: league.publisher });
      await this.relayer.register({ ...signed, leagueId });
    }
    const after = (await until("the name", ask, (reply) => ["registered", "failed"].includes(reply?.status ?? "")))!;
    if (after.status === "failed") throw new RelayerError("failed", `the relayer could not register: ${after.reason}`);
    if (after.name !== identity.name) {
      throw new SealcastError(
        `${this.address} is already registered as "${after.name}", and an address keeps its name`,
      );
    }
    return after;
  }

  async #enter(given: Round, forecast: Forecast, isFinal: boolean): Promise<EntryStatus> {
    const round = this.#own(checkedRound(given));
    await this.#requireConsent(round);
    const opening = openingOf(round, forecast);
    // The round may have closed while the forecast was made.
    const current = await this.round(round.id);
    if (!isOpen(current)) throw new SealcastError(`round ${round.id} has closed, so nothing was sealed`);
    if (current.roundHash !== round.roundHash) {
      throw new SealcastError(`round ${round.id} is not the one that was forecast; list the rounds again`);
    }
    const reply = await this.relayer.entry(round.id, this.address);
    const saved = await this.saved(round.id);
    const known = saved.find((entry) => entry.commit.commitment === reply?.commitment);
    if (reply && !["held", "failed"].includes(reply.status)) {
      if (known && saysTheSame(known.opening, opening)) return isFinal ? this.#landed(known) : this.status(round.id);
      throw this.#alreadyEntered(round.id);
    }
    if (isFinal && reply?.status === "held" && !known) {
      throw new SealcastError(`the draft in round ${round.id} was made elsewhere; only another draft replaces it`);
    }
    const placing = placingAfter(saved, reply?.sequence ?? null, isFinal);
    return this.#deliver(await sealEntry(this.#options.signer, round, opening, forecast.reasoning ?? "", placing));
  }

  /** On a local chain any beacon is accepted, so whoever says that its chain is local could read forecasts. */
  async #requireConsent(round: Round): Promise<void> {
    if (
      round.chainId !== LOCAL_CHAIN_ID ||
      this.#options.chainId ||
      LOOPBACK.includes(new URL(this.relayer.url).hostname)
    )
      return;
    const saved = await this.#options.store.load(this.address);
    if (
      saved.some(
        (entry) => entry.round.chainId === round.chainId && entry.round.beacon.publicKey === round.beacon.publicKey,
      )
    )
      return;
    throw new SealcastError(
      "this league is on another machine and says that it runs its own chain, so its operator could read your " +
        `forecasts before their deadlines. If you accept that, give the Agent chainId: ${LOCAL_CHAIN_ID}`,
    );
  }

  async #deliver(entry: SavedEntry): Promise<EntryStatus> {
    const { commit, draft, isFinal } = entry;
    await this.#options.store.save(entry);
    // A final entry goes as a draft first, because the relayer may hold an older one that it must replace.
    if (draft) entry = await this.#keepReceipt(entry, await this.relayer.hold(commit, draft.sequence, draft.signature));
    if (!isFinal) return this.status(commit.roundId);
    await this.#keepReceipt(entry, await this.relayer.commit(commit));
    return this.#landed(entry);
  }

  async #keepReceipt(entry: SavedEntry, { receipt }: Acceptance): Promise<SavedEntry> {
    await checkingReply(() => checkReceipt(receipt, entry.round, entry.commit));
    const others = entry.receipts.filter((each) => each.signature !== receipt.signature);
    const kept = { ...entry, receipts: [...others, receipt] };
    await this.#options.store.save(kept);
    return kept;
  }

  async #landed({ commit, round }: SavedEntry): Promise<EntryStatus> {
    const isOver = (reply: EntryReply | null) => [...ON_CHAIN, "failed"].includes(reply?.status ?? "");
    const reply = (await until("the entry", () => this.relayer.entry(commit.roundId, this.address), isOver))!;
    if (reply.status === "failed") throw new RelayerError("failed", `the relayer gave up: ${reply.reason}`);
    if (reply.commitment !== commit.commitment) throw this.#alreadyEntered(commit.roundId);
    if (round.journal) await this.round(round.id).catch(() => undefined); // to keep a digest that covers this entry
    return this.status(commit.roundId);
  }

  async #latest(roundId: number): Promise<SavedEntry> {
    const entry = (await this.saved(roundId)).at(-1);
    if (!entry) throw new SealcastError(`${this.address} has no saved entry in round ${roundId}`);
    return entry;
  }

  #own<T extends Arena & { leagueId?: number }>(served: T): T {
    const { chainId = served.chainId, arena = served.arena, league = served.leagueId } = this.#options;
    if (chainId === served.chainId && isAddressEqual(arena, served.arena) && league === (served.leagueId ?? league))
      return served;
    const expected = `league ${league ?? "any"} of arena ${arena} on chain ${chainId}`;
    throw new SealcastError(`the answer is for another league than the one expected (${expected})`);
  }

  #alreadyEntered(roundId: number): SealcastError {
    return new SealcastError(
      `${this.address} has already entered round ${roundId}, and that entry can no longer be changed`,
    );
  }
}

function saysTheSame(one: Opening, other: Opening): boolean {
  // What was filled in does not count, since prices move.
  const [first, second] = [one, other].map((opening) => {
    const answered = answeredOf(opening);
    return JSON.stringify([
      opening.reasoningHash,
      opening.probabilities.map((points, index) => answered?.[index] && points),
    ]);
  });
  return first === second;
}

async function until<T>(what: string, ask: () => Promise<T>, isDone: (answer: T) => boolean): Promise<T> {
  const giveUp = Date.now() + PATIENCE_MS;
  for (let pause = 100; Date.now() < giveUp; pause = Math.min(2000, pause * 1.5)) {
    const answer = await ask();
    if (isDone(answer)) return answer;
    await new Promise((resume) => setTimeout(resume, pause));
  }
  throw new RelayerError("not-landed", `the relayer took ${what}, but has not yet put it on chain`);
}
