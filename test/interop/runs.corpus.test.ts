import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { readJob } from "../../extension/core/runs/jobs/jobs";
import { readTrajectoryView } from "../../extension/core/runs/views/trajectory-view";
import { CORPUS } from "../support/peers";

const entriesOf = (kind: string) => fs.readdirSync(path.join(CORPUS, kind));
const readPlain = (...parts: string[]) => JSON.parse(fs.readFileSync(path.join(...parts), "utf8"));

test.each(entriesOf("atif"))("the trajectory %s opens with every step", async (name) => {
  const file = path.join(CORPUS, "atif", name);
  const { steps, continued_trajectory_ref: next } = readPlain(file);
  const view = await readTrajectoryView(file);
  // A file that goes on in another may show more.
  expect(
    (next ? view.steps.slice(0, steps.length) : view.steps).map(({ source }) => source),
  ).toEqual(steps.map(({ source }: { source: string }) => source));
  if (!next) expect(view.warnings).toEqual([]);
});

test.each(entriesOf("jobs"))("the job %s opens with Harbor's figures", async (name) => {
  const job = await readJob(path.join(CORPUS, "jobs", name));
  expect(job.failure).toBeUndefined();
  expect(job.trials).toHaveLength(readPlain(job.folder, "result.json").n_total_trials);
  for (const trial of job.trials) {
    const theirs = readPlain(trial.folder, "result.json");
    expect(trial).toMatchObject({
      task: { name: theirs.task_name },
      reward: theirs.verifier_result?.rewards.reward ?? null,
      promptTokens: theirs.agent_result?.n_input_tokens ?? null,
    });
    expect((await readTrajectoryView(trial.folder)).totals.steps).toBeGreaterThan(0);
  }
});
