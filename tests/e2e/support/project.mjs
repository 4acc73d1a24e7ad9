// Where things are.
import { mkdirSync, rmSync } from "node:fs";
import { resolve } from "node:path";

export const inProject = (...parts) => resolve(import.meta.dirname, "../../..", ...parts);
export const CHART = inProject("operator/chart");
export const CACHE = inProject("target/e2e/cache");

/** An empty folder, which stays until the next run. */
export function scratch(name) {
  const folder = inProject("target/e2e/run", name);
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder, { recursive: true });
  return folder;
}
