// Creates, watches and deletes one pod.
import { setTimeout as sleep } from "node:timers/promises";
import { EnvwrightError } from "../../errors/errors";
import type { Operation } from "../../util/operation";
import { sandboxName } from "../docker/owner";
import { type Cluster, isRefusal, unlessRefused } from "./cluster";
import { type PodPlan, podSpec } from "./pod-spec";
import {
  endOf,
  mainState,
  podSchema,
  type PodState,
  startFaultOf,
  unschedulable,
} from "./pod-status";

const POLL_MS = { first: 200, last: 5000, growth: 1.2 };

/** Refusals that are worth a retry: the quota is full or contended, or the namespace is new. */
const NO_ROOM_YET =
  /exceeded quota|resourcequotas|status unknown for quota|serviceaccount "default" not found/;

/** The pod exceeds the quota though nothing else uses it, so waiting cannot help. */
const NEVER_FITS = /used: ([\w./-]+=0,?)+ limited/;

export class Pod {
  readonly path: string;

  constructor(
    readonly cluster: Cluster,
    readonly name: string,
  ) {
    this.path = `${cluster.pods}/${name}`;
  }

  /** Waits for room in the quota and on a node, and then until the container runs. */
  static async start(cluster: Cluster, plan: PodPlan, operation: Operation): Promise<Pod> {
    const pod = new Pod(cluster, sandboxName(plan.spec.taskName));
    const deadline = Date.now() + cluster.settings.wait_sec * 1000;
    try {
      await waitUntil(() => pod.create(plan, operation), deadline, operation.signal);
      await waitUntil(() => pod.progress(plan, operation), deadline, operation.signal);
      return pod;
    } catch (error) {
      await pod.remove().catch(() => undefined);
      throw error;
    }
  }

  /** Undefined once it is gone. */
  async read(): Promise<PodState | undefined> {
    return podSchema
      .optional()
      .parse(await unlessRefused(404, this.cluster.request("GET", this.path)));
  }

  async label(labels: Record<string, string>): Promise<void> {
    await this.cluster.request("PATCH", this.path, { metadata: { labels } });
  }

  async remove(): Promise<void> {
    await unlessRefused(404, this.cluster.request("DELETE", this.path));
  }

  private async create(plan: PodPlan, operation: Operation): Promise<string | undefined> {
    try {
      await this.cluster.request("POST", this.cluster.pods, podSpec(this.name, plan));
      return undefined;
    } catch (error) {
      if (!isRefusal(error, 403, 409)) throw error;
      if (error.reason.includes("already exists")) return undefined;
      if (!NO_ROOM_YET.test(error.reason) || NEVER_FITS.test(error.reason)) throw error;
      if (error.reason.includes("exceeded quota")) {
        const message = `The quota of the namespace ${this.cluster.namespace} is full, so episodes wait for their turn.`;
        operation.report({ type: "note", message });
      }
      return error.reason;
    }
  }

  private async progress({ image }: PodPlan, operation: Operation): Promise<string | undefined> {
    const pod = await this.read();
    const fault = endOf(pod) ?? (pod && startFaultOf(pod, image.reference));
    if (fault) throw fault;
    if (!pod || mainState(pod).running) return undefined;
    const noRoom = unschedulable(pod);
    if (noRoom) {
      // Leave out the counts of nodes: they change, and each new wording would be a new note.
      const message = `Pods wait for a node: ${noRoom.replace(/ preemption:.*/s, "").replace(/^.*?available: |\b\d+ /g, "")}`;
      operation.report({ type: "note", message });
    }
    const { message, reason } = mainState(pod).waiting ?? {};
    return noRoom ?? message ?? reason ?? "The pod is pending.";
  }
}

/** `attempt` gives what it still waits for, or nothing when it is done. */
async function waitUntil(
  attempt: () => Promise<string | undefined>,
  deadline: number,
  signal: AbortSignal,
): Promise<void> {
  for (let delay = POLL_MS.first; ; delay = Math.min(delay * POLL_MS.growth, POLL_MS.last)) {
    signal.throwIfAborted();
    const detail = await attempt();
    if (detail === undefined) return;
    if (Date.now() > deadline) {
      throw new EnvwrightError(
        "start-timeout",
        "The cluster did not start the pod in time.",
        "Raise kubernetes.wait_sec, lower what the task asks for, or run fewer jobs at once.",
        { detail, action: { kind: "set-option", option: "jobs", value: "N" } },
      );
    }
    await sleep(delay, undefined, { signal });
  }
}
