// kubectl and helm, on the chosen cluster only.
import { once } from "node:events";
import { createInterface } from "node:readline";
import { background, run } from "./process.mjs";
import { path, required } from "./settings.mjs";

export const KUBECONFIG = path(required("SPAWNGATE_E2E_KUBECONFIG", "the kubeconfig of an empty one-node cluster"));
export const GAMES = "minecraft";
export const SYSTEM = "spawngate-system";

const chosen = ["--kubeconfig", KUBECONFIG];
export const helm = (...args) => run("helm", [...chosen, ...args]);

/** In the game namespace, unless `args` name another. */
export const kubectl = (...args) => run("kubectl", [...chosen, "-n", GAMES, ...args]);

/** An object, or undefined if there is none. */
export async function get(kind, name, ...args) {
  const text = await kubectl("get", kind, name, "--ignore-not-found", "-o", "json", ...args);
  return text ? JSON.parse(text) : undefined;
}

export const list = async (kind, ...args) => JSON.parse(await kubectl("get", kind, "-o", "json", ...args)).items;

export function apply(...items) {
  const input = JSON.stringify({ apiVersion: "v1", kind: "List", items });
  return run("kubectl", [...chosen, "apply", "-f", "-"], { input });
}

export const secret = (namespace, name, stringData) => ({
  apiVersion: "v1",
  kind: "Secret",
  metadata: { namespace, name },
  stringData,
});

/** Runs a function that closes over nothing in a container of the test image, and gives its result. */
export async function inPod(namespace, pod, task, ...args) {
  const result = `Promise.resolve((${task})(...${JSON.stringify(args)}))`;
  const script = `${result}.then((value) => process.stdout.write(JSON.stringify(value ?? null), () => process.exit()))`;
  return JSON.parse(await kubectl("-n", namespace, "exec", pod, "--", "node", "-e", script));
}

/** A kubectl that keeps running, and the lines that it prints. */
export function follow(...args) {
  const child = background("kubectl", [...chosen, "-n", GAMES, ...args]);
  child.stderr.resume();
  return { child, lines: createInterface(child.stdout) };
}

/** Gives a loopback port that leads to a pod's. */
export async function forward(namespace, target, port) {
  const { child, lines } = follow("-n", namespace, "port-forward", "--address=127.0.0.1", target, `:${port}`);
  const [line] = await once(lines, "line", { signal: AbortSignal.timeout(30_000) });
  return { port: Number(line.match(/:(\d+) ->/)[1]), close: () => child.kill() };
}
