// Buttons that choose between the browser's key and its wallets.
import { make, onPress, theirs } from "./dom.js";
import { type Account, chooseBrowserKey, chooseWallet } from "./visitor.js";
import { allWallets } from "./wallets.js";

export function signerButtons(account: Account | undefined, alert: HTMLElement, then: () => Promise<void>): Node[] {
  const button = (name: string, choose: () => Promise<unknown>) =>
    onPress(make("button", { type: "button" }, make("span", {}, "Use ", theirs(name), " instead")), alert, () =>
      choose().then(then),
    );
  const isWallet = account?.key === null;
  return [
    ...(isWallet ? [button("this browser's key", chooseBrowserKey)] : []),
    ...allWallets().map((wallet) =>
      button(isWallet && wallet.id === account.wallet ? `another account of ${wallet.name}` : wallet.name, () =>
        chooseWallet(wallet),
      ),
    ),
  ];
}
