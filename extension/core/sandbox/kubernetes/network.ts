// Keeps pods apart, and offline pods offline, as far as the cluster will.
/* eslint-disable @typescript-eslint/no-unsafe-class-instance-assignment -- the client's models are classes in name only */
import type { V1NetworkPolicy } from "@kubernetes/client-node";
import { once, type Operation } from "../../workspace/operation";
import type { Container } from "../sandbox";
import { type Cluster, isRefusal } from "./cluster";
import { networkLabel, OURS } from "./pod-spec";

/** With no rules, a policy lets nothing through. */
const POLICIES: V1NetworkPolicy[] = [
  {
    metadata: { name: "envwright-no-ingress", labels: OURS },
    spec: { podSelector: { matchLabels: OURS }, policyTypes: ["Ingress"] },
  },
  {
    metadata: { name: "envwright-offline", labels: OURS },
    spec: { podSelector: { matchLabels: networkLabel(false) }, policyTypes: ["Egress"] },
  },
];

/** The cluster's own API is the one address that every pod is told of. */
const REACHES_API = `timeout 1 bash -c ': <"/dev/tcp/$KUBERNETES_SERVICE_HOST/$KUBERNETES_SERVICE_PORT"'`;

/** A policy takes a moment to follow a label. */
const TRIES = 4;

export class Network {
  private isEnforced?: Promise<boolean>;

  /** Gives the reason if they could not be made. They stay in the namespace for later runs. */
  readonly createPolicies = once(async (): Promise<string | undefined> => {
    const path = `/apis/networking.k8s.io/v1/namespaces/${this.cluster.namespace}/networkpolicies`;
    for (const policy of POLICIES) {
      try {
        await this.cluster.request("POST", path, policy);
      } catch (error) {
        if (isRefusal(error, 403)) return error.reason;
        if (!isRefusal(error, 409)) throw error;
      }
    }
    return undefined;
  });

  constructor(private readonly cluster: Cluster) {}

  /** A cluster takes policies even if nothing enforces them, so the first offline pod tries. */
  async settle(
    container: Container,
    isOnline: boolean,
    hasSwitched: boolean,
    operation: Operation,
  ): Promise<void> {
    const earlier = this.isEnforced;
    if (isOnline && !earlier) return;
    const verdict = (this.isEnforced ??= comesTo(container, false));
    // One pod's end must not spoil the answer for all.
    const isEnforced = await verdict.catch((error: unknown) => {
      if (this.isEnforced === verdict) this.isEnforced = undefined;
      if (earlier) return true;
      throw error;
    });
    if (!isEnforced) {
      const refusal = await this.createPolicies();
      const why = refusal
        ? "you may not create network policies"
        : "it does not enforce network policies";
      operation.report({
        type: "note",
        message: `Offline tasks can reach the network on this cluster: ${why}.`,
      });
    } else if (hasSwitched && earlier) {
      await comesTo(container, isOnline);
    }
  }
}

async function comesTo(container: Container, isOnline: boolean): Promise<boolean> {
  const probe = `${isOnline ? "" : "! "}${REACHES_API}`;
  const script = `for ((left = ${TRIES}; left; left--)); do ${probe} && exit; sleep 0.5; done; exit 1`;
  return (await container.run(["bash", "-c", script], { user: "0" })).exitCode === 0;
}
