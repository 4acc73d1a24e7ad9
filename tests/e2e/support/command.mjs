// The `spawngate` command, connected to the operator as the admin.
import assert from "node:assert/strict";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { forward, GAMES, get, kubectl, list, SYSTEM } from "./cluster.mjs";
import { run, until } from "./process.mjs";
import { scratch } from "./project.mjs";
import { BIN } from "./settings.mjs";

let connection;

export async function token(namespace, account) {
  return (await kubectl("-n", namespace, "create", "token", account, "--audience", "spawnery-operator")).trim();
}

/** A forwarded port dies with its pod, so call this after each rollout. */
export async function connect() {
  connection?.close();
  const settled = async () => (await list("pods", "-n", SYSTEM)).every((pod) => !pod.metadata.deletionTimestamp);
  await until("the old replicas to go", settled);
  const ca = join(scratch("ca"), "ca.crt");
  await writeFile(ca, atob((await get("secret", "spawngate-ca", "-n", SYSTEM)).data["ca.crt"]));
  const { port, close } = await forward(SYSTEM, "service/spawngate", 8443);
  const admin = await token(SYSTEM, "spawngate-admin");
  connection = { close, env: { SPAWNGATE_URL: `https://127.0.0.1:${port}`, SPAWNGATE_CA: ca, SPAWNGATE_TOKEN: admin } };
  await until("a leader", () => spawngate("list"));
}

/** The answer, accepted or not. */
export async function ask(args, env = {}) {
  const options = { env: { ...connection.env, SPAWNGATE_TOKEN_FILE: undefined, ...env }, statuses: [0, 1] };
  return JSON.parse(await run(join(BIN, "spawngate"), [...args, "-n", GAMES, "-o", "json"], options));
}

/** The answer, which must be accepted. */
export async function spawngate(...args) {
  const answer = await ask(args);
  assert.ok(answer.ok, `spawngate ${args.join(" ")}: ${JSON.stringify(answer)}`);
  return answer;
}

export const start = (group, key, ...flags) => spawngate("start", group, key, "--wait", "--timeout", "180", ...flags);

export const gone = (name) => until(`${name} to go`, async () => !(await get("server", name)));

export async function stop(name) {
  await spawngate("stop", name);
  await gone(name);
}
