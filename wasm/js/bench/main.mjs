// Measures the package beside its peers, and prints one JSON line a target. Run it from the checkout's root.

import { execFileSync, spawn } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";

const WORKLOAD = "target/fixtures/workload.json";
const TARBALL = `dist/spawngate-${JSON.parse(readFileSync("wasm/js/package.json", "utf8")).version}.tgz`;

/** @typedef {import("spawngate").Spawngate} Spawngate */
/** @typedef {() => number | Promise<number>} Round Runs once, and gives its nanoseconds. */

/** @param {() => unknown} work */
function timed(work) {
  const began = process.hrtime.bigint();
  work();
  return Number(process.hrtime.bigint() - began);
}

/**
 * Each side's median. They take turns, so that both meet the same noise, and the first fifth only warms them up.
 * @param {number} count
 * @param {Round} ours
 * @param {Round} peer
 */
async function medians(count, ours, peer) {
  /** @type {{ours: number, peer: number}[]} */
  const rounds = [];
  while (rounds.length < count) rounds.push({ ours: await ours(), peer: await peer() });
  const warm = rounds.slice(Math.floor(count / 5));
  /** @param {"ours" | "peer"} side */
  const median = (side) => Math.round(warm.map((round) => round[side]).sort((a, b) => a - b)[warm.length >> 1] ?? NaN);
  return { ours: median("ours"), peer: median("peer") };
}

/** @param {Spawngate} spawngate */
async function decision(spawngate) {
  /** @type {{objects: object[], requests: string[]}} */
  const { objects, requests } = JSON.parse(readFileSync(WORKLOAD, "utf8"));
  const rules = spawngate.prepare(objects);
  const starts = requests.map((request) => JSON.parse(request));
  const go = spawn("target/tools/bin/baseline", ["bench", WORKLOAD], { stdio: ["pipe", "pipe", "inherit"] });
  const replies = createInterface(go.stdout)[Symbol.asyncIterator]();
  let accepted = 0;
  const pass = () => {
    accepted = 0;
    for (const { group, key, options } of starts) if (rules.start(group, key, options).ok) accepted++;
  };
  const peer = async () => {
    go.stdin.write("json 1\n");
    const [elapsed, peerAccepted] = String((await replies.next()).value).split(" ");
    if (Number(peerAccepted) !== accepted) throw new Error(`Go accepted ${peerAccepted}, and Node ${accepted}`);
    return Number(elapsed) / starts.length;
  };
  const times = await medians(15, () => timed(pass) / starts.length, peer).finally(() => go.stdin.end());
  return { what: "Node: a decision, against Go with JSON in and out", kind: "faster", ...times, target: 1 };
}

/** @param {string} project */
async function firstAnswer(project) {
  const { objects } = JSON.parse(readFileSync(WORKLOAD, "utf8"));
  const script = join(project, "first.mjs");
  const start = `prepare(${JSON.stringify(objects)}).start("private-servers", "k", { memoryLimit: "7Gi" })`;
  writeFileSync(script, `import { load } from "spawngate";\nif (!(await load()).${start}.ok) process.exit(1);\n`);
  /** @param {string[]} args */
  const node = (args) => () => timed(() => execFileSync(process.execPath, args, { stdio: "ignore", env: {} }));
  const { ours, peer } = await medians(25, node([script]), node(["-e", "0"]));
  return {
    what: "Node: loading to first answer, on top of `node -e 0`",
    kind: "within",
    ours: ours - peer,
    peer,
    target: 0.5,
  };
}

/** @param {Spawngate} spawngate */
async function snapshot(spawngate) {
  const text = readFileSync("target/fixtures/snapshot.json", "utf8");
  const ours = () => timed(() => spawngate.prepare(text).close());
  const times = await medians(15, ours, () => timed(() => JSON.parse(text)));
  return { what: "Node: preparing 10,000 members, against JSON.parse", kind: "within", ...times, target: 2 };
}

const project = mkdtempSync(join(tmpdir(), "spawngate-bench-"));
try {
  const installed = join(project, "node_modules/spawngate");
  mkdirSync(installed, { recursive: true });
  execFileSync("tar", ["-xzf", TARBALL, "-C", installed, "--strip-components=1"]);
  /** @type {Spawngate} */
  const spawngate = await (await import(pathToFileURL(join(installed, "node.js")).href)).load();
  const size = {
    what: "npm tarball",
    kind: "atMost",
    ours: Math.ceil(statSync(TARBALL).size / 1000),
    target: 300,
    unit: " KB",
  };
  // First, while this process is small and quick to fork.
  const loading = await firstAnswer(project);
  for (const row of [await decision(spawngate), loading, await snapshot(spawngate), size])
    console.log(JSON.stringify(row));
} finally {
  rmSync(project, { recursive: true });
}
