// Puts a state into words. "Sealed" and green are only for a screen that shows what will count.
import { type Child, make, moment, sentence } from "./dom.js";
import type { State } from "./state.js";
import { forVisitors } from "./wording.js";

export interface Wording {
  title: string;
  tone: "good" | "info" | "warn" | "bad" | "plain";
  /** For the bar that stays in view. */
  brief: string;
  meaning: string;
}

const KEPT = "What you typed is kept here for you to read, but it does not count.";

export function wordingOf(state: State): Wording {
  const { round, reply, changeBy, hasUnsealed, isUndelivered } = state;
  const words = (title: string, tone: Wording["tone"], brief: string, ...meaning: (string | false)[]) => ({
    ...{ title, tone, brief },
    meaning: meaning.filter(Boolean).join(" "),
  });
  const [deadline, until] = [moment(round.commitDeadline), moment(changeBy ?? 0)];
  const isOver = state.now >= round.commitDeadline;
  switch (state.phase) {
    case "unsealed":
      return words(
        "Not sealed",
        "warn",
        "Not sealed yet",
        isUndelivered
          ? "Your last try did not go through, so nothing counts yet."
          : "Nothing counts until you seal it.",
      );
    case "sealing":
      return words("Sending", "info", "Sending… keep this page open", "Keep this page open until it is done.");
    case "draft":
      return words(
        "Sealed as a draft",
        "good",
        "All sealed",
        `You can change it until ${until}. The site then puts it on the record, and it counts from then.`,
      );
    case "changed":
      return words(
        "Changes not sealed",
        "warn",
        hasUnsealed ? "Changes not sealed" : "Seal it again to be sure",
        isUndelivered && "Your last change did not reach the site.",
        `Your earlier draft is the one that will count, unless you seal again before ${until}.`,
      );
    case "elsewhere":
      return words(
        "Draft from elsewhere",
        "warn",
        "A draft from elsewhere counts",
        "The draft that will count was sealed in another browser or program, so this one can't show it.",
        `To see it, restore a backup from there in My forecasts. To replace it, seal here before ${until}.`,
      );
    case "checking":
      return words("Checking", "plain", "Checking…", "Asking the site where your forecast stands.");
    case "unconfirmed":
      return words(
        "Not confirmed",
        "bad",
        isOver ? "It may not have been entered" : "Not confirmed",
        isOver
          ? `Entries closed at ${deadline}, and your forecast was not seen on the record. If the site was down until then, it was lost.`
          : `Your forecast has not been seen on the record. It is lost if the site is down until ${deadline}.`,
        hasUnsealed && state.counted !== null && "Your latest changes may not be part of it.",
      );
    case "leaving":
      return words(
        "On its way",
        isOver ? "warn" : "info",
        "On its way to the record",
        `It can no longer be changed, and is not on the record yet. It counts if it gets there by ${deadline}.`,
      );
    case "sealed": {
      const scoring = `has its full score after ${moment(round.end)}.`;
      if (reply!.status === "scored") return words("Scored", "good", "Scored");
      if (reply!.status === "revealed") return words("Opened", "good", "Opened", `It is public now, and ${scoring}`);
      return words(
        "Sealed",
        "good",
        "Sealed for good",
        `It is on the record and final. It opens by itself, and ${scoring}`,
      );
    }
    case "late":
      return words(
        "Too late to change",
        "bad",
        "Too late: your changes do not count",
        "Your earlier forecast became final before these changes were sealed, so it is the one that stands.",
        KEPT,
      );
    case "final-elsewhere":
      return words(
        "Entered elsewhere",
        "warn",
        "An entry from elsewhere is final",
        "Your final entry was sealed in another browser or program, so this one can't show it until it opens.",
        hasUnsealed && KEPT,
      );
    case "forfeited":
      return words(
        "Forfeited",
        "bad",
        "Forfeited",
        "Nobody opened it in time, so it has the worst score. Opening it gives it its true score.",
      );
    case "missed":
      return words(
        "Not entered",
        "bad",
        "Too late: the round has closed",
        isUndelivered ? "The round closed before your forecast reached the record." : "This round has closed.",
        hasUnsealed && KEPT,
      );
    case "void":
      return words("Void", "plain", "Void", "The operator posted no baseline, so this round counts for nobody.");
  }
}

export function badgeOf(state: State): HTMLElement {
  const { title, tone } = wordingOf(state);
  return make(`span.badge.large.${tone}`, {}, title);
}

export function paragraphsOf(state: State): Child[] {
  const [{ meaning }, reason] = [wordingOf(state), state.reply?.reason];
  return [
    meaning && make("p", {}, meaning),
    reason && make("p.warn", {}, `The site says: ${sentence(forVisitors(reason))}`),
  ];
}
