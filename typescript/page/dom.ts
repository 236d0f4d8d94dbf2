// Building blocks of the pages. Other people's text only ever goes in as text nodes.
import { SealcastError } from "../src/errors.js";
import { messageOf } from "./wording.js";

export type Child = Node | string | false | null | undefined;
type Attributes = Record<string, string | number | boolean>;

/** `name` may end in classes, as in "p.soft.small". */
export function make<K extends keyof HTMLElementTagNameMap>(
  name: K | `${K}.${string}`,
  attributes: Attributes = {},
  ...children: Child[]
): HTMLElementTagNameMap[K] {
  const [tag, ...classes] = name.split(".");
  const element = document.createElement(tag as K);
  element.classList.add(...classes.filter(Boolean));
  for (const [key, value] of Object.entries(attributes)) {
    if (value !== false) element.setAttribute(key, value === true ? "" : String(value));
  }
  fill(element, ...children);
  return element;
}

export function fill(element: Element, ...children: Child[]): void {
  element.replaceChildren(...children.filter((child) => !!child).map((child) => child as Node | string));
}

export function byId<T extends HTMLElement = HTMLElement>(id: string): T {
  return document.getElementById(id) as T;
}

/** Keeps other people's text from turning its neighbours around. */
export function theirs(text: string): HTMLElement {
  return make("bdi", {}, text);
}

/** Writes only a change, so that a screen reader does not say it again and a selection stays. */
export function say(element: Element, text: string | null | undefined): void {
  if (element.textContent !== (text ?? "")) element.textContent = text ?? "";
}

/** Runs one action at a time from a button, and says in `alert` why it failed. */
export function onPress(button: HTMLElement, alert: HTMLElement, action: () => Promise<void>): HTMLElement {
  button.addEventListener("click", () => runFrom(button, alert, action));
  return button;
}

/** The same for a form, whose boxes then take Enter too. */
export function onSubmit(form: HTMLElement, alert: HTMLElement, action: () => Promise<void>): void {
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    runFrom(form.querySelector("button")!, alert, action);
  });
}

function runFrom(button: HTMLElement, alert: HTMLElement, action: () => Promise<void>): void {
  if (button.getAttribute("aria-disabled") === "true") return;
  button.setAttribute("aria-disabled", "true");
  void attempt(alert, action).then(() => button.removeAttribute("aria-disabled"));
}

/** At intervals while the page is in view, and as soon as it is back in view or on line. */
export function keepCalling(act: () => unknown, intervalMs: number): void {
  const call = () => void (document.hidden || act());
  setInterval(call, intervalMs);
  document.addEventListener("visibilitychange", call);
  addEventListener("online", call);
}

export async function attempt(alert: HTMLElement, action: () => Promise<void>): Promise<void> {
  alert.textContent = "";
  try {
    await action();
  } catch (error) {
    if (!(error instanceof SealcastError)) console.error(error);
    alert.textContent = sentence(
      error instanceof SealcastError ? messageOf(error) : `something went wrong: ${String(error)}`,
    );
  }
}

export function sentence(text: string): string {
  return text.replace(/^./, (first) => first.toUpperCase()).replace(/[^.?]$/, "$&.");
}

export function percent(probability: number): string {
  return `${Number((100 * probability).toFixed(2))}%`;
}

export function signed(value: number, places = 4): string {
  return `${value > 0 ? "+" : value < 0 ? "−" : ""}${Math.abs(value).toFixed(places)}`;
}

export function toneOf(value: number | null): string {
  return !value ? "" : value > 0 ? "good" : "bad";
}

export function countdown(seconds: number): string {
  const [days, hours, minutes] = [seconds / 86_400, (seconds / 3600) % 24, (seconds / 60) % 60].map(Math.floor);
  if (days) return `${days}d ${hours}h`;
  return hours ? `${hours}h ${minutes}m` : `${minutes}m ${Math.floor(seconds % 60)}s`;
}

/** A calendar day, from YYYY-MM-DD. It is the same day in every time zone. */
export function day(date: string): string {
  return new Date(date).toLocaleDateString("en-GB", { dateStyle: "long", timeZone: "UTC" });
}

const MOMENT = new Intl.DateTimeFormat("en-GB", {
  day: "numeric",
  month: "short",
  hour: "2-digit",
  minute: "2-digit",
  timeZoneName: "short",
});

/** In the visitor's own time zone. */
export function moment(time: number): string {
  return MOMENT.format(1000 * time);
}
