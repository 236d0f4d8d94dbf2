// What is in the form's boxes, as it was typed, and the forecast that it stands for. Numbers are basis points.
// Typing in one box never changes another that holds a number. Only a slider does, and never one that was typed.
import { type Opening, answeredOf, toFractions } from "../src/forecast.js";
import { CERTAIN, type Question, type QuestionKind, incoherence, sum } from "../src/questions.js";

export interface Answer {
  /** One for each leg. An empty one follows from the others. */
  texts: string[];
  /** The legs whose numbers were not typed here, in the order in which they give way to a slider. */
  loose: number[];
  /** The prices when it was begun. Empty boxes follow these, so that they stay still when prices move. */
  start: number[];
  /** The earlier round that it was taken from, until it is changed. */
  fromRound?: number;
}

export interface Sheet {
  /** One for each question. */
  answers: (Answer | null)[];
  reasoning: string;
}

/** A forecast, as much of it as this browser knows. */
export interface Version {
  probabilities: number[];
  answered: boolean[] | null;
  /** Null if it was sealed elsewhere. */
  reasoning: string | null;
}

export interface Reading {
  /** Null if the question is not answered. */
  points: number[] | null;
  /** Why it cannot be sealed as it is, and the legs that are to blame. */
  problem: "not-a-percentage" | "falls" | "sum" | null;
  faulty: number[];
}

/** Basis points from a percentage as people type it, such as "62,5 %". Null if it is none. */
export function parsePercent(text: string): number | null {
  const plain = text.normalize("NFKC").replace(/%/, "").replace(",", ".").trim();
  return /^(\d+\.?\d*|\.\d+)$/.test(plain) && Number(plain) <= 100 ? Math.round(100 * Number(plain)) : null;
}

export function percentText(points: number): string {
  return String(points / 100);
}

export function read(kind: QuestionKind, answer: Answer | null): Reading {
  if (!answer?.texts.some((text) => text.trim())) return { points: null, problem: null, faulty: [] };
  const given = answer.texts.map(parsePercent);
  const points = completed(kind, given, answer.start);
  const unreadable = [...given.keys()].filter((leg) => given[leg] === null && answer.texts[leg]!.trim());
  if (unreadable.length) return { points, problem: "not-a-percentage", faulty: unreadable };
  if (!incoherence(kind, toFractions(points))) return { points, problem: null, faulty: [] };
  const set = [...given.keys()].filter((leg) => given[leg] !== null);
  if (kind !== "thresholds") return { points, problem: "sum", faulty: set };
  const faulty = set.filter((leg) => set.some((lower) => lower < leg && points[lower]! > points[leg]!));
  return { points, problem: "falls", faulty };
}

/** Empty options share what is left, and empty thresholds stay between their neighbours. */
function completed(kind: QuestionKind, given: (number | null)[], start: number[]): number[] {
  if (kind === "thresholds") {
    let floor = 0;
    return given.map((points, leg) => {
      const ceiling = given.slice(leg).find((later) => later !== null) ?? CERTAIN;
      return (floor = points ?? Math.max(floor, Math.min(ceiling, start[leg]!)));
    });
  }
  const weights = start.filter((_, leg) => given[leg] === null);
  const room = Math.max(0, CERTAIN - sum(given.map((points) => points ?? 0)));
  const shares = shared(kind === "one-of" ? room : Math.min(room, sum(weights)), weights);
  return given.map((points) => points ?? shares.shift()!);
}

/** Whole numbers that add up to `total`. */
function shared(total: number, weights: readonly number[]): number[] {
  const used = sum(weights) ? weights : weights.map(() => 1);
  const upTo = (count: number) => Math.round((total * sum(used.slice(0, count))) / sum(used));
  return used.map((_, place) => upTo(place + 1) - upTo(place));
}

export function typed(before: Answer | null, prices: number[], leg: number, text: string): Answer | null {
  const { texts, loose, start } = before ?? { texts: prices.map(() => ""), loose: [], start: prices };
  const answer = { texts: texts.with(leg, text), loose: loose.filter((each) => each !== leg), start };
  return answer.texts.some(Boolean) ? answer : null;
}

export function slid(kind: QuestionKind, before: Answer | null, prices: number[], leg: number, to: number): Answer {
  const { texts, loose, start } = typed(before, prices, leg, percentText(to))!;
  for (const other of loose) {
    const points = parsePercent(texts[other]!)!;
    const excess = sum(texts.map((text) => parsePercent(text) ?? 0)) - CERTAIN;
    if (kind === "thresholds") {
      texts[other] = percentText(other < leg ? Math.min(points, to) : Math.max(points, to));
    } else if (excess > 0 || (kind === "one-of" && texts.every((text) => text.trim()))) {
      texts[other] = percentText(Math.max(0, points - excess));
    }
  }
  return { texts, loose: [...loose, leg], start };
}

/** Options in the same proportions, adding up to 100%. */
export function scaled(points: number[]): Answer {
  return answerOf(shared(CERTAIN, points));
}

export function answerOf(points: number[]): Answer {
  return { texts: points.map(percentText), loose: [...points.keys()], start: points };
}

export function versionOf({ opening, reasoning }: { opening: Opening; reasoning: string }): Version {
  return { probabilities: opening.probabilities, answered: answeredOf(opening), reasoning };
}

/** Null if the question was not answered. */
export function pointsOf({ probabilities, answered }: Version, { legs }: Question): number[] | null {
  return legs.some((leg) => answered?.[leg] ?? true) ? legs.map((leg) => probabilities[leg]!) : null;
}

export function sheetOf(questions: Question[], version: Version): Sheet {
  const answers = questions.map((question) => pointsOf(version, question)).map((points) => points && answerOf(points));
  return { answers, reasoning: version.reasoning ?? "" };
}

export function isBlank({ answers, reasoning }: Sheet): boolean {
  return !reasoning && !answers.some(Boolean);
}

/** Whether the sheet says just what the version does. */
export function says(questions: Question[], sheet: Sheet, version: Version): boolean {
  const isSame = (question: Question, index: number) => agrees(question, sheet.answers[index] ?? null, version);
  return sheet.reasoning === (version.reasoning ?? "") && questions.every(isSame);
}

export function agrees(question: Question, answer: Answer | null, version: Version): boolean {
  const { points, problem } = read(question.kind, answer);
  return problem !== "not-a-percentage" && String(points) === String(pointsOf(version, question));
}
