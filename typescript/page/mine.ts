// "My forecasts", which fills in templates/mine.html.
import type { Agent, EntryStatus } from "../src/agent.js";
import type { AgentRecord } from "../src/relayer.js";
import type { Question } from "../src/questions.js";
import type { Round } from "../src/rounds.js";
import { attempt, byId, fill, make, onPress, percent, sentence, signed, theirs, toneOf } from "./dom.js";
import { asMember } from "./membership.js";
import { legName } from "./question.js";
import { badgeOf, canChange, standingOf } from "./standing.js";
import * as visitor from "./visitor.js";

const ROUNDS_AT_ONCE = 5;

export async function showMine(site: visitor.Site): Promise<void> {
  const alert = byId("mine-alert");
  const current = async () => (await visitor.allAccounts())[0]!;
  const refresh = () => attempt(byId("entering-alert"), () => show(site));
  const onAction = (id: string, act: () => Promise<unknown>, saysWhy = alert) =>
    onPress(byId(id), saysWhy, () => act().then(refresh));

  onAction("mine-backup", async () => visitor.downloadBackup(await current()));
  onAction("mine-wallet", visitor.chooseWallet);
  onAction("mine-restore", async () => {
    const box = byId<HTMLInputElement>("mine-pasted");
    await visitor.restoreKey(box.value);
    box.value = "";
  });
  const register = async () => {
    const agent = visitor.agentOf(site, await current());
    const name = byId<HTMLInputElement>("mine-name").value.trim();
    await asMember(site, agent, () => agent.register({ name, model: "human" }));
  };
  if (byId("mine-register")) onAction("mine-register", register, byId("mine-name-alert"));
  const picker = byId<HTMLInputElement>("mine-file");
  picker.addEventListener("change", () => {
    const file = picker.files?.[0];
    picker.value = "";
    if (file) void attempt(alert, () => visitor.restoreBackup(file)).then(refresh);
  });
  await show(site);
}

async function show(site: visitor.Site): Promise<void> {
  const [account, ...others] = await visitor.allAccounts();
  showKeys(site, account, others);
  byId("mine-page").hidden = false;
  byId("mine-empty").hidden = account !== undefined;
  if (!account) return;
  const agent = visitor.agentOf(site, account);
  for (const id of ["mine-rounds", "mine-record"]) fill(byId(id));
  const ids = await roundsOf(site, agent);
  byId("mine-empty").hidden = ids.length > 0;
  await showRounds(site, agent, ids);
  showRecord(site, agent, await agent.record());
}

function showKeys(site: visitor.Site, account: visitor.Account | undefined, others: visitor.Account[]): void {
  byId("mine-account").hidden = !account;
  byId("mine-own-key").hidden = !account?.key;
  byId("mine-unsaved-key").hidden = account?.isBackedUp ?? true;
  byId("mine-wallet").hidden = !visitor.injectedWallet();
  byId("mine-address").textContent = account?.address ?? "";
  byId("mine-kind").textContent = account?.key ? "the key in this browser" : "your wallet";
  byId("mine-secret").textContent = account?.key ?? "";
  const switches = others.map((other) => {
    const title = `Switch to ${other.key ? "key" : "wallet"} ${other.address.slice(0, 6)}…${other.address.slice(-4)}`;
    return onPress(make("button", { type: "button" }, title), byId("entering-alert"), () =>
      visitor.choose(other).then(() => show(site)),
    );
  });
  fill(byId("mine-others"), ...switches);
}

function showRecord(site: visitor.Site, agent: Agent, record: AgentRecord): void {
  byId("mine-naming")?.toggleAttribute("hidden", record.name !== null);
  fill(byId("mine-title"), record.name ? theirs(record.name) : "", record.name ? ": my forecasts" : "My forecasts");
  if (record.alpha === null) return;
  const stat = (title: string, value: string, note: Node | string, tone = "") =>
    make("div", {}, make("dt", {}, title), make(`dd.${tone}`, {}, value), make("dd.note", {}, note));
  const page = make("a", { href: site.link("agent", agent.address) }, "Your public page");
  const stats = [
    stat("Alpha", signed(record.alpha), "your mean gain; higher is better", toneOf(record.alpha)),
    stat("Markets scored", String(record.predictions), page),
  ];
  fill(byId("mine-record"), make("dl.stats", {}, ...stats));
}

/** Newest first. A key that came from elsewhere has entries that are not saved here. */
async function roundsOf(site: visitor.Site, agent: Agent): Promise<number[]> {
  const onChain = await fetch(site.link("entries", agent.address))
    .then((reply) => reply.json() as Promise<{ entries?: { round: number }[] }>)
    .catch(() => null);
  const open = await agent.rounds().catch(() => []);
  const statuses = await Promise.all(open.map((round) => agent.status(round.id)));
  const ids = [
    ...(await agent.saved()).flatMap(({ round }) => (round.leagueId === site.league ? [round.id] : [])),
    ...(onChain?.entries ?? []).map((entry) => entry.round),
    ...statuses.flatMap(({ status, roundId }) => (status === "not-entered" ? [] : [roundId])),
  ];
  return [...new Set(ids)].sort((a, b) => b - a);
}

async function showRounds(site: visitor.Site, agent: Agent, ids: number[]): Promise<void> {
  const list = byId("mine-rounds");
  const cards = await Promise.all(ids.slice(0, ROUNDS_AT_ONCE).map((id) => entryCard(site, agent, id)));
  list.querySelector(":scope > button")?.remove();
  list.append(...cards);
  if (ids.length <= ROUNDS_AT_ONCE) return;
  const more = make("button", { type: "button" }, "Show older rounds");
  list.append(onPress(more, byId("entering-alert"), () => showRounds(site, agent, ids.slice(ROUNDS_AT_ONCE))));
}

async function entryCard(site: visitor.Site, agent: Agent, id: number): Promise<HTMLElement> {
  const card = make("section.card.entry", { "aria-label": `Round ${id}` });
  async function refresh(): Promise<void> {
    const [round, status] = await Promise.all([agent.round(id), agent.status(id)]);
    const heading = make("h2", {}, make("a", { href: site.link("round", id) }, `Round ${id}`));
    const { alpha, reasoning } = status;
    const verdict = alpha !== null && verdictOf(site, status.status, alpha);
    const publicPage = round.state === "pending" ? "See how it is doing so far" : "See its public record";
    const words = make(
      "div.body.stack",
      {},
      make("div.row.apart", {}, heading, badgeOf(round, status)),
      verdict && make("p", {}, verdict, make(`strong.${toneOf(alpha)}`, { "data-field": "alpha" }, signed(alpha)), "."),
      canChange(round, status) &&
        make("div", {}, make("a.button.primary", { href: site.link("round", id) }, "Change my forecast")),
      // Opening a forfeited entry changes the totals too.
      ...standingOf(site, agent, round, status, async () => {
        await refresh();
        showRecord(site, agent, await agent.record());
      }),
      status.txHash && make("p.small", {}, make("a", { href: site.link("entry", id, agent.address) }, publicPage)),
    );
    const reasons =
      reasoning &&
      make(
        "div.body.stack",
        {},
        make("h3", {}, "Your reasoning"),
        make("p.prose", { dir: "auto", tabindex: 0 }, reasoning),
      );
    fill(card, words, status.probabilities && forecastTable(site, round, status), reasons);
  }
  await refresh();
  return card;
}

function verdictOf({ theBaseline }: visitor.Site, status: EntryStatus["status"], alpha: number): string {
  if (status === "forfeited") return "As a forfeit it counts as ";
  return `On average you ${alpha > 0 ? "did better than" : alpha < 0 ? "did worse than" : "matched"} ${theBaseline}: `;
}

function forecastTable(site: visitor.Site, round: Round, status: EntryStatus): HTMLElement {
  const columns = ["You", ...(status.results ? [site.baseline, "Happened", "Gain"] : [])];
  const head = make(
    "tr",
    {},
    make("th", { scope: "col" }, "Chance of"),
    ...columns.map((title) => make("th.number", { scope: "col" }, title)),
  );
  const groups = round.questions.map((question) => {
    const title = make(
      "th",
      { scope: "rowgroup", colspan: columns.length + 1 },
      theirs(question.title),
      isSkipped(status, question) && notAnswered(),
    );
    return make(
      "tbody",
      {},
      make("tr", {}, title),
      ...question.legs.map((_, leg) => legRow(round, status, question, leg)),
    );
  });
  const table = make("table.forecasts", {}, make("thead", {}, head), ...groups);
  return make("div.scroll", { tabindex: 0, role: "region", "aria-label": "Your forecasts" }, table);
}

function isSkipped({ answered }: EntryStatus, question: Question): boolean {
  return question.legs.every((index) => answered?.[index] === false);
}

function notAnswered(): HTMLElement {
  return make("span.under", {}, "not answered");
}

function legRow(round: Round, status: EntryStatus, question: Question, leg: number): HTMLElement {
  const index = question.legs[leg]!;
  const result = status.results?.[index];
  const isFilledIn = status.answered?.[index] === false;
  // A forfeit's losses have nothing to do with the forecast that stands beside them.
  const gain = status.status === "forfeited" ? null : (result?.alpha ?? null);
  const results = result && [
    make("td.number", {}, result.baseline === null ? "–" : percent(result.baseline)),
    make("td.number.outcome", {}, sentence(result.outcome).slice(0, -1)),
    make(`td.number.strong.${toneOf(gain)}`, { "data-field": "gain" }, gain === null ? "–" : signed(gain)),
  ];
  return make(
    "tr",
    {},
    make(
      "th",
      { scope: "row" },
      theirs(legName(round, question, leg)),
      isFilledIn && !isSkipped(status, question) && notAnswered(),
    ),
    make(
      `td.number.${isFilledIn ? "soft" : "strong"}`,
      { "data-field": "forecast" },
      percent(status.probabilities![index]!),
    ),
    ...(results ?? []),
  );
}
