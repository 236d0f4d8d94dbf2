import assert from "node:assert/strict";
import { test } from "node:test";
import { balanced, parsePercent } from "../page/balance.js";
import { toFractions } from "../src/forecast.js";
import { type QuestionKind, incoherence, sum } from "../src/questions.js";

function after(kind: QuestionKind, prices: number[], moves: [leg: number, points: number][]): number[] {
  let [points, moved] = [prices, [] as number[]];
  for (const [leg, value] of moves) {
    moved = [...moved.filter((each) => each !== leg), leg];
    points = balanced(kind, points.with(leg, value), moved, prices);
  }
  return points;
}

test("options that are typed in turn stay as typed", () => {
  const prices = [6100, 3000, 1000];
  assert.deepEqual(after("one-of", prices, [[0, 2000]]), [2000, 6000, 2000]);
  assert.deepEqual(
    after("one-of", prices, [
      [0, 1000],
      [1, 2000],
      [2, 7000],
    ]),
    [1000, 2000, 7000],
  );
  assert.deepEqual(
    after("one-of", prices, [
      [0, 1000],
      [1, 2000],
      [2, 7000],
      [0, 5000],
      [1, 3000],
      [2, 2000],
    ]),
    [5000, 3000, 2000],
  );
  assert.deepEqual(after("at-most-one-of", prices, [[0, 2000]]), [2000, 3000, 1000]);
  assert.deepEqual(after("thresholds", [1000, 5000, 9000], [[0, 6000]]), [6000, 6000, 9000]);
});

test("any moves from any prices leave a coherent answer, with the last move as it was made", () => {
  let seed = 1;
  const below = (limit: number) => (seed = (seed * 48_271) % 2_147_483_647) % limit;
  for (let trial = 0; trial < 3000; trial++) {
    const kind = (["one-of", "at-most-one-of", "thresholds"] as const)[trial % 3]!;
    const prices = Array.from({ length: 2 + below(6) }, () => below(2) * below(10_001));
    const moves = Array.from({ length: 1 + below(12) }, (): [number, number] => [below(prices.length), below(10_001)]);
    const points = after(kind, prices, moves);
    assert.equal(incoherence(kind, toFractions(points)), null);
    assert.ok(points.every((each) => Number.isInteger(each) && each >= 0 && each <= 10_000));
    assert.equal(points[moves.at(-1)![0]], moves.at(-1)![1]);
    if (kind === "one-of") assert.equal(sum(points), 10_000);
  }
});

test("percentages are read as people type them", () => {
  assert.deepEqual(
    ["62", " 62,5 %", ".5", "100", "0", "６２", "57."].map(parsePercent),
    [6200, 6250, 50, 10_000, 0, 6200, 5700],
  );
  assert.deepEqual(["", "101", "-1", "1e1", "half", "1,2,3"].map(parsePercent), Array(6).fill(null));
});
