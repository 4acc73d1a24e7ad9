// The manual's code blocks, and a shell to paste them into.
import { once } from "node:events";
import { cpSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { background } from "./process.mjs";
import { inProject, scratch } from "./project.mjs";

/** The blocks that suite.mjs runs, as they need a real node. */
export const ON_NODE = {
  install: "README.md: Install on a cluster",
  bucket: "docs/install.md: A bucket",
  uninstall: "docs/install.md: Uninstalling",
};

/** Each block of a language, by its page and its heading. A heading's second block ends in " (2)". */
export function blocks(language) {
  const pages = readdirSync(inProject("docs")).filter((name) => name.endsWith(".md"));
  const found = new Map();
  for (const page of ["README.md", ...pages.map((name) => `docs/${name}`)]) {
    const parts = readFileSync(inProject(page), "utf8").matchAll(/^#+ ([^\n]*)$|^ *```(\w*)\n(.*?)^ *```$/gms);
    let [heading, count] = ["", 0];
    for (const [, title, kind, code] of parts) {
      if (title) [heading, count] = [title, 0];
      else if (kind === language) found.set(`${page}: ${heading}${++count > 1 ? ` (${count})` : ""}`, code);
    }
  }
  return found;
}

/** A folder with these parts of the checkout, so that what a block writes stays out of the real one. */
export function copyOfCheckout(name, parts) {
  const folder = scratch(name);
  const filter = (path) => !/examples\/shop\/(node_modules|sizes|package-lock\.json)$/.test(path);
  for (const part of parts) cpSync(inProject(part), join(folder, part), { recursive: true, filter });
  return folder;
}

/** Gives all that a script prints, and throws if any command fails. It sees none of the caller's credentials. */
export async function paste(script, cwd, variables) {
  const log = `${cwd}.log`;
  rmSync(log, { force: true });
  const env = { HOME: cwd, ...variables };
  const shell = background("bash", ["-euo", "pipefail", "-c", script], {
    cwd,
    env,
    log,
    detached: true,
    timeout: 600_000,
  });
  const [status, signal] = await once(shell, "exit");
  const output = readFileSync(log, "utf8");
  if (status !== 0) throw new Error(`${script}\nended with ${signal ?? status}:\n${output}`);
  return output;
}
