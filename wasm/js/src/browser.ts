// The entry in browsers, and wherever else there is `fetch` and no Node.

import { Client } from "./client/client.ts";
import { fetchTransport } from "./client/fetch.ts";
import type { ClientOptions } from "./client/options.ts";
import { instantiate, type ModuleSource } from "./instance.ts";
import { Spawngate } from "./spawngate.ts";

export * from "./public.ts";

export async function load(source?: ModuleSource): Promise<Spawngate> {
  await instantiate(() => source ?? download());
  return new Spawngate();
}

export async function connect(options: ClientOptions = {}): Promise<Client> {
  return new Client(fetchTransport(options), await load(), options);
}

/** Not streamed, as that fails where a server does not know the type of `.wasm`. */
async function download(): Promise<WebAssembly.Module> {
  const response = await fetch(new URL("./spawngate.wasm", import.meta.url));
  if (!response.ok) throw new Error(`${response.url} gave status ${response.status}`);
  return WebAssembly.compile(await response.arrayBuffer());
}
