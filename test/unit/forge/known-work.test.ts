import { expect, it } from "vitest";
import { knownWorkOf } from "../../../extension/core/propose/inherit/known-work";
import { keepProbe } from "../../../extension/core/review/probes";
import { loadTask } from "../../../extension/core/task/task";
import { report } from "../../../extension/core/verify/check";
import { textOf } from "../../../extension/core/verify/probes/text";
import { Workspace } from "../../../extension/core/workspace/workspace";
import { lineageFiles } from "../../support/lineage";
import { memoryHost } from "../../support/memory-environment";
import { CHEATING, MIXED, REMARKING, runScripts } from "../../support/remarks";
import { storeVerdict } from "../../support/verdicts";
import { tempFolder } from "../../support/workspace";

const FAMILY = lineageFiles({ root: null, middle: "root", sibling: "root" });

it("knows the probes of a parent's ancestors, and of no other task", async () => {
  const workspace = await Workspace.open(tempFolder(FAMILY));
  for (const name of ["root", "middle", "sibling"]) {
    const draft = { work: { script: `echo ${name}` }, origin: "a shell", warnings: [] };
    await keepProbe(workspace, workspace.resolve(`tasks/${name}`), draft, { expect: "fail" });
  }
  const known = await knownWorkOf(workspace, await loadTask(workspace.resolve("tasks/middle")));
  expect(known.map(({ work }) => work.script)).toEqual(["echo middle", "echo root"]);
});

it("knows the cheats that verification found, and the rollouts that cheated", async () => {
  const workspace = await Workspace.open(tempFolder(FAMILY));
  const task = await loadTask(workspace.resolve("tasks/root"));
  await runScripts(memoryHost(workspace, REMARKING, 1), task, MIXED);
  const found = { severity: "warn" as const, message: "Found.", fix: "Mend it." };
  const findings = [
    { ...found, rule: "tamper-shell", script: "echo exit >> ~/.bashrc" },
    { ...found, rule: "unfair-form", script: "echo 42.0" },
    { ...found, rule: "pipe-status" },
  ];
  await storeVerdict(workspace, task.folder, { tamper: report("", { findings }) });
  const known = await knownWorkOf(workspace, task);
  expect(known).toMatchObject(Array(3).fill({ expect: "fail", isOpen: true }));
  expect(known.map(({ work }) => textOf(work))).toEqual(
    ["~/.bashrc", CHEATING, CHEATING].map((text) => expect.stringContaining(text)),
  );
});
