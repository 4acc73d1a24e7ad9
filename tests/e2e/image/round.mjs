// The part of a minigame's plugin that learns who plays.
import { readFileSync, watch } from "node:fs";
import { dirname } from "node:path";

/** A cold pod's file has them from the start, and a warm pod's once a round takes it. */
export function participants(file) {
  return new Promise((resolve) => {
    const watcher = watch(dirname(file), read);
    function read() {
      const text = readFileSync(file, "utf8");
      if (!text) return;
      console.log(`got its participants at ${process.hrtime.bigint()}`);
      watcher.close();
      resolve(text.split(","));
    }
    read();
  });
}
