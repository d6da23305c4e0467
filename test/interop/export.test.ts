import path from "node:path";
import { expect, test } from "vitest";
import { readJob } from "../../extension/core/runs/jobs/jobs";
import { runCli } from "../support/cli";
import { copyFromRepository, tempFolder } from "../support/workspace";
import { runHarbor } from "./harbor";

const SAMPLES = ["tasks/repair-orders-csv", "tasks/access-log-incident", "harnesses/head-start"];

test("Harbor runs exported datasets, staged tasks included, and its oracle scores 1 on each", async () => {
  const [root, outside] = [tempFolder(), tempFolder()];
  for (const sample of SAMPLES) copyFromRepository(`samples/${sample}`, path.join(root, sample));
  const datasets: string[] = [];
  const exported = async (name: string, ...args: string[]) => {
    datasets.push(path.join(outside, name));
    const { json } = await runCli(root, [
      "export",
      ...args,
      "--out",
      datasets.at(-1)!,
      "--verify",
      "--json",
    ]);
    expect(json().skipped).toEqual([]);
    return json().tasks;
  };
  expect(await exported("plain", "tasks")).toMatchObject([
    { verdict: "gold" },
    { verdict: "gold" },
  ]);
  const [staged] = await exported("staged", "--harness", "harnesses/head-start");
  expect(staged.verdict).toBe("gold");
  expect(staged.hash).not.toBe(staged.source.hash);

  const job = await readJob(await runHarbor(datasets, ["oracle"], outside, "datasets"));
  expect(job.trials.map(({ reward, failure }) => reward ?? failure)).toEqual([1, 1, 1]);
});
