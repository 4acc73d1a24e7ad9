// What a round's start has beyond any other call.

export interface RoundOptions {
  /** What you know this round by. Sent again, it gets the same server. The default is a new one for each call. */
  queueId?: string | undefined;
  /** Hears the place in line, from 1, each time there is no room yet. If it throws, so does the call. */
  onPosition?: ((position: number) => void) | undefined;
}

/** Not `randomUUID`, which a page on plain HTTP does not have. */
export function newQueueId(): string {
  return Array.from(crypto.getRandomValues(new Uint8Array(16)), (byte) => byte.toString(16).padStart(2, "0")).join("");
}
