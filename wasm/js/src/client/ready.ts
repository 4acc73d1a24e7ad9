// Follows one server until it is Ready and has an address.

import type { WatchEvent } from "../../generated/answers.ts";
import { SpawngateError } from "../error.ts";
import type { Phase, ServerInfo } from "../types.ts";
import type { Deadline } from "./deadline.ts";
import { answerIn, isTransient, type Operator } from "./operator.ts";
import { lines } from "./transport.ts";

/** Two missed heartbeats. */
const SILENCE_MS = 25_000;
/** Right after a start, a watch can still show no server, or the ended run that the start replaces. */
const SETTLE_MS = 3000;
/** Any other is waited out: a Retiring server can be called back, and a newer operator may have more phases. */
const ENDED: Phase[] = ["Draining", "Terminating", "Finished", "Failed"];

export async function untilReady(
  operator: Operator,
  name: string,
  namespace: string | undefined,
  deadline: Deadline,
): Promise<ServerInfo> {
  let server: ServerInfo | undefined;
  let downSince: number | undefined;
  let cause: unknown;
  const settleMs = () => (downSince === undefined ? SILENCE_MS : downSince + SETTLE_MS - performance.now());

  const follow = async (signal: AbortSignal, allow: (limitMs: number) => void) => {
    downSince = undefined;
    const reply = await operator.open({ path: "/v1/watch", query: { server: name, namespace } }, signal);
    if (reply.status !== 200) {
      const refusal = await answerIn(reply);
      if (refusal.ok) throw new Error(`status ${reply.status}`);
      throw isTransient(refusal) ? new Error(refusal.message) : new SpawngateError(refusal.message, { refusal });
    }
    for await (const line of lines(reply)) {
      server = after(JSON.parse(line), name, server);
      if (server?.phase === "Ready" && server.address !== undefined) return server;
      const isComing = server !== undefined && !ENDED.includes(server.phase);
      downSince = isComing ? undefined : (downSince ?? performance.now());
      allow(settleMs());
    }
    throw new Error("the watch ended");
  };

  do {
    try {
      return await deadline.attempt(SILENCE_MS, follow);
    } catch (error) {
      if (error instanceof SpawngateError) throw error;
      cause = error;
    }
    // A timer can fire a little early.
    if (settleMs() < 10) throw new SpawngateError(`${name} will not be Ready: ${state(server)}`, { server });
  } while (await deadline.backOff());
  throw new SpawngateError(`${name} was not Ready in time: ${server ? state(server) : cause}`, { server, cause });
}

function after(event: WatchEvent, name: string, known: ServerInfo | undefined): ServerInfo | undefined {
  switch (event.type) {
    case "SYNC":
      return event.servers.find((server) => server.name === name);
    case "CHANGED":
      return event.server.name === name ? event.server : known;
    case "REMOVED":
      return event.server.uid === known?.uid ? undefined : known;
    default:
      return known;
  }
}

function state(server: ServerInfo | undefined): string {
  if (server?.phase === "Ready") return "it has no address until a round takes it";
  return server ? `it is ${server.phase} (${server.reason}: ${server.message})` : "there is no such server";
}
