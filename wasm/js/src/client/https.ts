// Node's `fetch` cannot be given a CA without a dependency, so this uses `node:https`.

import { SpawngateError } from "../error.ts";
import type { ClientOptions } from "./options.ts";
import { type Transport, tokenOf } from "./transport.ts";

const UNTRUSTED = /CERT|UNABLE_TO_VERIFY|ERR_SSL_WRONG_VERSION|EPROTO/;

export function nodeTransport(options: ClientOptions): Transport {
  const { env } = process;
  const url = options.url ?? env.SPAWNGATE_URL;
  if (!url) throw new SpawngateError("the operator is not known: set SPAWNGATE_URL, or pass url");
  if (!URL.canParse(url) || new URL(url).protocol !== "https:") {
    throw new SpawngateError(`the operator's URL must start with https://, not ${url}`);
  }
  const tokenFile = options.tokenFile ?? (options.token === undefined ? env.SPAWNGATE_TOKEN_FILE : undefined);
  const token = options.token ?? env.SPAWNGATE_TOKEN;
  if (!tokenFile && !token) {
    throw new SpawngateError("there is no token: set SPAWNGATE_TOKEN_FILE or SPAWNGATE_TOKEN, or pass token");
  }
  const caFile = options.caFile ?? env.SPAWNGATE_CA;

  return {
    token: () => (tokenFile ? read("token", tokenFile) : tokenOf(token)),
    async send(path, headers, body, signal) {
      // The CA is renewed in its file as the token is.
      const ca = caFile ? await read("CA", caFile) : undefined;
      const method = body === undefined ? "GET" : "POST";
      return new Promise((resolve, reject) => {
        process
          .getBuiltinModule("node:https")
          .request(url.replace(/\/+$/, "") + path, { method, headers, ca, signal }, (response) =>
            resolve({ status: response.statusCode ?? 0, body: response.setEncoding("utf8") }),
          )
          .on("error", (cause: NodeJS.ErrnoException) => {
            const message = `${url} cannot be trusted: ${cause.message}; does SPAWNGATE_CA name its CA?`;
            reject(UNTRUSTED.test(cause.code ?? "") ? new SpawngateError(message, { cause }) : cause);
          })
          .end(body);
      });
    },
  };
}

async function read(what: string, file: string): Promise<string> {
  try {
    return await process.getBuiltinModule("node:fs/promises").readFile(file, "utf8");
  } catch (cause) {
    throw new SpawngateError(`the ${what} file cannot be read: ${cause}`, { cause });
  }
}
