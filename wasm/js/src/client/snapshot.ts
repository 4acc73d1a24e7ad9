// The operator's objects, kept for pre-checks for as long as they can be trusted.

import type { Rules } from "../rules.ts";
import type { Spawngate } from "../spawngate.ts";
import { Deadline } from "./deadline.ts";
import type { Operator } from "./operator.ts";

const FETCH_MS = 5000;
/** After a failed fetch, the operator answers each pre-check itself for this long. */
const AFTER_FAILURE_MS = 5000;

export class Snapshot {
  readonly #fetch: () => Promise<Rules | undefined>;
  readonly #maxAgeMs: number;
  #rules: Rules | undefined;
  #expires = 0;
  #fetching: Promise<void> | undefined;
  /** Counts each {@link forget}, so that a fetch that began before one is not kept after it. */
  #epoch = 0;

  constructor(
    operator: Operator,
    spawngate: Spawngate,
    { namespace, full, maxAgeMs }: { namespace: string | undefined; full: boolean; maxAgeMs: number },
  ) {
    this.#maxAgeMs = maxAgeMs;
    this.#fetch = async () => {
      const call = { path: "/v1/snapshot", query: { namespace, full } };
      const answer = await new Deadline(FETCH_MS).attempt(FETCH_MS, (signal) =>
        operator.askOnce<{ rulesVersion: string; objects: object[] }>(call, signal),
      );
      if (!answer.ok) throw new Error(answer.message);
      return answer.rulesVersion === spawngate.rulesVersion ? spawngate.prepare(answer.objects) : undefined;
    };
  }

  /** The rules, if they are fresh and of the operator's version. They are valid until the next `await`. */
  get rules(): Rules | undefined {
    return performance.now() < this.#expires ? this.#rules : undefined;
  }

  /** Fetches a new one if it is time. Callers share one request. */
  async update(): Promise<void> {
    if (performance.now() < this.#expires) return;
    this.#fetching ??= this.#replace();
    await this.#fetching;
  }

  forget(): void {
    this.#epoch++;
    this.#fetching = undefined;
    this.#keep(undefined, 0);
  }

  async #replace(): Promise<void> {
    const epoch = this.#epoch;
    // A failure is not reported here: the call then goes to the operator, and reports its own.
    const fetched = await this.#fetch().then(
      (rules) => ({ rules, forMs: this.#maxAgeMs }),
      () => ({ rules: undefined, forMs: Math.min(AFTER_FAILURE_MS, this.#maxAgeMs) }),
    );
    if (epoch !== this.#epoch) return fetched.rules?.close();
    this.#fetching = undefined;
    this.#keep(fetched.rules, fetched.forMs);
  }

  #keep(rules: Rules | undefined, forMs: number): void {
    this.#rules?.close();
    this.#rules = rules;
    this.#expires = performance.now() + forMs;
  }
}
