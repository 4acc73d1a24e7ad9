// Requests to the operator, with their retries.

import { SpawngateError } from "../error.ts";
import type { Answer, Refusal } from "../types.ts";
import type { Deadline } from "./deadline.ts";
import { headersFor, type Reply, type Transport, text } from "./transport.ts";

/** A connection to a replica that is gone can stay silent, so an attempt does not get the whole deadline. */
const ATTEMPT_MS = 10_000;

export interface Call {
  path: string;
  query?: Record<string, string | boolean | undefined>;
  body?: string;
}

export interface Persistence {
  /** Whether a refusal is worth another try. */
  retry?: (refusal: Refusal) => boolean;
  /** How long one attempt may take. */
  attemptMs?: number;
  /** Hears each refusal that is worth another try. */
  onRetry?: (refusal: Refusal) => void;
}

export function isTransient(refusal: Refusal): boolean {
  return refusal.reason === "UNAVAILABLE" || refusal.reason === "RATE_LIMITED";
}

export class Operator {
  readonly #transport: Transport;

  constructor(transport: Transport) {
    this.#transport = transport;
  }

  /** Asks until there is an answer that `retry` lets stand. At the deadline, the last answer does, or it throws. */
  async ask<Accepted>(call: Call, deadline: Deadline, persistence: Persistence = {}): Promise<Answer<Accepted>> {
    const { retry = isTransient, attemptMs = ATTEMPT_MS, onRetry } = persistence;
    let refusal: Refusal | undefined;
    let cause: unknown;
    do {
      try {
        const answer = await deadline.attempt(attemptMs, (signal) => this.askOnce<Accepted>(call, signal));
        if (answer.ok || !retry(answer)) return answer;
        refusal = answer;
      } catch (error) {
        if (error instanceof SpawngateError) throw error;
        cause = error;
        continue;
      }
      onRetry?.(refusal);
    } while (await deadline.backOff());
    if (refusal) return refusal;
    throw new SpawngateError(`the operator did not answer ${call.path} in time: ${cause}`, { cause });
  }

  async askOnce<Accepted>(call: Call, signal: AbortSignal): Promise<Answer<Accepted>> {
    return answerIn(await this.open(call, signal));
  }

  /** Sends a call, and once more if its token was refused and has been renewed since. */
  async open({ path, query = {}, body }: Call, signal: AbortSignal): Promise<Reply> {
    const given = Object.entries(query).flatMap(([name, value]) => (value ? [[name, String(value)]] : []));
    const target = given.length > 0 ? `${path}?${new URLSearchParams(given)}` : path;
    const send = (token?: string) => this.#transport.send(target, headersFor(token, body !== undefined), body, signal);
    const token = await this.#transport.token();
    const reply = await send(token);
    const renewed = reply.status === 401 ? await this.#transport.token() : token;
    if (renewed === token) return reply;
    await text(reply);
    return send(renewed);
  }
}

/** What is no answer came from something in between. That may pass if it is a gateway's error. */
export async function answerIn<Accepted>(reply: Reply): Promise<Answer<Accepted>> {
  const answer = parsed(await text(reply));
  if (typeof answer?.ok === "boolean") return answer as Answer<Accepted>;
  const message = `status ${reply.status} came without an answer of Spawngate's`;
  if (reply.status >= 500 || reply.status === 429) throw new Error(message);
  throw new SpawngateError(`${message}; is the URL the operator's?`);
}

function parsed(json: string): { ok?: unknown } | undefined {
  try {
    return JSON.parse(json);
  } catch {
    return undefined;
  }
}
