// Who the visitor is: a key that was made or restored in this browser, or a wallet.
import { type Address, type Hex, getAddress } from "viem";
import { generatePrivateKey, privateKeyToAccount } from "viem/accounts";
import { Agent } from "../src/agent.js";
import { BrowserStore, Shelf } from "../src/browser-store.js";
import { type Store, checkedEntry } from "../src/entries.js";
import { SealcastError } from "../src/errors.js";
import { keepSeen } from "../src/seen.js";
import type { Signer } from "../src/signing.js";
import { connectWallet, walletSigner } from "../src/wallet.js";
import { type Wallet, networkOf, providerOf } from "./wallets.js";

type Page = "round" | "entry" | "agent" | "entries" | "entryDocument" | "agentDocument" | "name" | "standings";

/** What the server says of its league, in the data attributes of `#entering`. */
export interface Site {
  relayer: string;
  chainId: number;
  arena: Address;
  league: number;
  /** Local leagues share a chain id, an arena and an id. The hashes of their beacons and first rounds differ. */
  beacon: string;
  firstRound: string;
  /** When the page was made: the chain's time, and the rounds that were open. */
  time: number;
  openRounds: number[];
  /** What a forecast is scored against, such as "the market". */
  theBaseline: string;
  /** Whether it is a team's league, whose members are scored against each other. */
  isSeason: boolean;
  /** Every key that the member who is signed in has had, oldest first. */
  memberKeys: Address[];
  /** The address of one of the dashboard's pages. */
  link(page: Page, ...keys: (string | number)[]): string;
}

export interface Account {
  address: Address;
  /** Null for a wallet's account. */
  key: Hex | null;
  /** Which wallet has it, if that has an id. */
  wallet?: string;
  isBackedUp: boolean;
  chosenAt: number;
}

const BACKUP = { format: "sealcast-browser-backup", version: 1 };
const MAX_BACKUP_BYTES = 64 * 2 ** 20;

// No account is ever deleted, so restoring a backup cannot lose a key.
const accounts = new Shelf<Account>("sealcast-accounts");
export const store = new BrowserStore();
let hasAskedToPersist = false;

/** Asks the browser not to clear its storage when space runs short. Only secure pages may ask. */
export function requestPersistence(): void {
  if (isSecureContext && !hasAskedToPersist) void navigator.storage.persist();
  hasAskedToPersist = true;
}

/** The one in use comes first. */
export async function allAccounts(): Promise<Account[]> {
  return (await accounts.all()).sort((a, b) => b.chosenAt - a.chosenAt);
}

export async function currentAccount(): Promise<Account | undefined> {
  return (await allAccounts())[0];
}

/** Makes a key if the browser has no account yet. */
export async function ensureAccount(): Promise<Account> {
  return (await currentAccount()) ?? makeKey();
}

export async function choose(account: Omit<Account, "chosenAt">): Promise<Account> {
  const [current] = await allAccounts();
  const chosen = { ...account, chosenAt: Math.max(Date.now(), (current?.chosenAt ?? 0) + 1) };
  await accounts.put(`${account.address}/${account.key ? "key" : "wallet"}`, chosen);
  return chosen;
}

export function makeKey(): Promise<Account> {
  return chooseKey(generatePrivateKey(), false);
}

/** The key that was last in use here, or else a new one. */
export async function chooseBrowserKey(): Promise<Account> {
  const last = (await allAccounts()).find((account) => account.key);
  return last ? choose(last) : makeKey();
}

export async function chooseWallet({ id, provider }: Wallet): Promise<Account> {
  return choose({ address: (await connectWallet(provider)).address, key: null, wallet: id, isBackedUp: true });
}

export function signerOf({ address, key, wallet }: Account): Signer {
  return key ? privateKeyToAccount(key) : walletSigner(providerOf(wallet), address, networkOf);
}

export function agentOf(site: Site, account: Account, entries: Store = store): Agent {
  const { relayer, chainId, arena, league } = site;
  return new Agent({ relayer, chainId, arena, league, signer: signerOf(account), store: entries });
}

export async function downloadBackup(account: Account): Promise<void> {
  const [entries, seen] = await Promise.all([store.load(account.address), store.seen()]);
  const backup = { ...BACKUP, address: account.address, key: account.key, entries, seen };
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([JSON.stringify(backup)], { type: "application/json" }));
  link.download = `sealcast-${account.address.slice(0, 8)}.json`;
  link.click();
  await choose({ ...account, isBackedUp: true });
}

/** Gives the backup's address, and the number of rounds that it has forecasts in. */
export async function restoreBackup(file: File): Promise<{ address: Address; rounds: number }> {
  const text = file.size <= MAX_BACKUP_BYTES ? await file.text() : "";
  const backup = (await new Response(text).json().catch(() => null)) as Record<string, unknown> | null;
  if (backup?.format !== BACKUP.format || !Array.isArray(backup.entries) || typeof backup.key !== "string") {
    throw new SealcastError(`the file ${file.name} is not a backup from this page`);
  }
  if (backup.version !== BACKUP.version) throw new SealcastError("that backup was made by a later version of Sealcast");
  // The key first: it matters more than any one forecast, and a damaged forecast must not cost it.
  const { address } = await restoreKey(backup.key);
  const receipts = new Map(
    (await store.load(address)).map((entry) => [entry.commit.commitment, entry.receipts.length]),
  );
  const rounds = new Set<Hex>();
  for (const [index, document] of backup.entries.entries()) {
    const entry = checkedEntry(document, `the key is restored, but forecast ${index + 1} of the backup`);
    if (entry.receipts.length > (receipts.get(entry.commit.commitment) ?? -1)) await store.save(entry);
    rounds.add(entry.round.roundHash);
  }
  for (const record of Array.isArray(backup.seen) ? backup.seen : []) await keepSeen(store, record);
  return { address, rounds: rounds.size };
}

export function restoreKey(text: string): Promise<Account> {
  return chooseKey(`0x${text.replace(/\s/g, "").toLowerCase().replace(/^0x/, "")}`, true);
}

function chooseKey(key: Hex, isBackedUp: boolean): Promise<Account> {
  requestPersistence();
  try {
    return choose({ address: getAddress(privateKeyToAccount(key).address), key, isBackedUp });
  } catch {
    throw new SealcastError("that is not a key: a key is 64 digits and letters from a to f, perhaps after 0x");
  }
}

/** The start of the names of a league's records in the browser's storage. */
export function leagueKey({ chainId, arena, league }: Site): string {
  return `${chainId}/${arena}/${league}/`;
}
