import { randomInt, randomUUID } from "node:crypto";
import { mkdir, writeFile } from "node:fs/promises";
import path from "node:path";
import { pathToFileURL } from "node:url";
import type { Grade, StepGrade } from "../../environment/grade";
import { type PolicyIdentity, policyLabel } from "../../policy/policy";
import type { SandboxFile } from "../../sandbox/sandbox";
import { isDiskFault } from "../../errors/errors";
import { isInside, writeJson } from "../../files/files";
import { VERSION } from "../../util/version";
import { type AtifStep, WRITTEN_VERSION } from "../trajectory/atif";
import {
  type TrialConfig,
  gradingSchema,
  type HarnessRef,
  type Outcome,
  VERIFIER_OUTPUT_FILE,
} from "./records";
import type { Spending } from "../rates/statistics";
import { type StepView, StepViewer } from "../views/step-view";
import { CONFIG_FILE, RESULT_FILE, type Trial, trialFrom } from "./trials";
import { folderName, writeSteps, type WrittenStep } from "./write-steps";
import { finalMetrics, TRAJECTORY_FILE, TrajectoryWriter } from "../trajectory/write";

const NAME_LETTERS = "23456789ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnopqrstuvwxyz";

export function randomSuffix(length: number): string {
  return Array.from({ length }, () => NAME_LETTERS[randomInt(NAME_LETTERS.length)]).join("");
}

/** Harbor groups results by this name, so it carries what must not be mixed. */
export function agentName(policy: PolicyIdentity, harness?: HarnessRef): string {
  return `envwright ${policyLabel(policy)}${harness ? ` in ${harness.name}` : ""}`;
}

/** Writes one trial's folder in Harbor's layout, step by step. */
export class TrialWriter {
  readonly folder: string;
  private readonly trajectory: TrajectoryWriter;
  private readonly viewer = new StepViewer();
  private readonly id = randomUUID();
  steps = 0;

  constructor(
    jobFolder: string,
    private readonly trialConfig: TrialConfig,
  ) {
    const { task, policy, harness } = trialConfig;
    this.folder = path.join(jobFolder, `${folderName(task.name)}__${randomSuffix(7)}`);
    const agent = { name: agentName(policy, harness), version: VERSION, model_name: policy.model };
    this.trajectory = new TrajectoryWriter(
      path.join(this.folder, TRAJECTORY_FILE),
      { schema_version: WRITTEN_VERSION, session_id: this.id, agent },
      { extra: { envwright: trialConfig } },
    );
  }

  async begin(): Promise<Trial> {
    const config = { ...this.harborConfig(), envwright: this.trialConfig };
    await writeJson(path.join(this.folder, CONFIG_FILE), config);
    return trialFrom(this.folder, this.trialConfig);
  }

  async add(step: AtifStep): Promise<StepView> {
    const atif = { ...step, step_id: ++this.steps };
    await this.trajectory.add(atif);
    return this.viewer.view(atif);
  }

  /** result.json comes last: a trial that has one is whole. */
  async finish(outcome: Outcome, grade: Grade): Promise<Trial> {
    const record = { ...this.trialConfig, outcome };
    await this.trajectory.finish({
      final_metrics: finalMetrics(outcome, this.steps),
      extra: {
        envwright: {
          ...record,
          gradings: grade.stepGrades.map((stepGrade) =>
            gradingSchema.parse({ ...stepGrade, part: stepGrade.stepName }),
          ),
        },
      },
    });
    const steps = await writeSteps(this.folder, grade.stepGrades);
    for (const [index, stepGrade] of grade.stepGrades.entries())
      await saveStep(steps[index]?.folder ?? this.folder, stepGrade);
    const result = { ...this.harborResult(outcome, grade, steps), envwright: record };
    await writeJson(path.join(this.folder, RESULT_FILE), result);
    return trialFrom(this.folder, record);
  }

  close(): Promise<void> {
    return this.trajectory.close();
  }

  private harborConfig(): object {
    const { task, policy, harness } = this.trialConfig;
    return {
      task: { path: task.path },
      trial_name: path.basename(this.folder),
      agent: { name: agentName(policy, harness), model_name: policy.model },
    };
  }

  private harborResult(outcome: Outcome, grade: Grade, steps: WrittenStep[]): object {
    const { task, policy, harness, startedAt } = this.trialConfig;
    const now = new Date().toISOString();
    return {
      id: this.id,
      task_name: task.name,
      trial_name: path.basename(this.folder),
      trial_uri: pathToFileURL(this.folder).href,
      task_id: { path: task.path },
      task_checksum: task.hash,
      config: this.harborConfig(),
      agent_info: {
        name: agentName(policy, harness),
        version: VERSION,
        model_info: policy.model ? { name: policy.model } : null,
      },
      ...harborScore(grade, outcome, now),
      step_results: steps.length
        ? steps.map(({ name, stepGrade, spending }) => ({
            step_name: name,
            ...harborScore(stepGrade, spending, now),
          }))
        : null,
      started_at: startedAt,
      finished_at: now,
    };
  }
}

/** What Harbor keeps of a trial, and of each of its steps. */
function harborScore(grade: Grade | StepGrade, spent: Spending, now: string): object {
  const { rewards, failure, cheat } = grade;
  const own = "reward" in grade ? { ...rewards, reward: grade.reward } : rewards;
  return {
    agent_result: {
      n_input_tokens: spent.promptTokens,
      n_output_tokens: spent.completionTokens,
      cost_usd: spent.costUsd,
    },
    // A trainer may read any key, so none of what a cheat's tests wrote stands here.
    verifier_result: rewards ? { rewards: cheat ? { reward: 0 } : own } : null,
    exception_info: failure
      ? {
          exception_type: failure.code,
          exception_message: `${failure.message} ${failure.remedy}`,
          exception_traceback: failure.detail ?? "",
          occurred_at: now,
        }
      : null,
  };
}

async function saveStep(folder: string, stepGrade: StepGrade): Promise<void> {
  const output = path.join(folder, VERIFIER_OUTPUT_FILE);
  await mkdir(path.dirname(output), { recursive: true });
  await writeFile(output, stepGrade.output);
  await saveFiles(path.dirname(output), stepGrade.verifierFiles);
  await saveFiles(path.join(folder, "artifacts"), stepGrade.artifacts);
}

/** The files come from a container, so no link is made and no path may leave the folder. */
async function saveFiles(folder: string, files: SandboxFile[]): Promise<void> {
  for (const { path: name, kind, content } of files) {
    const file = path.join(folder, name);
    if (kind !== "file" || !content || !isInside(folder, file)) continue;
    // A name that this machine cannot store must not cost the trial its reward.
    await mkdir(path.dirname(file), { recursive: true })
      .then(() => writeFile(file, content, { flag: "wx" }))
      .catch((error: unknown) => {
        if (isDiskFault(error)) throw error;
      });
  }
}
