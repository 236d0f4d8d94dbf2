// The open round's form, which fills in templates/entering.html.
import type { Agent, EntryStatus } from "../src/agent.js";
import { SealcastError } from "../src/errors.js";
import { toBasisPoints, toFractions } from "../src/forecast.js";
import { Relayer } from "../src/relayer.js";
import { type Round, isOpen } from "../src/rounds.js";
import { attempt, byId, fill, make, onPress } from "./dom.js";
import { asMember } from "./membership.js";
import { QuestionField } from "./question.js";
import { badgeOf, canChange, standingOf } from "./standing.js";
import {
  type Account,
  type Site,
  agentOf,
  allAccounts,
  chooseWallet,
  downloadBackup,
  injectedWallet,
  ensureAccount,
} from "./visitor.js";

/** What is in the form: basis points for each question that is answered, and the reasoning. */
interface Contents {
  answers: (number[] | null)[];
  reasoning: string;
}

const REFRESH_MS = 10_000;
// A relayer holds no draft in a round's last five minutes. The rest allows for a page that is a little behind.
const FINAL_FROM_SECONDS = 300 + 30;

export async function showForm(site: Site, roundId: number): Promise<void> {
  await new Form(site, await new Relayer(site.relayer).round(roundId)).start();
}

class Form {
  readonly #site: Site;
  readonly #fields: QuestionField[];
  readonly #reasoning = byId<HTMLTextAreaElement>("enter-reasoning");
  readonly #alert = byId("enter-alert");
  #round: Round;
  #account?: Account;
  #agent?: Agent;
  #status?: EntryStatus;
  #shownStanding = "";
  #isSealing = false;

  constructor(site: Site, round: Round) {
    [this.#site, this.#round] = [site, round];
    this.#fields = round.questions.map(
      (_, index) => new QuestionField(round, index, site.baseline, () => this.#changed()),
    );
  }

  async start(): Promise<void> {
    await this.#readStatus();
    this.#contents = this.#unsealed() ?? this.#sealed();
    fill(byId("enter-questions"), ...this.#fields.map((field) => field.element));
    this.#reasoning.addEventListener("input", () => this.#changed());
    onPress(byId("enter-seal"), this.#alert, () => this.#seal());
    onPress(byId("enter-wallet"), this.#alert, () => chooseWallet().then(() => this.#refresh()));
    onPress(byId("enter-backup"), this.#alert, () => downloadBackup(this.#account!).then(() => this.#refresh()));
    this.#show();
    byId("enter-form").hidden = false;
    // If the relayer is away for a moment, the page keeps what it has. Sealing reports any trouble.
    const keepFresh = () => void (document.hidden || this.#isSealing || this.#refresh().catch(() => null));
    setInterval(keepFresh, REFRESH_MS);
    document.addEventListener("visibilitychange", keepFresh);
  }

  get #contents(): Contents {
    return { answers: this.#fields.map((field) => field.points), reasoning: this.#reasoning.value };
  }

  set #contents({ answers, reasoning }: Contents) {
    this.#fields.forEach((field, index) => field.set(answers[index] ?? null));
    this.#reasoning.value = reasoning;
  }

  #sealed(): Contents {
    const { probabilities, answered, reasoning } = this.#status ?? {};
    const answers = this.#round.questions.map(({ legs }) =>
      probabilities && legs.some((leg) => answered?.[leg] ?? true)
        ? legs.map((leg) => toBasisPoints(probabilities[leg]!))
        : null,
    );
    return { answers, reasoning: reasoning ?? "" };
  }

  /** A phone drops a page that is out of sight, so what was typed and not yet sealed is kept with the tab. */
  #unsealed(): Contents | null {
    return JSON.parse(sessionStorage.getItem(this.#round.roundHash) ?? "null") as Contents | null;
  }

  #changed(): void {
    sessionStorage.setItem(this.#round.roundHash, JSON.stringify(this.#contents));
    this.#alert.textContent = "";
    this.#show();
  }

  async #seal(): Promise<void> {
    // Some phones leave the focus in a box when a button is tapped, and its number is read only when the focus goes.
    if (document.activeElement instanceof HTMLInputElement) document.activeElement.blur();
    const faulty = this.#fields.find((field) => field.faultyBox)?.faultyBox;
    faulty?.focus();
    if (faulty) throw new SealcastError("one of the numbers is not a percentage from 0 to 100");
    const contents = this.#contents;
    if (!contents.answers.some(Boolean))
      throw new SealcastError("answer at least one question first: move its slider, or type a number");
    const forecast = {
      answers: contents.answers.map((points) => points && toFractions(points)),
      reasoning: contents.reasoning,
    };
    const account = await ensureAccount();
    const agent = agentOf(this.#site, account);
    byId("enter-progress").textContent = account.key ? "Sealing…" : "Sign twice in your wallet…";
    this.#isSealing = true;
    try {
      await asMember(
        this.#site,
        agent,
        () => agent.hold(this.#round, forecast),
        () => agent.resend(this.#round.id),
      );
      if (isSame(contents, this.#contents)) sessionStorage.removeItem(this.#round.roundHash);
    } finally {
      this.#isSealing = false;
      await this.#readStatus().catch(() => null);
      this.#show();
    }
    focusStanding();
  }

  async #readStatus(): Promise<void> {
    [this.#account] = await allAccounts();
    this.#agent = this.#account && agentOf(this.#site, this.#account);
    this.#status = await this.#agent?.status(this.#round.id);
  }

  async #refresh(): Promise<void> {
    const round = await new Relayer(this.#site.relayer).round(this.#round.id);
    if (round.roundHash !== this.#round.roundHash) return;
    // If the price feed drops out, the last price is a far better stand-in for an answer than even odds.
    round.markets.forEach((market, index) => (market.price ??= this.#round.markets[index]!.price));
    this.#round = round;
    const before = this.#sealed();
    await this.#readStatus();
    // It may have been changed in another tab.
    if (!this.#unsealed() && !isSame(before, this.#sealed())) this.#contents = this.#sealed();
    for (const field of this.#fields) field.showPrices(this.#round);
    this.#show();
  }

  #show(): void {
    const [round, account, status] = [this.#round, this.#account, this.#status];
    const hasEntry = status !== undefined && status.status !== "not-entered";
    const isEditable = canChange(round, status ?? { status: "not-entered" });
    if (!isEditable && !isSame(this.#contents, this.#sealed())) this.#contents = this.#sealed();
    byId<HTMLFieldSetElement>("enter-fields").disabled = !isEditable;
    byId("enter-bar").hidden = byId("enter-notes").hidden = byId("enter-risks").hidden = !isEditable;
    byId("enter-intro").hidden = hasEntry || !isEditable;
    byId("enter-closed").hidden = hasEntry || isOpen(round);
    byId("enter-standing").hidden = !hasEntry;
    byId("enter-unsaved-key").hidden = account?.isBackedUp ?? true;
    byId("enter-wallet").hidden = !injectedWallet() || account?.key === null || hasEntry;
    byId("enter-signer").textContent = !account
      ? "A key is made for you in this browser when you first seal. You need no wallet, account or money."
      : `You sign as ${account.address}, with ${account.key ? "the key in this browser" : "your wallet. It asks twice for each draft, and nothing costs gas"}.`;
    this.#showBar();
    // Drawn again only when it changes, so that the keyboard's focus stays where it is.
    const standing = JSON.stringify([status, isEditable]);
    if (hasEntry && standing !== this.#shownStanding) {
      fill(byId("enter-badge"), badgeOf(round, status));
      fill(
        byId("enter-words"),
        ...standingOf(this.#site, this.#agent!, round, status, () =>
          attempt(this.#alert, () => this.#refresh()).then(focusStanding),
        ),
      );
    }
    this.#shownStanding = standing;
  }

  #showBar(): void {
    const { answers } = this.#contents;
    const isHeld = this.#status?.status === "held";
    const isFinal = this.#round.commitDeadline - this.#round.time <= FINAL_FROM_SECONDS;
    const isSealed = isHeld && this.#status?.probabilities && isSame(this.#contents, this.#sealed());
    let note = isSealed
      ? make("span.under.good", {}, "All sealed")
      : make("span.under", {}, isHeld ? "Changes not sealed yet" : "Not sealed yet");
    if (isFinal) note = make("span.under", {}, "Too late for a draft");
    const [progress, count] = [
      byId("enter-progress"),
      `${answers.filter(Boolean).length} of ${answers.length} answered `,
    ];
    // A screen reader says it again whenever it is written.
    if (progress.textContent !== count + note.textContent) fill(progress, count, note);
    byId("enter-seal").textContent = isFinal
      ? "Seal for good"
      : isSealed
        ? "Seal again"
        : isHeld
          ? "Seal the changes"
          : "Seal as a draft";
    byId("enter-form").classList.toggle("has-changes", !isSealed);
    byId("enter-seal").classList.toggle("primary", !isSealed);
  }
}

function focusStanding(): void {
  byId("enter-standing").focus();
  byId("enter-standing").scrollIntoView();
}

function isSame(one: Contents, other: Contents): boolean {
  return JSON.stringify(one) === JSON.stringify(other);
}
