// Says where an entry stands, and offers what can still be done about it.
import type { Agent, EntryStatus } from "../src/agent.js";
import { type Round, isOpen } from "../src/rounds.js";
import { type Child, make, moment, onPress, sentence } from "./dom.js";
import { asMember } from "./membership.js";
import type { Site } from "./visitor.js";

type Wording = [title: string, tone: string, meaning: string];

export function canChange(round: Round, { status }: Pick<EntryStatus, "status">): boolean {
  return isOpen(round) && ["not-entered", "unsent", "held", "failed"].includes(status);
}

function wordingOf(round: Round, { status, sendAt }: EntryStatus): Wording {
  const onItsWay: Wording = ["On its way", "info", "It is final, and the relayer is putting it on chain."];
  const wordings: Partial<Record<EntryStatus["status"], Wording>> = {
    held: [
      "Draft",
      "info",
      `It is sealed, and you need not come back. You can change it until ${moment(sendAt ?? 0)}, when it goes on chain.`,
    ],
    queued: onItsWay,
    sent: onItsWay,
    committed: [
      "Sealed",
      "good",
      `It is on chain and final. It opens by itself, and is scored after ${moment(round.end)}.`,
    ],
    revealed: ["Opened", "info", `It is public now, and is scored after ${moment(round.end)}.`],
    scored: ["Scored", "good", ""],
    forfeited: [
      "Forfeited",
      "bad",
      "Nobody opened it in time, so it has the worst score. Opening it gives it its true score.",
    ],
    void: ["Void", "plain", "The operator posted no baseline, so this round counts for nobody."],
    failed: ["Not entered", "bad", "The relayer did not get it on chain."],
    unsent: ["Not sent", "bad", "It is saved in this browser, but the relayer does not have it, so it does not count."],
  };
  return wordings[status] ?? [status, "plain", ""];
}

export function badgeOf(round: Round, status: EntryStatus): HTMLElement {
  const [title, tone] = wordingOf(round, status);
  return make(`span.badge.large.${tone}`, {}, title);
}

/** `refresh` is called once an action has changed the entry, or has failed to. */
export function standingOf(
  site: Site,
  agent: Agent,
  round: Round,
  status: EntryStatus,
  refresh: () => Promise<void>,
): Child[] {
  const meaning = wordingOf(round, status)[2];
  const alert = make("p.bad", { role: "alert" });
  const button = (title: string, act: () => Promise<unknown>) =>
    onPress(make("button", { type: "button" }, title), alert, () => asMember(site, agent, act).then(refresh));
  const isOwn = status.reasoning !== null;
  const isUnsent = canChange(round, status) && isOwn && (status.status !== "held" || status.isEarlierDraft);
  return [
    meaning && make("p", {}, meaning),
    status.reason && make("p.warn", {}, sentence(status.reason)),
    status.isEarlierDraft && make("p.warn", {}, "This is an earlier draft: your last change did not replace it."),
    !status.probabilities &&
      make("p.soft", {}, "It was sealed somewhere else, so this browser can't show it until it opens."),
    isUnsent &&
      make(
        "div",
        {},
        button(status.isEarlierDraft ? "Send the last change again" : "Send it again", () => agent.resend(round.id)),
      ),
    status.status === "forfeited" &&
      isOwn &&
      make(
        "div",
        {},
        button("Open it now", () => agent.reveal(round.id)),
      ),
    status.status === "held" &&
      isOwn &&
      !isUnsent &&
      make(
        "details",
        {},
        make("summary", {}, "Make it final now"),
        make(
          "p.soft.small",
          {},
          "This puts your sealed draft on chain at once, where the relayer can no longer lose it. You can't change it afterwards.",
        ),
        button("Yes, make it final", () => agent.release(round.id)),
      ),
    alert,
  ];
}
