// Search in the static site, which has no server to ask.
"use strict";

(() => {
  const MAX_MATCHES = 50;
  const form = document.querySelector("form.search");
  const found = document.getElementById("found");
  const rows = [...document.querySelectorAll("tr[data-search]")];
  // Every item as [text to search, label, link]. Absent when they are all on this page.
  const index = window.sealcastIndex;
  const { noun } = form.dataset;

  function listItem([, label, href]) {
    const link = Object.assign(document.createElement("a"), { href, textContent: label });
    const item = document.createElement("li");
    item.append(link);
    return item;
  }

  // An agent's text ends with its address. The server's search has the same pattern for a shortened one.
  function matcher(words) {
    const [, start, end] = words.match(/^(0x[0-9a-f]*)(?:…|\.{2,})([0-9a-f]*)$/) ?? [];
    return start ? (text) => text.slice(-42).startsWith(start) && text.endsWith(end) : (text) => words.split(/\s+/).every((word) => text.includes(word));
  }

  function search() {
    const words = form.elements.q.value.trim().toLowerCase();
    const isMatch = matcher(words);
    for (const row of rows) row.hidden = !isMatch(row.dataset.search);
    const matches = index?.filter(([text]) => isMatch(text)) ?? rows.filter((row) => !row.hidden);
    found.hidden = !words;
    found.querySelector("p").textContent = `${matches.length || "No"} ${matches.length === 1 ? `${noun} matches` : `${noun}s match`}.`;
    if (index) found.querySelector("ul").replaceChildren(...matches.slice(0, MAX_MATCHES).map(listItem));
  }

  // The words are kept in the history, so that Back finds the search as it was left.
  form.addEventListener("input", () => {
    history.replaceState({ words: form.elements.q.value }, "");
    search();
  });
  form.addEventListener("submit", (event) => event.preventDefault());
  form.elements.q.value = history.state?.words ?? "";
  search();
})();
