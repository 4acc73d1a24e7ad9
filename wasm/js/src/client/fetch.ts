import { SpawngateError } from "../error.ts";
import type { ClientOptions } from "./options.ts";
import { type Transport, tokenOf } from "./transport.ts";

/** The URL may be a path on the page's own origin, whose server adds the token. */
export function fetchTransport({ url, token, tokenFile, caFile }: ClientOptions): Transport {
  if (!url) throw new SpawngateError("the operator is not known: pass url");
  if (tokenFile || caFile) throw new SpawngateError("tokenFile and caFile work only in Node");
  return {
    token: () => tokenOf(token),
    async send(path, headers, body, signal) {
      const method = body === undefined ? "GET" : "POST";
      const response = await fetch(url.replace(/\/+$/, "") + path, { method, headers, body, signal });
      return { status: response.status, body: chunks(response) };
    },
  };
}

/** Not every browser can iterate over a stream. */
async function* chunks(response: Response): AsyncGenerator<string> {
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  for (let next = await reader?.read(); next && !next.done; next = await reader?.read()) yield next.value;
}
