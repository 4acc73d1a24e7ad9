// What a test needs of the node itself. It goes through a pod, so the node may be a container, as kind's is.
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { apply, inPod, kubectl, list } from "./cluster.mjs";
import { TEST_IMAGE } from "./test-image.mjs";

export const STORAGE_CLASS = "spawngate-e2e";
const VOLUMES = "/var/lib/spawngate-e2e";
const [NAMESPACE, POD] = ["default", "spawngate-e2e-node"];

export const onNode = (task, ...args) => inPod(NAMESPACE, POD, task, ...args);

export async function prepareNode() {
  const container = {
    name: "node",
    image: TEST_IMAGE,
    command: ["node", "-e", "setInterval(() => {}, 60_000)"],
    volumeMounts: [{ name: "volumes", mountPath: VOLUMES }],
  };
  const volumes = [{ name: "volumes", hostPath: { path: VOLUMES, type: "DirectoryOrCreate" } }];
  const spec = { hostPID: true, automountServiceAccountToken: false, containers: [container], volumes };
  await apply({ apiVersion: "v1", kind: "Pod", metadata: { namespace: NAMESPACE, name: POD }, spec });
  await kubectl("-n", NAMESPACE, "wait", "--for=condition=Ready", `pod/${POD}`, "--timeout=120s");
  // The last is for examples/, which name no class.
  await addVolumes([...Array(5).fill(STORAGE_CLASS), ""]);
}

/** Not every cluster has a provisioner. */
async function addVolumes(classes) {
  const paths = classes.map((_, index) => `${VOLUMES}/${index}`);
  await onNode((paths) => paths.map((path) => require("node:fs").mkdirSync(path)), paths);
  const anyNode = { matchExpressions: [{ key: "kubernetes.io/hostname", operator: "Exists" }] };
  const volume = (path, index) => ({
    apiVersion: "v1",
    kind: "PersistentVolume",
    metadata: { name: `${STORAGE_CLASS}-${index}` },
    spec: {
      storageClassName: classes[index],
      capacity: { storage: "2Gi" },
      accessModes: ["ReadWriteOnce"],
      local: { path },
      nodeAffinity: { required: { nodeSelectorTerms: [anyNode] } },
    },
  });
  await apply(...paths.map(volume));
}

export async function nodeAddress() {
  const [node] = await list("nodes");
  return node.status.addresses.find(({ type }) => type === "InternalIP").address;
}

/** This machine's address on the node's network, which pods can reach. Connecting a UDP socket sends nothing. */
export async function addressForPods() {
  const socket = createSocket("udp4");
  socket.connect(9, await nodeAddress());
  await once(socket, "connect");
  const { address } = socket.address();
  socket.close();
  return address;
}
