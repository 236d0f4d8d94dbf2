// One round in "My forecasts".
import type { Address } from "viem";
import type { Question } from "../src/questions.js";
import { CERTAIN, sum } from "../src/questions.js";
import type { Round } from "../src/rounds.js";
import { type Child, fill, make, onPress, percent, sentence, signed, theirs, toneOf } from "./dom.js";
import { baselineName, legName } from "./question.js";
import type { Session } from "./session.js";
import { type Sheet, type Version, agrees, pointsOf } from "./sheet.js";
import { dashboardDocument, openSession } from "./sources.js";
import { badgeOf, paragraphsOf } from "./standing.js";
import { type State, isOnChain } from "./state.js";
import { type Site, agentOf, ensureAccount } from "./visitor.js";

/** As much as is needed of the dashboard's document of an entry, which has the outcomes that are in so far. */
interface EntrySoFar {
  provisional: { alpha: number | null } | null;
  questions: {
    legs: { baseline: number | null; happened: boolean | null; dropped: string | null }[];
    forecast: { alpha: number | null };
  }[];
}

/** How a question came out. */
interface Outcome {
  legs: { baseline: number | null; outcome: string; alpha: number | null }[];
  total: number | null;
}

export class EntryCard {
  readonly element: HTMLElement;
  readonly #site: Site;
  readonly #address: Address | null;
  readonly #onOpened: () => Promise<void>;
  #session?: Session;
  #soFar: EntrySoFar | null = null;
  #shown = "";

  /** `onOpened` is called when opening a forfeited entry has changed the totals. */
  constructor(
    site: Site,
    readonly roundId: number,
    address: Address | null,
    onOpened: () => Promise<void>,
  ) {
    [this.#site, this.#address, this.#onOpened] = [site, address, onOpened];
    this.element = make("section.card.entry", { "aria-label": `Round ${roundId}`, tabindex: -1, hidden: true });
  }

  get trouble(): string | null {
    return this.#session?.trouble ?? null;
  }

  async refresh(): Promise<void> {
    const session = (this.#session ??= await openSession(this.#site, this.roundId, () => this.#show()));
    if (session.state?.reply?.status === "scored") return;
    await session.refresh();
    const { round, reply = null } = session.state ?? {};
    if (this.#address && round?.state === "pending" && isOnChain(reply)) {
      this.#soFar = await dashboardDocument(this.#site.link("entryDocument", this.roundId, this.#address));
      this.#show();
    }
  }

  #show(): void {
    const state = this.#session?.state;
    if (!state) return;
    const { round, reply, sheet, counted, phase, hasUnsealed, changeBy } = state;
    // Drawn again only when it changes, so that the keyboard's focus stays where it is.
    const inputs = JSON.stringify([phase, { ...reply, confirmations: 0 }, sheet, counted, changeBy, this.#soFar]);
    if (inputs === this.#shown) return;
    this.#shown = inputs;
    const isTyped = this.#session!.notebook.notes.sheet !== null || state.isUndelivered;
    const unsealed = hasUnsealed && isTyped && typedTable(round, sheet, counted);
    this.element.hidden = !reply && !unsealed;
    // This card's table is of what counts, so changes that came too late take nothing from its standing.
    const standing: State = phase === "late" && isOnChain(reply) ? { ...state, phase: "sealed" } : state;
    const link = this.#site.link("round", round.id);
    const words = make(
      "div.body.stack",
      {},
      make("div.row.apart", {}, make("h2", {}, make("a", { href: link }, `Round ${round.id}`)), badgeOf(standing)),
      this.#verdict(state),
      ...paragraphsOf(standing),
      changeBy !== null &&
        make("a.button.primary", { href: link }, reply?.status === "held" ? "Change my forecast" : "Go on with it"),
      phase === "forfeited" && counted?.reasoning != null && this.#opener(),
      isOnChain(reply) &&
        make(
          "p.small",
          {},
          make("a", { href: this.#site.link("entry", round.id, this.#address!) }, "Its public record"),
        ),
    );
    const outcomes = outcomesOf(state, this.#soFar);
    const fate = phase === "unconfirmed" ? "not confirmed" : changeBy === null ? "it does not count" : "not sealed";
    fill(
      this.element,
      words,
      counted && forecastTable(round, counted, outcomes, !this.#site.isSeason),
      reasoningOf(counted?.reasoning),
      unsealed && make("h3.body.warn", {}, `Typed here, but ${fate}`),
      unsealed,
      unsealed && sheet.reasoning !== counted?.reasoning && reasoningOf(sheet.reasoning),
    );
  }

  #verdict({ reply }: State): Child {
    const alpha = reply?.alpha ?? this.#soFar?.provisional?.alpha ?? null;
    if (!reply || alpha === null || this.#site.isSeason) return null;
    const figure = make(`strong.${toneOf(alpha)}`, { "data-field": "alpha" }, signed(alpha));
    if (reply.status === "forfeited") return make("p", {}, "As a forfeit it counts as ", figure, ".");
    const did = `${alpha > 0 ? "did better than" : alpha < 0 ? "did worse than" : "matched"} ${this.#site.theBaseline}: `;
    if (reply.alpha !== null) return make("p", {}, `On average you ${did}`, figure, ".");
    return make(
      "p",
      {},
      make("span.badge.provisional", {}, "Provisional"),
      ` On the outcomes so far you ${did}`,
      figure,
      ".",
    );
  }

  #opener(): HTMLElement {
    const alert = make("p.bad", { role: "alert" });
    const button = onPress(make("button", { type: "button" }, "Open it now"), alert, async () => {
      await agentOf(this.#site, await ensureAccount()).reveal(this.roundId);
      await this.#onOpened();
      this.element.focus();
    });
    return make("div.stack", {}, button, alert);
  }
}

function reasoningOf(text: string | null | undefined): Child {
  const prose = text && make("p.prose", { dir: "auto", tabindex: 0 }, text);
  return prose && make("div.body.stack", {}, make("h3", {}, "Your reasoning"), prose);
}

function outcomesOf({ round, reply }: State, soFar: EntrySoFar | null): Outcome[] | null {
  const results = reply?.results;
  if (results) {
    return round.questions.map((question) => {
      // A forfeit's losses have nothing to do with the forecast that stands beside them.
      const legs = question.legs.map((leg) => ({
        ...results[leg]!,
        ...(reply.status === "forfeited" && { alpha: null }),
      }));
      const gains = legs.flatMap((leg) => leg.alpha ?? []);
      return { legs, total: gains.length ? sum(gains) : null };
    });
  }
  if ((soFar?.provisional?.alpha ?? null) === null) return null;
  return soFar!.questions.map(({ legs, forecast }, index) => ({
    total: forecast.alpha,
    legs: legs.map(({ baseline, happened, dropped }, leg) => {
      const { outcomes } = round.markets[round.questions[index]!.legs[leg]!]!;
      const known = happened === null ? "" : outcomes[happened ? 0 : 1];
      return { baseline, outcome: dropped ? "does not count" : known, alpha: null };
    }),
  }));
}

function forecastTable(round: Round, version: Version, outcomes: Outcome[] | null, hasGains: boolean): HTMLElement {
  const gainCell = (gain: number | null, field: string) =>
    make(`td.number.strong.${toneOf(gain)}`, { "data-field": field }, gain === null ? "–" : signed(gain));
  const groups = round.questions.map((question, index) => {
    const [isSkipped, outcome, isGroup] = [!pointsOf(version, question), outcomes?.[index], question.legs.length > 1];
    const rows = question.legs.map((market, leg) => {
      const [result, isFilledIn] = [outcome?.legs[leg], version.answered?.[market] === false];
      const given = percent(version.probabilities[market]! / CERTAIN);
      const results = result && [
        hasGains && make("td.number", {}, result.baseline === null ? "–" : percent(result.baseline)),
        make("td.number.outcome", {}, outcomeText(round, question, leg, result.outcome)),
        hasGains && gainCell(isGroup ? result.alpha : outcome!.total, "gain"),
      ];
      const name = make(
        "th",
        { scope: "row" },
        theirs(legName(round, question, leg)),
        isFilledIn && !isSkipped && notAnswered(),
      );
      const cell = make(`td.number.${isFilledIn ? "soft" : "strong"}`, { "data-field": "forecast" }, given);
      return make("tr", {}, name, cell, ...(results ?? []));
    });
    const total = make("th", { scope: "row", colspan: 4 }, "Total for this question");
    return {
      question,
      isSkipped,
      rows: [...rows, hasGains && isGroup && outcome && make("tr", {}, total, gainCell(outcome.total, "total"))],
    };
  });
  const scored = hasGains ? [baselineName(round, [...round.markets.keys()]), "Happened", "Gain"] : ["Happened"];
  return tableOf("Your forecasts", ["You", ...(outcomes ? scored : [])], groups);
}

/** An option or a threshold stands in the row's name already, so yes or no says the rest. */
function outcomeText(round: Round, question: Question, leg: number, outcome: string): string {
  const side = round.markets[question.legs[leg]!]!.outcomes.indexOf(outcome);
  if (question.kind !== "binary" && side >= 0) return side ? "No" : "Yes";
  return outcome ? sentence(outcome).replace(/\.$/, "") : "Not yet";
}

/** Only the answers that differ from those that count. */
function typedTable(round: Round, { answers }: Sheet, counted: Version | null): HTMLElement {
  const groups = round.questions.flatMap((question, index) => {
    const answer = answers[index] ?? null;
    if (counted ? agrees(question, answer, counted) : !answer) return [];
    const rows = (answer?.texts ?? []).map((text, leg) => {
      const name = make("th", { scope: "row" }, theirs(legName(round, question, leg)));
      const cell = make("td.number", { "data-field": "typed" }, text ? `${text.replace(/\s*%\s*$/, "")}%` : "–");
      return make("tr", {}, name, cell);
    });
    return [{ question, isSkipped: !answer, rows }];
  });
  return groups.length ? tableOf("What you typed", ["You"], groups) : make("div");
}

function tableOf(
  label: string,
  columns: string[],
  groups: { question: Question; isSkipped: boolean; rows: Child[] }[],
) {
  const heads = columns.map((title) => make("th.number", { scope: "col" }, title));
  const head = make("thead", {}, make("tr", {}, make("th", { scope: "col" }, "Chance of"), ...heads));
  const bodies = groups.map(({ question, isSkipped, rows }) => {
    const title = make(
      "th",
      { scope: "rowgroup", colspan: columns.length + 1 },
      theirs(question.title),
      isSkipped && notAnswered(),
    );
    return make("tbody", {}, make("tr", {}, title), ...rows);
  });
  return make(
    "div.scroll",
    { tabindex: 0, role: "region", "aria-label": label },
    make("table.forecasts", {}, head, ...bodies),
  );
}

function notAnswered(): HTMLElement {
  return make("span.under", {}, "not answered");
}
