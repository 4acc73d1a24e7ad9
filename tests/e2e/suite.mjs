// One release's life on a real node. Each part takes the cluster as the one before left it.
import { after, afterEach, before, describe } from "node:test";
import { admissionPolicy } from "./cases/admission.mjs";
import { worldsInBucket } from "./cases/bucket.mjs";
import { worldsOnClaims } from "./cases/claims.mjs";
import { installing } from "./cases/install.mjs";
import { minigames } from "./cases/minigames.mjs";
import { networkPolicy } from "./cases/network-policy.mjs";
import { followingTheReadme } from "./cases/readme.mjs";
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

describe("following the README", () => followingTheReadme(services));
describe("installing", installing);
describe("with a proxy", () => {
  before(deployProxy);
  describe("worlds on claims", worldsOnClaims);
  describe("upgrading", () => upgrading(services));
  describe("worlds in a bucket", () => worldsInBucket(services));
  describe("the admission policy", admissionPolicy);
  describe("the network policy", () => networkPolicy(services));
  describe("minigames", () => minigames(services));
  describe("uninstalling", () => uninstalling(services));
});
