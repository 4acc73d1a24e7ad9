// Requests straight to the API server, for timing: kubectl takes longer to start than a request takes.
import { once } from "node:events";
import { request } from "node:https";
import { text } from "node:stream/consumers";
import { kubectl } from "./cluster.mjs";

/** Gives a function that sends a merge patch. Node keeps the connection open for five seconds. */
export async function patcher() {
  const config = JSON.parse(await kubectl("config", "view", "--minify", "--flatten", "-o", "json"));
  const [{ cluster }, { user }] = [config.clusters[0], config.users[0]];
  const pem = (data) => data && atob(data);
  const options = {
    method: "PATCH",
    ca: pem(cluster["certificate-authority-data"]),
    cert: pem(user["client-certificate-data"]),
    key: pem(user["client-key-data"]),
    headers: {
      "content-type": "application/merge-patch+json",
      ...(user.token && { authorization: `Bearer ${user.token}` }),
    },
  };
  return async (path, patch) => {
    const [response] = await once(request(cluster.server + path, options).end(JSON.stringify(patch)), "response");
    const body = await text(response);
    if (response.statusCode !== 200) throw new Error(`PATCH ${path}: ${body}`);
  };
}
