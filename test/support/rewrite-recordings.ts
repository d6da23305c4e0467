// A capable model's own replies, each written from the prompt alone. A recording is matched by the
// hash of its prompt, so rewording a prompt, or editing one of these tasks, means recording again.
import path from "node:path";
import { expect } from "vitest";
import type { Runtime } from "../../extension/core/environment/runtime";
import { evolve } from "../../extension/core/evolve/evolve";
import type { ActionName } from "../../extension/core/forge/actions";
import { forge } from "../../extension/core/forge/batch/run";
import { componentOf } from "../../extension/core/forge/components/components";
import { compareFolders } from "../../extension/core/review/proposals/changes";
import { parseModel } from "../../extension/core/model/spec";
import { silentOperation } from "../../extension/core/util/operation";
import { hashFolder } from "../../extension/core/files/tree";
import { copyFromRepository, REPOSITORY, writeFiles } from "./workspace";

export const FORGE_RUNS: { action: ActionName; task: string; tokens: number; file?: string }[] = [
  {
    action: "increase-depth",
    task: "access-log-incident",
    tokens: 8664,
    file: "samples/recordings/forge.jsonl",
  },
  { action: "increase-breadth", task: "rotate-logs", tokens: 7199 },
  { action: "reduce-depth", task: "restore-health-service", tokens: 5438 },
  { action: "reduce-breadth", task: "sqlite-billing-migration", tokens: 7366 },
  { action: "diversify-depth", task: "fix-rate-limiter", tokens: 7267 },
  { action: "diversify-breadth", task: "git-recover-release", tokens: 6272 },
];

/** Replays one run in an empty workspace, and expects a gold child from one call. */
export async function expectForgeReplay(
  runtime: Runtime,
  {
    action,
    task,
    tokens,
    file = `test/unit/forge/recordings/${action}.jsonl`,
  }: (typeof FORGE_RUNS)[number],
): Promise<void> {
  const { workspace } = runtime;
  copyFromRepository("samples/tasks", workspace.resolve("tasks"));
  const { proposals, funnel } = await forge(
    { runtime, model: parseModel(`recorded:${path.join(REPOSITORY, file)}`, "user") },
    { folders: [workspace.resolve(`tasks/${task}`)], plan: { action } },
    silentOperation(),
  );
  expect(proposals).toMatchObject([
    { status: "ready", labels: ["model-written", "recorded replies"] },
  ]);
  expect(funnel).toMatchObject({ gold: 1, calls: 1, tokens });
}

/** The parents' wins of eight are made up. They decide which parts the plan chooses. */
export const COMPONENT_RUNS = [
  {
    task: "rotate-logs",
    wins: 8,
    parts: ["data", "environment", "instruction", "solution", "tests"],
    calls: 1,
  },
  { task: "access-log-incident", wins: 6, parts: ["instruction", "tests"], calls: 1 },
  {
    task: "layered-config-merge",
    wins: 1,
    parts: ["data", "instruction", "solution", "tests"],
    calls: 1,
  },
];

/** Replays one run by components, and expects a gold child that differs in the chosen parts alone. */
export async function expectComponentsReplay(
  runtime: Runtime,
  { task, wins, parts, calls }: (typeof COMPONENT_RUNS)[number],
): Promise<void> {
  const { workspace } = runtime;
  copyFromRepository("samples/tasks", workspace.resolve("tasks"));
  writeFiles(workspace.root, { "rates.csv": `task,passRate,trials\n${task},${wins}/8,8\n` });
  const file = path.join(REPOSITORY, "test/unit/forge/recordings/components.jsonl");
  const folders = [workspace.resolve(`tasks/${task}`)];
  const { proposals, funnel } = await forge(
    { runtime, model: parseModel(`recorded:${file}`, "user") },
    { folders, ratesFile: "rates.csv", plan: { method: "components" } },
    silentOperation(),
  );
  expect(funnel).toMatchObject({ gold: 1, calls });
  const changes = await compareFolders(proposals[0]!.baseFolder, proposals[0]!.folder);
  expect(new Set(changes.flatMap((change) => componentOf(change.path) ?? []))).toEqual(
    new Set(parts),
  );
}

/** Replays three generations in an empty workspace, and expects those of the samples, all gold. */
export async function expectLineageReplay(runtime: Runtime): Promise<void> {
  const folder = runtime.workspace.resolve("tasks/repair-orders-csv");
  copyFromRepository("samples/tasks/repair-orders-csv", folder);
  const { proposals, tokens } = await evolve(
    {
      runtime,
      model: parseModel(
        `recorded:${path.join(REPOSITORY, "test/unit/evolve/recordings/lineage.jsonl")}`,
        "user",
      ),
    },
    { folders: [folder], generations: 3, directions: ["scenario", "skill", "length"] },
    silentOperation(),
  );
  expect(proposals).toMatchObject(Array(3).fill({ status: "ready", validation: { cautions: [] } }));
  expect(tokens).toBe(80_876);
  for (const { target, validation } of proposals) {
    const shipped = path.join(REPOSITORY, "samples/lineage", path.basename(target));
    expect(validation?.filesHash, target).toBe(await hashFolder(shipped));
  }
}
