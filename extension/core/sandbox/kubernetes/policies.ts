// Network policies only ever allow, and they add up. So ours hold only while no other policy of
// the namespace allows the same pods something.
import * as z from "zod";

type Labels = Record<string, string>;

const selectorSchema = z.object({
  matchLabels: z.record(z.string(), z.string()).default({}),
  matchExpressions: z
    .array(
      z.object({ key: z.string(), operator: z.string(), values: z.array(z.string()).default([]) }),
    )
    .default([]),
});

const peerSchema = z.object({
  podSelector: selectorSchema.optional(),
  namespaceSelector: selectorSchema.optional(),
  ipBlock: z.object({ cidr: z.string(), except: z.array(z.string()).default([]) }).optional(),
});

const portSchema = z.object({
  port: z.union([z.number(), z.string()]).optional(),
  endPort: z.number().optional(),
});

export const policySchema = z.object({
  metadata: z.object({ name: z.string() }),
  spec: z.object({
    podSelector: selectorSchema.prefault({}),
    policyTypes: z.array(z.string()).default([]),
    ingress: z.array(z.object({ from: z.array(peerSchema).default([]) })).default([]),
    egress: z.array(z.object({ ports: z.array(portSchema).default([]) })).default([]),
  }),
});

export type Policy = z.infer<typeof policySchema>;

/** What a policy lets out of a pod with these labels. */
export function egressOf({ spec }: Policy, pod: Labels): "nothing" | "dns" | "more" {
  const applies = spec.policyTypes.includes("Egress") && selects(spec.podSelector, pod);
  if (!applies || !spec.egress.length) return "nothing";
  const isDns = spec.egress.every(
    ({ ports }) =>
      ports.length && ports.every(({ port, endPort = port }) => port === 53 && endPort === 53),
  );
  return isDns ? "dns" : "more";
}

/** Whether a policy lets the pod `from` into the pod `to`, both of `namespace`. */
export function admits({ spec }: Policy, to: Labels, from: Labels, namespace: string): boolean {
  if (!spec.policyTypes.includes("Ingress") || !selects(spec.podSelector, to)) return false;
  // The role does not let us read a namespace's other labels, nor know the addresses of pods.
  const ownNamespace = { "kubernetes.io/metadata.name": namespace };
  const covers = ({
    podSelector,
    namespaceSelector,
    ipBlock,
  }: z.infer<typeof peerSchema>): boolean =>
    ipBlock
      ? ipBlock.cidr.endsWith("/0") && !ipBlock.except.length
      : selects(podSelector, from) && selects(namespaceSelector, ownNamespace);
  return spec.ingress.some(({ from: peers }) => !peers.length || peers.some(covers));
}

function selects(selector: z.infer<typeof selectorSchema> | undefined, labels: Labels): boolean {
  const { matchLabels = {}, matchExpressions = [] } = selector ?? {};
  return (
    Object.entries(matchLabels).every(([key, value]) => labels[key] === value) &&
    matchExpressions.every(({ key, operator, values }) => {
      const value = Object.hasOwn(labels, key) ? labels[key] : undefined;
      if (operator === "Exists") return value !== undefined;
      if (operator === "DoesNotExist") return value === undefined;
      return (value !== undefined && values.includes(value)) === (operator === "In");
    })
  );
}
