// One question of the form: a slider and a number for each of its legs.
import { fillIns } from "../src/forecast.js";
import { CERTAIN, type Question, sum } from "../src/questions.js";
import type { Round } from "../src/rounds.js";
import { balanced, parsePercent } from "./balance.js";
import { fill, make, moment, percent, theirs } from "./dom.js";

const HINTS = {
  binary: "",
  "one-of": "Exactly one of these wins, so they add up to 100%.",
  "at-most-one-of": "At most one of these wins, so they add up to 100% or less.",
  thresholds: "The chance that the number is at most each value. It can only rise down the list.",
};

/** What a leg gives the chance of. */
export function legName(round: Round, question: Question, leg: number): string {
  const market = round.markets[question.legs[leg]!]!;
  return question.options[leg] ?? market.outcomes[0].replace(/^at most/, "At most");
}

export class QuestionField {
  readonly element: HTMLElement;
  /** Basis points for each leg, or null while the question is unanswered. */
  points: number[] | null = null;
  #prices: number[] = [];
  #moved: number[] = [];
  readonly #question: Question;
  readonly #legs;
  readonly #state = make("span");
  readonly #rest = make("p.soft.small");
  readonly #problem = make("p.bad.small", { role: "alert" });
  readonly #clear = make("button", { type: "button" }, "Clear");

  constructor(
    round: Round,
    index: number,
    readonly baseline: string,
    readonly onChange: () => void,
  ) {
    const question = (this.#question = round.questions[index]!);
    const titleId = `question-${index}`;
    this.#legs = question.legs.map((_, leg) => this.#makeLeg(legName(round, question, leg), leg));
    this.#clear.setAttribute("aria-label", `Clear the answer to: ${question.title}`);
    this.#clear.addEventListener("click", () => {
      this.set(null);
      this.#legs[0]!.slider.focus();
      onChange();
    });
    this.element = make(
      "section.card.ask.stack",
      { role: "group", "aria-labelledby": titleId },
      make(
        "div.row.apart.ask-head",
        {},
        make("span.soft.small", {}, `${index + 1} of ${round.questions.length}`),
        make("span.row", {}, this.#state, this.#clear),
      ),
      make("h3", { id: titleId }, theirs(question.title)),
      HINTS[question.kind] && make("p.soft.small", {}, HINTS[question.kind]),
      ...this.#legs.map((leg) => leg.element),
      this.#rest,
      this.#problem,
      rulesOf(round, question),
    );
    this.showPrices(round);
  }

  /** A box that holds something other than a percentage. */
  get faultyBox(): HTMLElement | null {
    return this.element.querySelector("[aria-invalid=true]");
  }

  set(points: number[] | null): void {
    this.points = points;
    this.#moved = points ? [...points.keys()] : [];
    this.#show();
  }

  showPrices(round: Round): void {
    this.#prices = fillIns(round, this.#question);
    this.#legs.forEach(({ price }, leg) => {
      const isPriced = round.markets[this.#question.legs[leg]!]!.price !== null;
      price.textContent = `${isPriced ? this.baseline : "No price. Even odds"}: ${percent(this.#prices[leg]! / CERTAIN)}`;
    });
    const isBeingTyped = this.#legs.some(({ box }) => box === document.activeElement);
    if (!this.points && !isBeingTyped && !this.faultyBox) this.#show();
  }

  #makeLeg(name: string, leg: number) {
    const label = `${name}: ${this.#question.title}`;
    const slider = make("input", { type: "range", min: 0, max: 100, "aria-label": `Chance of ${label}` });
    const box = make("input", {
      type: "text",
      inputmode: "decimal",
      autocomplete: "off",
      "aria-label": `Percent chance of ${label}`,
    });
    const price = make("span.price");
    slider.addEventListener("input", () => this.#move(leg, 100 * slider.valueAsNumber));
    box.addEventListener("change", () => {
      const points = parsePercent(box.value);
      if (points !== null) return this.#move(leg, points);
      if (!box.value.trim()) return this.#show();
      box.setAttribute("aria-invalid", "true");
      this.#problem.textContent = "Type a percentage from 0 to 100, such as 62.5.";
    });
    box.addEventListener("focus", () => box.select());
    const words = make(
      "span.leg-name",
      {},
      this.#question.kind === "binary" && "Chance of ",
      make("strong", {}, theirs(name)),
    );
    const element = make(
      "div.leg",
      {},
      words,
      price,
      slider,
      make("span.percent", {}, box, make("span", { "aria-hidden": "true" }, "%")),
    );
    return { element, slider, box, price };
  }

  #move(leg: number, points: number): void {
    this.#moved = [...this.#moved.filter((each) => each !== leg), leg];
    const given = (this.points ?? this.#prices).map((before, each) => (each === leg ? points : before));
    this.points = balanced(this.#question.kind, given, this.#moved, this.#prices);
    this.#show();
    this.onChange();
  }

  #show(): void {
    const shown = this.points ?? this.#prices;
    this.#legs.forEach(({ slider, box }, leg) => {
      const value = shown[leg]! / 100;
      slider.value = String(value);
      slider.setAttribute("aria-valuetext", `${value}%${this.points ? "" : ", not answered"}`);
      [box.value, box.placeholder] = [this.points ? String(value) : "", String(value)];
      box.removeAttribute("aria-invalid");
    });
    const none = this.#question.kind === "at-most-one-of" && Math.max(0, CERTAIN - sum(shown));
    fill(this.#rest, none !== false && `None of them: ${percent(none / CERTAIN)}`);
    fill(
      this.#state,
      this.points ? make("span.badge.info", {}, "Answered") : make("span.badge.plain", {}, "Not answered"),
    );
    this.#problem.textContent = "";
    this.#clear.hidden = !this.points;
    this.element.classList.toggle("unanswered", !this.points);
  }
}

function rulesOf(round: Round, question: Question): HTMLElement {
  const markets = question.legs.map((index) => round.markets[index]!);
  const texts = [...new Set(markets.flatMap((market) => market.rules ?? []))];
  const isMissing = markets.some((market) => !market.rules && BigInt(market.rulesHash));
  const note = isMissing
    ? "The relayer did not give all of this question's rules."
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
