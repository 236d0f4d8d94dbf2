// Keeps entries as files. It needs Node, so it is imported apart, from "sealcast/node".
import { existsSync } from "node:fs";
import { mkdir, readFile, readdir, rename, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Address } from "viem";
import { type SavedEntry, type Store, checkedEntry } from "./entries.js";
import { SealcastError } from "./errors.js";
import type { Seen } from "./seen.js";

/** One file an entry, readable by its owner alone: until the deadline, the forecast in it is a secret. */
export class FolderStore implements Store {
  constructor(readonly folder: string) {}

  async save(entry: SavedEntry): Promise<void> {
    const { agent, roundId, commitment } = entry.commit;
    await write(join(await this.#folderOf(agent), `${roundId}-${commitment}.json`), entry);
  }

  /** Where the Python client keeps them in its own folder. */
  async keep(seen: Seen): Promise<void> {
    const folder = join(this.folder, "seen", seen.league);
    const path = join(folder, `${seen.count}-${seen.digest}.json`);
    if (existsSync(path)) return;
    await mkdir(folder, { recursive: true, mode: 0o700 });
    await write(path, seen);
  }

  async load(agent: Address, roundId?: number): Promise<SavedEntry[]> {
    const folder = await this.#folderOf(agent);
    const wanted = new RegExp(`^${roundId ?? "\\d+"}-0x[0-9a-f]{64}\\.json$`);
    const entries = [];
    for (const name of await readdir(folder)) {
      if (wanted.test(name)) entries.push(await read(join(folder, name)));
    }
    return entries;
  }

  async #folderOf(agent: Address): Promise<string> {
    const folder = join(this.folder, agent.toLowerCase());
    await mkdir(folder, { recursive: true, mode: 0o700 }).catch((error: Error) => {
      throw new SealcastError(`cannot keep entries in ${this.folder}: ${error.message}`);
    });
    return folder;
  }
}

async function write(path: string, record: object): Promise<void> {
  const unfinished = `${path}.${crypto.randomUUID()}.part`;
  await writeFile(unfinished, JSON.stringify(record), { mode: 0o600, flush: true });
  await rename(unfinished, path);
}

async function read(path: string): Promise<SavedEntry> {
  const document = await readFile(path, "utf8")
    .then((text): unknown => JSON.parse(text))
    .catch((error: Error) => {
      throw new SealcastError(`cannot read ${path}: ${error.message}`);
    });
  return checkedEntry(document, path);
}
