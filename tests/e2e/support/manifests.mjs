// The tests' Network and groups.
import { GAMES } from "./cluster.mjs";
import { STORAGE_CLASS } from "./node.mjs";
import { TEST_IMAGE } from "./test-image.mjs";

const resource = (kind, name, spec) => ({
  apiVersion: "spawnery.cloud/v1alpha1",
  kind,
  metadata: { namespace: GAMES, name },
  spec,
});

export const network = resource("Network", "production", {
  forwardingSecretRef: { name: "velocity-forwarding-secret" },
  defaults: { resources: { requests: { cpu: "50m", memory: "256Mi" }, limits: { memory: "768Mi" } } },
});

export const group = (name, spec) =>
  resource("ServerGroup", name, { networkRef: { name: "production" }, image: TEST_IMAGE, maxPlayers: 10, ...spec });

export const onDemand = (name, spec) =>
  group(name, {
    type: "OnDemand",
    maxInstances: 5,
    storage: { size: "1Gi", storageClassName: STORAGE_CLASS },
    ...spec,
  });
