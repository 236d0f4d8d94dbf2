// Signing with a wallet that a browser has, through EIP-1193.
import { type Hex, getAddress, getTypesForEIP712Domain, numberToHex, stringify } from "viem";
import { SealcastError } from "./errors.js";
import { type Signer, isSignedBy } from "./signing.js";

export interface WalletProvider {
  request(call: { method: string; params?: unknown[] }): Promise<unknown>;
}

/** What a wallet needs in order to add a chain that it does not have (EIP-3085). */
export interface Network {
  chainName: string;
  nativeCurrency: { name: string; symbol: string; decimals: number };
  rpcUrls: readonly string[];
}

const USER_DECLINED = 4001;

/** Asks the wallet for its account. */
export async function connectWallet(provider: WalletProvider): Promise<Signer> {
  const [account] = await ask<string[]>(provider, "eth_requestAccounts");
  if (!account) throw new SealcastError("the wallet has no account");
  return walletSigner(provider, account);
}

/** For an account that is already known. The wallet is asked for nothing until there is something to sign. */
export function walletSigner(
  provider: WalletProvider,
  account: string,
  networkOf?: (chainId: number) => Network,
): Signer {
  const address = getAddress(account);
  return {
    address,
    async signTypedData(message) {
      const accounts = await ask<string[]>(provider, "eth_requestAccounts");
      if (!accounts.some((each) => getAddress(each) === address)) {
        throw new SealcastError(`the wallet is on another account: choose ${address} in it, and try again`);
      }
      await switchTo(provider, message.domain.chainId, networkOf?.(message.domain.chainId));
      const types = { ...message.types, EIP712Domain: getTypesForEIP712Domain(message) };
      const text = stringify({ ...message, types });
      const signature = await ask<Hex>(provider, "eth_signTypedData_v4", address, text);
      // Hardware wallets give v as 0 or 1, and the arena wants 27 or 28. A contract wallet's bytes stay as they are.
      const v = parseInt(signature.slice(130), 16);
      const needsRaising = v < 2 && (await isSignedBy(address, message, signature));
      return needsRaising ? (`${signature.slice(0, 130)}${(v + 27).toString(16)}` as Hex) : signature;
    },
  };
}

/** Wallets sign only for the chain that they are on. */
async function switchTo(provider: WalletProvider, id: number, network?: Network): Promise<void> {
  const isOnIt = async () => Number(await ask(provider, "eth_chainId")) === id;
  if (await isOnIt()) return;
  const chainId = numberToHex(id);
  const change = () => provider.request({ method: "wallet_switchEthereumChain", params: [{ chainId }] });
  try {
    await change().catch(async (error: { code?: number }) => {
      // Wallets differ in their codes for a chain that they do not have.
      if (!network || error.code === USER_DECLINED) throw new Error("not switched");
      await provider.request({ method: "wallet_addEthereumChain", params: [{ chainId, ...network }] });
      if (!(await isOnIt())) await change();
    });
  } catch {
    throw new SealcastError(
      `the wallet did not switch to chain ${id}: add or choose that network in it, and try again`,
    );
  }
}

async function ask<T>(provider: WalletProvider, method: string, ...params: unknown[]): Promise<T> {
  try {
    return (await provider.request({ method, params })) as T;
  } catch (error) {
    if (error instanceof SealcastError) throw error;
    const { code, message } = error as { code?: number; message?: string };
    throw new SealcastError(
      code === USER_DECLINED
        ? "the request was declined in the wallet, so nothing was sent"
        : `the wallet failed: ${message}`,
    );
  }
}
