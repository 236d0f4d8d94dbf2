// One question of the form: a slider and a number for each of its legs. It shows what it is given, and keeps nothing.
import { fillIns } from "../src/forecast.js";
import { CERTAIN, type Question, isDated, sum } from "../src/questions.js";
import type { Round } from "../src/rounds.js";
import { day, fill, make, moment, percent, say, theirs } from "./dom.js";
import {
  type Answer,
  type Reading,
  agrees,
  parsePercent,
  percentText,
  pointsOf,
  read,
  scaled,
  slid,
  typed,
} from "./sheet.js";
import type { State } from "./state.js";

const HINTS = {
  binary: "",
  "one-of": "Exactly one of these wins, so they add up to 100%. Those that you leave empty share the rest.",
  "at-most-one-of": "At most one of these wins, so they add up to 100% or less.",
  thresholds: "The chance that the number is at most each value. It can only rise down the list.",
  dates: "The chance that it happens on or before each day (UTC). It can only rise down the list.",
};

const UNCOUNTED = {
  annulled: { title: "Annulled", meaning: "The organiser has annulled it, so you can skip it." },
  known: { title: "Does not count", meaning: "Its outcome came before this round's deadline, so you can skip it." },
};

export type WhyUncounted = keyof typeof UNCOUNTED;
type Edit = (change: (before: Answer | null) => Answer | null) => void;

/** What a leg gives the chance of. */
export function legName(round: Round, question: Question, leg: number): string {
  if (isDated(question)) return `By ${day(question.thresholds[leg]!)}`;
  const market = round.markets[question.legs[leg]!]!;
  return question.options[leg] ?? market.outcomes[0].replace(/^at most/, "At most");
}

/** One name for what these markets are scored against. */
export function baselineName({ baselines }: Round, markets: number[]): string {
  const [kind, ...others] = new Set(markets.map((market) => baselines?.[market]));
  return kind && kind !== "mixed" && !others.length ? kind.replace(/^./, (first) => first.toUpperCase()) : "Baseline";
}

export class QuestionField {
  readonly element: HTMLElement;
  readonly #index: number;
  readonly #question: Question;
  readonly #edit: Edit;
  readonly #legs;
  readonly #badge = make("span");
  readonly #note = make("p.soft.small");
  readonly #problem;
  readonly #scale = make("button", { type: "button" }, "Scale them to 100%");
  readonly #clear = make("button", { type: "button" }, "Clear");
  readonly #uncounted;
  /** An outcome can be withdrawn, so the boxes of a question that does not count are only folded away. */
  readonly #folded;
  #prices: number[] = [];
  #shown = "";

  constructor(round: Round, index: number, edit: Edit, why?: WhyUncounted) {
    const question = (this.#question = round.questions[index]!);
    [this.#index, this.#edit] = [index, edit];
    const [titleId, hint] = [`question-${index}`, HINTS[isDated(question) ? "dates" : question.kind]];
    const { clarifications } = round.markets[question.legs[0]!]!;
    this.#problem = make("p.bad.small", { id: `problem-${index}`, role: "status" });
    this.#legs = question.legs.map((_, leg) => this.#makeLeg(legName(round, question, leg), leg));
    this.#clear.setAttribute("aria-label", `Clear the answer to: ${question.title}`);
    for (const [button, change] of [
      [this.#clear, () => null],
      [this.#scale, (before: Answer | null) => scaled(read(question.kind, before).points!)],
    ] as const) {
      button.addEventListener("click", () => {
        edit(change);
        this.#legs[0]!.slider.focus();
      });
    }
    const boxes = [
      hint && make("p.soft.small", {}, hint),
      ...this.#legs.map((leg) => leg.element),
      this.#note,
      this.#problem,
      this.#scale,
    ];
    this.#uncounted = why && UNCOUNTED[why];
    this.#folded =
      why && make("details", {}, make("summary.small", {}, "Answer it anyway"), make("div.stack", {}, ...boxes));
    this.element = make(
      "section.card.ask.stack",
      { role: "group", "aria-labelledby": titleId },
      make(
        "div.row.apart.ask-head",
        {},
        make("span.soft.small", {}, `${index + 1} of ${round.questions.length}`),
        make("span.row", {}, this.#badge, this.#clear),
      ),
      make("h3", { id: titleId }, theirs(question.title)),
      clarifications && make("p.callout.clarified", { dir: "auto" }, clarifications),
      ...(this.#uncounted ? [make("p.soft.small", {}, this.#uncounted.meaning), this.#folded] : boxes),
      rulesOf(round, question),
    );
    this.element.classList.toggle("uncounted", !!why);
  }

  get faultyBox(): HTMLElement | null {
    return this.element.querySelector("[aria-invalid=true]");
  }

  show({ round, sheet, counted, changeBy, hasUnsealed }: State): void {
    const [question, answer, isLocked] = [this.#question, sheet.answers[this.#index] ?? null, changeBy === null];
    this.#prices = fillIns(round, question);
    const inputs = JSON.stringify([
      answer,
      this.#prices,
      counted?.probabilities,
      counted?.answered,
      isLocked,
      hasUnsealed,
    ]);
    if (inputs === this.#shown) return;
    this.#shown = inputs;

    const reading = read(question.kind, answer);
    const sealed = counted && pointsOf(counted, question);
    const isChanged = counted && !agrees(question, answer, counted);
    // A skipped question counts at the price at which it was sealed, wherever that has moved since.
    const skipped =
      counted && !sealed && (isLocked || !hasUnsealed)
        ? question.legs.map((leg) => counted.probabilities[leg]!)
        : this.#prices;
    const points = reading.points ?? skipped;
    this.#legs.forEach(({ slider, box, price, before }, leg) => {
      const [text, value] = [answer?.texts[leg] ?? "", percentText(points[leg]!)];
      // Writing the same text would move the caret.
      if (box.value !== text) box.value = text;
      [box.placeholder, box.readOnly, slider.value, slider.disabled] = [value, isLocked, value, isLocked];
      box.setAttribute("aria-invalid", String(reading.faulty.includes(leg)));
      slider.setAttribute("aria-valuetext", `${value}%${reading.points ? "" : ", not answered"}`);
      const isPriced = round.markets[question.legs[leg]!]!.price !== null;
      say(
        price,
        `${isPriced ? baselineName(round, question.legs) : "No price. Even odds"}: ${percentText(this.#prices[leg]!)}%`,
      );
      say(before, isChanged ? `Last sealed: ${sealed ? `${percentText(sealed[leg]!)}%` : "not answered"}` : "");
    });
    const carriedFrom = !counted || isChanged ? answer?.fromRound : undefined;
    say(this.#note, notesOn(question, answer, points, carriedFrom));
    say(this.#problem, problemOf(question, reading));
    const title = !reading.points ? "Not answered" : carriedFrom ? `From round ${carriedFrom}` : "Answered";
    const usual = reading.problem ? ["bad", "Needs a look"] : [reading.points ? "info" : "plain", title];
    const badge = this.#uncounted ? ["warn", this.#uncounted.title] : usual;
    // A slip stops the seal, wherever it is.
    if (this.#folded && reading.problem) this.#folded.open = true;
    fill(this.#badge, make(`span.badge.${badge[0]!}`, {}, badge[1]));
    this.#scale.hidden = isLocked || reading.problem !== "sum";
    this.#clear.hidden = isLocked || !answer;
    this.element.classList.toggle("unanswered", !reading.points);
  }

  #makeLeg(name: string, leg: number) {
    const { kind, title } = this.#question;
    const slider = make("input", { type: "range", min: 0, max: 100, "aria-label": `Chance of ${name}: ${title}` });
    const box = make("input", {
      type: "text",
      inputmode: "decimal",
      autocomplete: "off",
      "aria-label": `Percent chance of ${name}: ${title}`,
      "aria-describedby": this.#problem.id,
    });
    const [price, before] = [make("span.price"), make("p.before")];
    slider.addEventListener("input", () =>
      this.#edit((answer) => slid(kind, answer, this.#prices, leg, 100 * slider.valueAsNumber)),
    );
    box.addEventListener("input", () => this.#edit((answer) => typed(answer, this.#prices, leg, box.value)));
    box.addEventListener("focus", () => box.select());
    const element = make(
      "div.leg",
      {},
      make("span.leg-name", {}, kind === "binary" && "Chance of ", make("strong", {}, theirs(name))),
      price,
      slider,
      make("span.percent", {}, box, make("span", { "aria-hidden": "true" }, "%")),
      before,
    );
    return { element, slider, box, price, before };
  }
}

function notesOn({ kind }: Question, answer: Answer | null, points: number[], carriedFrom?: number): string {
  const rounded = (answer?.texts ?? []).filter((text) => /[.,]\d{3}/.test(text) && parsePercent(text) !== null);
  return [
    kind === "at-most-one-of" && `None of them: ${percent(Math.max(0, 1 - sum(points) / CERTAIN))}.`,
    ...rounded.map((text) => `${text} counts as ${percentText(parsePercent(text)!)}%.`),
    carriedFrom && "This is your last answer. It counts in this round only once you seal it again.",
  ]
    .filter(Boolean)
    .join(" ");
}

function problemOf({ kind }: Question, { problem, points }: Reading): string {
  if (problem === "not-a-percentage") return "Type a percentage from 0 to 100, such as 62.5.";
  if (problem === "falls") return "A chance can't be lower than one above it.";
  const wanted = kind === "one-of" ? "100%" : "100% or less";
  return problem ? `These add up to ${percentText(sum(points!))}%, and must add up to ${wanted}.` : "";
}

function rulesOf(round: Round, question: Question): HTMLElement {
  const markets = question.legs.map((index) => round.markets[index]!);
  const texts = [...new Set(markets.flatMap((market) => market.rules ?? []))];
  const isMissing = markets.some((market) => !market.rules && BigInt(market.rulesHash));
  const note = isMissing
    ? "The site did not give all of this question's rules."
    : !texts.length && "It has no rules beyond its wording.";
  return make(
    "details.small",
    {},
    make("summary", {}, `Rules · ends ${moment(Math.max(...markets.map((market) => market.end)))}`),
    make(
      "div.stack",
      {},
      ...texts.map((text) => make("p.prose", { dir: "auto", tabindex: 0 }, text)),
      note && make("p.soft", {}, note),
    ),
  );
}
