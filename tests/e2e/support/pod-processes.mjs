// A pod's processes, as the node and the game see them.
import { GAMES, inPod } from "./cluster.mjs";
import { onNode } from "./node.mjs";

/** Runs on the node. */
function findProcess(uid, argument) {
  const fs = require("node:fs");
  const matches = (pid) => {
    try {
      // systemd spells a pod's uid with underscores.
      const group = fs.readFileSync(`/proc/${pid}/cgroup`, "utf8").replaceAll("_", "-");
      return group.includes(uid) && fs.readFileSync(`/proc/${pid}/cmdline`, "utf8").split("\0")[1] === argument;
    } catch {
      return false;
    }
  };
  return fs.readdirSync("/proc").map(Number).filter(Boolean).find(matches);
}

/** The node's id of that pod's uploading worker, or null. */
export const findWorker = (pod) => onNode(findProcess, pod.metadata.uid, "worker");

/** The same for its game. A pod's status would not do: the kubelet freezes it when the deletion begins. */
export const findGame = (pod) => onNode(findProcess, pod.metadata.uid, "/app/main.mjs");

export const kill = (pid) => onNode((pid) => process.kill(pid, "SIGKILL"), pid);

/** What the game's user can read of each process that it sees. */
export function processesSeenBy(pod) {
  return inPod(GAMES, pod, () => {
    const fs = require("node:fs");
    const attempt = (action) => {
      try {
        return action();
      } catch {
        return undefined;
      }
    };
    const describe = (pid) => ({
      command: attempt(() => fs.readFileSync(`/proc/${pid}/cmdline`, "utf8")),
      environment: attempt(() => fs.readFileSync(`/proc/${pid}/environ`, "utf8")),
      memory: attempt(() => fs.openSync(`/proc/${pid}/mem`, "r")),
      root: attempt(() => fs.readdirSync(`/proc/${pid}/root`)),
    });
    return fs.readdirSync("/proc").map(Number).filter(Boolean).map(describe);
  });
}
