/** Every failure that the client expects. Its message is written for the person who caused it. */
export class SealcastError extends Error {
  override name = "SealcastError";
}

/** The relayer refused, could not be reached, or made no sense. Unless it refused, the request may have taken effect. */
export class RelayerError extends SealcastError {
  override name = "RelayerError";

  /** `code` is the relayer's own, such as "too-late", or else "unreachable" or "broken-reply". */
  constructor(
    readonly code: string,
    message: string,
    readonly status = 0,
    /** The relayer's own words, if it refused. */
    readonly detail = "",
  ) {
    super(message);
  }
}
