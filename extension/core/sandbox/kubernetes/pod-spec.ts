/* eslint-disable @typescript-eslint/no-unsafe-class-instance-assignment -- the client's models are classes in name only */
import type { V1Container, V1Pod } from "@kubernetes/client-node";
import { IDLE_COMMAND, LABELS, sandboxLabels } from "../docker/owner";
import type { PushedImage } from "../docker/push";
import { MAIN_SERVICE, type SandboxSpec } from "../sandbox";
import type { ClusterSettings } from "./cluster";
import { isRoot } from "../users";
import { launchScript } from "./launch";

export const OURS = { "app.kubernetes.io/managed-by": "envwright" };

export function networkLabel(isOnline: boolean): Record<string, string> {
  return { "dev.envwright.network": isOnline ? "public" : "none" };
}

/** The labels by which a network policy may select a pod. */
export function podLabels(
  settings: ClusterSettings,
  name: string,
  isOnline: boolean,
): Record<string, string> {
  return { ...settings.labels, ...OURS, ...networkLabel(isOnline), [LABELS.sandbox]: name };
}

export interface PodPlan {
  spec: SandboxSpec;
  image: PushedImage;
  settings: ClusterSettings;
}

export function setsHome({ spec, image }: PodPlan): boolean {
  return "HOME" in spec.env || image.variables.includes("HOME");
}

export function podSpec(name: string, plan: PodPlan): V1Pod {
  const { spec, image, settings } = plan;
  return {
    metadata: {
      name,
      labels: podLabels(settings, name, spec.networkModes[0] === "public"),
      annotations: {
        ...sandboxLabels(name),
        "dev.envwright.task": spec.taskName,
        // Asks autoscalers not to evict the pod, since an episode cannot move to another node.
        "cluster-autoscaler.kubernetes.io/safe-to-evict": "false",
      },
    },
    spec: {
      restartPolicy: "Never",
      activeDeadlineSeconds: settings.deadline_sec,
      terminationGracePeriodSeconds: 0,
      automountServiceAccountToken: false,
      enableServiceLinks: false,
      securityContext: { runAsUser: 0, runAsGroup: 0, seccompProfile: { type: "RuntimeDefault" } },
      nodeSelector: { "kubernetes.io/arch": image.architecture, ...settings.node_selector },
      runtimeClassName: settings.runtime_class,
      imagePullSecrets: settings.pull_secret ? [{ name: settings.pull_secret }] : undefined,
      containers: [containerSpec(plan)],
    },
  };
}

function containerSpec(plan: PodPlan): V1Container {
  const { spec, image } = plan;
  const { user } = image;
  const idle = [...image.entrypoint, ...IDLE_COMMAND];
  const command = isRoot(user)
    ? idle
    : ["/bin/sh", "-c", launchScript(idle, { user, keepsHome: setsHome(plan) })];
  return {
    name: MAIN_SERVICE,
    image: image.reference,
    imagePullPolicy: "IfNotPresent",
    command: command.map(literal),
    env: Object.entries({ ...image.proxies, ...spec.env }).map(([name, value]) => ({
      name,
      value: literal(value),
    })),
    resources: resourcesOf(plan),
    terminationMessagePolicy: "FallbackToLogsOnError",
  };
}

/** Escapes $(NAME), which Kubernetes would expand. */
function literal(text: string): string {
  return text.replaceAll("$", () => "$$");
}

function resourcesOf({ spec: { config }, settings }: PodPlan): V1Container["resources"] {
  const share = (part: number): Record<string, string> => ({
    cpu: `${Math.ceil((config.cpus || settings.cpus) * 1000 * part)}m`,
    memory: `${Math.ceil((config.memory_mb || settings.memory_mb) * part)}Mi`,
    ...(config.storage_mb
      ? { "ephemeral-storage": `${Math.ceil(config.storage_mb * part)}Mi` }
      : {}),
    ...(config.gpus ? { "nvidia.com/gpu": String(config.gpus) } : {}),
  });
  return { limits: share(1), requests: share(settings.request_share) };
}
