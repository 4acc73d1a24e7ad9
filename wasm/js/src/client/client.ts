import { SpawngateError } from "../error.ts";
import { checkedOptions, isPastLimit, mistyped, pastLimit } from "../input.ts";
import type { Rules } from "../rules.ts";
import type { Spawngate } from "../spawngate.ts";
import type {
  Answer,
  BoundsAnswer,
  Code,
  DeleteAnswer,
  Explain,
  ListAnswer,
  Refusal,
  ResolveAnswer,
  RestoreAnswer,
  RestorePoint,
  RestorePointsAnswer,
  RoundAnswer,
  Scope,
  ServerInfo,
  StartAnswer,
  StartOptions,
  StopAnswer,
} from "../types.ts";
import { Deadline } from "./deadline.ts";
import { isTransient, Operator, type Persistence } from "./operator.ts";
import type { ClientOptions } from "./options.ts";
import { untilReady } from "./ready.ts";
import { newQueueId, type RoundOptions } from "./round.ts";
import { Snapshot } from "./snapshot.ts";
import type { Transport } from "./transport.ts";

const TIMEOUT_MS = 30_000;
const READY_TIMEOUT_MS = 300_000;
/** The operator may spend a minute on the bucket. */
const HISTORY_ATTEMPT_MS = 75_000;
const SNAPSHOT_MAX_AGE_MS = 30_000;
const UNDECIDED: Code[] = ["NO_LEADER", "CLUSTER_UNAVAILABLE", "BUCKET_UNAVAILABLE", "TOO_MANY_REQUESTS"];

export interface CallOptions extends Scope {
  /** How long this call may take with its retries. */
  timeoutMs?: number | undefined;
  /** Ends the call, which then rejects with the signal's reason. */
  signal?: AbortSignal | undefined;
}

interface DryRun {
  /** Whether the operator only decides, and changes nothing. */
  dryRun?: boolean | undefined;
}

/** The operator's HTTP API. A refusal is returned; a call throws only if it has no answer. */
export class Client {
  readonly #operator: Operator;
  readonly #snapshot: Snapshot;
  readonly #noObjects: Rules;
  readonly #options: ClientOptions;
  #isClosed = false;

  /** @internal */
  constructor(transport: Transport, spawngate: Spawngate, options: ClientOptions) {
    const { namespace, fullSnapshot: full = false, snapshotMaxAgeMs: maxAgeMs = SNAPSHOT_MAX_AGE_MS } = options;
    this.#operator = new Operator(transport);
    this.#snapshot = new Snapshot(this.#operator, spawngate, { namespace, full, maxAgeMs });
    this.#noObjects = spawngate.prepare([]);
    this.#options = { ...options };
  }

  /** Pre-checks a start on the snapshot. Without one that can be trusted, it asks for a dry run. */
  async check(group: string, key: string, options?: StartOptions, how?: CallOptions & Explain): Promise<StartAnswer> {
    const request = { group, key, options: checkedOptions(options), explain: how?.explain, dryRun: true };
    return this.#decide("start", request, how, (rules, scope) => rules.start(group, key, options, scope));
  }

  /** The sizes that a start would get, from the snapshot or else from the operator. */
  async resolve(group: string, options?: StartOptions, how?: CallOptions & Explain): Promise<ResolveAnswer> {
    const request = { group, options: checkedOptions(options), explain: how?.explain };
    return this.#decide("resolve", request, how, (rules, scope) => rules.resolve(group, options, scope));
  }

  /** The range of each option, from the snapshot or else from the operator. */
  async bounds(group: string, options?: StartOptions, how?: CallOptions): Promise<BoundsAnswer> {
    const request = { group, options: checkedOptions(options) };
    return this.#decide("bounds", request, how, (rules, scope) => rules.bounds(group, options, scope));
  }

  /**
   * Starts a key. Only what no state of the cluster could accept, such as a bad key, is refused here.
   * The snapshot may be stale, and a key that is running is accepted whatever its options, so the operator has the
   * last word on all else.
   */
  async start(
    group: string,
    key: string,
    options?: StartOptions,
    how?: CallOptions & Explain & DryRun,
  ): Promise<StartAnswer> {
    const deadline = this.#deadline(how);
    const scope = { namespace: this.#namespace(how) };
    const request = { group, key, options: checkedOptions(options), explain: how?.explain, dryRun: how?.dryRun };
    const expected = this.#snapshot.rules?.start(group, key, options, scope);
    if (expected?.ok === false && expected.reason !== "NOT_FOUND") {
      const regardless = this.#noObjects.start(group, key, options, scope);
      if (!regardless.ok && regardless.code === expected.code) return expected;
    }
    const answer: StartAnswer = await this.#post("start", request, how, deadline);
    if (expected?.ok === false && answer.ok && !answer.alreadyRunning) this.#snapshot.forget();
    return answer;
  }

  /** Stops a server, and keeps its world. */
  async stop(server: string, how?: CallOptions & DryRun): Promise<StopAnswer> {
    return this.#post("stop", { server, dryRun: how?.dryRun }, how, this.#deadline(how));
  }

  /** Stops a key, and deletes its world. A dry run tells whether there is one, also in the bucket. */
  async delete(group: string, key: string, how?: CallOptions & DryRun): Promise<DeleteAnswer> {
    return this.#post("delete", { group, key, dryRun: how?.dryRun }, how, this.#deadline(how));
  }

  /** Starts a round of a minigame. While there is no room, it waits in line until its deadline. */
  async startRound(game: string, players: readonly string[], how?: CallOptions & RoundOptions): Promise<RoundAnswer> {
    const queueId = how?.queueId ?? newQueueId();
    const onRetry = ({ position }: Refusal) => position !== undefined && how?.onPosition?.(position);
    const answer = await this.#post("round", { game, queueId, players }, how, this.#deadline(how), { onRetry });
    return { ...answer, queueId } as RoundAnswer;
  }

  /** The generations that a world in the bucket keeps, newest first, and whether a newer one may yet appear. */
  async restorePoints(group: string, key: string, how?: CallOptions): Promise<RestorePointsAnswer> {
    return this.#askOfHistory("restore-points", { group, key }, how);
  }

  /** The `points` of {@link restorePoints} alone. */
  async listRestorePoints(group: string, key: string, how?: CallOptions): Promise<Answer<{ points: RestorePoint[] }>> {
    const answer = await this.restorePoints(group, key, how);
    return answer.ok ? { ok: true, points: answer.points } : answer;
  }

  /** Puts a stopped world back to a generation. Until its server runs again, a repeat gives the same answer. */
  async restoreWorld(group: string, key: string, generation: number, how?: CallOptions): Promise<RestoreAnswer> {
    return this.#askOfHistory("restore", { group, key, generation }, how);
  }

  /** The servers, and with `worlds`, the worlds too. */
  async list(how?: CallOptions & { group?: string; worlds?: boolean }): Promise<ListAnswer> {
    const query = { namespace: this.#namespace(how), group: how?.group, worlds: how?.worlds };
    return this.#operator.ask({ path: "/v1/servers", query }, this.#deadline(how));
  }

  /** Waits until a server takes players, by default for 5 minutes. Throws if it ends, goes or takes longer. */
  async waitUntilReady(server: string, how?: CallOptions): Promise<ServerInfo> {
    if (typeof server !== "string" || server === "") throw mistyped("server", "a server's name", server);
    return untilReady(this.#operator, server, this.#namespace(how), this.#deadline(how, READY_TIMEOUT_MS));
  }

  /** Fetches the snapshot now, and says whether pre-checks can use it. */
  async refresh(): Promise<boolean> {
    this.#requireOpen();
    this.#snapshot.forget();
    await this.#snapshot.update();
    return this.#snapshot.rules !== undefined;
  }

  /** Frees the snapshot. Calls under way finish. A client that is left open does not keep the process alive. */
  close(): void {
    this.#isClosed = true;
    this.#snapshot.forget();
    this.#noObjects.close();
  }

  async #decide<Accepted>(
    op: string,
    request: object,
    how: (CallOptions & Explain) | undefined,
    locally: (rules: Rules, scope: Scope & Explain) => Answer<Accepted>,
  ): Promise<Answer<Accepted>> {
    const deadline = this.#deadline(how);
    const namespace = this.#namespace(how);
    // The snapshot is of the client's own namespace.
    if (namespace === this.#options.namespace) {
      if (!this.#snapshot.rules) {
        // Half of the time is left for asking the operator, which reports any failure.
        await deadline.attempt(deadline.remainingMs / 2, () => this.#snapshot.update()).catch(() => undefined);
      }
      how?.signal?.throwIfAborted();
      const { rules } = this.#snapshot;
      if (rules) return locally(rules, { namespace, explain: how?.explain });
    }
    return this.#post(op, request, how, deadline, { retry: isUndecided });
  }

  async #askOfHistory<Accepted>(op: string, request: object, how: CallOptions | undefined): Promise<Answer<Accepted>> {
    const deadline = this.#deadline(how, Math.max(this.#options.timeoutMs ?? 0, HISTORY_ATTEMPT_MS));
    return this.#post(op, request, how, deadline, { attemptMs: HISTORY_ATTEMPT_MS });
  }

  async #post<Accepted>(
    op: string,
    request: object,
    how: (CallOptions & DryRun) | undefined,
    deadline: Deadline,
    persistence: Persistence = { retry: how?.dryRun ? isUndecided : isTransient },
  ): Promise<Answer<Accepted>> {
    const body = JSON.stringify({ ...request, namespace: this.#namespace(how) });
    if (isPastLimit(body)) return JSON.parse(pastLimit());
    return this.#operator.ask({ path: `/v1/${op}`, body }, deadline, persistence);
  }

  #namespace(how: Scope | undefined): string | undefined {
    return how?.namespace ?? this.#options.namespace;
  }

  #deadline(how: CallOptions | undefined, defaultMs = this.#options.timeoutMs ?? TIMEOUT_MS): Deadline {
    this.#requireOpen();
    return new Deadline(how?.timeoutMs ?? defaultMs, how?.signal);
  }

  #requireOpen(): void {
    if (this.#isClosed) throw new SpawngateError("this client was closed; connect again");
  }
}

/** To a question, "the member is stopping" is the answer. Only the lack of any decision is worth another try. */
function isUndecided({ code }: Refusal): boolean {
  return UNDECIDED.includes(code);
}
