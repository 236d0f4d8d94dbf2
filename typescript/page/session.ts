// One tab's dealings with one round: it gathers the facts that `stateOf` needs, and acts. It touches no page.
import type { Address, Hex } from "viem";
import type { SavedEntry } from "../src/entries.js";
import { SealcastError } from "../src/errors.js";
import { type Forecast, toFractions } from "../src/forecast.js";
import type { EntryReply } from "../src/relayer.js";
import type { Round } from "../src/rounds.js";
import type { Notebook } from "./notebook.js";
import { type Answer, type Sheet, read, sheetOf } from "./sheet.js";
import { type State, stateOf } from "./state.js";
import { messageOf } from "./wording.js";

/** The relayer's word, and the moment by this machine's clock at which its time was first heard. */
export interface Heard {
  round: Round;
  reply: EntryReply | null;
  at: number;
  /** The last answers to questions that are asked again. */
  carried: Sheet | null;
}

/** The browser's storage and the relayer, for one round. An address is null while the visitor has no key. */
export interface Sources {
  address(): Promise<Address | null>;
  saved(address: Address | null): Promise<SavedEntry[]>;
  recall(address: Address | null): Promise<Heard | null>;
  remember(address: Address | null, heard: Heard): Promise<void>;
  ask(address: Address | null): Promise<Pick<Heard, "round" | "reply">>;
  carried(address: Address | null, round: Round): Promise<Sheet | null>;
  /** Gives the commitment that the relayer took. `onSaved` is called before the entry leaves the browser. */
  seal(round: Round, forecast: Forecast, onSaved: () => void): Promise<Hex>;
  release(): Promise<unknown>;
  /** In seconds. */
  clock(): number;
}

/** After this long, another browser may well have changed the draft. */
const FRESH_SECONDS = 30;

export class Session {
  /** Why the relayer could not be heard, the last time that it was asked. */
  trouble: string | null = null;
  readonly notebook: Notebook;
  readonly #sources: Sources;
  readonly #onChange: () => void;
  #address?: Address | null;
  #heard: Heard | null = null;
  #saved: SavedEntry[] = [];
  #hasCarried = false;
  #confirmed = { at: -Infinity, sendings: 0 };
  #isSending = false;
  #asked = 0;
  #answered = 0;

  constructor(sources: Sources, notebook: Notebook, onChange: () => void) {
    [this.#sources, this.notebook, this.#onChange] = [sources, notebook, onChange];
  }

  /** Null until the round is known. */
  get state(): State | null {
    if (!this.#heard) return null;
    const [{ round, reply, at, carried }, { notes }, clock] = [this.#heard, this.notebook, this.#sources.clock()];
    const isFresh = this.#confirmed.sendings === notes.sendings && clock - this.#confirmed.at < FRESH_SECONDS;
    return stateOf({
      ...{ round, reply, notes, saved: this.#saved, carried, isSending: this.#isSending },
      contact: this.trouble ? "lost" : isFresh ? "fresh" : "stale",
      now: round.time + Math.max(0, clock - at),
    });
  }

  answer(question: number, change: (before: Answer | null) => Answer | null): void {
    this.#edit((sheet) => ({ ...sheet, answers: sheet.answers.with(question, change(sheet.answers[question]!)) }));
  }

  reason(reasoning: string): void {
    this.#edit((sheet) => ({ ...sheet, reasoning }));
  }

  /** Puts what the relayer holds back on the screen. */
  dropChanges(): void {
    const { round, counted } = this.state!;
    if (counted) this.#edit(() => sheetOf(round.questions, counted));
  }

  /** Fails only if the browser's storage does. */
  async refresh(): Promise<void> {
    const [sources, turn] = [this.#sources, ++this.#asked];
    const confirming = { at: sources.clock(), sendings: this.notebook.notes.sendings };
    const address = await sources.address();
    if (address !== this.#address) await this.#turnTo(address, turn);
    const told = await sources.ask(address).catch((error: unknown) => {
      if (error instanceof SealcastError) return error;
      throw error;
    });
    const isLost = told instanceof SealcastError;
    const carried = isLost || this.#hasCarried ? undefined : await sources.carried(address, told.round);
    // Read last, so that it has whichever version the relayer named.
    const saved = await sources.saved(address);
    if (turn < this.#answered || address !== this.#address) return;
    [this.#answered, this.#saved, this.trouble] = [turn, saved, isLost ? messageOf(told) : null];
    if (!isLost) [this.#heard, this.#hasCarried, this.#confirmed] = [this.#taken(told, carried), true, confirming];
    this.#onChange();
    if (!isLost) await sources.remember(address, this.#heard!);
  }

  /** Seals what is on the screen. */
  async seal(): Promise<void> {
    const { round, sheet } = this.state!;
    const readings = round.questions.map(({ kind }, index) => read(kind, sheet.answers[index]!));
    const faulty = readings.findIndex(({ problem }) => problem);
    if (faulty >= 0) throw new SealcastError(`nothing was sealed: put question ${faulty + 1} right first`);
    const answers = readings.map(({ points }) => points && toFractions(points));
    if (!answers.some(Boolean)) {
      throw new SealcastError("answer at least one question first: move its slider, or type a number");
    }
    this.notebook.change({ sheet, sealedAs: null });
    await this.#sending(async () => {
      const sealedAs = await this.#sources.seal(round, { answers, reasoning: sheet.reasoning }, () =>
        this.#tellOtherTabs(),
      );
      if (JSON.stringify(this.notebook.notes.sheet) === JSON.stringify(sheet)) this.notebook.change({ sealedAs });
    });
  }

  /** Makes the draft final, if it is still what is on the screen. */
  async release(): Promise<void> {
    await this.refresh();
    if (this.state!.phase !== "draft") {
      throw new SealcastError(this.trouble ?? "nothing was made final, since the draft has changed");
    }
    await this.#sending(() => this.#sources.release());
  }

  #edit(change: (sheet: Sheet) => Sheet): void {
    this.notebook.change({ sheet: change(this.state!.sheet), sealedAs: null });
    this.#onChange();
  }

  #tellOtherTabs(): void {
    this.notebook.change({ sendings: this.notebook.notes.sendings + 1 });
  }

  async #sending(send: () => Promise<unknown>): Promise<void> {
    this.#isSending = true;
    this.#tellOtherTabs();
    this.#onChange();
    try {
      await send();
    } finally {
      this.#tellOtherTabs();
      await this.refresh().finally(() => (this.#isSending = false));
      this.#onChange();
    }
  }

  /** Shows what the browser has for this address at once, since the relayer may be slow or away. */
  async #turnTo(address: Address | null, turn: number): Promise<void> {
    const [recalled, saved] = [await this.#sources.recall(address), await this.#sources.saved(address)];
    if (turn < this.#answered) return;
    this.#heard = recalled ?? (this.#heard && { ...this.#heard, reply: null, carried: null });
    [this.#address, this.#saved, this.#hasCarried, this.#confirmed.at] = [address, saved, false, -Infinity];
    this.#onChange();
  }

  #taken({ round, reply }: Pick<Heard, "round" | "reply">, carried = this.#heard?.carried ?? null): Heard {
    const before = this.#heard;
    // If the price feed drops out, the last price is a far better stand-in for an answer than even odds.
    const markets = round.markets.map((market, index) => ({
      ...market,
      price: market.price ?? before?.round.markets[index]?.price ?? null,
    }));
    // Time runs on between blocks, and while a relayer that has lost its node repeats the last one.
    return {
      round: { ...round, markets },
      reply,
      carried,
      at: before?.round.time === round.time ? before.at : this.#sources.clock(),
    };
  }
}
