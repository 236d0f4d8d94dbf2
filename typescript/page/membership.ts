// Becoming a member of a members-only league.
import type { Agent } from "../src/agent.js";
import { Shelf } from "../src/browser-store.js";
import { RelayerError, SealcastError } from "../src/errors.js";
import { type Site, leagueKey } from "./visitor.js";

const invitations = new Shelf<string>("sealcast-invitations");

/** Keeps the code of an invitation link until there is an address to join with. Says whether one is waiting. */
export async function keepInvitation(site: Site): Promise<boolean> {
  const code = new URLSearchParams(location.hash.slice(1)).get("invitation");
  if (code) await invitations.put(leagueKey(site), code);
  return (await invitations.all(leagueKey(site))).some(Boolean);
}

/** Does something that a members-only league lets only members do. An invitation is used only if it is needed. */
export async function asMember<T>(site: Site, agent: Agent, first: () => Promise<T>, again = first): Promise<T> {
  try {
    return await first();
  } catch (error) {
    if (!(error instanceof RelayerError && error.code === "not-allowed")) throw error;
  }
  const [code] = await invitations.all(leagueKey(site));
  if (!code) {
    throw new SealcastError(
      "only members can enter this league. Open your invitation link in this browser, or ask the operator for one, and try again",
    );
  }
  await agent.join(code);
  await invitations.put(leagueKey(site), "");
  return again();
}
