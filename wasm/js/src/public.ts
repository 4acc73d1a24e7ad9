// What the package exports on every platform.

export type { CallOptions, Client } from "./client/client.ts";
export type { ClientOptions } from "./client/options.ts";
export type { RoundOptions } from "./client/round.ts";
export { SpawngateError } from "./error.ts";
export type { ModuleSource } from "./instance.ts";
export type { Rules } from "./rules.ts";
export type { Spawngate } from "./spawngate.ts";
export type * from "./types.ts";
