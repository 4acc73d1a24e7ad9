// A start's memory, drawn against the group's `max`.

import type { Spawngate, StartAnswer } from "../src/public.ts";
import { byId, element } from "./dom.ts";

export function showBar(spawngate: Spawngate, answer: StartAnswer | undefined, max: string | undefined): void {
  const { memoryLimit, memoryRequest, heap } = (answer?.ok && answer.resources) || {};
  if (!max || !(memoryLimit || memoryRequest)) {
    byId("bar").replaceChildren();
    return;
  }
  const size = (quantity = "") => spawngate.mebibytes(quantity) ?? 0;
  // A member that is already running can be above a max that was lowered since.
  const whole = Math.max(size(max), size(memoryLimit), 1);
  const part = (className: string, side: "width" | "left", mebibytes: number) => {
    const drawn = element("div", { className });
    drawn.style[side] = `${(100 * mebibytes) / whole}%`;
    return drawn;
  };
  const outside = size(memoryLimit) - size(heap);
  const outsideText = spawngate.quantity(`${outside}Mi`);
  const legend: [string, string, string | undefined][] = [
    ["heap", "heap", heap],
    ["outside", heap ? "non-heap" : "limit", memoryLimit && outsideText.ok ? outsideText.canonical : undefined],
    ["request", "request", memoryRequest],
    ["max", "max", max],
  ];
  const parts = [part("heap", "width", size(heap)), part("outside", "width", outside)];
  if (memoryRequest) parts.push(part("request", "left", size(memoryRequest)));
  const entries = legend
    .filter(([, , value]) => value)
    .map(([className, label, value]) => element("span", {}, element("i", { className }), `${label} ${value}`));
  byId("bar").replaceChildren(
    element("div", { className: "track", ariaHidden: "true" }, ...parts),
    element("div", { className: "legend" }, ...entries),
  );
}
