// Search in the static site, which has no server to ask. It only hides and shows rows, so their figures are
// those of the served pages. The rules come from web/search.py.
"use strict";

(() => {
  const MAX_SHOWN = 200;
  const asked = new URLSearchParams(location.search);
  const form = document.querySelector("form.search");

  function carry(query) {
    for (const link of document.querySelectorAll(".choices a, tbody a.name, a[data-keeps-search]")) {
      const url = new URL(link.href);
      if (query) url.searchParams.set("q", query);
      else url.searchParams.delete("q");
      link.href = url;
    }
  }

  // An agent's page has no search, and shows its row of the board that the visitor came from.
  if (!form) {
    for (const part of document.querySelectorAll("[data-window]")) {
      const { window, category } = part.dataset;
      part.hidden = window !== (asked.get("window") ?? "all") || category !== (asked.get("category") ?? "");
      if (!part.hidden) document.querySelector(".eyebrow a").href = part.querySelector("a").href;
    }
    return carry(asked.get("q"));
  }

  const rules = JSON.parse(form.dataset.rules);
  const [box, found] = [form.elements.q, document.getElementById("found")];
  const rows = [...document.querySelectorAll("[data-search]")];

  function searchable(text) {
    const plain = text.replaceAll("\xb4", "").normalize("NFKD").toUpperCase().toLowerCase();
    return [...plain].map((letter) => rules.folds[letter] ?? letter).join("").trim().split(/\s+/).join(" ");
  }

  function matcher(query) {
    const [, start, end] = query.toLowerCase().match(rules.address) ?? [];
    if (start) return (text) => text.slice(-42).startsWith(start) && text.endsWith(end);
    const terms = (query.match(new RegExp(rules.term, "g")) ?? []).map(searchable);
    return (text) => terms.every((term) => text.includes(term));
  }

  function search() {
    const query = box.value.trim();
    const isMatch = matcher(query);
    let matches = 0;
    for (const row of rows) {
      // A row with no text, such as a divider, belongs to the whole list.
      row.hidden = row.dataset.search ? !isMatch(row.dataset.search) || ++matches > MAX_SHOWN : query !== "";
    }
    const { noun } = form.dataset;
    const count = query && `${matches.toLocaleString("en")} ${matches === 1 ? `${noun} matches` : `${noun}s match`}. `;
    found.textContent = `${count}${matches > MAX_SHOWN ? `These are the first ${MAX_SHOWN}.` : ""}`;
    carry(query);
  }

  box.value = history.state?.words ?? asked.get("q") ?? "";
  // A list of several pages is searched on one more, which has all of its rows.
  if ("elsewhere" in form.dataset) {
    if (box.value) location.replace(`${form.action.split("#")[0]}${location.search}${location.hash}`);
    return;
  }
  // The words are kept in the history, so that Back finds the search as it was left.
  form.addEventListener("input", () => {
    history.replaceState({ words: box.value }, "");
    search();
  });
  form.addEventListener("submit", (event) => event.preventDefault());
  search();
})();
