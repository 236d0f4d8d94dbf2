// A league, and browsers that visit it, for the form's logic. Nothing is signed or locked, so that it runs quickly.
// tests/web/test_entering.py takes the same logic through a real browser, relayer and chain.
import { type Hex, numberToHex } from "viem";
import { Notebook } from "../page/notebook.js";
import { type Heard, Session, type Sources } from "../page/session.js";
import { type SavedEntry, inOrder, placingAfter } from "../src/entries.js";
import { RelayerError } from "../src/errors.js";
import { type Forecast, openingOf } from "../src/forecast.js";
import { questionsOf } from "../src/questions.js";
import type { EntryReply } from "../src/relayer.js";
import type { Market, Round } from "../src/rounds.js";
import type { Receipt } from "../src/signing.js";
import { roundOf, vectors } from "./vectors.js";

export const DEADLINE = 3600;
export const SEND_AT = DEADLINE - 300;

export function randomBelow(seed: number): (limit: number) => number {
  let state = (seed * 2_654_435_761) % 2_147_483_647;
  return (limit) => (state = (state * 48_271) % 2_147_483_647) % limit;
}

const markets = vectors.grouping.markets.slice(0, 6) as Market[];
const template = { ...roundOf(vectors.rounds[2]), commitDeadline: DEADLINE, questions: questionsOf(markets) };

/** A yes/no question, a choice of three and two thresholds, whose prices move with the time. */
export function mixedRound(time: number): Round {
  const priced = markets.map((market, index) => ({ ...market, price: (10 * index + 1 + (time % 7)) / 100 }));
  return { ...template, markets: priced, time, state: time < DEADLINE ? "open" : "closed" };
}

export class League {
  now = 0;
  isDown = false;
  /** What the relayer has, and how far it has got. */
  entry: { version: SavedEntry; status: "held" | "queued" | "committed" | "failed" } | null = null;
  /** When the relayer last took another version. */
  replaced = { at: -Infinity, by: null as Browser | null };
  #versions = 0;

  pass(seconds: number): void {
    this.now += seconds;
    const { entry } = this;
    if (!entry || entry.status === "committed") return;
    if (this.now >= DEADLINE) entry.status = "failed";
    else if (!this.isDown && entry.status === "queued") entry.status = "committed";
    else if (!this.isDown && this.now >= SEND_AT) entry.status = "queued";
  }

  reply(): EntryReply | null {
    if (this.isDown) throw new RelayerError("unreachable", "the relayer cannot be reached");
    if (!this.entry) return null;
    const { version, status } = this.entry;
    const [commitment, sequence] = [version.commit.commitment, version.draft!.sequence];
    return { status, commitment, sequence, sendAt: status === "held" ? SEND_AT : null } as EntryReply;
  }

  take(version: SavedEntry, by: Browser): Receipt {
    const reply = this.reply();
    if (this.now >= DEADLINE - 10) throw new RelayerError("too-late", "too late");
    if (reply && reply.status !== "held") throw new RelayerError("already-entered", "it has left");
    if (reply && reply.sequence! >= version.draft!.sequence) throw new RelayerError("superseded", "superseded");
    this.entry = { version, status: reply || this.now < SEND_AT ? "held" : "queued" };
    this.replaced = { at: this.now, by };
    return { sendAt: Math.max(SEND_AT, this.now) } as Receipt;
  }

  newCommitment(): Hex {
    return numberToHex(++this.#versions);
  }
}

/** One key's browser. Its fields are what outlasts its tabs. */
export class Browser {
  notes: string | null = null;
  isFull = false;
  entries = new Map<Hex, SavedEntry>();
  heard: Heard | null = null;

  /** `skew` is how wrong its clock is. */
  constructor(
    readonly league: League,
    readonly skew = 0,
  ) {}

  restore(other: Browser): void {
    for (const [commitment, entry] of other.entries) {
      if (entry.receipts.length > (this.entries.get(commitment)?.receipts.length ?? -1))
        this.entries.set(commitment, entry);
    }
  }
}

export class Tab implements Sources {
  readonly session: Session;
  /** Messages in transit. Calling one lets it arrive, or loses it. */
  readonly underWay: ((isLost: boolean) => void)[] = [];
  #isClosed = false;

  constructor(readonly browser: Browser) {
    const write = (text: string) => {
      if (browser.isFull) throw new Error("QuotaExceededError");
      if (!this.#isClosed) browser.notes = text;
    };
    this.session = new Session(this, new Notebook({ read: () => browser.notes, write }), () => {});
  }

  close(): void {
    this.#isClosed = true;
  }

  clock = () => this.browser.league.now + this.browser.skew;
  address = () => Promise.resolve(vectors.agent);
  saved = () => Promise.resolve(inOrder([...this.browser.entries.values()]));
  recall = () => Promise.resolve(this.browser.heard);
  remember = (_: unknown, heard: Heard) => Promise.resolve(void (this.browser.heard = heard));
  carried = () => Promise.resolve(null);

  async ask() {
    const { league } = this.browser;
    const told = { round: mixedRound(league.now), reply: league.reply() };
    await this.#transit();
    return told;
  }

  /** The steps of `Agent.hold`. */
  async seal(round: Round, forecast: Forecast, onSaved: () => void): Promise<Hex> {
    const { league, entries } = this.browser;
    const { reply } = await this.ask();
    const { revision, sequence } = placingAfter([...entries.values()], reply?.sequence ?? null, false);
    const [commitment, opening, receipts] = [league.newCommitment(), openingOf(round, forecast), [] as Receipt[]];
    const { reasoning } = forecast;
    const entry = { round, opening, reasoning, revision, receipts, draft: { sequence }, commit: { commitment } };
    entries.set(commitment, entry as SavedEntry);
    onSaved();
    await this.#transit(true);
    const receipt = league.take(entry as SavedEntry, this.browser);
    await this.#transit();
    entries.set(commitment, { ...(entry as SavedEntry), receipts: [receipt] });
    return commitment;
  }

  async release(): Promise<void> {
    const { league } = this.browser;
    const newest = (await this.saved()).at(-1)!;
    await this.#transit(true);
    const reply = league.reply();
    if (reply?.status !== "held" || reply.commitment !== newest.commit.commitment)
      throw new RelayerError("superseded", "no");
    league.entry!.status = "queued";
  }

  /** A request still arrives after its tab has closed, and a reply does not. */
  #transit(isRequest = false): Promise<void> {
    return new Promise((resolve, reject) => {
      this.underWay.push((isLost) => {
        if (this.#isClosed && (isLost || !isRequest)) return;
        if (isLost) reject(new RelayerError("unreachable", "the relayer cannot be reached"));
        else resolve();
      });
    });
  }
}
