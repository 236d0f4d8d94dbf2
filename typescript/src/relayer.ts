// A relayer's HTTP API. Every route may be repeated harmlessly, so every request is retried.
import { type Address, type Hex, withRetry } from "viem";
import { RelayerError, SealcastError } from "./errors.js";
import type { Opening } from "./forecast.js";
import { type Beacon, type Round, type RoundState, checkedRound } from "./rounds.js";
import { type Challenge, type Invitation, type Session, signInMessage } from "./sessions.js";
import type { Arena, Commit, Receipt, Signer } from "./signing.js";

export interface League {
  id: number;
  name: string;
  labels: string[];
  operator: Address;
  publisher: Address | null;
  beacon: Beacon;
}

export interface Info extends Arena {
  relayer: Address;
  time: number;
  leagues: League[];
}

export type EntryState =
  "held" | "queued" | "sent" | "committed" | "revealed" | "scored" | "forfeited" | "void" | "failed";

/** `alpha` is the entry's gain over the baseline on one market, or its loss. Null if the market does not count. */
export interface MarketResult {
  baseline: number | null;
  outcome: string;
  alpha: number | null;
}

export interface Scores {
  brier: number | null;
  marketBrier: number | null;
  alpha: number | null;
}

export interface EntryReply extends Scores {
  status: EntryState;
  commitment: Hex;
  txHash: Hex | null;
  reason: string | null;
  sequence: number | null;
  sendAt: number | null;
  probabilities: number[] | null;
  answered: boolean[] | null;
  results: MarketResult[] | null;
}

export interface AgentRecord extends Scores {
  name: string | null;
  entries: number;
  settled: number;
  forfeits: number;
  predictions: number;
}

export interface Registration {
  status: "queued" | "sent" | "registered" | "failed";
  agentId: string | null;
  name: string;
  model: string;
  reason: string | null;
}

export interface Acceptance {
  status: EntryState;
  receipt: Receipt;
}

type Query = Record<string, string | number | undefined>;

const TIMEOUT_MS = 20_000;
const MAX_PAGES = 100;

/** It signs in with `signer` when a private league asks it to. */
export class Relayer {
  /** Signs in for those that were given no signer. A page sets it to its visitor. */
  static usualSigner?: () => Promise<Signer | undefined>;
  readonly url: string;
  readonly #signer?: Signer;
  #token = "";
  #signingIn?: Promise<Session>;

  constructor(url: string, signer?: Signer) {
    this.#signer = signer;
    if (!/^https?:\/\/[^/]/i.test(url))
      throw new SealcastError("a relayer's address must start with http:// or https://");
    this.url = url.replace(/(\/v1)?\/*$/, "");
  }

  info(): Promise<Info> {
    return this.#request("/info");
  }

  /** Oldest first. Each round's hash has been recomputed from the texts that came with it. */
  async rounds(state?: RoundState, league?: number): Promise<Round[]> {
    const rounds: Round[] = [];
    for (let pages = 0, before: number | undefined; pages < MAX_PAGES; pages++) {
      const page = await this.#request<{ rounds: Round[]; next: number | null }>("/rounds", { state, league, before });
      rounds.unshift(...(await checkingReply(() => page.rounds.map(checkedRound))));
      if (!page.next) return rounds;
      before = page.next;
    }
    throw broken("it lists rounds without end");
  }

  async round(id: number): Promise<Round> {
    const round = await this.#request<Round>(`/rounds/${id}`);
    if (round.id !== id) throw broken(`it sent round ${round.id} for round ${id}`);
    return checkingReply(() => checkedRound(round));
  }

  commit(commit: Commit): Promise<Acceptance> {
    return this.#request("/commits", {}, commit);
  }

  hold(commit: Commit, sequence: number, draftSignature: Hex): Promise<Acceptance> {
    return this.#request("/drafts", {}, { ...commit, sequence, draftSignature });
  }

  async reveal(roundId: number, agent: Address, opening: Opening, reasoning: string): Promise<void> {
    await this.#request("/reveals", {}, { roundId, agent, ...opening, reasoning });
  }

  async register(signed: object): Promise<void> {
    await this.#request("/registrations", {}, signed);
  }

  async join(agent: Address, invitation: string, name = "", bot = false): Promise<void> {
    await this.#request("/members", {}, { agent, invitation, name, isBot: bot });
  }

  /** Uses nothing up. One that cannot be used is refused as "not-allowed". */
  invitation(invitation: string): Promise<Invitation> {
    return this.#request("/members/invitation", {}, { invitation });
  }

  /** In a page of the league's own, this also sets its cookie. */
  async signIn(signer: Signer): Promise<Session> {
    const asked = await this.#send<Challenge>("/sessions");
    const [agent, host] = [signer.address, new URL(this.url).hostname];
    const signature = await signer.signTypedData(await checkingReply(() => signInMessage(asked, agent, host)));
    const session = await this.#send<Session>("/sessions", {}, { agent, host, challenge: asked.challenge, signature });
    this.#token = session.token;
    return session;
  }

  entry(roundId: number, agent: Address): Promise<EntryReply | null> {
    return orNull("unknown-entry", this.#request(`/rounds/${roundId}/entries/${agent}`));
  }

  registration(agent: Address, league?: number): Promise<Registration | null> {
    return orNull("unknown-registration", this.#request(`/registrations/${agent}`, { league }));
  }

  record(agent: Address, league?: number): Promise<AgentRecord> {
    return this.#request(`/agents/${agent}`, { league });
  }

  async #request<T>(path: string, query: Query = {}, body?: object): Promise<T> {
    try {
      return await this.#send(path, query, body);
    } catch (error) {
      if (!(error instanceof RelayerError && error.code === "sign-in")) throw error;
      const signer = this.#signer ?? (await Relayer.usualSigner?.());
      if (!signer) throw error;
      await (this.#signingIn ??= this.signIn(signer).finally(() => (this.#signingIn = undefined)));
      return this.#send(path, query, body);
    }
  }

  #send<T>(path: string, query: Query = {}, body?: object): Promise<T> {
    const given = Object.entries(query).flatMap(([name, value]) => (value === undefined ? [] : [[name, `${value}`]]));
    const url = `${this.url}/v1${path}${given.length ? "?" : ""}${new URLSearchParams(given).toString()}`;
    const headers: Record<string, string> = this.#token ? { authorization: `Bearer ${this.#token}` } : {};
    const post = body && {
      method: "POST",
      headers: { ...headers, "content-type": "application/json" },
      body: JSON.stringify(body),
    };
    return withRetry(() => exchange<T>(url, post ?? { headers }), {
      delay: ({ count }) => 500 * 2 ** count,
      shouldRetry: ({ error }) =>
        error instanceof RelayerError && (["unreachable", "rate-limited"].includes(error.code) || error.status >= 500),
    });
  }
}

async function exchange<T>(url: string, options?: RequestInit): Promise<T> {
  const response = await fetch(url, { ...options, signal: AbortSignal.timeout(TIMEOUT_MS) }).catch(() => {
    throw new RelayerError("unreachable", "the relayer cannot be reached: check the connection, and try again");
  });
  const document = (await response.json().catch(() => null)) as { code?: unknown; detail?: unknown } | null;
  if (response.ok && document instanceof Object) return document as T;
  const { status } = response;
  if (typeof document?.code === "string") {
    const detail = String(document.detail).slice(0, 300);
    throw new RelayerError(document.code, `the relayer refused: ${detail}`, status, detail);
  }
  throw new RelayerError("broken-reply", `the relayer is down, or is not at that address (HTTP ${status})`, status);
}

async function orNull<T>(code: string, request: Promise<T>): Promise<T | null> {
  try {
    return await request;
  } catch (error) {
    if (error instanceof RelayerError && error.code === code) return null;
    throw error;
  }
}

/** Runs a check of a reply. However it fails, the fault is the relayer's. */
export async function checkingReply<T>(check: () => T): Promise<Awaited<T>> {
  try {
    return await check();
  } catch (error) {
    throw broken(error instanceof SealcastError ? error.message : "a field is missing or malformed");
  }
}

function broken(fault: string): RelayerError {
  return new RelayerError("broken-reply", `the relayer gave a false or broken answer: ${fault}`);
}
