// Measures the package beside its peers, and prints one JSON line a target. Run it from the checkout's root.

import { execFileSync, spawn } from "node:child_process";
import { readFileSync, statSync } from "node:fs";
import { createInterface } from "node:readline";
import { load, tarball, write } from "../test/support/project.mjs";
import { medians, timed } from "./timing.mjs";

const WORKLOAD = "target/fixtures/workload.json";

/** @typedef {import("spawngate").Spawngate} Spawngate */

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
  const times = await medians(15, { ours: () => timed(pass) / starts.length, peer }).finally(() => go.stdin.end());
  return { what: "Node: a decision, against Go with JSON in and out", kind: "faster", ...times, target: 1 };
}

async function firstAnswer() {
  const { objects } = JSON.parse(readFileSync(WORKLOAD, "utf8"));
  const start = `prepare(${JSON.stringify(objects)}).start("private-servers", "k", { memoryLimit: "7Gi" })`;
  const script = write(
    "first.mjs",
    `import { load } from "spawngate";\nif (!(await load()).${start}.ok) process.exit(1);\n`,
  );
  /** @param {string[]} args */
  const node = (args) => () => timed(() => execFileSync(process.execPath, args, { stdio: "ignore", env: {} }));
  const { ours, peer } = await medians(25, { ours: node([script]), peer: node(["-e", "0"]) });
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
  const times = await medians(15, { ours, peer: () => timed(() => JSON.parse(text)) });
  return { what: "Node: preparing 10,000 members, against JSON.parse", kind: "within", ...times, target: 2 };
}

const kilobytes = Math.ceil(statSync(tarball).size / 1000);
const size = { what: "npm tarball", kind: "atMost", ours: kilobytes, target: 300, unit: " KB" };
// First, while this process is small and quick to fork.
const loading = await firstAnswer();
const spawngate = await load();
const rows = [await decision(spawngate), loading, await snapshot(spawngate), size];
for (const row of rows) console.log(JSON.stringify(row));
