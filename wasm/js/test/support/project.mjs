// A new project outside the checkout, with the built tarball installed as a user would.

import { execFile, execFileSync } from "node:child_process";
import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";

/** @param {string} path */
export const checkout = (path) => join(import.meta.dirname, "../../../..", path);
/** @param {string} path */
export const read = (path) => readFileSync(checkout(path), "utf8");
export const examples = ["examples/network.yaml", "examples/private-servers.yaml"].map(read);

export const project = mkdtempSync(join(tmpdir(), "spawngate-"));
process.on("exit", () => rmSync(project, { recursive: true, force: true }));

/**
 * @param {string} name
 * @param {string} content
 */
export function write(name, content) {
  writeFileSync(join(project, name), content);
  return join(project, name);
}

write("package.json", '{"private": true, "type": "module"}');
export const { version } = JSON.parse(read("wasm/js/package.json"));
export const tarball = checkout(`dist/spawngate-${version}.tgz`);
execFileSync("npm", ["install", "--silent", "--offline", "--no-audit", "--no-fund", tarball], { cwd: project });
cpSync(checkout("examples"), join(project, "examples"), {
  recursive: true,
  filter: (path) => !/shop\/(node_modules|sizes)$/.test(path),
});

/** @type {typeof import("spawngate")} */
export const { load, connect, SpawngateError } = await import(
  pathToFileURL(write("entry.js", 'export * from "spawngate";')).href
);

/**
 * What Node prints, run in the project. It rejects if Node fails.
 * @param {string[]} args
 */
export async function node(args, env = {}) {
  const options = { cwd: project, env: { ...process.env, ...env } };
  return (await promisify(execFile)(process.execPath, args, options)).stdout.trim();
}
