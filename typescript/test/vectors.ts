// docs/vectors.json, which the contracts and the Python package are held to as well. Tests run from the root.
import { readFileSync } from "node:fs";
import type { Address, Hex } from "viem";
import type { Opening } from "../src/forecast.js";
import type { Leg, Question, QuestionKind } from "../src/questions.js";
import { type Beacon, type Market, type Round, type Schedule, checkedRound } from "../src/rounds.js";
import type { Arena, Receipt } from "../src/signing.js";

type Signed<T> = T & { agent: Address; name: string; model: string; signature: Hex };

export interface RoundCase extends Opening {
  id: number;
  markets: Market[];
  schedule: Schedule;
  roundHash: Hex;
  reasoning: string;
  commitment: Hex;
  envelope: Hex;
  envelopeKey: Hex;
  sigma: Hex;
  signature: Hex;
}

interface Vectors extends Arena {
  publisher: Address;
  time: number;
  privateKey: Hex;
  agent: Address;
  league: { id: number; beacon: Beacon };
  beaconSignature: Hex;
  rounds: [RoundCase, RoundCase, RoundCase];
  register: Signed<{ agentURI: string }>;
  link: Signed<{ privateKey: Hex; agentId: number }>;
  receipt: Receipt;
  draftReceipt: Receipt;
  draft: { sequence: number; draftSignature: Hex };
  grouping: {
    markets: Leg[];
    questions: (Omit<Question, "legs"> & { markets: number[]; evenOdds: number[] })[];
    dates: { outcomes: [string, string][]; thresholds: string[] | null }[];
    forecasts: { kind: QuestionKind; probabilities: number[]; coherent: boolean }[];
  };
  answered: { markets: number; salt: Hex; answered: boolean[] | null }[];
}

export const vectors = JSON.parse(readFileSync("docs/vectors.json", "utf8")) as Vectors;

/** As a relayer would serve it while it is open. */
export function roundOf({ id, markets, schedule, roundHash }: RoundCase): Round {
  const { chainId, arena, time, league } = vectors;
  const ofLeague = {
    leagueId: league.id,
    leagueName: "Vectors",
    leagueKind: "live" as const,
    labels: [],
    beacon: league.beacon,
  };
  return checkedRound({
    id,
    roundHash,
    state: "open",
    chainId,
    arena,
    time,
    ...ofLeague,
    ...schedule,
    markets,
    questions: [],
  });
}
