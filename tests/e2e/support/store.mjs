// A real S3 store on loopback, which pods reach through a relay that a test can cut.
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { writeFile } from "node:fs/promises";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { pipeline } from "node:stream";
import { background, freePorts, run, until } from "./process.mjs";
import { scratch } from "./project.mjs";

export const BUCKET = "worlds";
export const REGION = "us-east-1";

export class Store {
  accessKey = "e2e";
  secretKey = randomBytes(16).toString("hex");
  port = 0;
  #host;
  #relay;
  #s3Port;
  #sockets = new Set();

  static async start(host) {
    const store = new Store();
    store.#host = host;
    await store.#startSeaweed();
    await store.up();
    return store;
  }

  async #startSeaweed() {
    const cwd = scratch("store");
    const credentials = [{ accessKey: this.accessKey, secretKey: this.secretKey }];
    const identities = [{ name: "e2e", credentials, actions: ["Admin", "Read", "Write", "List"] }];
    await writeFile(join(cwd, "s3.json"), JSON.stringify({ identities }));
    const names = ["s3", "master", "volume", "filer"].flatMap((part) => [`${part}.port`, `${part}.port.grpc`]);
    const ports = await freePorts(names.length);
    const flags = {
      ...Object.fromEntries(names.map((name, index) => [name, ports[index]])),
      dir: cwd,
      ip: "127.0.0.1",
      "ip.bind": "127.0.0.1",
      "master.telemetry": false,
      "master.volumeSizeLimitMB": 64,
      "volume.max": 100,
      "filer.localSocket": "filer.sock",
      s3: true,
      "s3.config": "s3.json",
      "s3.localSocket": "s3.sock",
      "s3.port.iceberg": 0,
    };
    const args = Object.entries(flags).map(([name, value]) => `-${name}=${value}`);
    background("weed", ["server", ...args], { cwd, log: join(cwd, "log") });
    this.#s3Port = ports[0];
    await until("the bucket", () => this.#put(BUCKET));
    // It answers long before it takes writes.
    await until("the store to take a write", () => this.#put(`${BUCKET}/probe`, "x".repeat(4096)));
  }

  async #put(path, body = "") {
    const signed = ["--aws-sigv4", `aws:amz:${REGION}:s3`, "--user", `${this.accessKey}:${this.secretKey}`];
    const request = ["-X", "PUT", "-H", "x-amz-content-sha256: UNSIGNED-PAYLOAD", "--data-binary", body];
    const url = `http://127.0.0.1:${this.#s3Port}/${path}`;
    await run("curl", ["-fsS", "--noproxy", "*", "--max-time", "30", ...signed, ...request, url]);
    return true;
  }

  async up() {
    if (this.#relay?.listening) return;
    this.#relay = createServer((socket) => {
      this.#sockets.add(socket);
      pipeline(socket, connect(this.#s3Port, "127.0.0.1"), socket, () => this.#sockets.delete(socket));
    });
    await once(this.#relay.listen(this.port, this.#host).unref(), "listening");
    this.port = this.#relay.address().port;
  }

  /** Breaks every connection, and refuses new ones. */
  down() {
    this.#relay.close();
    for (const socket of this.#sockets) socket.destroy();
  }
}
