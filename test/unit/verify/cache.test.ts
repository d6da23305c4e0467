import fs from "node:fs";
import path from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { Runtime } from "../../../extension/core/environment/runtime";
import { loadTask } from "../../../extension/core/task/task";
import { DockerProvider } from "../../../extension/core/sandbox/docker/provider";
import { reusableReports, showsNothingNew } from "../../../extension/core/verify/results/cache";
import { couldNotJudge, report, skipped } from "../../../extension/core/verify/check";
import { readVerification } from "../../../extension/core/verify/results/read";
import { readRecord } from "../../../extension/core/verify/results/store";
import { verifyTask, verifyTasks } from "../../../extension/core/verify/verify";
import { silentOperation } from "../../../extension/core/util/operation";
import { Workspace } from "../../../extension/core/workspace/workspace";
import { registerCheck, storeVerdict } from "../../support/verdicts";
import { type Files, taskFiles, tempFolder } from "../../support/workspace";

async function open(changes: Files) {
  const workspace = await Workspace.open(tempFolder(taskFiles("a", changes)));
  return { workspace, task: await loadTask(workspace.resolve("a")) };
}

test("a check that was blocked runs once its blocker passes", () => {
  const mutants = skipped("Needs the oracle check to pass.", "oracle");
  const fault = { rule: "oracle-below-1", severity: "fail", message: "", fix: "" } as const;
  const failed = report("", { findings: [fault] });
  const names = ["oracle", "mutants"];
  expect(reusableReports({ oracle: failed, mutants }, names)).toHaveProperty("mutants");
  expect(reusableReports({ oracle: report(""), mutants }, names)).not.toHaveProperty("mutants");
});

test("a check that runs again has the oracle judged again, whose episode it plays", () => {
  const passed = { build: report(""), oracle: report(""), nop: report(""), leak: report("") };
  expect(Object.keys(reusableReports(passed, ["leak", "mutants"]))).toEqual([
    "build",
    "nop",
    "leak",
  ]);
});

test("a result rests on the images that a build copies from, too", async () => {
  const { workspace, task } = await open({
    "environment/Dockerfile": "FROM a:1\nCOPY --from=b:2 /c /c\n",
  });
  const images = { "a:1": "id of a:1", "b:2": "id of b:2" };
  await storeVerdict(workspace, task.folder, {}, { ...images, "c:3": "unused" });
  expect((await readRecord(workspace, task.hash))?.keys.build?.images).toEqual(images);
});

test("allowing a host variable retires the results of the tasks that ask for it", async () => {
  const { workspace, task } = await open({ "task.toml": 'verifier.env.KEY = "${KEY:-none}"' });
  registerCheck({ name: "extra", dependsOn: ["engine"] });
  const provider = new DockerProvider(workspace.settings.docker);
  provider.imageId = () => Promise.resolve("id");
  const isCachedWith = async (...variables: string[]) => {
    const runtime = new Runtime(workspace, { provider, consent: { variables, hostAccess: false } });
    const options = { checks: ["extra"] };
    return (await verifyTask(runtime, task.folder, options, silentOperation())).isCached ?? false;
  };
  await isCachedWith();
  expect([await isCachedWith("OTHER"), await isCachedWith("KEY")]).toEqual([true, false]);
  // A reader allows no variable, and need not.
  const read = await readVerification(workspace.untrusted(), task.folder);
  expect(read?.isStale).toBe(false);
});

test("a failed control replaces an earlier result, and a dead engine does not", () => {
  const keepsEarlier = (code: string) =>
    showsNothingNew(
      { mutants: couldNotJudge({ code, message: "", remedy: "" }) },
      { mutants: report("") },
    );
  expect([keepsEarlier("control-failed"), keepsEarlier("no-engine")]).toEqual([false, true]);
});

test("a bundle that the system cannot read is an error, and hides no other", async () => {
  const root = tempFolder({ ...taskFiles("a"), ...taskFiles("b") });
  fs.symlinkSync("loop", path.join(root, "a/loop"));
  const runtime = new Runtime(await Workspace.open(root));
  const folders = ["a", "b"].map((name) => path.join(root, name));
  const results = await verifyTasks(runtime, folders, { checks: ["static"] }, silentOperation());
  expect(results.map(({ verdict }) => verdict)).toEqual(["error", "partial"]);
});

test("a task that is the workspace has a current verdict from this machine, and none that it ships", async () => {
  onTestFinished(() => void vi.unstubAllEnvs());
  const workspace = await Workspace.open((await open({})).task.folder);
  const { root } = workspace;
  vi.stubEnv("XDG_CACHE_HOME", tempFolder());
  await verifyTask(new Runtime(workspace), root, { checks: ["static"] }, silentOperation());
  expect(await readVerification(workspace, root)).toMatchObject({ isStale: false });
  vi.stubEnv("XDG_CACHE_HOME", tempFolder());
  expect(await readVerification(workspace, root)).toMatchObject({ staleReason: "foreign" });
});
