// The bucket and Redis, and the chart's values for them.
import { apply, GAMES, SYSTEM, secret } from "./cluster.mjs";
import { addressForPods } from "./node.mjs";
import { startRedis } from "./redis.mjs";
import { BUCKET, REGION, Store } from "./store.mjs";

export async function startServices() {
  const host = await addressForPods();
  const [store, redis] = await Promise.all([Store.start(host), startRedis(host)]);
  return { host, store, redis };
}

export const bucketKeys = (namespace, { accessKey, secretKey }) =>
  secret(namespace, "spawngate-worlds", { AWS_ACCESS_KEY_ID: accessKey, AWS_SECRET_ACCESS_KEY: secretKey });

/** Makes the Secrets that the values name, so the namespaces must be there. */
export async function valuesFor({ host, store, redis }) {
  await apply(secret(SYSTEM, "redis", { url: redis.url }), bucketKeys(SYSTEM, store), bucketKeys(GAMES, store));
  return {
    redis: { urlSecret: "redis" },
    worlds: { store: `s3://${BUCKET}/e2e`, endpoint: `http://${host}:${store.port}`, region: REGION },
    networkPolicy: { egress: [{ to: [{ ipBlock: { cidr: `${host}/32` } }], ports: [{ port: store.port }] }] },
  };
}
