// The one state of a visitor's forecast in a round. Everything that the pages say of it follows from here.
import { type SavedEntry, isLater } from "../src/entries.js";
import type { EntryReply, EntryState } from "../src/relayer.js";
import type { Round } from "../src/rounds.js";
import type { Notes } from "./notebook.js";
import { type Sheet, type Version, isBlank, says, sheetOf, versionOf } from "./sheet.js";

export interface Facts {
  /** The round and the visitor's entry, as the relayer last gave them. */
  round: Round;
  reply: EntryReply | null;
  /** How far that can be relied on: it is recent, it is being asked for again, or the relayer does not answer. */
  contact: "fresh" | "stale" | "lost";
  /** The versions that this browser has, oldest first. */
  saved: SavedEntry[];
  notes: Notes;
  /** Where a visitor starts who has typed and sealed nothing in this round. */
  carried: Sheet | null;
  isSending: boolean;
  /** By the chain's clock. */
  now: number;
}

export type Phase =
  | "unsealed" // nothing counts yet
  | "sealing"
  | "draft" // the relayer holds what is on the screen
  | "changed" // it holds something else
  | "elsewhere" // it holds a draft that this browser cannot read
  | "checking"
  | "unconfirmed" // something was sent, and the relayer cannot say what became of it
  | "leaving" // what is on the screen is final, but not yet on chain
  | "sealed" // it is on chain
  | "late" // something else is final
  | "final-elsewhere" // an entry that this browser cannot read is final
  | "forfeited"
  | "missed" // the round closed, and nothing counts
  | "void";

export interface State extends Pick<Facts, "round" | "reply" | "contact" | "now"> {
  phase: Phase;
  /** What is on the screen. */
  sheet: Sheet;
  /** What the relayer or the chain was last known to have, if this browser can read it. */
  counted: Version | null;
  /** The screen has something that `counted` has not. */
  hasUnsealed: boolean;
  /** The last version that was sealed here did not take effect. */
  isUndelivered: boolean;
  /** The last moment for a change. Null once it has passed. */
  changeBy: number | null;
  /** Sealing now would put it on chain at once. */
  isPastDrafts: boolean;
}

// A relayer holds no draft in a round's last five minutes, and takes nothing in its last ten seconds.
const DRAFT_MARGIN = 300;
const ENTRY_MARGIN = 10;
// It sends earlier when it holds many, and the page may be a little behind.
const DRAFT_LEEWAY = 30;
const ON_CHAIN: EntryState[] = ["committed", "revealed", "scored", "forfeited", "void"];

export function isOnChain(reply: EntryReply | null): boolean {
  return reply !== null && ON_CHAIN.includes(reply.status);
}

export function stateOf(facts: Facts): State {
  const { round, reply, saved, contact, now } = facts;
  const live = reply?.status === "failed" ? null : reply;
  const own = saved.find((entry) => entry.commit.commitment === live?.commitment);
  const counted = own ? versionOf(own) : openedVersion(live);
  const changeBy = lastMoment(facts, live);
  const sheet = sheetToShow(facts, own, counted, changeBy !== null && !live);
  const isSame = counted !== null && says(round.questions, sheet, counted);
  const newest = saved.at(-1);
  const isUndelivered = newest !== undefined && (!live || (own !== undefined && isLater(newest, own)));

  function phase(): Phase {
    if (round.state === "void" || live?.status === "void") return "void";
    if (live?.status === "forfeited") return "forfeited";
    const final = !counted ? "final-elsewhere" : !isSame ? "late" : null;
    if (isOnChain(live)) return final ?? "sealed";
    if (facts.isSending) return "sealing";
    if (contact !== "fresh" && (live || newest)) return contact === "lost" ? "unconfirmed" : "checking";
    if (!live) return changeBy === null ? "missed" : "unsealed";
    if (changeBy === null) return final ?? "leaving";
    // A later version that seems not to have arrived may still do so.
    return !counted ? "elsewhere" : isSame && !isUndelivered ? "draft" : "changed";
  }

  return {
    ...{ round, reply, contact, now, sheet, counted, isUndelivered, changeBy },
    phase: phase(),
    hasUnsealed: counted ? !isSame : !isBlank(sheet),
    isPastDrafts: !live && now >= round.commitDeadline - DRAFT_MARGIN - DRAFT_LEEWAY,
  };
}

export function openedVersion(reply: EntryReply | null): Version | null {
  return reply?.probabilities
    ? { probabilities: reply.probabilities, answered: reply.answered, reasoning: null }
    : null;
}

function lastMoment({ round, saved, contact, now }: Facts, live: EntryReply | null): number | null {
  if (round.state !== "open" || (live && live.status !== "held")) return null;
  // A receipt may be all that was heard before the relayer went away.
  const promised = contact === "fresh" ? undefined : saved.at(-1)?.receipts.at(-1)?.sendAt;
  const moment = live?.sendAt ?? promised ?? round.commitDeadline - ENTRY_MARGIN;
  return now < moment ? moment : null;
}

/** What was typed, unless it was sealed and a later version has since taken its place. */
function sheetToShow(facts: Facts, own: SavedEntry | undefined, counted: Version | null, canCarry: boolean): Sheet {
  const { round, saved, notes, carried } = facts;
  if (notes.sheet) {
    const sealedAs = saved.find((entry) => entry.commit.commitment === notes.sealedAs);
    return sealedAs && own && isLater(own, sealedAs) ? sheetOf(round.questions, versionOf(own)) : notes.sheet;
  }
  const newest = saved.at(-1);
  const version = newest && (!own || isLater(newest, own)) ? versionOf(newest) : counted;
  if (version) return sheetOf(round.questions, version);
  return (canCarry && carried) || { answers: round.questions.map(() => null), reasoning: "" };
}
