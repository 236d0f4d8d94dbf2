// Who the visitor is: a key that was made or restored in this browser, or a wallet.
import { type Address, type Hex, getAddress } from "viem";
import { generatePrivateKey, privateKeyToAccount } from "viem/accounts";
import { Agent } from "../src/agent.js";
import { BrowserStore, Shelf } from "../src/browser-store.js";
import { checkedEntry } from "../src/entries.js";
import { SealcastError } from "../src/errors.js";
import type { Signer } from "../src/signing.js";
import { type WalletProvider, connectWallet, walletSigner } from "../src/wallet.js";

/** What the server says of its league, in the data attributes of `#entering`. */
export interface Site {
  relayer: string;
  chainId: number;
  arena: Address;
  league: number;
  /** What a forecast is scored against, such as "Market" and "the market". */
  baseline: string;
  theBaseline: string;
  /** The address of one of the dashboard's pages. */
  link(page: "round" | "entry" | "agent" | "entries", ...keys: (string | number)[]): string;
}

export interface Account {
  address: Address;
  /** Null for a wallet's account. */
  key: Hex | null;
  isBackedUp: boolean;
  chosenAt: number;
}

const BACKUP = { format: "sealcast-browser-backup", version: 1 };
const MAX_BACKUP_BYTES = 64 * 2 ** 20;

// No account is ever deleted, so restoring a backup cannot lose a key.
const accounts = new Shelf<Account>("sealcast-accounts");
const store = new BrowserStore();

export function injectedWallet(): WalletProvider | undefined {
  return (window as { ethereum?: WalletProvider }).ethereum;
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
  // Asks the browser not to clear the key when space runs short. Only secure pages may ask.
  if (isSecureContext) void navigator.storage.persist();
  return chooseKey(generatePrivateKey(), false);
}

export async function chooseWallet(): Promise<Account> {
  return choose({ address: (await connectWallet(requiredWallet())).address, key: null, isBackedUp: true });
}

export function signerOf({ address, key }: Account): Signer {
  const wallet: WalletProvider = { request: (call) => requiredWallet().request(call) };
  return key ? privateKeyToAccount(key) : walletSigner(wallet, address);
}

export function agentOf(site: Site, account: Account): Agent {
  const { relayer, chainId, arena, league } = site;
  return new Agent({ relayer, chainId, arena, league, signer: signerOf(account), store });
}

export async function downloadBackup(account: Account): Promise<void> {
  const backup = { ...BACKUP, address: account.address, key: account.key, entries: await store.load(account.address) };
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([JSON.stringify(backup)], { type: "application/json" }));
  link.download = `sealcast-${account.address.slice(0, 8)}.json`;
  link.click();
  await choose({ ...account, isBackedUp: true });
}

export async function restoreBackup(file: File): Promise<void> {
  const text = file.size <= MAX_BACKUP_BYTES ? await file.text() : "";
  const backup = (await new Response(text).json().catch(() => null)) as Record<string, unknown> | null;
  if (backup?.format !== BACKUP.format || !Array.isArray(backup.entries) || typeof backup.key !== "string") {
    throw new SealcastError(`the file ${file.name} is not a backup from this page`);
  }
  if (backup.version !== BACKUP.version) throw new SealcastError("that backup was made by a later version of Sealcast");
  // The key first: it matters more than any one forecast, and a damaged forecast must not cost it.
  const { address } = await restoreKey(backup.key);
  const known = new Set((await store.load(address)).map((entry) => entry.commit.commitment));
  for (const [index, document] of backup.entries.entries()) {
    const entry = checkedEntry(document, `the key is restored, but forecast ${index + 1} of the backup`);
    if (!known.has(entry.commit.commitment)) await store.save(entry);
  }
}

export function restoreKey(text: string): Promise<Account> {
  return chooseKey(`0x${text.replace(/\s/g, "").toLowerCase().replace(/^0x/, "")}`, true);
}

function chooseKey(key: Hex, isBackedUp: boolean): Promise<Account> {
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

function requiredWallet(): WalletProvider {
  const wallet = injectedWallet();
  if (!wallet)
    throw new SealcastError("this browser has no wallet just now: switch it on, or choose a key in My forecasts");
  return wallet;
}
