// The typed call for each JSON request on prepared objects. Runs in Node and in Chromium.

/**
 * @typedef {object} Request Each op has only some of these.
 * @property {string} op
 * @property {string} group
 * @property {string} key
 * @property {string} server
 * @property {string} input
 * @property {import("spawngate").StartOptions} [options]
 * @property {string} [namespace]
 * @property {{group: string, server: string}} [caller]
 * @property {boolean} [explain]
 */

/** @type {Record<string, (rules: import("spawngate").Rules, request: Request) => {ok: boolean}>} */
export const CALLS = {
  start: (rules, request) => rules.start(request.group, request.key, request.options, request),
  resolve: (rules, request) => rules.resolve(request.group, request.options, request),
  bounds: (rules, request) => rules.bounds(request.group, request.options, request),
  stop: (rules, request) => rules.stop(request.server, request),
  delete: (rules, request) => rules.delete(request.group, request.key, request),
};
