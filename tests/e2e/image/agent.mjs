// The least of an agent, for a pod that is made for one of Spawnery's images.
import { readFileSync } from "node:fs";
import grpc from "@grpc/grpc-js";
import { loadSync } from "@grpc/proto-loader";

const { AgentService } = grpc.loadPackageDefinition(loadSync("/app/agent.proto")).spawnery.agent.v1alpha1;
const file = (name) => readFileSync(`/var/run/spawnery/${name}`);

/** Keeps a session open, and reports `players()` on it. */
export function attend(session, players, hear = () => {}) {
  const client = new AgentService(process.env.SPAWNERY_OPERATOR_ENDPOINT, grpc.credentials.createSsl(file("ca.crt")));
  const headers = new grpc.Metadata();
  headers.set("authorization", `Bearer ${file("token")}`);
  const stream = client[session](headers).on("data", hear).on("error", console.error);
  stream.write({ hello: { ready: true } });
  const reports = setInterval(() => stream.write({ playerCount: { players: players() } }), 1000);
  stream.on("status", () => {
    clearInterval(reports);
    client.close();
    setTimeout(attend, 1000, session, players, hear);
  });
}
