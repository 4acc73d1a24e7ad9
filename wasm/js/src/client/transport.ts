// One HTTP exchange, whatever the platform.

import { SpawngateError } from "../error.ts";
import type { ClientOptions } from "./options.ts";

export interface Reply {
  status: number;
  body: AsyncIterable<string>;
}

export interface Transport {
  /** The token as it is now. */
  token(): Promise<string | undefined>;
  /** A POST if there is a body, else a GET. It throws a `SpawngateError` only where trying again cannot help. */
  send(path: string, headers: Record<string, string>, body: string | undefined, signal: AbortSignal): Promise<Reply>;
}

export async function tokenOf(token: ClientOptions["token"]): Promise<string | undefined> {
  return typeof token === "function" ? token() : token;
}

export function headersFor(token: string | undefined, hasBody: boolean): Record<string, string> {
  const trimmed = token?.trim();
  if (trimmed && !/^[!-~]+$/.test(trimmed)) throw new SpawngateError("the token has a space or a character past ASCII");
  return {
    ...(trimmed && { authorization: `Bearer ${trimmed}` }),
    ...(hasBody && { "content-type": "application/json" }),
  };
}

export async function text(reply: Reply): Promise<string> {
  let whole = "";
  for await (const chunk of reply.body) whole += chunk;
  return whole;
}

/** The complete lines of a body. One that a lost connection cut short is left out. */
export async function* lines(reply: Reply): AsyncGenerator<string> {
  let rest = "";
  for await (const chunk of reply.body) {
    const parts = chunk.split("\n");
    parts[0] = rest + parts[0];
    rest = parts.pop() ?? "";
    yield* parts.filter((line) => line.trim() !== "");
  }
}
