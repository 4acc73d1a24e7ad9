// Other programs, and waiting.
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { openSync } from "node:fs";
import { createServer } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";

const stoppers = new Set();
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

/** Starts a program that runs until it is killed or the tests end. If it is `detached`, its children end with it. */
export function background(program, args, { log, ...options } = {}) {
  const output = log ? openSync(log, "a") : "pipe";
  const child = spawn(program, args, { stdio: ["ignore", output, output], ...options });
  const stop = () => (options.detached ? killGroup(child.pid) : child.kill("SIGKILL"));
  stoppers.add(stop);
  return child.on("exit", () => {
    stop();
    stoppers.delete(stop);
  });
}

function killGroup(id) {
  try {
    process.kill(-id, "SIGKILL");
  } catch (error) {
    if (error.code !== "ESRCH") throw error;
  }
}

export function stopAll() {
  for (const stop of stoppers) stop();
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
