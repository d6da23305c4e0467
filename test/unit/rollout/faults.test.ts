import fs from "node:fs";
import path from "node:path";
import fc from "fast-check";
import { expect, it } from "vitest";
import { type JobRequest, resumeJob, runJob } from "../../../extension/core/rollout/job";
import { openPolicy } from "../../../extension/core/rollout/open-policy";
import { listJobs, readJob } from "../../../extension/core/runs/jobs/jobs";
import { readRates } from "../../../extension/core/runs/rates/rates";
import { olderThan, removeJobs } from "../../../extension/core/runs/jobs/remove";
import { readTrajectoryView } from "../../../extension/core/runs/views/trajectory-view";
import { CACHE_FILE } from "../../../extension/core/runs/jobs/trial-cache";
import { silentOperation } from "../../../extension/core/util/operation";
import { memoryWorkspace } from "../../support/memory-environment";
import { stored } from "../../support/specs";
import { textOfFolder } from "../../support/workspace";

async function setUp() {
  const setting = await memoryWorkspace();
  const { workspace, task, host } = setting;
  const policy = await openPolicy(stored("oracle"), workspace);
  const run = (request: Partial<JobRequest> = {}) =>
    runJob(host, { tasks: [task], policy, trials: 3, ...request }, silentOperation());
  const resume = (folder: string, retryErrors = false) =>
    resumeJob(host, { folder, retryErrors }, silentOperation());
  const count = async () => (await readRates(workspace, [task]))[0]?.count ?? 0;
  return { ...setting, run, resume, count };
}

function jsonFilesOf(folder: string): string[] {
  return fs
    .readdirSync(folder, { recursive: true, encoding: "utf8" })
    .filter((name) => name.endsWith(".json"))
    .sort()
    .map((name) => path.join(folder, name));
}

it("runs two jobs at once in one workspace, and counts both", async () => {
  const { run, count } = await setUp();
  await Promise.all([run(), run()]);
  expect(await count()).toBe(6);
});

it("lets only one of two resume a job", async () => {
  const { run, resume, host } = await setUp();
  const { folder, trials } = await run();
  for (const trial of trials.slice(1)) fs.rmSync(trial.folder, { recursive: true });
  // The second is refused, or comes so late that nothing is left to run.
  for (const outcome of await Promise.allSettled([resume(folder), resume(folder)])) {
    if (outcome.status === "rejected") expect(outcome.reason.failure.code).toBe("job-running");
  }
  expect((await readJob(folder)).trials.map(({ index }) => index)).toEqual([0, 1, 2]);
  expect(host.opened).toHaveLength(5);
});

it("loses at most one trial to any one damaged file, and names that file", async () => {
  const { run, workspace, count } = await setUp();
  const { folder } = await run();
  fs.rmSync(path.join(folder, CACHE_FILE));
  const files = jsonFilesOf(folder);
  const damage = fc.oneof(fc.nat(60), fc.constantFrom("null", "[]", "{}", "\0\0\0"));
  await fc.assert(
    fc.asyncProperty(fc.nat(files.length - 1), damage, async (place, harm) => {
      const file = files[place]!;
      const whole = fs.readFileSync(file);
      fs.writeFileSync(file, typeof harm === "number" ? whole.subarray(0, harm) : harm);
      try {
        const [job] = await listJobs(workspace);
        const isTrialResult = job!.trials.some((trial) => file === `${trial.folder}/result.json`);
        expect(await count()).toBe(isTrialResult ? 2 : 3);
        const named = job!.trials.flatMap((trial) => trial.failure?.file ?? []);
        expect(named).toEqual(isTrialResult ? [file] : []);
      } finally {
        fs.writeFileSync(file, whole);
      }
    }),
    { seed: 1, numRuns: 60 },
  );
});

it("mends a damaged job by a retry, and keeps the damaged files", async () => {
  const { run, resume, count } = await setUp();
  const { folder, trials } = await run();
  for (const file of [CACHE_FILE, "result.json", `${trials[1]!.name}/result.json`]) {
    fs.writeFileSync(path.join(folder, file), "{damaged");
  }
  expect((await readJob(folder)).failure?.file).toBe(path.join(folder, "result.json"));
  expect(await resume(folder, true)).toMatchObject({ status: "finished", failure: undefined });
  expect(await count()).toBe(3);
  expect(textOfFolder(path.join(folder, ".replaced"))).toContain("{damaged");
});

it("neither counts nor changes a job of a newer version, and says to update", async () => {
  const { run, resume, count } = await setUp();
  const { folder, trials } = await run();
  for (const file of jsonFilesOf(folder)) {
    fs.writeFileSync(file, fs.readFileSync(file, "utf8").replace(/("version": ?)1\b/g, "$12"));
  }
  const before = textOfFolder(folder);
  const update = { failure: { remedy: expect.stringContaining("update Envwright") } };
  expect(await readJob(folder)).toMatchObject({ ...update, trials: [update, update, update] });
  expect(await count()).toBe(0);
  await expect(resume(folder, true)).rejects.toMatchObject(update);
  expect(textOfFolder(folder)).toBe(before);
  expect((await readTrajectoryView(trials[0]!.folder)).steps).toHaveLength(2);
});

it("starts no more trials when a result cannot be saved, and resumes later", async () => {
  const { run, resume, host, workspace, count } = await setUp();
  const onTrial: JobRequest["onTrial"] = ({ folder, finished, index }) => {
    if (index === 5 && !finished) fs.writeFileSync(path.join(folder, "verifier"), "in the way");
  };
  await expect(run({ trials: 50, onTrial })).rejects.toThrow(/verifier/);
  expect(host.opened.length).toBeLessThan(25);
  expect(host.opened.every(({ isClosed }) => isClosed)).toBe(true);
  await resume((await listJobs(workspace))[0]!.folder);
  expect(await count()).toBe(50);
});

it("removes old jobs, but none while one of those named runs", async () => {
  const { run, workspace, count } = await setUp();
  const [old, recent] = [await run(), await run()];
  const jobs = [{ ...old, startedAt: "2020-01-01T00:00:00Z" }, recent];
  await expect(removeJobs(workspace, [old, { ...recent, status: "running" }])).rejects.toThrow(
    "still running",
  );
  await expect(removeJobs(workspace, [{ ...old, folder: workspace.root }])).rejects.toThrow(
    "not one of this workspace's jobs",
  );
  expect(await count()).toBe(6);
  await removeJobs(workspace, olderThan(jobs, 30));
  expect(fs.readdirSync(workspace.stateFolder("jobs"))).toEqual([recent.name]);
});
