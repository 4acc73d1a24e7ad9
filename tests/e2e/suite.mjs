// One release's life on a real node. Each part takes the cluster as the one before left it.
import { after, afterEach, before, describe } from "node:test";
import { worldsOnClaims } from "./cases/claims.mjs";
import { installing } from "./cases/install.mjs";
import { networkPolicy } from "./cases/policy.mjs";
import { uninstalling } from "./cases/uninstall.mjs";
import { upgrading } from "./cases/upgrade.mjs";
import { keepEvidence } from "./support/evidence.mjs";
import { stopAll } from "./support/process.mjs";
import { deployProxy } from "./support/proxy.mjs";
import { prepareCluster } from "./support/release.mjs";
import { startServices } from "./support/services.mjs";

const [, services] = await Promise.all([prepareCluster(), startServices()]);
afterEach(keepEvidence);
after(() => {
  services.redis.client.destroy();
  stopAll();
});

describe("installing", installing);
describe("with a proxy", () => {
  before(deployProxy);
  describe("worlds on claims", worldsOnClaims);
  describe("upgrading", () => upgrading(services));
  describe("the network policy", () => networkPolicy(services));
  describe("uninstalling", () => uninstalling(services));
});
