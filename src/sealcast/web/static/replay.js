// Steps along an equity curve. Each step comes with its text ready to show.
"use strict";

(() => {
  const replay = document.getElementById("replay");
  const steps = JSON.parse(document.getElementById("replay-steps").textContent);
  const [slider, earlier, later] = ["slider", "earlier", "later"].map((id) => document.getElementById(id));

  function element(tag, className, ...children) {
    const made = Object.assign(document.createElement(tag), { className });
    made.append(...children);
    return made;
  }

  function table({ title, headers, rows, words }) {
    const row = (tag, cells) => element("tr", "", ...cells.map((cell, column) => element(tag, column < words ? "" : "number", cell)));
    const grid = element("table", "", element("thead", "", row("th", headers)), element("tbody", "", ...rows.map((cells) => row("td", cells))));
    // On a phone, a table of many columns gives each row's first cell a line of its own.
    const scroll = Object.assign(element("div", `scroll tall${headers.length > 4 ? " stacked" : ""}`, grid), { tabIndex: 0, role: "region", ariaLabel: title });
    return element("section", "card", element("header", "", element("h3", "", title)), scroll);
  }

  const decisionBefore = (place) => steps.findLastIndex((step, index) => index < place && step.decided);
  const decisionAfter = (place) => steps.findIndex((step, index) => index > place && step.decided);

  function show(place) {
    const step = steps[place];
    if (!step) return;
    slider.value = place;
    slider.ariaValueText = step.title;
    earlier.ariaDisabled = decisionBefore(place) < 0;
    later.ariaDisabled = decisionAfter(place) < 0;
    document.getElementById("step-title").textContent = step.title;
    document.getElementById("step-summary").textContent = step.summary;
    Object.assign(document.getElementById("step-note"), { textContent: step.note, hidden: !step.note });
    const holdings = steps.findLast((each, index) => index <= place && each.holdings)?.holdings;
    const tables = holdings?.rows.length ? [...step.tables, holdings] : step.tables;
    document.getElementById("step-tables").replaceChildren(...tables.map(table));
    replay.dataset.cursor = step.x;
    dispatchEvent(new Event("cursormove"));
  }

  slider.addEventListener("input", () => show(slider.valueAsNumber));
  earlier.addEventListener("click", () => show(decisionBefore(slider.valueAsNumber)));
  later.addEventListener("click", () => show(decisionAfter(slider.valueAsNumber)));
  replay.addEventListener("pick", ({ detail }) => {
    const distance = (index) => Math.abs(steps[index].x - detail);
    show(steps.reduce((best, _, index) => (distance(index) < distance(best) ? index : best), 0));
  });
  show(Math.max(0, decisionBefore(steps.length)));
})();
