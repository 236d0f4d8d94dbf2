// The messages with which a key signs in to a private league.
import type { Arena, TypedMessage } from "./signing.js";
import type { Address } from "viem";

export interface Challenge extends Arena {
  challenge: string;
}

export interface Session {
  token: string;
  expiresAt: number;
  name: string;
  member: boolean;
  organiser: boolean;
}

/** What the holder of a good invitation may know before they use it. */
export interface Invitation {
  purpose: "member" | "replacement" | "organiser";
  league: string;
  name: string;
  isBot: boolean;
  /** Seconds from one round to the next. */
  every: number;
  private: boolean;
}

/** `host` is the name that the client called, so that another server cannot pass a challenge on. */
export function signInMessage({ chainId, arena, challenge }: Challenge, agent: Address, host: string): TypedMessage {
  const fields = [
    { name: "agent", type: "address" },
    { name: "host", type: "string" },
    { name: "challenge", type: "string" },
  ];
  return {
    domain: { name: "Sealcast", version: "1", chainId, verifyingContract: arena },
    types: { SignIn: fields },
    primaryType: "SignIn",
    message: { agent, host, challenge },
  };
}
