// The time that a call has, and the pauses between its attempts.

const FIRST_PAUSE_MS = 100;
/** A round that does not ask for 30 seconds loses its place in line. */
const LONGEST_PAUSE_MS = 2000;
/** A timer that is set for longer fires at once. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;

export class Deadline {
  readonly #end: number;
  readonly #signal: AbortSignal | undefined;
  #pauseMs = FIRST_PAUSE_MS;

  constructor(timeoutMs: number, signal?: AbortSignal) {
    if (typeof timeoutMs !== "number" || !(timeoutMs > 0)) {
      throw new RangeError(`timeoutMs must be a number above 0, not ${timeoutMs}`);
    }
    this.#end = performance.now() + timeoutMs;
    this.#signal = signal;
  }

  get remainingMs(): number {
    return Math.min(Math.max(this.#end - performance.now(), 0), LONGEST_TIMER_MS);
  }

  /** Runs one attempt, and aborts it after `limitMs`. `allow` sets a new limit, counted from then. */
  async attempt<Result>(
    limitMs: number,
    run: (signal: AbortSignal, allow: (limitMs: number) => void) => Promise<Result>,
  ): Promise<Result> {
    this.#signal?.throwIfAborted();
    const attempt = new AbortController();
    const cancel = () => attempt.abort(this.#signal?.reason);
    let timer: ReturnType<typeof setTimeout> | undefined;
    const allow = (ms: number) => {
      clearTimeout(timer);
      timer = setTimeout(() => attempt.abort(new Error("it timed out")), Math.min(ms, this.remainingMs));
    };
    allow(limitMs);
    this.#signal?.addEventListener("abort", cancel);
    try {
      return await Promise.race([run(attempt.signal, allow), rejection(attempt.signal)]);
    } finally {
      clearTimeout(timer);
      this.#signal?.removeEventListener("abort", cancel);
      // This ends a stream that was left open.
      attempt.abort();
    }
  }

  /** Pauses, longer each time, and says whether there is time for another attempt. */
  async backOff(): Promise<boolean> {
    this.#signal?.throwIfAborted();
    // Jitter, so that the callers of a failed leader do not all come back at once.
    const pauseMs = this.#pauseMs * (0.5 + Math.random() / 2);
    this.#pauseMs = Math.min(this.#pauseMs * 2, LONGEST_PAUSE_MS);
    if (pauseMs >= this.remainingMs) return false;
    await this.attempt(pauseMs, rejection).catch(() => this.#signal?.throwIfAborted());
    return true;
  }
}

function rejection(signal: AbortSignal): Promise<never> {
  return new Promise((_, reject) => signal.addEventListener("abort", () => reject(signal.reason)));
}
