// What the chart renders. This needs no cluster.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { devNull } from "node:os";
import { it } from "node:test";
import { parseAllDocuments } from "yaml";
import { CHART, inProject } from "./support/project.mjs";

const documents = (text) => parseAllDocuments(text, { version: "1.1" }).flatMap((document) => document.toJS() ?? []);
const ofKind = (objects, kind) => objects.filter((object) => object.kind === kind);

function render(values = {}, namespace = "spawngate-system") {
  const args = ["template", "spawngate", CHART, "--kubeconfig", devNull, "-n", namespace, "-f", "-"];
  return documents(execFileSync("helm", args, { input: JSON.stringify(values), encoding: "utf8", stdio: "pipe" }));
}

it("its version is the workspace's", () => {
  const version = readFileSync(inProject("Cargo.toml"), "utf8").match(/^version = "(.*)"/m)[1];
  const [chart] = documents(readFileSync(`${CHART}/Chart.yaml`, "utf8"));
  assert.deepEqual([chart.version, chart.appVersion], [version, version]);
});

it("the CRDs are the generated ones, and they and the namespaces are kept", () => {
  const objects = render();
  const crds = ofKind(objects, "CustomResourceDefinition");
  const generated = documents(readFileSync(`${CHART}/files/crds.yaml`, "utf8"));
  const specs = (list) => Object.fromEntries(list.map(({ metadata, spec }) => [metadata.name, spec]));
  assert.deepEqual(specs(crds), specs(generated));
  const kept = objects.filter(({ metadata }) => metadata.annotations?.["helm.sh/resource-policy"] === "keep");
  assert.deepEqual(kept, [...ofKind(objects, "Namespace"), ...crds]);
});

it("no role has a wildcard", () => {
  const rules = render().flatMap((object) => object.rules ?? []);
  assert.ok(rules.length > 10);
  assert.doesNotMatch(JSON.stringify(rules), /\*/);
});

it("everything follows the release's namespace, also one that reads as a number", () => {
  const objects = render({ gameNamespaces: ["123", "no"] }, "123");
  assert.doesNotMatch(JSON.stringify(objects), /spawngate-system/);
  const namespaces = objects.flatMap(({ metadata, subjects = [] }) =>
    [metadata, ...subjects].map((it) => it.namespace),
  );
  assert.deepEqual(new Set(namespaces), new Set(["123", "no", undefined]));
  assert.match(JSON.stringify(ofKind(objects, "ValidatingAdmissionPolicy")), /serviceaccount:123:spawngate-operator/);
  assert.deepEqual(
    ofKind(objects, "Namespace").map(({ metadata }) => metadata.name),
    ["no"],
  );
});

it("an admin's text reaches the operator as it was written", () => {
  const env = { TEXT: 'a: "b"\n# {{ c }} $(AWS_SECRET_ACCESS_KEY)', SPAWNGATE_BURST: 10_000_000, SWITCH: false };
  const [deployment] = ofKind(render({ env }), "Deployment");
  const values = Object.fromEntries(deployment.spec.template.spec.containers[0].env.map((it) => [it.name, it.value]));
  assert.equal(values.TEXT, 'a: "b"\n# {{ c }} $$(AWS_SECRET_ACCESS_KEY)');
  assert.deepEqual([values.SPAWNGATE_BURST, values.SWITCH], ["10000000", "false"]);
});

it("a mistaken value is refused by name", () => {
  assert.throws(() => render({ gameNamespace: ["a"] }), /gameNamespace/);
  assert.throws(() => render({ gameNamespaces: ["Not One"] }), /gameNamespaces/);
  assert.throws(() => render({ worlds: { store: "worlds" } }), /store/);
  assert.throws(() => render({ networkPolicy: { egress: [{}] } }), /egress/);
  assert.throws(() => render({ api: { ingress: { host: "api.example.com" } } }), /tlsSecret/);
});

it("the alerts and the dashboard read only metrics that the operator has", () => {
  const objects = render({
    redis: { urlSecret: "redis" },
    monitoring: { serviceMonitor: true, alerts: true, dashboard: true },
  });
  const alerts = ofKind(objects, "PrometheusRule")[0].spec.groups.flatMap((group) => group.rules);
  const { panels } = JSON.parse(ofKind(objects, "ConfigMap")[0].data["spawngate.json"]);
  const source = readFileSync(inProject("operator/src/metrics.rs"), "utf8");
  for (const { expr } of [...alerts, ...panels.flatMap((panel) => panel.targets)]) {
    for (const metric of expr.match(/(?<=spawngate_)\w+/g)) {
      assert.ok(source.includes(`register("${metric.replace(/_(bucket|total)$/, "")}"`), metric);
    }
  }
});
