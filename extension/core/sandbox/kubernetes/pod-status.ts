// What a pod's status means for its episode.
import * as z from "zod";
import { EnvwrightError } from "../../errors/errors";
import { lastLines } from "../../util/text";
import { MAIN_SERVICE } from "../sandbox";

const text = z.string().optional();
const remark = z.object({ reason: text, message: text });

export const podSchema = z.object({
  metadata: z.object({
    name: z.string(),
    deletionTimestamp: text,
    annotations: z.record(z.string(), z.string()).optional(),
  }),
  status: remark
    .extend({
      phase: text,
      conditions: z.array(remark.extend({ type: z.string(), status: z.string() })).default([]),
      containerStatuses: z
        .array(
          z.object({
            name: z.string(),
            state: z.object({
              running: z.object({}).optional(),
              waiting: remark.optional(),
              terminated: remark.extend({ exitCode: z.number() }).optional(),
            }),
          }),
        )
        .default([]),
    })
    .prefault({}),
});

export type PodState = z.infer<typeof podSchema>;
type ContainerState = PodState["status"]["containerStatuses"][number]["state"];

const PULL_FAULT = /^(ErrImage|ImagePull|InvalidImageName)/;
/** Passing faults, which the node retries by itself. */
const PULL_THROTTLED = /QPS exceeded|toomanyrequests|^Back-off pulling image "[^"]*"$/;

/** A service mesh may have added other containers. */
export function mainState({ status }: PodState): ContainerState {
  return status.containerStatuses.find(({ name }) => name === MAIN_SERVICE)?.state ?? {};
}

/** Why the pod will run no more commands, if that is so. */
export function endOf(pod: PodState | undefined): EnvwrightError | undefined {
  if (!pod) return lost("it was deleted", "Someone removed it, or its node was drained or lost.");
  const { reason, message, phase, conditions } = pod.status;
  const { terminated } = mainState(pod);
  const disruption = conditions.find(
    ({ type, status }) => type === "DisruptionTarget" && status === "True",
  );
  if (reason === "DeadlineExceeded")
    return lost("it reached its deadline", "Raise kubernetes.deadline_sec in envwright.toml.");
  if (reason === "Evicted" || disruption) {
    const remedy = "If it used too much, raise memory_mb or storage_mb in task.toml.";
    const { failure } = lost("it was evicted", remedy, message ?? disruption?.message);
    // The agent may have filled the disk itself, so an experiment decides the cause.
    const isOwnUse = /exceed.* ephemeral|ephemeral.* exceed/i.test(failure.detail ?? "");
    return EnvwrightError.from({ ...failure, cause: isOwnUse ? undefined : failure.cause });
  }
  if (pod.metadata.deletionTimestamp) return endOf(undefined);
  if (terminated?.reason === "OOMKilled")
    return stopped("it ran out of memory", "Raise memory_mb in task.toml, or use less memory.");
  if (terminated) {
    return stopped(
      `its main process ended with status ${terminated.exitCode}`,
      'If nothing else stopped it, check that the ENTRYPOINT of the image ends with exec "$@".',
      terminated.message && lastLines(terminated.message, 20),
    );
  }
  if (phase !== "Failed") return undefined;
  return lost(`its node gave it up (${reason ?? "no reason"})`, "Check the node.", message);
}

/** A stop that the task caused, reported as on Docker. */
function stopped(cause: string, remedy: string, detail?: string): EnvwrightError {
  return new EnvwrightError("container-stopped", `The container stopped: ${cause}.`, remedy, {
    detail,
  });
}

/** A stop that the cluster caused, which counts against neither the task nor the agent. */
function lost(cause: string, remedy: string, detail?: string): EnvwrightError {
  return new EnvwrightError(
    "pod-lost",
    `The pod is gone: ${cause}.`,
    `${remedy} Then run it again.`,
    { detail, cause: "machine" },
  );
}

/** Why the pod will never start, if that is so. */
export function startFaultOf(pod: PodState, image: string): EnvwrightError | undefined {
  const { reason = "", message = "" } = mainState(pod).waiting ?? {};
  if (PULL_FAULT.test(reason) && !PULL_THROTTLED.test(message)) {
    return new EnvwrightError(
      "pull-failed",
      `The cluster could not pull ${image}.`,
      "Check that its nodes reach kubernetes.registry. For a private one, set kubernetes.pull_secret.",
      { detail: message },
    );
  }
  if (!/^(Create|Run)Container/.test(reason)) return undefined;
  return new EnvwrightError(
    "start-failed",
    `The container could not start: ${message}.`,
    "Check the ENTRYPOINT of the image, and the limits in task.toml.",
  );
}

/** Set while no node has room. */
export function unschedulable({ status }: PodState): string | undefined {
  return status.conditions.find(({ reason }) => reason === "Unschedulable")?.message;
}
