// What the caller must choose. Nothing here has a default, so no run reaches a cluster by accident.
import { resolve } from "node:path";

function required(name, meaning) {
  if (process.env[name]) return process.env[name];
  console.error(`Set ${name} to ${meaning}. See "Testing an install" in docs/install.md.`);
  process.exit(2);
}

// npm runs scripts in the package's folder, and leaves the caller's in INIT_CWD.
const path = (text) => resolve(process.env.INIT_CWD ?? "", text);

export const KUBECONFIG = path(required("SPAWNGATE_E2E_KUBECONFIG", "the kubeconfig of an empty one-node cluster"));
export const IMPORT = required("SPAWNGATE_E2E_IMPORT", "the command that loads an image archive into that cluster");
export const BIN = path(required("SPAWNGATE_E2E_BIN", "the folder with the three spawngate binaries"));
