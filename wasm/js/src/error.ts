import type { Refusal, ServerInfo } from "./types.ts";

/** Thrown where a call has no answer to give. A decision that says no is a value, and is never thrown. */
export class SpawngateError extends Error {
  override readonly name = "SpawngateError";
  /** The refusal behind it, if there is one. */
  readonly refusal: Refusal | undefined;
  /** The server that did not become Ready, as it was last seen. */
  readonly server: ServerInfo | undefined;

  constructor(message: string, details: { cause?: unknown; refusal?: Refusal; server?: ServerInfo } = {}) {
    super(message, "cause" in details ? { cause: details.cause } : undefined);
    this.refusal = details.refusal;
    this.server = details.server;
  }
}
