// Keeps entries in IndexedDB, which unlike localStorage says when a write has reached the disk.
import type { Address } from "viem";
import type { SavedEntry, Store } from "./entries.js";
import { SealcastError } from "./errors.js";
import type { Seen } from "./seen.js";

const VERSION = 1;
const TABLE = "records";

/** A database of one table, whose records are found by the start of their names. */
export class Shelf<T> {
  #database?: Promise<IDBDatabase>;

  constructor(readonly name: string) {}

  async put(name: string, record: T): Promise<void> {
    await this.#transact("readwrite", (table) => table.put(record, name));
  }

  all(prefix = ""): Promise<T[]> {
    return this.#transact("readonly", (table) => table.getAll(startingWith(prefix)) as IDBRequest<T[]>);
  }

  names(prefix: string): Promise<string[]> {
    return this.#transact("readonly", (table) => table.getAllKeys(startingWith(prefix)) as IDBRequest<string[]>);
  }

  async #transact<R>(mode: IDBTransactionMode, act: (table: IDBObjectStore) => IDBRequest<R>): Promise<R> {
    try {
      const transaction = (await (this.#database ??= this.#open())).transaction(TABLE, mode, { durability: "strict" });
      const request = act(transaction.objectStore(TABLE));
      return await new Promise((resolve, reject) => {
        transaction.oncomplete = () => resolve(request.result);
        transaction.onabort = () => reject(transaction.error ?? new Error("aborted"));
      });
    } catch (error) {
      this.#database = undefined;
      throw new SealcastError(
        `this browser's storage is blocked or full, and forecasts need it (${(error as Error).name})`,
      );
    }
  }

  #open(): Promise<IDBDatabase> {
    return new Promise((resolve, reject) => {
      const request = indexedDB.open(this.name, VERSION);
      request.onupgradeneeded = () => request.result.createObjectStore(TABLE);
      request.onsuccess = () => resolve(request.result);
      request.onerror = () => reject(request.error ?? new Error("refused"));
    });
  }
}

function startingWith(prefix: string): IDBKeyRange {
  return IDBKeyRange.bound(prefix, `${prefix}\uffff`);
}

export class BrowserStore implements Store {
  readonly #shelf = new Shelf<SavedEntry>("sealcast-entries");
  readonly #seen = new Shelf<Seen>("sealcast-seen");

  save(entry: SavedEntry): Promise<void> {
    const { agent, roundId, commitment } = entry.commit;
    return this.#shelf.put(`${agent.toLowerCase()}/${roundId}/${commitment}`, entry);
  }

  load(agent: Address, roundId?: number): Promise<SavedEntry[]> {
    return this.#shelf.all(`${agent.toLowerCase()}/${roundId === undefined ? "" : `${roundId}/`}`);
  }

  async keep(seen: Seen): Promise<void> {
    const name = `${seen.league}/${seen.count}-${seen.digest}`;
    if (!(await this.#seen.names(name)).length) await this.#seen.put(name, seen);
  }

  /** Every digest that is kept, of any league. */
  seen(): Promise<Seen[]> {
    return this.#seen.all();
  }
}
