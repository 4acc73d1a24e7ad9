// Deploys the proxy, under the chart's account for one.
import { apply, forward, GAMES, get, kubectl, SYSTEM } from "./cluster.mjs";
import { until } from "./process.mjs";
import { TEST_IMAGE } from "./test-image.mjs";

const HOST = `spawngate.${SYSTEM}.svc`;

/** A pod's `hostAliases`, as the cluster may have no DNS. */
export async function operatorAliases() {
  return [{ ip: (await get("service", "spawngate", "-n", SYSTEM)).spec.clusterIP, hostnames: [HOST] }];
}

export async function deployProxy() {
  const container = {
    name: "proxy",
    image: TEST_IMAGE,
    command: ["node", "/app/proxy.mjs"],
    env: [
      { name: "SPAWNGATE_URL", value: `https://${HOST}:8443` },
      { name: "SPAWNGATE_CA", value: "/spawngate/ca.crt" },
      { name: "SPAWNGATE_TOKEN_FILE", value: "/spawngate/token" },
    ],
    volumeMounts: [{ name: "spawngate", mountPath: "/spawngate" }],
    readinessProbe: { tcpSocket: { port: 25565 }, periodSeconds: 1 },
    securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: ["ALL"] } },
  };
  const sources = [
    { serviceAccountToken: { path: "token", audience: "spawnery-operator" } },
    { configMap: { name: "spawnery-ca" } },
  ];
  await apply({
    apiVersion: "v1",
    kind: "Pod",
    metadata: { namespace: GAMES, name: "proxy", labels: { "spawnery.cloud/role": "proxy" } },
    spec: {
      serviceAccountName: "spawngate-proxy",
      enableServiceLinks: false,
      terminationGracePeriodSeconds: 1,
      hostAliases: await operatorAliases(),
      securityContext: { runAsNonRoot: true, runAsUser: 1000, seccompProfile: { type: "RuntimeDefault" } },
      containers: [container],
      volumes: [{ name: "spawngate", projected: { sources } }],
    },
  });
  await kubectl("wait", "--for=condition=Ready", "pod/proxy", "--timeout=120s");
}

/** The port on which players reach the proxy, once it has registered that server. */
export async function entrance(server) {
  const lastCallback = async () =>
    (await kubectl("logs", "proxy")).split("\n").findLast((line) => line.split(" ")[1] === server);
  await until(`the proxy to register ${server}`, async () => (await lastCallback())?.startsWith("register "));
  return forward(GAMES, "pod/proxy", 25565);
}
