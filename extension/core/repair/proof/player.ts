// Plays work on one version of a task, graded as Harbor would, and remembers what it gave.
import path from "node:path";
import * as z from "zod";
import { testResultSchema } from "../../environment/grade";
import type { Runtime } from "../../environment/runtime";
import { readJson, writeJson } from "../../files/files";
import type { Task } from "../../task/task";
import { formatReward } from "../../util/format-reward";
import type { Operation } from "../../util/operation";
import { lastLines } from "../../util/text";
import { VERSION } from "../../util/version";
import { Experiments } from "../../verify/experiment/experiments";
import { isAccepted, testsOf } from "../../verify/experiment/outcome";
import { playProbe } from "../../verify/probes/play";
import type { ProbeWork } from "../../verify/probes/probe";
import { verifySettings } from "../../verify/results/cache";
import { signatureOf } from "../../verify/results/signature";

const runSchema = z.object({
  reward: z.number().nullable(),
  passes: z.boolean(),
  /** Its change did not fit the work that it was to change. */
  isVoid: z.boolean().optional(),
  tests: z.array(testResultSchema.pick({ name: true, status: true })),
  output: z.string(),
});

export type Run = z.infer<typeof runSchema>;

export function scoreOf(reward: number | null): string {
  return reward === null ? "no reward" : formatReward(reward);
}

export class Player {
  constructor(
    private readonly runtime: Runtime,
    private readonly task: Task,
    /** The digest of the task's image, so that no result outlives a change of its base. */
    private readonly image: string | undefined,
    private readonly operation: Operation,
  ) {}

  /**
   * Throws where the machine kept the tests from judging. A loss of work that `mustPass` is not
   * remembered: it bars the repair, and may have come from a busy machine.
   */
  async play(work: ProbeWork, mustPass = false): Promise<Run> {
    const { runtime, task, image, operation } = this;
    const { workspace } = runtime;
    // Signed, so that a workspace from someone else brings no results of its own.
    const key = [VERSION, task.hash, image, workspace.settings.reward_key, work];
    const name = `${await signatureOf(JSON.stringify(key))}.json`;
    const file = path.join(workspace.stateFolder("verifications"), "runs", name);
    const known = await readJson(file, runSchema).catch(() => undefined);
    if (known) return known;
    const settings = await verifySettings(workspace);
    const experiments = new Experiments(runtime, task, settings, false, operation);
    const { grade, isVoid } = await playProbe(experiments, work).finally(() => experiments.close());
    operation.signal.throwIfAborted();
    const { scene } = work;
    const run = runSchema.parse({
      reward: grade.reward,
      passes: isAccepted(grade, scene && !scene.solved ? scene.stepIndex : undefined),
      isVoid,
      tests: testsOf(grade),
      output: grade.failure?.message ?? lastLines(grade.stepGrades.at(-1)?.output ?? "", 15),
    });
    if (!grade.failure && (run.passes || !mustPass)) await writeJson(file, run);
    return run;
  }
}
