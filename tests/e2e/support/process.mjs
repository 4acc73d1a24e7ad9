// Other programs, and waiting.
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { openSync } from "node:fs";
import { createServer } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";

const children = new Set();
process.on("exit", stopAll);
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => process.exit(1));

/** Gives a program's output, and throws unless its exit status is one of `statuses`. */
export function run(program, args, { input = "", env, statuses = [0], ...options } = {}) {
  const settings = { timeout: 300_000, maxBuffer: 2 ** 26, env: { ...process.env, ...env }, ...options };
  return new Promise((resolve, reject) => {
    const child = execFile(program, args, settings, (error, output) => {
      if (statuses.includes(error ? error.code : 0)) resolve(output);
      else reject(new Error(`${error?.message ?? `${program} succeeded`}\n${output}`));
    });
    child.stdin.on("error", () => {}).end(input);
  });
}

/** Starts a program that runs until it is killed or the tests end. */
export function background(program, args, { log, ...options } = {}) {
  const output = log ? openSync(log, "a") : "pipe";
  const child = spawn(program, args, { stdio: ["ignore", output, output], ...options });
  children.add(child);
  return child.on("exit", () => children.delete(child));
}

export function stopAll() {
  for (const child of children) child.kill("SIGKILL");
}

/** Tries `check` until it gives something truthy, and returns that. */
export async function until(what, check, seconds = 120) {
  const deadline = Date.now() + seconds * 1000;
  let cause;
  while (Date.now() < deadline) {
    try {
      const value = await check();
      if (value) return value;
      cause = undefined;
    } catch (error) {
      cause = error;
    }
    await sleep(500);
  }
  throw new Error(`waited ${seconds} s for ${what}`, { cause });
}

export async function freePorts(count) {
  const servers = Array.from({ length: count }, () => createServer().listen(0, "127.0.0.1"));
  await Promise.all(servers.map((server) => once(server, "listening")));
  const ports = servers.map((server) => server.address().port);
  await Promise.all(servers.map((server) => once(server.close(), "close")));
  return ports;
}
