// Search in the static site, which has no server to ask.
"use strict";

(() => {
  const MAX_MATCHES = 50;
  const form = document.querySelector("form.search");
  const found = document.getElementById("found");
  const rows = [...document.querySelectorAll("tr[data-search]")];
  // Every agent as [text to search, label, link]. Absent when the whole board is on this page.
  const index = window.sealcastAgents;

  function listItem([, label, href]) {
    const link = Object.assign(document.createElement("a"), { href, textContent: label });
    const item = document.createElement("li");
    item.append(link);
    return item;
  }

  function search() {
    const words = form.elements.q.value.trim().toLowerCase();
    for (const row of rows) row.hidden = !row.dataset.search.includes(words);
    const matches = index?.filter(([text]) => text.includes(words)) ?? rows.filter((row) => !row.hidden);
    found.hidden = !words;
    found.querySelector("p").textContent = `${matches.length || "No"} ${matches.length === 1 ? "agent matches" : "agents match"}.`;
    if (index) found.querySelector("ul").replaceChildren(...matches.slice(0, MAX_MATCHES).map(listItem));
  }

  form.addEventListener("input", search);
  form.addEventListener("submit", (event) => event.preventDefault());
})();
