// "My forecasts", which fills in templates/mine.html. What the browser has shows first, and needs no relayer.
import type { Address } from "viem";
import { SealcastError } from "../src/errors.js";
import { type AgentRecord, Relayer } from "../src/relayer.js";
import {
  attempt,
  byId,
  fill,
  keepCalling,
  make,
  onPress,
  onSubmit,
  say,
  sentence,
  signed,
  theirs,
  toneOf,
} from "./dom.js";
import { EntryCard } from "./entry-card.js";
import { asMember } from "./membership.js";
import { signerButtons } from "./signers.js";
import { dashboardDocument, enteredRounds, savedEntries } from "./sources.js";
import { notedRounds } from "./storage.js";
import * as visitor from "./visitor.js";
import { messageOf } from "./wording.js";

const ROUNDS_AT_ONCE = 5;
const REFRESH_MS = 20_000;

/** Of the agent's row on the dashboard's board. */
interface BoardRow {
  rank: number | null;
  alpha: number | null;
  questions: number;
  qualified: boolean;
}

interface Standing {
  address: Address;
  rank: number;
  rank_score: number;
  points: number;
}

export async function showMine(site: visitor.Site): Promise<void> {
  const page = new Mine(site);
  keepCalling(() => attempt(byId("entering-alert"), () => page.refresh()), REFRESH_MS);
  await page.refresh();
}

class Mine {
  readonly #site: visitor.Site;
  readonly #alert = byId("mine-alert");
  #account?: visitor.Account;
  #cards = new Map<number, EntryCard>();
  #mostShown = ROUNDS_AT_ONCE;
  #shownKeys = "";
  #shownRecord = "";

  constructor(site: visitor.Site) {
    this.#site = site;
    const [pasted, picker] = [byId<HTMLInputElement>("mine-pasted"), byId<HTMLInputElement>("mine-file")];
    onPress(byId("mine-backup"), this.#alert, async () => {
      await visitor.downloadBackup(this.#account!);
      await this.#done("The backup is in your downloads.");
    });
    onSubmit(byId("mine-restoring"), this.#alert, async () => {
      say(byId("mine-done"), "");
      const { address } = await visitor.restoreKey(pasted.value);
      pasted.value = "";
      await this.#done(`Restored the key of ${address}. Forecasts that were sealed elsewhere show once they open.`);
    });
    picker.addEventListener("change", () => {
      const file = picker.files?.[0];
      picker.value = "";
      say(byId("mine-done"), "");
      if (file) void attempt(this.#alert, () => this.#restore(file));
    });
    onPress(byId("mine-older"), byId("entering-alert"), async () => {
      const first = this.#newestFirst()[this.#mostShown];
      this.#mostShown += ROUNDS_AT_ONCE;
      await this.#showRounds([]);
      first?.element.focus();
    });
    if (byId("mine-naming")) onSubmit(byId("mine-naming"), byId("mine-name-alert"), () => this.#register());
  }

  async refresh(): Promise<void> {
    const site = this.#site;
    const address = await this.#showKeys();
    const saved = (await savedEntries(site, address)).map((entry) => entry.round.id);
    // It may have a draft from another browser in the open round.
    const known = [...saved, ...(await notedRounds(site)), ...(address ? site.openRounds : [])];
    const elsewhere = async (owner: Address) => {
      const entered = await enteredRounds(site, owner);
      if (owner === this.#account?.address)
        await this.#showRounds(
          entered.filter((id) => !this.#cards.has(id)),
          true,
        );
    };
    const [trouble] = await Promise.all([
      address && this.#showRecord(address),
      this.#showRounds(known),
      address && elsewhere(address),
    ]);
    const cards = this.#newestFirst();
    const why = trouble ?? cards.find((card) => card.trouble)?.trouble;
    say(byId("entering-outage"), why && `${sentence(why)} This is what the browser last knew. The page keeps trying.`);
    byId("mine-empty").hidden = !!why || cards.some((card) => !card.element.hidden);
  }

  #newestFirst(): EntryCard[] {
    return [...this.#cards.values()].sort((a, b) => b.roundId - a.roundId);
  }

  /** Adds any of these rounds that are new, and brings the cards up to date: all, or only those. */
  async #showRounds(ids: number[], isOnlyThose = false): Promise<void> {
    const [list, address] = [byId("mine-rounds"), this.#account?.address ?? null];
    for (const id of ids) {
      if (!this.#cards.has(id)) this.#cards.set(id, new EntryCard(this.#site, id, address, () => this.refresh()));
    }
    const shown = this.#newestFirst().slice(0, this.#mostShown);
    // Moving a card would take the focus from it.
    if (shown.some((card, place) => list.children[place] !== card.element)) {
      fill(list, ...shown.map((card) => card.element));
    }
    byId("mine-older").hidden = shown.length === this.#cards.size;
    await Promise.all(shown.filter((card) => !isOnlyThose || ids.includes(card.roundId)).map((card) => card.refresh()));
  }

  async #showKeys(): Promise<Address | null> {
    const accounts = await visitor.allAccounts();
    const [account, ...others] = accounts;
    if (account?.address !== this.#account?.address) {
      [this.#cards, this.#shownRecord] = [new Map<number, EntryCard>(), ""];
      for (const id of ["mine-rounds", "mine-record"]) fill(byId(id));
      byId("mine-naming")?.toggleAttribute("hidden", true);
      say(byId("mine-title"), "My forecasts");
    }
    this.#account = account;
    byId("mine-page").hidden = false;
    byId("entering-loading").hidden = true;
    byId("mine-account").hidden = !account;
    byId("mine-own-key").hidden = !account?.key;
    byId("mine-unsaved-key").hidden = account?.isBackedUp ?? true;
    say(byId("mine-address"), account?.address);
    say(byId("mine-kind"), account?.key ? "the key in this browser" : "your wallet");
    say(byId("mine-secret"), account?.key);
    const switched = async () => {
      await this.#done(`You now sign as ${(await visitor.currentAccount())!.address}.`);
      byId("mine-done").focus();
    };
    const switches = others.map((other) => {
      const title = `Switch to ${other.key ? "key" : "wallet"} ${other.address.slice(0, 6)}…${other.address.slice(-4)}`;
      return onPress(make("button", { type: "button" }, title), this.#alert, () =>
        visitor.choose(other).then(switched),
      );
    });
    if (this.#shownKeys !== JSON.stringify(accounts)) {
      fill(byId("mine-others"), ...signerButtons(account, this.#alert, switched), ...switches);
    }
    this.#shownKeys = JSON.stringify(accounts);
    return account?.address ?? null;
  }

  /** Gives the reason if the relayer could not be heard. */
  async #showRecord(address: Address): Promise<string | null> {
    const site = this.#site;
    if (site.isSeason) return this.#showStanding(address);
    const asking = new Relayer(site.relayer).record(address, site.league).catch((error: Error) => error);
    const row = await dashboardDocument<BoardRow>(site.link("agentDocument", address));
    const record: AgentRecord | Error = await asking;
    // The relayer is the first to know of a new score.
    const alpha = (record instanceof Error ? row : record)?.alpha ?? null;
    const figures = JSON.stringify([alpha, row?.rank, row?.questions, row?.qualified]);
    if (address === this.#account?.address && alpha !== null && figures !== this.#shownRecord) {
      this.#shownRecord = figures;
      fill(byId("mine-record"), statsOf(site, address, alpha, row));
    }
    if (record instanceof Error) return messageOf(record);
    if (address !== this.#account?.address) return null;
    byId("mine-naming")?.toggleAttribute("hidden", record.name !== null);
    if (record.name) fill(byId("mine-title"), theirs(record.name), ": my forecasts");
    return null;
  }

  /** In a team's league. The cards say if the relayer is down. */
  async #showStanding(address: Address): Promise<null> {
    const found = await dashboardDocument<{ standings: Standing[] }>(this.#site.link("standings", address));
    const row = found?.standings.find((each) => each.address === address);
    if (row && address === this.#account?.address && JSON.stringify(row) !== this.#shownRecord) {
      this.#shownRecord = JSON.stringify(row);
      fill(byId("mine-record"), standingOf(row));
    }
    return null;
  }

  async #restore(file: File): Promise<void> {
    const { address, rounds } = await visitor.restoreBackup(file);
    // A card that is scored is not read again, and may now have its reasoning.
    this.#cards.clear();
    await this.#done(
      `Restored the key of ${address}, with its forecasts in ${rounds} round${rounds === 1 ? "" : "s"}.`,
    );
  }

  async #register(): Promise<void> {
    const [site, account] = [this.#site, this.#account!];
    const name = byId<HTMLInputElement>("mine-name").value.trim();
    const found = await dashboardDocument<{ agents: Address[] }>(site.link("name", name));
    if (name && !found) throw new SealcastError("the league could not say whether that name is free, so try again");
    if (found?.agents.some((holder) => holder !== account.address)) {
      throw new SealcastError("somebody in this league has that name, or one that looks like it: choose another");
    }
    const agent = visitor.agentOf(site, account);
    await asMember(site, agent, () => agent.register({ name, model: "human" }));
    await this.refresh();
    byId("mine-title").focus();
  }

  async #done(words: string): Promise<void> {
    say(byId("mine-done"), words);
    await this.refresh();
  }
}

function stat(title: string, value: string, note: Node | string, tone = ""): HTMLElement {
  return make("div", {}, make("dt", {}, title), make(`dd.${tone}`, {}, value), make("dd.note", {}, note));
}

function standingOf({ rank, rank_score: score, points }: Standing): HTMLElement {
  return make(
    "dl.stats",
    {},
    stat("Rank", String(rank), "in the standings"),
    stat("Score", signed(score, 2), `from ${signed(points, 1)} points`, toneOf(score)),
  );
}

function statsOf(site: visitor.Site, address: Address, alpha: number, row: BoardRow | null): HTMLElement {
  const page = make("a", { href: site.link("agent", address) }, "Your public page");
  return make(
    "dl.stats",
    {},
    !!row?.rank &&
      stat("Rank", String(row.rank), row.qualified ? "on the leaderboard" : "too few rounds to qualify yet"),
    stat("Alpha", signed(alpha), "mean gain for each probability; higher is better", toneOf(alpha)),
    row && stat("Questions scored", String(row.questions), page),
  );
}
