// The door of a members-only league, which fills in templates/door.html: invitations, and signing in.
import { RelayerError, SealcastError } from "../src/errors.js";
import { Relayer } from "../src/relayer.js";
import type { Invitation, Session } from "../src/sessions.js";
import { attempt, byId, fill, make, onPress, sentence } from "./dom.js";
import { keepInvitation, keptInvitation } from "./membership.js";
import * as visitor from "./visitor.js";
import { allWallets } from "./wallets.js";
import { forVisitors } from "./wording.js";

type Checked = { code: string; invitation: Invitation } | { why: string };

const VIEWS = ["invited", "bot", "replacement", "organiser", "in", "closed"] as const;
const OFTEN: Record<number, string> = { 3600: "Every hour", 86_400: "Every day", 604_800: "Every week" };

export async function showDoor(site: visitor.Site): Promise<void> {
  const door = new Door(site);
  addEventListener("hashchange", () => void attempt(byId("entering-alert"), () => door.arrive()));
  await door.arrive();
}

class Door {
  readonly #site: visitor.Site;
  readonly #relayer: Relayer;
  #code = "";
  /** Why the league last refused this browser, if it had been a member's. */
  #refusal = "";

  constructor(site: visitor.Site) {
    [this.#site, this.#relayer] = [site, new Relayer(site.relayer)];
    const alert = byId("entering-alert");
    const restoring = (restore: () => Promise<unknown>) => () => restore().then(() => this.#afterRestoring());
    onSubmit("door-join", () => this.#join(byId<HTMLInputElement>("door-name").value));
    onSubmit("door-organise", () => this.#join(byId<HTMLInputElement>("door-organiser-name").value, "organise"));
    onPress(byId("door-move"), alert, () => visitor.makeKey().then(() => this.#join("")));
    onPress(
      byId("door-restore"),
      alert,
      restoring(() => visitor.restoreKey(byId<HTMLInputElement>("door-pasted").value)),
    );
    const picker = byId<HTMLInputElement>("door-file");
    picker.addEventListener("change", () => {
      const file = picker.files?.[0];
      picker.value = "";
      if (file)
        void attempt(
          alert,
          restoring(() => visitor.restoreBackup(file)),
        );
    });
  }

  async arrive(): Promise<void> {
    const given = new URLSearchParams(location.hash.slice(1));
    const [session, offered] = await Promise.all([this.#findSession(), this.#check(given.get("invitation"))]);
    fillIn({ "own-name": session?.name ?? "", "comma-own-name": session?.name ? `, ${session.name}` : "" });
    if (session && !offered && !this.#isJoinPage) return this.#go(location.href);
    if (offered && "invitation" in offered) return this.#offer(offered, session, given.has("bot"));
    if (session) {
      byId<HTMLAnchorElement>("door-onward").href = this.#page(session.organiser ? "organise" : "");
      if (offered) byId("entering-alert").textContent = sentence(offered.why.replace(/\. Ask .*/, ""));
      return show("in");
    }
    const kept = await this.#check(await keptInvitation(this.#site));
    if (kept && "invitation" in kept) {
      if (offered) byId("entering-alert").textContent = "That link does not work, but your earlier one still does.";
      return this.#offer(kept, session, false);
    }
    if (offered) byId("door-closed-title").textContent = "This link does not work";
    const why = offered?.why ?? this.#refusal;
    if (why) byId("door-why").textContent = sentence(why);
    const wallets = allWallets().map((wallet) =>
      onPress(make("button", { type: "button" }, `Sign in with ${wallet.name}`), byId("entering-alert"), () =>
        visitor.chooseWallet(wallet).then(() => this.#afterRestoring()),
      ),
    );
    fill(byId("door-wallets"), ...wallets);
    show("closed");
  }

  async #offer(
    { code, invitation }: { code: string; invitation: Invitation },
    session: Session | undefined,
    wantsBot: boolean,
  ): Promise<void> {
    const { purpose, name, league } = invitation;
    this.#code = code;
    fillIn({ league, "comma-name": name && `, ${name}`, often: OFTEN[invitation.every] ?? "In every round" });
    document.title = `${league} · Sealcast`;
    const fragment = `#invitation=${encodeURIComponent(code)}`;
    for (const id of ["door-to-bot", "door-to-new-bot"]) byId<HTMLAnchorElement>(id).href = `${fragment}&bot`;
    if (purpose !== "organiser" && (wantsBot || invitation.isBot)) {
      const naming = purpose === "member" ? ` --bot${name ? "" : " --name 'My bot'"}` : "";
      const link = (this.#page("join") + fragment).replaceAll("'", "%27");
      byId("door-init").textContent = `sealcast agent init '${link}'${naming}`;
      return show("bot");
    }
    if (purpose === "replacement") {
      byId("door-displaces").hidden = !session;
      return show("replacement");
    }
    if (purpose === "organiser" ? session?.organiser : session?.member) return show("in");
    if (purpose === "member") await keepInvitation(this.#site, code);
    byId<HTMLInputElement>(purpose === "member" ? "door-name" : "door-organiser-name").value ||=
      name || (session?.name ?? "");
    byId("door-private").hidden = !invitation.private;
    byId("door-public").hidden = invitation.private;
    show(purpose === "member" ? "invited" : "organiser");
  }

  async #join(name: string, page?: string): Promise<void> {
    let account = await visitor.ensureAccount();
    try {
      await this.#relayer.join(account.address, this.#code, name);
    } catch (error) {
      if (!(error instanceof RelayerError && error.detail.includes("was replaced"))) throw plainly(error);
      account = await visitor.makeKey();
      await this.#relayer.join(account.address, this.#code, name);
    }
    if (!page) await keepInvitation(this.#site, "");
    await this.#relayer.signIn(visitor.signerOf(account));
    const [round] = page ? [] : await this.#relayer.rounds("open", this.#site.league).catch(() => []);
    await this.#go(this.#page(page ?? (round ? `rounds/${round.id}` : "")));
  }

  /** Tries each key that is here. A wallet is never asked unbidden. */
  async #findSession(): Promise<Session | undefined> {
    const accounts = await visitor.allAccounts();
    for (const account of accounts[0]?.key === null ? [] : accounts.filter(({ key }) => key)) {
      try {
        const session = await this.#relayer.signIn(visitor.signerOf(account));
        if (account !== accounts[0]) await visitor.choose(account);
        return session;
      } catch (error) {
        if (!(error instanceof RelayerError && error.code === "not-allowed")) throw plainly(error);
        if (!error.detail.includes(account.address)) this.#refusal ||= forVisitors(error.detail);
      }
    }
    return undefined;
  }

  async #afterRestoring(): Promise<void> {
    const signer = visitor.signerOf((await visitor.currentAccount())!);
    await this.#relayer.signIn(signer).catch((error: unknown) => Promise.reject(plainly(error)));
    await this.#go(this.#isJoinPage ? this.#page("") : location.href);
  }

  async #check(code: string | null | undefined): Promise<Checked | undefined> {
    if (!code) return undefined;
    try {
      return { code, invitation: await this.#relayer.invitation(code.slice(0, 300)) };
    } catch (error) {
      if (error instanceof RelayerError && error.code === "not-allowed") return { why: forVisitors(error.detail) };
      throw plainly(error);
    }
  }

  /** Without its cookie, the browser would come back here for ever. */
  async #go(address: string): Promise<void> {
    if (!(await fetch(this.#page("v1/sessions/own"))).ok)
      throw new SealcastError("this browser refuses the league's cookie, which keeps you signed in: allow it");
    const [page, fragment] = address.split("#");
    if (fragment && page === location.href.split("#")[0]) location.reload();
    else location.replace(address);
  }

  #page(path: string): string {
    return new URL(path, this.#site.relayer).href;
  }

  get #isJoinPage(): boolean {
    return location.origin + location.pathname === this.#page("join");
  }
}

function show(view: (typeof VIEWS)[number]): void {
  for (const each of VIEWS) byId(`door-${each}`).hidden = each !== view;
  byId("door-backup").hidden = view !== "closed" && view !== "invited";
}

function fillIn(texts: Record<string, string>): void {
  for (const element of document.querySelectorAll<HTMLElement>("[data-fill]"))
    element.textContent = texts[element.dataset.fill!] ?? element.textContent;
}

function onSubmit(id: string, action: () => Promise<void>): void {
  let isBusy = false;
  byId(id).addEventListener("submit", (event) => {
    event.preventDefault();
    if (isBusy) return;
    isBusy = true;
    void attempt(byId(`${id}-alert`), action).then(() => (isBusy = false));
  });
}

/** A refusal needs no preamble at the door. */
function plainly(error: unknown): Error {
  if (!(error instanceof RelayerError)) return error as Error;
  return new SealcastError(forVisitors(error.detail) || "the site cannot be reached just now: try again in a moment");
}
