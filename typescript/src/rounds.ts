// A round as a relayer serves it, and the hash that an entry is bound to.
import {
  type Address,
  type Hex,
  encodeAbiParameters,
  keccak256,
  parseAbiParameters,
  stringToBytes,
  zeroHash,
} from "viem";
import { SealcastError } from "./errors.js";
import { type Leg, type Question, questionsOf } from "./questions.js";

export interface Market extends Leg {
  category: string;
  end: number;
  volume: string;
  tokenId: string;
  oracle: Address;
  questionId: Hex;
  rulesHash: Hex;
  /** Null unless the relayer gave the very text behind `rulesHash`. */
  rules: string | null;
  /** On a question's first leg: what has been added to its rules, by the relayer's word. */
  clarifications?: string;
  /** Of the first outcome, from 0 to 1, by the relayer's word. */
  price: number | null;
}

export interface Beacon {
  chainHash: Hex;
  publicKey: Hex;
  genesis: number;
  period: number;
}

/** Times are Unix seconds by the chain's clock. */
export interface Schedule {
  commitDeadline: number;
  baselineDeadline: number;
  beaconRound: number;
  end: number;
  expiry: number;
}

export type RoundState = "open" | "closed" | "pending" | "resolved" | "void";

export interface Round extends Schedule {
  id: number;
  roundHash: Hex;
  state: RoundState;
  chainId: number;
  arena: Address;
  leagueId: number;
  leagueName: string;
  leagueKind: "live" | "simulated" | "retrospective";
  labels: string[];
  /** The chain's time when it was served. */
  time: number;
  /** In a witnessed league, how many logs it had then, and their digest. */
  journal?: [number, Hex];
  beacon: Beacon;
  markets: Market[];
  /** What each market is scored against, such as "market" or "prior", by the word of a relayer of 0.3.0 or later. */
  baselines?: string[];
  questions: Question[];
}

const LAYOUT = parseAbiParameters(
  "uint256, uint40[5], (bytes32,string,string[2],string,string,uint40,uint64,uint256,address,bytes32,bytes32)[]",
);

export function roundHash(leagueId: number, schedule: Schedule, markets: readonly Market[]): Hex {
  const { commitDeadline, baselineDeadline, beaconRound, end, expiry } = schedule;
  const rows = markets.map((market) => {
    const texts = [market.question, market.outcomes, market.category, market.event] as const;
    const numbers = [market.end, BigInt(market.volume), BigInt(market.tokenId)] as const;
    return [market.id, ...texts, ...numbers, market.oracle, market.questionId, market.rulesHash] as const;
  });
  const times = [commitDeadline, baselineDeadline, beaconRound, end, expiry] as const;
  return keccak256(encodeAbiParameters(LAYOUT, [BigInt(leagueId), times, rows]));
}

/** The hash of a reasoning or of a market's rules; zero for none. */
export function textHash(text: string): Hex {
  return text ? keccak256(stringToBytes(text)) : zeroHash;
}

/** Refuses a round whose questions, order or times are not those behind its hash. Its grouping is read afresh. */
export function checkedRound(served: Round): Round {
  if (roundHash(served.leagueId, served, served.markets) !== served.roundHash) {
    throw new SealcastError(`round ${served.id}: its markets and times are not those behind its hash`);
  }
  const markets = served.markets.map(({ rules, price, ...market }) => ({
    ...market,
    rules: rules && textHash(rules) === market.rulesHash ? rules : null,
    price: typeof price === "number" && price >= 0 && price <= 1 ? price : null,
  }));
  return { ...served, markets, questions: questionsOf(markets) };
}

export function isOpen(round: Round): boolean {
  return round.state === "open" && round.time < round.commitDeadline;
}
