import assert from "node:assert/strict";
import { test } from "node:test";
import { carriedSheet } from "../page/carrying.js";
import { type Answer, answerOf, parsePercent, read, scaled, slid, typed } from "../page/sheet.js";
import { toFractions } from "../src/forecast.js";
import { type QuestionKind, incoherence, sum } from "../src/questions.js";
import { mixedRound, randomBelow } from "./world.js";

/** Key by key, into one leg after another. */
function typeIn(prices: number[], texts: string[], answer: Answer | null = null): Answer | null {
  texts.forEach((text, leg) => {
    for (let keys = 1; keys <= text.length; keys++) answer = typed(answer, prices, leg, text.slice(0, keys));
  });
  return answer;
}

test("typed options stay as typed, and the empty ones share the rest", () => {
  const even = Array<number>(5).fill(2000);
  assert.deepEqual(read("one-of", typeIn(even, ["40", "15", "35"])).points, [4000, 1500, 3500, 500, 500]);
  assert.deepEqual(read("at-most-one-of", typeIn([6100, 3000, 500], ["20"])).points, [2000, 3000, 500]);
  assert.deepEqual(read("thresholds", typeIn([1000, 5000, 9000], ["60"])).points, [6000, 6000, 9000]);
  assert.deepEqual(read("thresholds", typeIn([1000, 5000, 9000], ["", "", "30"])).points, [1000, 3000, 3000]);

  const tooMuch = read("one-of", typeIn(even, ["60", "60"]));
  assert.deepEqual(tooMuch, { points: [6000, 6000, 0, 0, 0], problem: "sum", faulty: [0, 1] });
  assert.deepEqual(scaled(tooMuch.points).texts, ["50", "50", "0", "0", "0"]);
});

test("a slip stays in its box, with its error, whatever is done to the others", () => {
  const prices = [1000, 5000, 9000];
  const answer = slid("thresholds", typeIn(prices, ["250", "40"]), prices, 2, 7000);
  assert.deepEqual(answer.texts, ["250", "40", "70"]);
  assert.deepEqual([read("thresholds", answer).problem, read("thresholds", answer).faulty], ["not-a-percentage", [0]]);
  assert.deepEqual(read("thresholds", typeIn(prices, ["50", "", "40"])).faulty, [2]);
});

test("sliders keep an answer coherent, and never move a typed number", () => {
  const below = randomBelow(1);
  for (let trial = 0; trial < 3000; trial++) {
    const kind: QuestionKind = (["one-of", "at-most-one-of", "thresholds"] as const)[trial % 3]!;
    const prices = Array.from({ length: 2 + below(6) }, () => below(2) * below(10_001));
    let answer = below(2) ? null : answerOf(read(kind, slid(kind, null, prices, 0, below(10_001))).points!);
    let withTyped = typed(answer, prices, 0, "12,5");
    for (let moves = 1 + below(12); moves; moves--) {
      const [leg, to] = [below(prices.length), below(10_001)];
      answer = slid(kind, answer, prices, leg, to);
      const points: number[] = read(kind, answer).points!;
      assert.equal(incoherence(kind, toFractions(points)), null);
      assert.ok(points.every((each) => Number.isInteger(each) && each >= 0 && each <= 10_000));
      assert.equal(points[leg], to);
      if (kind === "one-of") assert.equal(sum(points), 10_000);
      if (leg) withTyped = slid(kind, withTyped, prices, leg, to);
      assert.equal(withTyped!.texts[0], "12,5");
    }
  }
});

test("percentages are read as people type them", () => {
  assert.deepEqual(
    ["62", " 62,5 %", ".5", "100", "0", "６２", "57."].map(parsePercent),
    [6200, 6250, 50, 10_000, 0, 6200, 5700],
  );
  assert.deepEqual(["", "101", "-1", "1e1", "half", "1,2,3"].map(parsePercent), Array(6).fill(null));
});

test("a question that is asked again starts from the last answer to it, wherever it now stands", () => {
  const round = mixedRound(0);
  const past = (id: number, first: number, isChoiceAnswered: boolean) => ({
    round: { ...round, id, commitDeadline: id },
    version: {
      probabilities: [first, first, 10_000 - first, 0, 1000, 2000],
      answered: [true, ...Array<boolean>(3).fill(isChoiceAnswered), false, false],
      reasoning: "Of that round.",
    },
  });
  const [binary, choice, number] = round.questions;
  const fresh = { ...binary!, legs: [6] };
  const markets = [...round.markets, { ...round.markets[0]!, id: "0xff" as const }];
  const again = { ...round, id: 9, markets, questions: [choice!, fresh, number!, binary!] };
  const sheet = carriedSheet(again, [past(2, 9000, true), past(1, 1000, true), past(2, 2000, false)])!;
  assert.deepEqual(
    sheet.answers.map((answer) => answer && [answer.fromRound, ...answer.texts]),
    [[1, "10", "90", "0"], null, null, [2, "20"]],
  );
  assert.equal(sheet.reasoning, "");
  assert.equal(carriedSheet({ ...again, questions: [fresh] }, [past(1, 1000, true)]), null);
});
