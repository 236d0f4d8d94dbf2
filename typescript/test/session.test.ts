// The form's state through sequences of typing, sealing, reloading, other tabs and browsers, outages and deadlines.
import assert from "node:assert/strict";
import { test } from "node:test";
import { setImmediate as settle } from "node:timers/promises";
import { attempt } from "../page/dom.js";
import { type Sheet, read, slid, typed } from "../page/sheet.js";
import { wordingOf } from "../page/standing.js";
import { RelayerError, SealcastError } from "../src/errors.js";
import { answeredOf, fillIns } from "../src/forecast.js";
import type { SavedEntry } from "../src/entries.js";
import { Browser, DEADLINE, League, SEND_AT, Tab, mixedRound, randomBelow } from "./world.js";

const SEQUENCES = 600;
const STEPS = 90;
const { questions } = mixedRound(0);

function start(action: Promise<unknown>): void {
  action.catch((error: unknown) => assert.ok(error instanceof SealcastError, error as Error));
}

/** Lets all of a tab's messages arrive. */
async function finish(tab: Tab, action: Promise<unknown> = tab.session.refresh()): Promise<Tab> {
  start(action);
  for (await settle(); tab.underWay.length; await settle()) tab.underWay.shift()!(false);
  return tab;
}

function type({ session }: Tab, text: string, question = 0, leg = 0): void {
  const prices = fillIns(session.state!.round, questions[question]!);
  session.answer(question, (before) => typed(before, prices, leg, text));
}

async function sealed(browser: Browser, text: string): Promise<Tab> {
  const tab = await finish(new Tab(browser));
  type(tab, text);
  return finish(tab, tab.session.seal());
}

function shown({ session: { state } }: Tab) {
  return [state!.phase, state!.sheet.answers[0]?.texts[0]];
}

/** A forecast, as on a screen and as in an entry, in one form. */
function onScreen({ answers, reasoning }: Sheet) {
  const readings = questions.map(({ kind }, index) => read(kind, answers[index]!));
  return JSON.stringify([readings.map(({ points, problem }) => problem ?? points), reasoning]);
}

function inEntry({ opening, reasoning }: SavedEntry) {
  const given = (legs: number[]) =>
    answeredOf(opening)![legs[0]!] ? legs.map((leg) => opening.probabilities[leg]) : null;
  return JSON.stringify([questions.map(({ legs }) => given(legs)), reasoning]);
}

test("no sequence loses a keystroke, or says that something is sealed which will not count", async (context) => {
  const seen = new Map<string, number>();
  for (let seed = 1; seed <= SEQUENCES; seed++) {
    const below = randomBelow(seed);
    const pick = <T>(items: readonly T[]) => items[below(items.length)]!;
    const league = new League();
    const [phone, laptop] = [new Browser(league, -86_400), new Browser(league, 500)];
    const tabs = await Promise.all([phone, phone, laptop].map((browser) => finish(new Tab(browser))));
    const closed: Tab[] = [];
    // Kept apart from the code under test: each browser's screen after its last keystroke, and all that ever counted.
    const lastTyped = new Map<Browser, Sheet>();
    const taken = new Set<SavedEntry>();

    for (let step = 0; step < STEPS; step++) {
      const place = pick([0, 0, 0, 1, 2]);
      const tab = tabs[place]!;
      const { session, browser } = tab;
      const [state, question] = [session.state!, below(3)];
      const { kind, legs } = questions[question]!;
      const leg = below(legs.length);
      const keystroke = (act: () => void, isThere: (sheet: Sheet) => boolean) => {
        if (state.changeBy === null) return;
        act();
        const { sheet } = session.state!;
        const others = ({ answers }: Sheet) => answers.with(question, null);
        assert.ok(isThere(sheet));
        assert.deepEqual(others(sheet), others(state.sheet));
        lastTyped.set(browser, sheet);
      };
      const typeNumber = () => {
        const text = below(12) ? pick(["10", "12.5", "20"]) : pick(["250", ""]);
        keystroke(
          () => type(tab, text, question, leg),
          ({ answers }) => (answers[question]?.texts[leg] ?? "") === text,
        );
      };
      const deliver = () => {
        const { underWay } = pick([...tabs, ...tabs, ...closed.slice(-1)]);
        underWay.splice(below(underWay.length || 1), 1)[0]?.(!below(6));
      };
      const seal = () => (state.changeBy !== null && state.phase !== "sealing" ? session.seal() : Promise.resolve());
      await pick<() => unknown>([
        ...[typeNumber, typeNumber, deliver, deliver, deliver, deliver],
        () =>
          keystroke(
            () =>
              session.answer(question, (before) =>
                slid(kind, before, fillIns(state.round, questions[question]!), leg, 1500),
              ),
            ({ answers }) => answers[question]!.texts[leg] === "15",
          ),
        () => {
          const text = below(2) ? `${state.sheet.reasoning}a` : "";
          keystroke(
            () => session.reason(text),
            ({ reasoning }) => reasoning === text,
          );
        },
        () => start(seal()),
        () => finish(tab, seal()),
        () => start(session.refresh()),
        () => finish(tab),
        () => finish(tab),
        () => state.phase === "draft" && !below(4) && start(session.release()),
        () => {
          tab.close();
          closed.push(tab);
          start((tabs[place] = new Tab(browser)).session.refresh());
        },
        () => !below(3) && browser.restore(browser === phone ? laptop : phone),
        () => (league.isDown = !below(4)),
        () => league.pass(pick([1, 5, 40, 200])),
        () =>
          !below(3) && league.pass(Math.max(1, pick([SEND_AT - 3, SEND_AT - 3, SEND_AT, DEADLINE - 12]) - league.now)),
      ])();
      await settle();
      if (league.entry) taken.add(league.entry.version);

      for (const each of tabs) {
        const now = each.session.state!;
        const where = `seed ${seed}, step ${step}, ${now.phase}`;
        seen.set(now.phase, (seen.get(now.phase) ?? 0) + 1);
        const screen = onScreen(now.sheet);

        const typedHere = lastTyped.get(each.browser);
        if (typedHere && JSON.stringify(now.sheet) !== JSON.stringify(typedHere)) {
          // Typing gives way only once the relayer has taken it, and then only to a version that it took later.
          const versions = [...taken].map(inEntry);
          const when = versions.indexOf(onScreen(typedHere));
          assert.ok(when >= 0 && versions.lastIndexOf(screen) > when, `a keystroke is lost: ${where}`);
        }

        const { title, brief, tone } = wordingOf(now);
        if (tone === "good" || /^(All )?sealed/i.test(title) || /^(All )?sealed/i.test(brief)) {
          // Nothing can tell a tab of another browser's change before it next asks.
          const cannotKnow = league.replaced.by !== each.browser && league.now - league.replaced.at < 30;
          const counts = league.entry!.status !== "failed" && inEntry(league.entry!.version) === screen;
          assert.ok(counts || (cannotKnow && now.phase === "draft"), `falsely sealed: ${where}`);
          if (now.phase === "sealed") assert.equal(league.entry!.status, "committed", where);
        }
      }
    }

    // Once all is quiet, a browser that has every version says exactly whether its screen counts.
    league.isDown = false;
    for (const tab of [...closed, ...tabs]) await finish(tab, Promise.resolve());
    league.pass(1);
    league.pass(DEADLINE);
    phone.restore(laptop);
    const { phase, sheet } = (await finish(tabs[0]!)).session.state!;
    const { status, version } = league.entry ?? {};
    const expected = status !== "committed" ? "missed" : inEntry(version!) === onScreen(sheet) ? "sealed" : "late";
    assert.equal(phase, expected, `seed ${seed}`);
  }
  context.diagnostic(JSON.stringify(Object.fromEntries(seen)));
  // All but the two that only a chain can bring about, a forfeit and a void round.
  assert.equal([...seen.values()].filter((count) => count >= 50).length, 12);
});

test("a change that comes after the draft has left stays on the screen, and is not called sealed", async () => {
  const league = new League();
  const tab = await sealed(new Browser(league), "10");
  assert.deepEqual([...shown(tab), tab.session.state!.changeBy], ["draft", "10", SEND_AT]);
  type(tab, "12.5");
  assert.deepEqual(shown(tab), ["changed", "12.5"]);
  league.pass(SEND_AT);
  await finish(tab, tab.session.seal());
  league.pass(1);
  assert.deepEqual(shown(await finish(new Tab(tab.browser))), ["late", "12.5"]);
});

test("a draft whose relayer is down at its time is not confirmed, and then not entered", async () => {
  const league = new League();
  const tab = await sealed(new Browser(league), "10");
  league.isDown = true;
  league.pass(DEADLINE);
  const reopened = await finish(new Tab(tab.browser));
  assert.deepEqual([...shown(reopened), reopened.session.state!.changeBy], ["unconfirmed", "10", null]);
  assert.equal(reopened.session.trouble, "the site cannot be reached");
  league.isDown = false;
  assert.deepEqual(shown(await finish(reopened)), ["missed", "10"]);
});

test("a failed action speaks of the site, even in the relayer's own words, but leaves a question's alone", async () => {
  const alert = { textContent: "" } as HTMLElement;
  for (const [error, words] of [
    [
      new RelayerError("budget-spent", "the relayer refused: this relayer's daily cap is spent"),
      "The site refused: this site's daily cap is spent.",
    ],
    [new SealcastError("question 1 (Will the relayer last?): no"), "Question 1 (Will the relayer last?): no."],
  ] as const) {
    await attempt(alert, () => Promise.reject(error));
    assert.equal(alert.textContent, words);
  }
});

test("versions from two browsers are ordered by their sequence", async () => {
  const league = new League();
  const [first, second] = [new Browser(league), new Browser(league)];
  await sealed(first, "10");
  const tab = await sealed(first, "11");
  await sealed(second, "20");
  assert.deepEqual(shown(await finish(tab)), ["elsewhere", "11"]);
  first.restore(second);
  assert.deepEqual([...shown(await finish(tab)), tab.session.state!.isUndelivered], ["draft", "20", false]);
});

test("typing that the browser will not store lasts as long as the page, which knows it", async () => {
  const tab = await finish(new Tab(new Browser(new League())));
  tab.browser.isFull = true;
  type(tab, "10");
  assert.deepEqual([...shown(tab), tab.session.notebook.isSaved], ["unsealed", "10", false]);
  tab.browser.isFull = false;
  type(tab, "7", 1);
  assert.deepEqual(shown(await finish(new Tab(tab.browser))), ["unsealed", "10"]);
});
