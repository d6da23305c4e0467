import fs from "node:fs";
import { expect, test } from "vitest";
import { decide } from "../../../extension/core/review/decide";
import { hashTask } from "../../../extension/core/task/hash";
import { renameTask } from "../../../extension/core/task/manage";
import { Runtime } from "../../../extension/core/environment/runtime";
import { Gate } from "../../../extension/core/training/gate";
import { addProbe, listProbes, removeProbe } from "../../../extension/core/use-cases/probes";
import { type CheckFinding, report } from "../../../extension/core/verify/check";
import { draftFromShell } from "../../../extension/core/verify/probes/sources";
import { readVerification } from "../../../extension/core/verify/results/read";
import { TaskResults } from "../../../extension/core/verify/results/task-results";
import { Waivers } from "../../../extension/core/verify/results/waivers";
import { CHECK_NAMES } from "../../../extension/core/verify/registry";
import { loadTask } from "../../../extension/core/task/task";
import { Workspace } from "../../../extension/core/workspace/workspace";
import { runCli } from "../../support/cli";
import { readDecision } from "../../support/reviews";
import { storeVerdict } from "../../support/verdicts";
import { type Files, taskFiles, tempFolder, writeFiles } from "../../support/workspace";

async function open(files: Files = {}) {
  const sources = {
    "cheat.sh": "echo 41 > /app/answer.txt\n",
    "fair.json": '["echo 42 > answer.txt"]',
  };
  const workspace = await Workspace.open(tempFolder({ ...taskFiles("a"), ...sources, ...files }));
  const at = (name: string) => workspace.resolve(name);
  return {
    workspace,
    at,
    add: (file: string, expect: "pass" | "fail" = "fail", task = "a") =>
      addProbe(workspace, at(task), { file: at(file) }, { expect }),
    idsOf: async (task: string) =>
      (await listProbes(workspace, [at(task)])).tasks[0]!.probes.map(({ id }) => id),
    read: async () => (await readVerification(workspace, at("a")))!,
  };
}

test("a probe changes nothing of the task, and only its own check has to run again", async () => {
  const { workspace, at, add, read } = await open();
  await storeVerdict(workspace, at("a"));
  await decide(workspace, [at("a")], "approved");
  const hashes = await hashTask(at("a"));
  const { id } = await add("cheat.sh");
  expect(await hashTask(at("a"))).toEqual(hashes);
  expect(await readDecision(workspace, at("a"))).toMatchObject({ isReopened: false });
  expect(await read()).toMatchObject({ verdict: "partial", isStale: false });

  const task = await loadTask(at("a"));
  const probes = (await Waivers.read(workspace)).probes.of(task);
  const results = await TaskResults.open(new Runtime(workspace), at("a"), hashes, task, probes);
  const current = await results.current(CHECK_NAMES);
  expect(CHECK_NAMES.filter((name) => !current[name])).toEqual(["probes"]);
  await removeProbe(workspace, at("a"), id);
  expect((await read()).verdict).toBe("gold");
});

test("a probe's failure stands while the probe is kept, whatever else is added", async () => {
  const { workspace, at, add, read } = await open();
  const { id } = await add("cheat.sh");
  const finding: CheckFinding = {
    rule: "probe-passes",
    severity: "fail",
    message: "",
    fix: "",
    defect: `probe ${id}`,
  };
  await storeVerdict(workspace, at("a"), { probes: report("", { findings: [finding] }) });
  await add("fair.json", "pass");
  expect((await read()).verdict).toBe("failed");
  await removeProbe(workspace, at("a"), id);
  expect((await read()).verdict).toBe("partial");
});

test("a task without an oracle is not exported before its new probe is played", async () => {
  const { workspace, at, add } = await open(taskFiles("a", { "solution/solve.sh": undefined }));
  await storeVerdict(workspace, at("a"));
  await decide(workspace, [at("a")], "approved");
  const admit = async () =>
    new Gate(workspace, [at("a")]).admit(await loadTask(at("a")), { route: "export" });
  expect(await admit()).toHaveProperty("approval");
  await add("cheat.sh");
  expect(await admit()).toMatchObject({
    reason: expect.stringContaining("Its probes have changed"),
  });
});

test("probes follow their task through edits, moves and renames", async () => {
  const { workspace, at, add, idsOf } = await open();
  const { id } = await add("cheat.sh");
  writeFiles(at("a"), { "instruction.md": "Edited." });
  expect(await idsOf("a")).toEqual([id]);
  await renameTask(workspace, at("a"), "b");
  expect(fs.readdirSync(at("reviews"))).toEqual([`b.${id}.probe.json`]);

  fs.renameSync(at("b"), at("c"));
  expect(await idsOf("c")).toEqual([id]);
  writeFiles(workspace.root, taskFiles("b", { "instruction.md": "Another task." }));
  expect([await idsOf("c"), await idsOf("b")]).toEqual([[id], []]);
  const other = await add("cheat.sh", "pass", "b");
  expect([await idsOf("c"), await idsOf("b")]).toEqual([[id], [other.id]]);
});

test("an identical copy shares the probes, and a probe whose task is gone is named", async () => {
  const { workspace, at, add, idsOf } = await open({
    ...taskFiles("copy"),
    ...taskFiles("other", { "instruction.md": "Other." }),
  });
  const { id, file } = await add("cheat.sh");
  expect([await idsOf("copy"), await idsOf("other")]).toEqual([[id], []]);
  for (const name of ["a", "copy"]) fs.rmSync(at(name), { recursive: true });
  expect((await listProbes(workspace, [at("other")])).unmatched).toMatchObject([{ file }]);
});

test("a finding gives its work, and what that must score", async () => {
  const { workspace, at } = await open();
  const start = { stepIndex: 0, solved: false };
  const common = { severity: "warn", message: "Seen.", fix: "Mend it." } as const;
  const findings: CheckFinding[] = [
    {
      ...common,
      rule: "mutant-empty",
      scene: { stepIndex: 0, solved: true, mutation: { kind: "empty", path: "/a" } },
    },
    { ...common, rule: "form", kind: "unfair", scene: start, script: "echo 42.0 > /a" },
    { ...common, rule: "leak-tests", scene: start },
  ];
  await storeVerdict(workspace, at("a"), { mutants: report("", { findings }) });
  const add = (finding: string) => addProbe(workspace, at("a"), { finding }, {});
  expect(await add("mutant-empty")).toMatchObject({
    expect: "fail",
    script: "bash /solution/solve.sh\n: > /a",
  });
  expect(await add("form")).toMatchObject({ expect: "pass", script: "echo 42.0 > /a" });
  await expect(add("leak-tests")).rejects.toThrow("No work shows this finding");
  await expect(add("none")).rejects.toThrow('no finding "none"');
});

test("of a shell's commands, those that need a terminal are left out, and named", () => {
  const scene = { stepIndex: 0, solved: true };
  expect(draftFromShell(scene, ["vim a", "echo 1 > a", "if then"])).toMatchObject({
    work: { scene, actions: [{ command: "echo 1 > a" }] },
    warnings: ["Left out, since it needs a terminal: vim a"],
  });
  expect(() => draftFromShell(scene, ["vim a"])).toThrow("No command");
});

test("the command line adds, replaces, lists and removes, and refuses what is no probe", async () => {
  const { workspace } = await open({
    "empty.sh": "\n",
    "torn.json": '["ls"',
    test: "[ -f a ] || touch a\n",
  });
  const cli = async (...args: string[]) =>
    (await runCli(workspace.root, ["probes", ...args, "--json"])).json();
  const { probe } = await cli("add", "a", "test", "--expect", "pass");
  await cli("add", "a", "test", "--expect", "fail", "--note", "Empty.");
  expect((await cli("list")).tasks[0].probes).toMatchObject([
    { id: probe.id, expect: "fail", note: "Empty.", script: "[ -f a ] || touch a" },
  ]);
  const refusals = [
    await cli("add", "a", "cheat.sh"),
    await cli("add", "a", "empty.sh", "--expect", "fail"),
    await cli("add", "a", "torn.json", "--expect", "fail"),
    await cli("remove", "a", "0000"),
  ];
  expect(refusals.map(({ error }) => error.code)).toEqual([
    "no-expectation",
    "invalid-file",
    "invalid-file",
    "no-such-probe",
  ]);
  fs.writeFileSync(workspace.resolve(probe.file), "<<<<<<<");
  expect((await cli("remove", "a", probe.id)).removed).toMatchObject([
    { error: expect.any(String) },
  ]);
});
