// Reads a NetworkPolicy as a network plugin would. The API server matches its selectors against the real objects.
import { BlockList, isIPv6 } from "node:net";
import { list } from "./cluster.mjs";

async function selects({ matchLabels = {} }, kind, name, ...args) {
  const labels = Object.entries(matchLabels).map((label) => label.join("="));
  return (await list(kind, "-l", labels.join(), ...args)).some(({ metadata }) => metadata.name === name);
}

export const selectsPod = (selector, { metadata }) =>
  selects(selector, "pods", metadata.name, "-n", metadata.namespace);

function inRanges(ranges, address) {
  const family = isIPv6(address) ? "ipv6" : "ipv4";
  const blocks = new BlockList();
  for (const [base, bits] of ranges.map((range) => range.split("/"))) {
    if (isIPv6(base) === isIPv6(address)) blocks.addSubnet(base, Number(bits), family);
  }
  return blocks.check(address, family);
}

async function isPeer(policy, { ipBlock, namespaceSelector, podSelector = {} }, other) {
  const address = other.status?.podIP ?? other;
  if (ipBlock) return inRanges([ipBlock.cidr], address) && !inRanges(ipBlock.except ?? [], address);
  const namespace = other.metadata?.namespace;
  const inNamespace = namespaceSelector
    ? await selects(namespaceSelector, "namespaces", namespace)
    : namespace === policy.metadata.namespace;
  return inNamespace && selectsPod(podSelector, other);
}

/** `direction` is "Ingress" or "Egress", and `other` is a pod or an address. */
export async function allows(policy, direction, other, port) {
  if (!policy.spec.policyTypes.includes(direction)) return true;
  for (const { ports, from, to } of policy.spec[direction.toLowerCase()]) {
    if (ports && !ports.some((open) => open.port === port && open.protocol === "TCP")) continue;
    const matches = (from ?? to)?.map((peer) => isPeer(policy, peer, other));
    if (!matches || (await Promise.all(matches)).includes(true)) return true;
  }
  return false;
}
