// What the caller must choose. Nothing here has a default, so no run reaches a cluster by accident.
import { resolve } from "node:path";

export function required(name, meaning) {
  if (process.env[name]) return process.env[name];
  console.error(`Set ${name} to ${meaning}. See docs/development.md.`);
  process.exit(2);
}

// npm runs scripts in the package's folder, and leaves the caller's in INIT_CWD.
export const path = (text) => resolve(process.env.INIT_CWD ?? "", text);

export const BIN = path(required("SPAWNGATE_E2E_BIN", "the folder with the built binaries"));
