import assert from "node:assert/strict";
import { it } from "node:test";
import { kubectl, list, SYSTEM } from "../support/cluster.mjs";

const asOperator = (...args) =>
  kubectl(...args, "--dry-run=server", `--as=system:serviceaccount:${SYSTEM}:spawngate-operator`);

export function admissionPolicy() {
  it("the operator may label and delete a server's pod, but not change its spec or touch another pod", async () => {
    const [{ metadata }] = await list("pods", "-l", "spawnery.cloud/group=lobby");
    await asOperator("label", "pod", metadata.name, "a=b");
    await asOperator("delete", "pod", metadata.name);
    const deadline = JSON.stringify({ spec: { activeDeadlineSeconds: 9999 } });
    await assert.rejects(asOperator("patch", "pod", metadata.name, "-p", deadline), /may not change a pod's spec/);
    await assert.rejects(asOperator("label", "pod", "proxy", "a=b"), /only the pods of its servers/);
    await assert.rejects(asOperator("delete", "pod", "proxy"), /only the pods of its servers/);
  });
}
