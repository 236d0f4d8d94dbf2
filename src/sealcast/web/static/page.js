// What every page needs: the theme, copy buttons, countdowns, and word of changes on a live league.
// Other people's text only ever goes in through textContent.
"use strict";

(() => {
  const root = document.documentElement;
  const all = (selector) => [...document.querySelectorAll(selector)];
  root.classList.add("scripted");

  // This runs before the first paint. Browsers may refuse storage, to files on disk for instance.
  try {
    if (localStorage.sealcastTheme) root.dataset.theme = localStorage.sealcastTheme;
  } catch {}

  function switchTheme() {
    const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
    root.dataset.theme = (root.dataset.theme ?? system) === "dark" ? "light" : "dark";
    try {
      localStorage.sealcastTheme = root.dataset.theme;
    } catch {}
    dispatchEvent(new Event("themechange"));
  }

  async function copy(button) {
    const text = button.parentElement.querySelector("code");
    try {
      await navigator.clipboard.writeText(text.textContent);
      button.textContent = "Copied";
    } catch {
      getSelection().selectAllChildren(text);
      button.textContent = "Selected";
    }
    setTimeout(() => (button.textContent = "Copy"), 1500);
  }

  function writeBadgeMarkdown(box) {
    if (!box || location.protocol === "file:") return;
    const [image, page] = [document.querySelector(".agent-badge").src, new URL(box.dataset.page, location)];
    box.querySelector("code").textContent = `[![Sealcast record](${image})](${page})`;
    box.hidden = false;
  }

  function duration(seconds) {
    const [days, hours, minutes] = [seconds / 86400, (seconds / 3600) % 24, (seconds / 60) % 60].map(Math.floor);
    if (days) return `${days}d ${hours}h ${minutes}m`;
    return `${hours ? `${hours}h ` : ""}${minutes}m ${Math.floor(seconds % 60)}s`;
  }

  // Deadlines go by the chain's clock, which need not be the visitor's.
  let clock = null;
  const setClock = (time) => (clock = { time, at: performance.now() });

  function countDown() {
    const now = clock.time + (performance.now() - clock.at) / 1000;
    for (const element of all("[data-until]")) {
      element.textContent = duration(Math.max(0, element.dataset.until - now));
    }
    for (const element of all("[data-shown-before]")) element.hidden = now >= element.dataset.shownBefore;
    for (const element of all("[data-shown-from]")) element.hidden = now < element.dataset.shownFrom;
  }

  let verdict = null;

  function showState(status, changed) {
    // With no answer from the dashboard, nothing vouches for the page any longer. A failure stands.
    if (status) verdict = status.verdict ?? "unchecked";
    else if ((verdict ??= document.body.dataset.loadedVerdict) !== "failed") verdict = "unchecked";
    const isUp = status !== null && status.state !== "stale";
    for (const badge of all("[data-verdict]")) badge.hidden = badge.dataset.verdict !== verdict;
    const shown = {
      "server-down": status === null,
      "node-down": status?.state === "stale",
      failed: verdict === "failed",
      "not-verified": verdict === "unchecked" && isUp,
      news: changed && isUp && status.verdict !== "failed",
    };
    for (const [id, isShown] of Object.entries(shown)) document.getElementById(id)?.toggleAttribute("hidden", !isShown);
  }

  // Prices move all the time, so these parts are replaced in place. Trusted Types allows no other parser.
  function renewLiveParts() {
    const request = Object.assign(new XMLHttpRequest(), { responseType: "document", timeout: 20_000 });
    request.open("GET", location.href);
    request.addEventListener("load", () => {
      const [parts, fresh] = [all("[data-live]"), request.response?.querySelectorAll("[data-live]")];
      const isInUse = !getSelection().isCollapsed || document.querySelector("[data-live] :focus-visible");
      if (isInUse || fresh?.length !== parts.length) return;
      parts.forEach((part, index) => part.isEqualNode(fresh[index]) || part.replaceWith(fresh[index]));
    });
    request.send();
  }

  async function watch() {
    const { status: url, version, reloads, loadedVerdict } = document.body.dataset;
    if (!document.hidden) {
      const status = await fetch(url, { signal: AbortSignal.timeout(20_000) })
        .then((reply) => (reply.ok ? reply.json() : null))
        .catch(() => null);
      const changed = status !== null && status.version !== version;
      const isDue = { soon: true, "on-change": changed, "on-verdict": status?.verdict !== loadedVerdict };
      if (status && isDue[reloads]) return location.reload();
      const hasLiveParts = all("[data-live]").length > 0;
      if (status && hasLiveParts) renewLiveParts();
      showState(status, changed && !hasLiveParts);
      if (clock && status?.time && status.time !== clock.time) setClock(status.time);
    }
    setTimeout(watch, reloads && reloads !== "on-verdict" ? 700 : 4000);
  }

  addEventListener("DOMContentLoaded", () => {
    document.getElementById("theme").addEventListener("click", switchTheme);
    document.getElementById("reload")?.addEventListener("click", () => location.reload());
    for (const button of all(".command button")) button.addEventListener("click", () => copy(button));
    writeBadgeMarkdown(document.getElementById("badge-markdown"));
    for (const chosen of all(".choices [aria-current]")) chosen.parentElement.scrollTop = chosen.offsetTop - 40;
    if (document.body.dataset.time) {
      setClock(Number(document.body.dataset.time));
      setInterval(countDown, 1000);
    }
    if (document.body.dataset.status) setTimeout(watch, 700);
  });
})();
