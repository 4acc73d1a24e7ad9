// Runs in Node and in Chromium.

/** @typedef {() => number | Promise<number>} Round Runs once, and gives its nanoseconds. */

/** @param {() => unknown} work */
export function timed(work) {
  const began = performance.now();
  work();
  return (performance.now() - began) * 1e6;
}

/**
 * Each side's median. They take turns, so that all meet the same noise, and the first fifth only warms them up.
 * @template {string} Side
 * @param {number} count
 * @param {Record<Side, Round>} sides
 * @returns {Promise<Record<Side, number>>}
 */
export async function medians(count, sides) {
  const runs = Object.entries(sides).map(([side, round]) => ({ side, round, times: /** @type {number[]} */ ([]) }));
  for (let turn = 0; turn < count; turn++) for (const { round, times } of runs) times.push(await round());
  const entries = runs.map(({ side, times }) => {
    const warm = times.slice(Math.floor(count / 5)).sort((a, b) => a - b);
    return [side, Math.round(warm[warm.length >> 1] ?? NaN)];
  });
  return Object.fromEntries(entries);
}
