// Times each feature through the package's typed calls. Runs in Node and in Chromium.

import { CALLS } from "../test/support/calls.mjs";
import { medians, timed } from "./timing.mjs";

/** @typedef {import("../test/support/calls.mjs").Request} Request */
/** @typedef {{objects: string, manifests: string, requests: Record<string, Request[]>}} Fixture */

const ROUNDS = 25;
/** A browser's clock moves in steps of 0.1 ms. */
const ROUND_NS = 20e6;

/**
 * Nanoseconds for one use of each feature.
 * @param {import("spawngate").Spawngate} spawngate
 * @param {Fixture} fixture
 */
export async function timeFeatures(spawngate, { objects, manifests, requests }) {
  const rules = spawngate.prepare(objects);
  const decisions = Object.entries(requests).map(([feature, list]) => {
    const pass = () => {
      for (const request of list) {
        const answer = CALLS[request.op]?.(rules, request) ?? spawngate.quantity(request.input);
        if (answer.ok === (feature === "refusal")) throw new Error(`${feature} gave ${JSON.stringify(answer)}`);
      }
    };
    return [feature, repeated(pass, list.length)];
  });
  const lint = () => {
    if (!spawngate.lint(manifests).ok) throw new Error("lint cannot read the manifests");
  };
  return medians(ROUNDS, {
    prepare: repeated(() => spawngate.prepare(objects).close()),
    ...Object.fromEntries(decisions),
    manifests: repeated(() => spawngate.readManifests(manifests)),
    lint: repeated(lint),
  }).finally(() => rules.close());
}

/**
 * A round that repeats `pass` for as long as the clock needs, and gives the time of one of its `calls`.
 * @param {() => unknown} pass
 * @returns {import("./timing.mjs").Round}
 */
function repeated(pass, calls = 1) {
  let passes = 1;
  const round = () => {
    for (let done = 0; done < passes; done++) pass();
  };
  return () => {
    const each = timed(round) / passes;
    passes = Math.min(Math.ceil(ROUND_NS / each), passes * 10);
    return each / calls;
  };
}
