// Lets examples/ run unchanged on a cluster that has no DNS and no registry, by amending their pods as they are made.
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer } from "node:https";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { apply, GAMES, kubectl } from "./cluster.mjs";
import { run } from "./process.mjs";
import { scratch } from "./project.mjs";
import { operatorAliases } from "./proxy.mjs";

const [KIND, NAME] = ["MutatingWebhookConfiguration", "offline.spawngate.invalid"];

async function amend(request, response) {
  const { request: review, ...type } = await json(request);
  const patch = [
    { op: "add", path: "/spec/hostAliases", value: await operatorAliases() },
    // An image without a tag would be pulled even though it is there.
    { op: "add", path: "/spec/containers/0/imagePullPolicy", value: "Never" },
  ];
  const answer = { uid: review.uid, allowed: true, patchType: "JSONPatch", patch: btoa(JSON.stringify(patch)) };
  response.setHeader("content-type", "application/json").end(JSON.stringify({ ...type, response: answer }));
}

async function certificate(host) {
  const cwd = scratch("webhook");
  const request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=webhook -keyout key -out cert".split(" ");
  await run("openssl", [...request, "-addext", `subjectAltName=IP:${host}`], { cwd });
  return { key: await readFile(join(cwd, "key")), cert: await readFile(join(cwd, "cert")) };
}

/** Gives the function that ends it. */
export async function amendPods(host) {
  const tls = await certificate(host);
  const server = createServer(tls, (request, response) => amend(request, response).catch(() => response.destroy()));
  await once(server.listen(0, host).unref(), "listening");
  const webhook = {
    name: NAME,
    clientConfig: { url: `https://${host}:${server.address().port}`, caBundle: tls.cert.toString("base64") },
    namespaceSelector: { matchLabels: { "kubernetes.io/metadata.name": GAMES } },
    rules: [{ apiGroups: [""], apiVersions: ["v1"], resources: ["pods"], operations: ["CREATE"] }],
    admissionReviewVersions: ["v1"],
    sideEffects: "None",
  };
  await apply({
    apiVersion: "admissionregistration.k8s.io/v1",
    kind: KIND,
    metadata: { name: NAME },
    webhooks: [webhook],
  });
  return async () => {
    await kubectl("delete", KIND, NAME);
    server.close().closeAllConnections();
  };
}
