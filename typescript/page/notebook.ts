// Keeps what was typed for one round, at every keystroke, for all of the browser's tabs.
import type { Hex } from "viem";
import { SealcastError } from "../src/errors.js";
import type { Sheet } from "./sheet.js";

const FORMAT = "sealcast-browser-notes";
const VERSION = 1;

export interface Notes {
  /** Null until something is typed. */
  sheet: Sheet | null;
  /** The entry that the relayer took for this very sheet. */
  sealedAs: Hex | null;
  /** Rises with each step of sending in any tab, which puts what the others last heard out of date. */
  sendings: number;
  /** Rises with every write. */
  edition: number;
}

/** One text that all tabs share. Writing is immediate, since a closing tab finishes nothing later. */
export interface Slot {
  read(): string | null;
  write(text: string): void;
}

export function parseNotes(text: string | null): Notes {
  if (text === null) return { sheet: null, sealedAs: null, sendings: 0, edition: 0 };
  const notes = JSON.parse(text) as Notes & { format: string; version: number };
  if (notes.format !== FORMAT || notes.version !== VERSION) {
    throw new SealcastError("what was typed in this browser was saved by a later version of Sealcast");
  }
  return notes;
}

export class Notebook {
  readonly #slot: Slot;
  /** What the browser refused to store. It lasts as long as the page. */
  #unsaved: Notes | null = null;

  constructor(slot: Slot) {
    this.#slot = slot;
  }

  get notes(): Notes {
    return this.#unsaved ?? parseNotes(this.#slot.read());
  }

  get isSaved(): boolean {
    return !this.#unsaved;
  }

  change(changes: Partial<Notes>): void {
    const before = this.notes;
    const notes = { format: FORMAT, version: VERSION, ...before, ...changes, edition: before.edition + 1 };
    try {
      this.#slot.write(JSON.stringify(notes));
      this.#unsaved = null;
    } catch {
      this.#unsaved = notes;
    }
  }
}
