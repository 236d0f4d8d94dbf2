// Becoming a member of a members-only league.
import type { Agent } from "../src/agent.js";
import { Shelf } from "../src/browser-store.js";
import { RelayerError, SealcastError } from "../src/errors.js";
import { Relayer } from "../src/relayer.js";
import { type Site, currentAccount, leagueKey, signerOf } from "./visitor.js";

const invitations = new Shelf<string>("sealcast-invitations");

/** Keeps the code of a good invitation until it is used. An empty one forgets it. */
export function keepInvitation(site: Site, code: string): Promise<void> {
  return invitations.put(leagueKey(site), code);
}

export async function keptInvitation(site: Site): Promise<string | undefined> {
  return (await invitations.all(leagueKey(site)))[0];
}

/** So that a page which is left open outlasts its session. A wallet is never asked unbidden. */
export function renewSessions(): void {
  Relayer.usualSigner = async () => {
    const account = await currentAccount();
    return account?.key ? signerOf(account) : undefined;
  };
}

/** Does something that a members-only league lets only members do. An invitation is used only if it is needed. */
export async function asMember<T>(site: Site, agent: Agent, first: () => Promise<T>, again = first): Promise<T> {
  try {
    return await first();
  } catch (error) {
    if (!(error instanceof RelayerError && error.code === "not-allowed")) throw error;
  }
  const code = await keptInvitation(site);
  if (!code) {
    throw new SealcastError(
      "only members can enter this league. Open your invitation link in this browser, or ask the organiser for one, and try again",
    );
  }
  await agent.join(code);
  await keepInvitation(site, "");
  return again();
}
