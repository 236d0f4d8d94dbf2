// Keeps a question's legs coherent while one of them is moved. All numbers are basis points.
import { CERTAIN, type QuestionKind, sum } from "../src/questions.js";

/**
 * `moved` lists the legs that the visitor has set, oldest first, ending with the one just set.
 * Options that were not set give way first, in proportion to `prices`, so typing each in turn gives just what was typed.
 */
export function balanced(
  kind: QuestionKind,
  points: readonly number[],
  moved: readonly number[],
  prices: readonly number[],
): number[] {
  const last = moved.at(-1)!;
  const result = [...points];
  if (kind === "thresholds") {
    for (let leg = last - 1; leg >= 0; leg--) result[leg] = Math.min(result[leg]!, result[leg + 1]!);
    for (let leg = last + 1; leg < result.length; leg++) result[leg] = Math.max(result[leg]!, result[leg - 1]!);
    return result;
  }
  const free = [...result.keys()].filter((leg) => !moved.includes(leg));
  const freePrices = free.map((leg) => prices[leg]!);
  const room = Math.max(0, CERTAIN - sum(moved.map((leg) => result[leg]!)));
  const shares = shared(kind === "one-of" ? room : Math.min(room, sum(freePrices)), freePrices);
  free.forEach((leg, place) => (result[leg] = shares[place]!));
  for (const leg of moved.slice(0, -1)) {
    const excess = sum(result) - CERTAIN;
    if (excess > 0 || kind === "one-of") result[leg] = Math.max(0, result[leg]! - excess);
  }
  return result;
}

/** Whole numbers that add up to `total`. */
function shared(total: number, weights: readonly number[]): number[] {
  const used = sum(weights) ? weights : weights.map(() => 1);
  const upTo = (count: number) => Math.round((total * sum(used.slice(0, count))) / sum(used));
  return used.map((_, place) => upTo(place + 1) - upTo(place));
}

/** Basis points from a percentage as people type it, such as "62,5 %". Null if it is none. */
export function parsePercent(text: string): number | null {
  const plain = text.normalize("NFKC").replace(/%/, "").replace(",", ".").trim();
  return /^(\d+\.?\d*|\.\d+)$/.test(plain) && Number(plain) <= 100 ? Math.round(100 * Number(plain)) : null;
}
