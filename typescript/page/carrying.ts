// A question that is asked again, under the same market ids, starts from the visitor's last answer to it.
import type { Question } from "../src/questions.js";
import type { Round } from "../src/rounds.js";
import { type Answer, type Sheet, type Version, answerOf, pointsOf } from "./sheet.js";

export interface Past {
  round: Round;
  version: Version;
}

/** Of several versions in one round, the last in `past` stands. Null if there is nothing to start from. */
export function carriedSheet(round: Round, past: readonly Past[]): Sheet | null {
  const standing = new Map(past.filter((each) => each.round.id !== round.id).map((each) => [each.round.id, each]));
  const latest = new Map<string, Answer>();
  // An extra round may open after a regular one and close before it.
  const byDeadline = [...standing.values()].sort((a, b) => a.round.commitDeadline - b.round.commitDeadline);
  for (const { round: earlier, version } of byDeadline) {
    for (const question of earlier.questions) {
      const points = pointsOf(version, question);
      if (points) latest.set(marketsOf(earlier, question), { ...answerOf(points), fromRound: earlier.id });
    }
  }
  const answers = round.questions.map((question) => latest.get(marketsOf(round, question)) ?? null);
  return answers.some(Boolean) ? { answers, reasoning: "" } : null;
}

function marketsOf(round: Round, { legs }: Question): string {
  return legs.map((leg) => round.markets[leg]!.id).join();
}
