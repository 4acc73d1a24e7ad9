// Keeps what explains a failure.
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { GAMES, kubectl, list, SYSTEM } from "./cluster.mjs";
import { scratch } from "./project.mjs";

/** An `afterEach` hook. */
export async function keepEvidence(test) {
  if (test.passed) return;
  const folder = scratch(join("failures", test.name.replaceAll(/\W+/g, "-")));
  const keep = async (file, ...args) => writeFile(join(folder, file), await kubectl(...args).catch(String));
  await keep("objects.yaml", "get", "servergroups,servers,pods,pvc", "-o", "yaml");
  await keep("events.txt", "get", "events", "-A", "--sort-by=.metadata.resourceVersion");
  for (const namespace of [SYSTEM, GAMES]) {
    for (const { metadata } of await list("pods", "-n", namespace)) {
      await keep(`${metadata.name}.log`, "-n", namespace, "logs", metadata.name, "--all-containers", "--ignore-errors");
    }
  }
  test.diagnostic(`logs are in ${folder}`);
}
