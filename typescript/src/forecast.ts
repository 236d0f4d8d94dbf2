// Turns a forecast into an opening: basis points, with gaps filled in, and a salt that says where they were.
import { randomBytes } from "@noble/hashes/utils";
import { type Hex, concatHex, numberToHex, stringToBytes, toHex } from "viem";
import { SealcastError } from "./errors.js";
import { CERTAIN, type Question, evenOdds, incoherence } from "./questions.js";
import { type Round, textHash } from "./rounds.js";

/** A probability from 0 to 1, or a list with one for each option or threshold. Null leaves it unanswered. */
export type Answer = number | readonly number[] | null;

/** `answers` has an item for each question. `probabilities` has one for each market, and is signed as it is given. */
export type Forecast = ({ answers: readonly Answer[] } | { probabilities: readonly (number | null)[] }) & {
  reasoning?: string;
};

export interface Opening {
  /** In basis points, one for each market. */
  probabilities: number[];
  reasoningHash: Hex;
  salt: Hex;
}

const MAX_REASONING = 65_536;
const ANSWERED_TAG = "0x616e7301";

export function openingOf(round: Round, forecast: Forecast): Opening {
  const given = "answers" in forecast ? legsOf(round, forecast.answers) : forecast.probabilities;
  checkCount(given, round.markets.length, "market");
  const points = Array.from(given, (value, index) => (value === null ? null : checked(value, `market ${index + 1}`)));
  if (points.every((value) => value === null)) {
    throw new SealcastError("the forecast answers no question, so there is nothing to enter");
  }
  const { reasoning = "" } = forecast;
  if (typeof reasoning !== "string") throw new SealcastError("the reasoning must be text");
  const size = stringToBytes(reasoning).length;
  if (size > MAX_REASONING)
    throw new SealcastError(`the reasoning takes ${size} bytes; shorten it to ${MAX_REASONING}`);
  const prices = round.questions.flatMap((question) => fillIns(round, question));
  return {
    probabilities: points.map((value, index) => value ?? prices[index]!),
    reasoningHash: textHash(reasoning),
    salt: declaringSalt(points.map((value) => value !== null)),
  };
}

function legsOf({ questions }: Round, answers: readonly Answer[]): (number | null)[] {
  checkCount(answers, questions.length, "question");
  return questions.flatMap(({ kind, title, legs }, index): (number | null)[] => {
    const answer = answers[index];
    if (answer === null) return legs.map(() => null);
    const place = `question ${index + 1} (${JSON.stringify(title)})`;
    const values = [answer].flat() as number[];
    if (values.length !== legs.length) {
      throw new SealcastError(`${place}: it takes ${legs.length} probabilities, and has ${values.length}`);
    }
    for (const value of values) checked(value, place);
    const problem = incoherence(kind, values);
    if (problem) throw new SealcastError(`${place}: ${problem}`);
    return values;
  });
}

function checkCount(given: unknown, wanted: number, what: string): void {
  if (!Array.isArray(given) || given.length !== wanted) {
    const found = Array.isArray(given) ? given.length : "none";
    throw new SealcastError(
      `give a list with one item for each ${what}: the round has ${wanted}, and the forecast ${found}`,
    );
  }
}

function checked(value: unknown, place: string): number {
  if (typeof value === "number" && value >= 0 && value <= 1) return toBasisPoints(value);
  const shown = typeof value === "string" ? JSON.stringify(value) : String(value);
  throw new SealcastError(`${place}: ${shown} is not a probability from 0 to 1, or null for no answer`);
}

/** Rounds half to even, from the number's decimal spelling rather than its binary value. */
export function toBasisPoints(probability: number): number {
  const [digits, exponent] = probability.toExponential().split("e");
  const scaled = Number(`${digits}e${Number(exponent) + 4}`);
  return scaled % 1 === 0.5 ? 2 * Math.round(scaled / 2) : Math.round(scaled);
}

/** The basis points that a question's legs take if it is not answered: their prices, or even odds. */
export function fillIns(round: Round, question: Question): number[] {
  return evenOdds(question).map((even, leg) => {
    const { price } = round.markets[question.legs[leg]!]!;
    return price === null ? even : toBasisPoints(price);
  });
}

export function declaringSalt(answered: readonly boolean[], random = randomBytes(32)): Hex {
  const marks = answered.reduce((bits, isAnswered, index) => bits | (BigInt(isAnswered) << BigInt(index)), 0n);
  const size = Math.ceil(answered.length / 8);
  return concatHex([ANSWERED_TAG, numberToHex(marks, { size }), toHex(random.slice(4 + size))]);
}

/** For each market, whether it was forecast. Null if the opening does not say. */
export function answeredOf({ probabilities, salt }: Omit<Opening, "reasoningHash">): boolean[] | null {
  if (!salt.startsWith(ANSWERED_TAG)) return null;
  const digits = 2 * Math.ceil(probabilities.length / 8);
  const marks = BigInt(`0x${salt.slice(ANSWERED_TAG.length, ANSWERED_TAG.length + digits)}`);
  if (marks >> BigInt(probabilities.length)) return null;
  return probabilities.map((_, index) => Boolean((marks >> BigInt(index)) & 1n));
}

/** What an envelope holds. */
export function packOpening({ reasoningHash, salt, probabilities }: Opening): Hex {
  return concatHex([reasoningHash, salt, ...probabilities.map((points) => numberToHex(points, { size: 2 }))]);
}

export function toFractions(points: readonly number[]): number[] {
  return points.map((each) => each / CERTAIN);
}
