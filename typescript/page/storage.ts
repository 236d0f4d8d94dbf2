// Where a browser keeps what is typed, and what it last heard of each round.
import { Shelf } from "../src/browser-store.js";
import { Notebook, parseNotes } from "./notebook.js";
import type { Heard } from "./session.js";
import { answerOf } from "./sheet.js";
import { type Site, leagueKey, requestPersistence } from "./visitor.js";

// localStorage takes a write at once, and tells other tabs, but reaches the disk seconds later. IndexedDB is the
// other way about. So notes go to both, and survive both a closed tab and a killed browser.
const copies = new Shelf<string>("sealcast-notes");
export const heard = new Shelf<{ version: 1; heard: Heard }>("sealcast-heard");

/** The start of the names of one round's records, or of all rounds'. */
export function roundKey(site: Site, roundId?: number): string {
  return `${leagueKey(site)}${site.firstRound}/${roundId === undefined ? "" : `${roundId}/`}`;
}

/** `onOthersWrite` is called when another tab has written in it. */
export async function openNotebook(site: Site, roundId: number, onOthersWrite: () => void): Promise<Notebook> {
  const name = `sealcast-notes/${roundKey(site, roundId)}`;
  const [copy = null] = await copies.all(name);
  const notebook = new Notebook({
    read: () => localStorage.getItem(name),
    write(text) {
      requestPersistence();
      copies.put(name, text).catch(console.warn);
      localStorage.setItem(name, text);
    },
  });
  if (parseNotes(copy).edition > notebook.notes.edition) notebook.change(parseNotes(copy));
  addEventListener("storage", ({ key }) => key === name && onOthersWrite());
  return notebook;
}

/** The rounds in which something was typed. */
export async function notedRounds(site: Site): Promise<number[]> {
  const start = `sealcast-notes/${roundKey(site)}`;
  const names = [...(await copies.names(start)), ...Object.keys(localStorage)];
  return names.filter((name) => name.startsWith(start)).map((name) => parseInt(name.slice(start.length)));
}

/** Version 0.2.0 kept unsealed answers with the tab, which may have stayed open across an upgrade. */
export function takeOverTabsAnswers(notebook: Notebook, roundHash: string): void {
  const text = sessionStorage.getItem(roundHash);
  if (text === null || notebook.notes.sheet) return;
  const { answers, reasoning } = JSON.parse(text) as { answers: (number[] | null)[]; reasoning: string };
  notebook.change({ sheet: { answers: answers.map((points) => points && answerOf(points)), reasoning } });
}
