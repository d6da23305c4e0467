// A job's trials follow their task through a rename or a move.
import fs from "node:fs";
import path from "node:path";
import { describe, expect, it } from "vitest";
import { hashOfHarness, loadHarness } from "../../../extension/core/harness/load";
import { resumeJob, runJob } from "../../../extension/core/rollout/job";
import { openPolicy } from "../../../extension/core/rollout/open-policy";
import { regrade } from "../../../extension/core/rollout/replay";
import { harborChecksum } from "../../../extension/core/runs/import/checksum";
import { readRates } from "../../../extension/core/runs/rates/rates";
import { renameTask } from "../../../extension/core/task/manage";
import { loadTask } from "../../../extension/core/task/task";
import { importJob } from "../../../extension/core/use-cases/jobs";
import {
  readTrajectoryView,
  readTrialSubject,
} from "../../../extension/core/use-cases/trajectories";
import { silentOperation } from "../../../extension/core/util/operation";
import { FOUR_COMMANDS, memoryWorkspace } from "../../support/memory-environment";
import { editRecords } from "../../support/records";
import { stored } from "../../support/specs";
import { type Files, taskFiles, tempFolder, writeFiles } from "../../support/workspace";

const op = silentOperation();
const named = (place: string, files: Files = {}) =>
  taskFiles(place, {
    "task.toml": `[task]\nname = "team/${path.basename(place)}"\n[agent]\ntimeout_sec = 60\n`,
    "solution/solve.sh": FOUR_COMMANDS,
    ...files,
  });

/** A job of the oracle, with two trials for each task, of which the last is missing. */
async function setUp(files: Files = {}, places = ["tasks/a"]) {
  const setting = await memoryWorkspace({ ...named("tasks/a"), ...files });
  const { root, workspace, host } = setting;
  const at = (place: string) => path.join(root, place);
  const tasks = await Promise.all(places.map((place) => loadTask(at(place))));
  const harness = files["h/harness.json"] ? await loadHarness(at("h")) : undefined;
  const policy = await openPolicy(stored("oracle"), workspace);
  const job = await runJob(host, { tasks, harness, policy, trials: 2 }, op);
  fs.rmSync(job.trials.at(-1)!.folder, { recursive: true });
  fs.rmSync(path.join(job.folder, "envwright-cache.json"));
  return {
    ...setting,
    at,
    job,
    harness,
    trajectory: job.trials[0]!.folder,
    resume: () => resumeJob(host, { folder: job.folder }, op),
    countAt: async (place: string) =>
      (await readRates(workspace, [await loadTask(at(place))]))[0]?.count,
    /** Gives the job the hashes that the first release stored. */
    storeOldHashes() {
      const old = new Map(tasks.map((task) => [task.hash, task.filesHash]));
      if (harness)
        old.set(
          harness.hash,
          hashOfHarness(harness, (task) => task.filesHash),
        );
      editRecords(job.folder, (_, value) => old.get(value) ?? value);
    },
  };
}

type Setting = Awaited<ReturnType<typeof setUp>>;

const rename = ({ workspace, at }: Setting) => renameTask(workspace, at("tasks/a"), "b");

describe.each<[string, (setting: Setting) => unknown]>([
  ["a rename", rename],
  ["a move outside Envwright", ({ at }) => fs.renameSync(at("tasks/a"), at("tasks/b"))],
  [
    "a rename, with another task in its place",
    async (setting) => {
      await rename(setting);
      writeFiles(setting.root, named("tasks/a", { "instruction.md": "Another." }));
    },
  ],
])("after %s", (_, move) => {
  it.each([false, true])("a job resumes, regrades and imports (old hashes: %s)", async (isOld) => {
    const setting = await setUp();
    const { workspace, host, job, trajectory, at } = setting;
    if (isOld) setting.storeOldHashes();
    const copy = path.join(tempFolder({}), job.name);
    fs.cpSync(job.folder, copy, { recursive: true });
    await move(setting);

    for (let again = 0; again < 2; again++) {
      const { trials, plan } = await setting.resume();
      expect(trials.map(({ task }) => task.path)).toEqual(["tasks/b", "tasks/b"]);
      expect(plan?.tasks[0]?.path).toBe("tasks/b");
    }
    expect(await setting.countAt("tasks/b")).toBe(2);
    const subject = await readTrialSubject(workspace, await readTrajectoryView(trajectory));
    expect(subject.taskFolder).toBe(at("tasks/b"));
    const { trial } = await regrade(host, { trajectory }, op);
    expect(trial).toMatchObject({ reward: 1, task: { path: "tasks/b" } });
    fs.rmSync(job.folder, { recursive: true });
    const { tasks } = await importJob({ workspace, operation: op }, { folder: copy });
    expect(tasks).toMatchObject([{ path: "tasks/b", counts: true }]);
  });
});

it("regrades a task that was renamed and then edited, but does not resume its job", async () => {
  const setting = await setUp();
  await rename(setting);
  writeFiles(setting.root, { "tasks/b/instruction.md": "Edited." });
  await expect(setting.resume()).rejects.toMatchObject({ failure: { code: "job-outdated" } });
  const { trial } = await regrade(setting.host, { trajectory: setting.trajectory }, op);
  expect(trial.task.path).toBe("tasks/b");
});

it("does not give a deleted task's trials to its copy in the same job", async () => {
  const { at, resume, host } = await setUp(named("tasks/copy"), ["tasks/a", "tasks/copy"]);
  fs.rmSync(at("tasks/copy"), { recursive: true });
  await expect(resume()).rejects.toThrow();
  expect(host.opened).toHaveLength(4);
});

it("takes the first release's hash of a Chain for current, until the harness is edited", async () => {
  const chain = (...more: object[]) => ({
    "h/harness.json": JSON.stringify({ version: 1, layers: [{ chain: "../tasks/next" }, ...more] }),
  });
  const setting = await setUp({
    ...named("tasks/next", { "instruction.md": "Next." }),
    ...chain(),
  });
  const isStale = async () => {
    const view = await readTrajectoryView(setting.trajectory);
    return (await readTrialSubject(setting.workspace, view)).stack?.isStale;
  };
  setting.storeOldHashes();
  expect(await isStale()).toBe(false);
  expect((await setting.resume()).trials).toHaveLength(2);
  writeFiles(setting.root, chain({ stage: ["true"] }));
  expect(await isStale()).toBe(true);
  await expect(setting.resume()).rejects.toMatchObject({ failure: { code: "job-outdated" } });
});

it("matches Harbor's jobs to a task whose checksum a rename has changed", async () => {
  const setting = await setUp();
  const bringIn = async (task_checksum: string) => {
    const result = { task_name: "a", task_id: { path: "a" }, task_checksum };
    const folder = tempFolder({ "a__1/result.json": JSON.stringify(result) });
    return (await importJob({ workspace: setting.workspace, operation: op }, { folder })).tasks;
  };
  const checksum = await harborChecksum(setting.at("tasks/a"));
  await bringIn(checksum);
  await rename(setting);
  expect(await harborChecksum(setting.at("tasks/b"))).not.toBe(checksum);
  expect(await bringIn(checksum)).toMatchObject([
    { path: "tasks/b", matchedBy: "checksum", counts: true },
  ]);
  expect(await bringIn("other")).toMatchObject([
    { path: "tasks/b", matchedBy: "name", counts: false },
  ]);
});
