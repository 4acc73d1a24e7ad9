// An operator on loopback that decides with the real rules, and misbehaves as a test tells it to.

import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:https";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { examples, load, project } from "./project.mjs";

const spawngate = await load();
const [keyFile, caFile] = ["key.pem", "ca.pem"].map((name) => join(project, name));
const request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 -subj /CN=operator";
const output = ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", keyFile, "-out", caFile];
execFileSync("openssl", [...request.split(" "), ...output], { stdio: "pipe" });

export const refuse = (status, reason, code, more) => (response) =>
  response.writeHead(status).end(JSON.stringify({ ok: false, reason, code, message: code, ...more }));

export const accept = (answer) => (response) => response.end(JSON.stringify({ ok: true, ...answer }));

export const server = (phase, uid = "1", more = { address: "a:1" }) => ({
  name: "private-servers-k",
  uid,
  phase,
  reason: "Why",
  message: "so",
  ...more,
});

/** A watch that sends these events and stays open. Each is cut in two, as a network may. */
export const watch =
  (...events) =>
  (response) => {
    for (const line of events.map((event) => `${JSON.stringify(event)}\n`)) {
      response.write(line.slice(0, 9));
      response.write(line.slice(9));
    }
  };

export class Mock {
  objects = JSON.parse(spawngate.readManifests(examples));
  rulesVersion = spawngate.rulesVersion;
  token = "first";
  /** By op, what answers its next requests in the place of the rules. */
  script = {};
  requests = [];

  get group() {
    return this.objects.find(({ kind }) => kind === "ServerGroup");
  }

  get ops() {
    return this.requests.map(({ op }) => op);
  }

  /** Serves HTTPS until the test ends, and gives the options that reach it. */
  async listen(test) {
    const https = createServer({ key: readFileSync(keyFile), cert: readFileSync(caFile) }, this.handle);
    await once(https.listen(0, "127.0.0.1"), "listening");
    test.after(() => https.close().closeAllConnections());
    return { url: `https://127.0.0.1:${https.address().port}`, caFile, token: this.token };
  }

  handle = async (request, response) => {
    const { pathname, searchParams } = new URL(request.url, "https://localhost");
    const op = pathname.replace("/v1/", "");
    const sent = request.method === "POST" ? JSON.parse(await text(request)) : Object.fromEntries(searchParams);
    this.requests.push({ op, ...sent });
    const scripted = this.script[op]?.shift();
    if (scripted) return scripted(response);
    if (request.headers.authorization !== `Bearer ${this.token}`) {
      return refuse(401, "REFUSED", "UNAUTHENTICATED")(response);
    }
    const { objects, rulesVersion } = this;
    if (op === "snapshot") return response.end(JSON.stringify({ ok: true, rulesVersion, objects }));
    if (op === "watch") return watch({ type: "SYNC", servers: [{ ...server("Ready"), name: sent.server }] })(response);
    response.end(spawngate.eval(JSON.stringify({ op, objects, ...sent })));
  };
}
