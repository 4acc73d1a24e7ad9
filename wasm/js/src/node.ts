// The entry in Node. An `import` of its built-in modules would take longer than loading the rules does.

import { Client } from "./client/client.ts";
import { nodeTransport } from "./client/https.ts";
import type { ClientOptions } from "./client/options.ts";
import { instantiate, type ModuleSource } from "./instance.ts";
import { Spawngate } from "./spawngate.ts";

export * from "./public.ts";

/** Loads the rules: from the package's own `spawngate.wasm`, unless `source` gives that file. */
export async function load(source?: ModuleSource): Promise<Spawngate> {
  const read = () => process.getBuiltinModule("node:fs").readFileSync(`${import.meta.dirname}/spawngate.wasm`);
  await instantiate(() => source ?? read());
  return new Spawngate();
}

/** A client for the operator. What `options` leaves out comes from the `SPAWNGATE_*` variables. */
export async function connect(options: ClientOptions = {}): Promise<Client> {
  return new Client(nodeTransport(options), await load(), options);
}
