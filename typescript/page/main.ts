// The dashboard's script for entering rounds. `npm run build` makes web/static/enter.js of it.
import { getAddress } from "viem";
import { attempt, byId } from "./dom.js";
import { showDoor } from "./door.js";
import { type Uncounted, showForm } from "./form.js";
import { renewSessions } from "./membership.js";
import { showMine } from "./mine.js";
import type { Site } from "./visitor.js";

const data = (name: string) => byId("entering").dataset[name] ?? "";
const site: Site = {
  relayer: new URL(data("relayer"), location.href).href,
  chainId: Number(data("chainId")),
  arena: getAddress(data("arena")),
  league: Number(data("league")),
  beacon: data("beacon"),
  firstRound: data("firstRound"),
  time: Number(document.body.dataset.time),
  openRounds: data("openRounds").split(" ").filter(Boolean).map(Number),
  theBaseline: data("theBaseline"),
  isSeason: !!data("standingsLink"),
  memberKeys: data("memberKeys")
    .split(" ")
    .filter(Boolean)
    .map((key) => getAddress(key)),
  link: (page, ...keys) => data(`${page}Link`).replace(/KEY/g, () => encodeURIComponent(keys.shift()!)),
};

renewSessions();
void attempt(byId("entering-alert"), async () => {
  if (data("page") === "door") await showDoor(site);
  if (data("page") === "round") {
    const uncounted = JSON.parse(data("uncounted")) as Uncounted;
    await showForm(site, Number(data("round")), data("roundHash"), data("roundState") === "open", uncounted);
  }
  if (data("page") === "mine") await showMine(site);
}).then(() => (byId("entering-loading").hidden = true));
