// A visitor has never heard of a relayer, so the pages call it the site.
import { RelayerError } from "../src/errors.js";

/** For the words of the client and of the relayer, which are written for programmers. */
export function forVisitors(text: string): string {
  return text.replace(/\b(the|this) relayer\b/g, "$1 site");
}

/** Other errors may quote a question, which must stay as it was written. */
export function messageOf(error: Error): string {
  return error instanceof RelayerError ? forVisitors(error.message) : error.message;
}
