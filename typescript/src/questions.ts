// Questions with several options, or a number for an answer, are adjacent yes/no markets called legs.
// docs/protocol.md has the format of the event label that they share.
import { type Hex, concatHex, keccak256, parseUnits } from "viem";

/** Probabilities are sealed in basis points. */
export const CERTAIN = 10_000;

export type QuestionKind = "binary" | "one-of" | "at-most-one-of" | "thresholds";

export interface Question {
  kind: QuestionKind;
  title: string;
  /** The indexes of its markets in their round, from 0. */
  legs: number[];
  /** One for each leg of a choice. */
  options: string[];
  /** Rising decimals, or days as YYYY-MM-DD. A leg asks whether the answer is at most its threshold. */
  thresholds: string[];
}

/** As much of a market as it takes to read its question. */
export interface Leg {
  id: Hex;
  question: string;
  outcomes: readonly [string, string];
  event: string;
}

const SUM_TOLERANCE = 0.01;
const MAX_DIGITS = 30;
const LABEL = /^(.*) \[(one-of|at-most-one-of|thresholds) (0x[0-9a-f]{8})\]$/s;
const AT_MOST = new RegExp(`^at most (-?\\d{1,${MAX_DIGITS}}(?:\\.\\d{1,${MAX_DIGITS}})?)$`);
const BY_DAY = /^by ((?!0000)\d{4}-\d\d-\d\d)$/;

/** A round's questions, in order. Every market is in exactly one. */
export function questionsOf(markets: readonly Leg[]): Question[] {
  const questions: Question[] = [];
  for (let start = 0, end = 0; start < markets.length; start = end) {
    const label = markets[start]!.event;
    while (markets[end]?.event === label) end++;
    const legs = markets.slice(start, end);
    const group = groupOf(label, legs, start);
    questions.push(...(group ? [group] : legs.map((leg, offset) => binary(leg, start + offset))));
  }
  return questions;
}

function binary(market: Leg, index: number): Question {
  return { kind: "binary", title: market.question, legs: [index], options: [], thresholds: [] };
}

function groupOf(label: string, legs: Leg[], start: number): Question | null {
  const [, title = "", kind, check] = LABEL.exec(label) ?? [];
  if (!kind || check !== keccak256(concatHex(legs.map((leg) => leg.id))).slice(0, 10)) return null;
  const group = { kind: kind as QuestionKind, title, legs: legs.map((_, offset) => start + offset) };
  if (kind !== "thresholds") {
    const options = optionsOf(legs);
    return legs.length > 1 && new Set(options).size === legs.length ? { ...group, options, thresholds: [] } : null;
  }
  const thresholds = numbersOf(legs) ?? daysOf(legs);
  return thresholds && { ...group, options: [], thresholds };
}

function numbersOf(legs: Leg[]): string[] | null {
  const thresholds = legs.flatMap(({ outcomes: [low, high] }) => {
    const threshold = AT_MOST.exec(low)?.[1];
    return threshold && high === `above ${threshold}` ? [threshold] : [];
  });
  const exact = thresholds.map((threshold) => parseUnits(threshold, MAX_DIGITS));
  const isSound = exact.length === legs.length && exact.slice(1).every((value, before) => exact[before]! < value);
  return isSound ? thresholds : null;
}

function daysOf(legs: Leg[]): string[] | null {
  const days = legs.flatMap(({ outcomes: [early, late] }) => {
    const day = BY_DAY.exec(early)?.[1];
    // A Date takes 30 February for a day in March.
    return day && late === `after ${day}` && new Date(day).toJSON()?.startsWith(day) ? [day] : [];
  });
  return days.length === legs.length && days.slice(1).every((day, before) => days[before]! < day) ? days : null;
}

export function isDated({ thresholds }: Question): boolean {
  return BY_DAY.test(`by ${thresholds[0]}`);
}

/** A venue's own markets keep their Yes and No, so theirs are named by the words in which they differ. */
function optionsOf(legs: Leg[]): string[] {
  if (legs.every(({ outcomes: [option, other] }) => other === `Not ${option}`)) {
    return legs.map((leg) => leg.outcomes[0]);
  }
  const worded = legs.map((leg) => leg.question.split(" "));
  const first = sharedStart(worded);
  const last = sharedStart(worded.map((words) => words.slice(first).reverse()));
  const names = worded.map((words) =>
    words
      .slice(first, words.length - last)
      .join(" ")
      .replace(/\?$/, ""),
  );
  return names.every(Boolean) ? names : legs.map((leg) => leg.question);
}

/** How many words they all begin with. */
function sharedStart([first = [], ...others]: string[][]): number {
  const differing = first.findIndex((word, place) => others.some((words) => words[place] !== word));
  return differing < 0 ? first.length : differing;
}

/** Basis points that make each of the question's possible answers equally likely. */
export function evenOdds({ kind, legs }: Question): number[] {
  const answers = kind === "one-of" ? legs.length : legs.length + 1;
  return legs.map((_, leg) => Math.round((CERTAIN * (kind === "thresholds" ? leg + 1 : 1)) / answers));
}

/** Why these probabilities, from 0 to 1, cannot all be meant. Null if they can. */
export function incoherence(kind: QuestionKind, probabilities: readonly number[]): string | null {
  if (kind === "thresholds") {
    const before = probabilities.slice(1).findIndex((higher, lower) => higher < probabilities[lower]!);
    if (before < 0) return null;
    const fall = `falls from ${probabilities[before]} to ${probabilities[before + 1]}`;
    return `the probability of being at most a threshold ${fall} as the threshold rises`;
  }
  // Rounded, so that a float's last digit cannot tip a sum that is on the limit.
  const total = Number(sum(probabilities).toFixed(12));
  const mustWin = kind === "one-of";
  if (total <= 1 + SUM_TOLERANCE && (!mustWin || total >= 1 - SUM_TOLERANCE)) return null;
  return `the options add up to ${total}, and must add up to ${mustWin ? "1" : "at most 1"}, within ${SUM_TOLERANCE}`;
}

export function sum(numbers: readonly number[]): number {
  return numbers.reduce((total, each) => total + each, 0);
}
