// The wallets that a browser has, found as EIP-6963 says.
import { polygon, polygonAmoy } from "viem/chains";
import { SealcastError } from "../src/errors.js";
import type { Network, WalletProvider } from "../src/wallet.js";

export interface Wallet {
  /** Undefined for one that is only `window.ethereum`. */
  id?: string;
  name: string;
  provider: WalletProvider;
}

const announced = new Map<string, Wallet>();

addEventListener("eip6963:announceProvider", (event) => {
  type Announcement = { info: { rdns: string; name: string }; provider: WalletProvider };
  const { info, provider } = (event as CustomEvent<Announcement>).detail;
  announced.set(info.rdns, { id: info.rdns, name: info.name, provider });
});
dispatchEvent(new Event("eip6963:requestProvider"));

function unnamedWallet(): Wallet | undefined {
  const provider = (window as { ethereum?: WalletProvider }).ethereum;
  return provider && { name: "my wallet", provider };
}

export function allWallets(): Wallet[] {
  return announced.size ? [...announced.values()] : [unnamedWallet() ?? []].flat();
}

/** It is looked for at each request, since a wallet may be switched on later. */
export function providerOf(id: string | undefined): WalletProvider {
  return {
    request(call) {
      const wallet = id === undefined ? (unnamedWallet() ?? allWallets()[0]) : announced.get(id);
      if (wallet) return wallet.provider.request(call);
      throw new SealcastError("your wallet is not in this browser just now: switch it on, or use the browser's key");
    },
  };
}

/** What a wallet needs to add the league's chain. Any chain but a public one is reached through the league. */
export function networkOf(chainId: number): Network {
  const known = [polygon, polygonAmoy].find((chain) => chain.id === chainId);
  return {
    chainName: known?.name ?? `Sealcast at ${location.host}`,
    nativeCurrency: known?.nativeCurrency ?? { name: "Ether", symbol: "ETH", decimals: 18 },
    rpcUrls: known?.rpcUrls.default.http ?? [new URL("/rpc", location.href).href],
  };
}
