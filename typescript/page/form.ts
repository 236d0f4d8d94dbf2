// A round's form, which fills in templates/entering.html from a session's state.
import { attempt, byId, countdown, fill, keepCalling, make, onPress, say, sentence } from "./dom.js";
import { QuestionField, type WhyUncounted } from "./question.js";
import type { Session } from "./session.js";
import { read } from "./sheet.js";
import { signerButtons } from "./signers.js";
import { openSession } from "./sources.js";
import { badgeOf, paragraphsOf, wordingOf } from "./standing.js";
import { type State, isOnChain } from "./state.js";
import { notedRounds, takeOverTabsAnswers } from "./storage.js";
import { type Account, type Site, currentAccount, downloadBackup } from "./visitor.js";

const REFRESH_MS = 10_000;
const HURRY_SECONDS = 600;
const TYPED_IN = "textarea, input[type=text]";

/** The questions whose answers would earn nothing, by their places in the round. */
export type Uncounted = Partial<Record<number, WhyUncounted>>;

/** On the page of a round that has closed, it shows only work that would otherwise seem lost. */
export async function showForm(
  site: Site,
  roundId: number,
  roundHash: string,
  isOpen: boolean,
  uncounted: Uncounted,
): Promise<void> {
  if (!isOpen && !(await notedRounds(site)).includes(roundId)) return;
  const session = await openSession(site, roundId, () => form.show());
  takeOverTabsAnswers(session.notebook, roundHash);
  const form: Form = new Form(session, isOpen, uncounted);
  keepCalling(() => attempt(byId("entering-alert"), () => form.refresh()), REFRESH_MS);
  keepCalling(() => form.show(), 1000);
  await form.refresh();
}

/** After an action that took a while. A visitor who has gone on typing would lose the next keystrokes. */
function leadTo(element: HTMLElement): void {
  if (document.activeElement?.matches(TYPED_IN)) return;
  element.focus();
  element.scrollIntoView();
}

class Form {
  readonly #session: Session;
  readonly #reasoning = byId<HTMLTextAreaElement>("enter-reasoning");
  readonly #alert = byId("enter-alert");
  readonly #bar = byId("enter-bar");
  readonly #uncounted: Uncounted;
  #isWanted: boolean;
  #fields: QuestionField[] = [];
  #account?: Account;
  #shownStanding = "";

  constructor(session: Session, isWanted: boolean, uncounted: Uncounted) {
    [this.#session, this.#isWanted, this.#uncounted] = [session, isWanted, uncounted];
    this.#reasoning.addEventListener("input", () => session.reason(this.#reasoning.value));
    const onAction = (id: string, act: () => unknown) =>
      onPress(byId(id), this.#alert, async () => {
        try {
          await act();
        } finally {
          await this.#readAccount();
        }
        leadTo(byId("enter-standing"));
      });
    onAction("enter-seal", () => this.#seal());
    onAction("enter-release", () => session.release());
    onAction("enter-drop", () => session.dropChanges());
    onAction("enter-backup", () => downloadBackup(this.#account!));
    addEventListener("beforeunload", (event) => session.state?.phase === "sealing" && event.preventDefault());
    byId("enter-fields").addEventListener("input", () => say(this.#alert, ""));
    for (const name of ["focusin", "input"]) byId("enter-fields").addEventListener(name, () => this.#uncover());
  }

  async refresh(): Promise<void> {
    await this.#readAccount();
    await this.#session.refresh();
  }

  show(): void {
    const { state, trouble, notebook } = this.#session;
    const outage = trouble && `${sentence(trouble)} This page keeps trying.`;
    say(byId("entering-outage"), state ? "" : outage);
    if (!state) return;
    this.#isWanted ||= state.contact !== "stale" && (state.hasUnsealed || state.phase === "unconfirmed");
    if (!this.#isWanted) return;
    if (!this.#fields.length) this.#build(state);
    for (const field of this.#fields) field.show(state);
    if (this.#reasoning.value !== state.sheet.reasoning) this.#reasoning.value = state.sheet.reasoning;
    this.#reasoning.readOnly = state.changeBy === null;
    const sealedReasoning = state.counted?.reasoning ?? "";
    say(byId("enter-sealed-reasoning"), sealedReasoning);
    byId("enter-earlier-reasoning").hidden = !sealedReasoning || sealedReasoning === state.sheet.reasoning;
    const isAway = trouble && !isOnChain(state.reply) && !this.#alert.textContent;
    const warnings = [
      isAway && "The site is not answering. This page keeps trying.",
      !notebook.isSaved && "This browser's storage is full or blocked, so keep this page open until you have sealed.",
    ];
    say(byId("enter-warning"), warnings.filter(Boolean).join(" "));
    this.#showStanding(state);
    this.#showBar(state);
  }

  #build({ round }: State): void {
    this.#fields = round.questions.map(
      (_, index) =>
        new QuestionField(round, index, (change) => this.#session.answer(index, change), this.#uncounted[index]),
    );
    fill(byId("enter-questions"), ...this.#fields.map((field) => field.element));
    byId("enter-form").hidden = false;
    byId("entering-loading").hidden = true;
  }

  async #seal(): Promise<void> {
    this.#fields.find((field) => field.faultyBox)?.faultyBox?.focus();
    await this.#session.seal();
  }

  async #readAccount(): Promise<void> {
    const [before, account] = [JSON.stringify(this.#account), (this.#account = await currentAccount())];
    const signer = account?.key
      ? "the key in this browser"
      : "your wallet. It asks twice for each draft, and nothing costs gas";
    say(
      byId("enter-signer"),
      account
        ? `You sign as ${account.address}, with ${signer}.`
        : "A key is made for you in this browser when you first seal. You need no wallet, account or money.",
    );
    const buttons = byId("enter-signers");
    if (before !== JSON.stringify(account) || !buttons.childElementCount) {
      const afterwards = () => this.refresh().then(() => leadTo(byId("enter-notes")));
      fill(buttons, ...signerButtons(account, byId("enter-signer-alert"), afterwards));
    }
    this.show();
  }

  #showStanding(state: State): void {
    const { phase, changeBy, counted, hasUnsealed, isUndelivered, reply } = state;
    const isUntouched = phase === "unsealed" && !isUndelivered && !reply;
    // What was refused a moment ago has since gone through.
    if (phase === "draft" && byId("enter-form").dataset.phase === "unconfirmed") say(this.#alert, "");
    byId("enter-form").dataset.phase = phase;
    byId("enter-intro").hidden = !isUntouched;
    byId("enter-standing").hidden = isUntouched;
    byId("enter-notes").hidden = byId("enter-risks").hidden = changeBy === null;
    // Another key would make a second entry.
    byId("enter-signers").hidden = reply !== null && reply.status !== "failed";
    byId("enter-unsaved-key").hidden = this.#account?.isBackedUp ?? true;
    byId("enter-finishing").hidden = phase !== "draft";
    byId("enter-dropping").hidden = !(counted && hasUnsealed && ["changed", "late"].includes(phase));
    // A screen reader says it again whenever it is written.
    const standing = JSON.stringify([wordingOf(state), reply?.reason]);
    if (standing === this.#shownStanding) return;
    this.#shownStanding = standing;
    fill(byId("enter-badge"), badgeOf(state));
    fill(byId("enter-words"), ...paragraphsOf(state));
  }

  #showBar(state: State): void {
    const { round, sheet, phase, changeBy, now, reply, isPastDrafts } = state;
    const { brief, tone } = wordingOf(state);
    const isHeld = reply?.status === "held";
    const isSigning = phase === "sealing" && this.#account?.key === null;
    const readings = round.questions.map(({ kind }, index) => read(kind, sheet.answers[index]!));
    const wanted = readings.filter((_, index) => !this.#uncounted[index]);
    const answered = wanted.filter(({ points }) => points).length;
    const count = wanted.length ? `${answered} of ${wanted.length} answered` : "Nothing here counts";
    const progress = byId("enter-progress");
    const words = isSigning ? "Sign in your wallet…" : brief;
    if (progress.textContent !== words) fill(progress, make(`strong.${tone}`, {}, words));
    say(byId("enter-count"), changeBy === null ? "" : count);
    const left = (changeBy ?? now) - now;
    say(byId("enter-clock"), changeBy === null ? "" : `${countdown(left)} left to ${isHeld ? "change it" : "seal"}`);
    byId("enter-clock").classList.toggle("bad", left < HURRY_SECONDS && phase !== "draft");
    byId("enter-why").hidden = changeBy !== null || phase === "sealed";

    const button = byId("enter-seal");
    const again = phase === "elsewhere" ? "Replace that draft" : state.hasUnsealed ? "Seal the changes" : "Seal again";
    say(button, isPastDrafts ? "Seal for good" : isHeld ? again : "Seal as a draft");
    button.classList.toggle("primary", phase !== "draft");
    button.hidden = changeBy === null;
  }

  /** Scrolls the box that is being typed in out from under the bar. */
  #uncover(): void {
    const box = document.activeElement;
    if (!box?.matches(TYPED_IN)) return;
    const covered = box.getBoundingClientRect().bottom + 8 - this.#bar.getBoundingClientRect().top;
    if (covered > 0) scrollBy(0, covered);
  }
}
