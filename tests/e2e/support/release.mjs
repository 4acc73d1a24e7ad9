// Installs and upgrades the chart, from its package.
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { helm, kubectl, list, SYSTEM } from "./cluster.mjs";
import { prepareNode } from "./node.mjs";
import { loadOperatorImage } from "./operator-image.mjs";
import { CHART, scratch } from "./project.mjs";
import { loadTestImage } from "./test-image.mjs";

/** Loads the images, once it is clear that nobody else's servers are at stake. */
export async function prepareCluster() {
  const [crds, nodes] = await Promise.all([kubectl("get", "crds", "-o", "name"), list("nodes")]);
  if (crds.includes(".spawnery.cloud") || nodes.length !== 1) {
    throw new Error("these tests need a new cluster of one node, without Spawngate's CRDs");
  }
  await Promise.all([loadOperatorImage(), loadTestImage().then(prepareNode)]);
}

export async function packageChart() {
  const output = await helm("package", CHART, "--destination", scratch("package"));
  return output.match(/\/.*\.tgz/)[0];
}

export async function install(chart, values = {}) {
  const file = join(scratch("values"), "values.json");
  await writeFile(file, JSON.stringify(values));
  await helm("upgrade", "--install", "spawngate", chart, "-n", SYSTEM, "--create-namespace", "--wait", "-f", file);
}
