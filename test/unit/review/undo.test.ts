import fs from "node:fs";
import { expect, test } from "vitest";
import { hashFolder } from "../../../extension/core/files/tree";
import { acceptProposal, undoDecision } from "../../../extension/core/review/proposals/decide";
import { createProposal } from "../../../extension/core/review/proposals/store";
import { hashTask } from "../../../extension/core/task/hash";
import * as review from "../../../extension/core/use-cases/review";
import { report } from "../../../extension/core/verify/check";
import { markdownReport } from "../../../extension/core/verify/reports/markdown";
import { readVerification } from "../../../extension/core/verify/results/read";
import { verdictInWords } from "../../../extension/core/verify/results/waived";
import { listReviewFiles } from "../../../extension/core/workspace/review-file";
import { Workspace } from "../../../extension/core/workspace/workspace";
import { passValidation, workspaceWithSeed } from "../../support/proposals";
import { readDecision } from "../../support/reviews";
import { storeVerdict } from "../../support/verdicts";
import { taskFiles, tempFolder, writeFiles } from "../../support/workspace";

const RULES = ["mutant-cut", "mutant-garble"];

async function batch(...names: string[]) {
  const files = names.map((name) => taskFiles(name, { "instruction.md": `Do ${name}.` }));
  const workspace = await Workspace.open(tempFolder(Object.assign({}, ...files)));
  const findings = RULES.map((rule) => ({
    rule,
    severity: "warn" as const,
    message: `Seen by ${rule}.`,
    fix: "Mend it.",
  }));
  for (const name of names)
    await storeVerdict(workspace, workspace.resolve(name), { mutants: report("", { findings }) });
  return {
    workspace,
    decide: async (decision: "approved" | "rejected", paths: string[], note?: string) =>
      (await review.decideOn(workspace, { paths, decision, note })).change,
    waive: async (which: string | string[], paths: string[]) =>
      (await review.waive(workspace, { paths, which, reason: "Harmless." })).change,
    stored: () => listReviewFiles(workspace.root).map(({ file }) => [file, fs.readFileSync(file)]),
    note: async (name: string) => (await readDecision(workspace, workspace.resolve(name)))?.note,
    verdict: async (name: string) =>
      verdictInWords((await readVerification(workspace, workspace.resolve(name)))!),
  };
}

test("each action on a selection is undone byte for byte, the last one first", async () => {
  const { workspace, decide, waive, stored } = await batch("a", "b", "c");
  const actions = [
    () => decide("rejected", ["a"], "Leaks."),
    () => waive(RULES, ["."]),
    () => decide("approved", ["."]),
    async () => (await review.unwaive(workspace, ["."], "mutant-cut")).change,
    async () => (await review.reopenTasks(workspace, ["."])).change,
  ];
  const history = [];
  for (const act of actions) history.push({ before: stored(), change: await act() });
  for (const { before, change } of history.toReversed()) {
    expect(stored()).not.toEqual(before);
    expect((await review.undoChange(change)).kept).toEqual([]);
    expect(stored()).toEqual(before);
  }
});

test("an undo leaves what somebody else has decided since, though git changed line ends", async () => {
  const { workspace, decide, note } = await batch("a", "b");
  await decide("rejected", ["."], "First.");
  const change = await decide("approved", ["."], "Second.");
  await decide("rejected", ["b"], "Theirs.");
  const file = workspace.resolve("reviews/a.decision.json");
  fs.writeFileSync(file, fs.readFileSync(file, "utf8").replaceAll("\n", "\r\n"));
  expect(await review.undoChange(change)).toEqual({ restored: ["a"], kept: ["b"] });
  expect([await note("a"), await note("b")]).toEqual(["First.", "Theirs."]);
});

test("the old file of a moved task comes back only if its new one goes", async () => {
  const { workspace, decide, stored, note } = await batch("a", "b");
  await decide("rejected", ["."], "First.");
  for (const name of ["a", "b"])
    fs.renameSync(workspace.resolve(name), workspace.resolve(`${name}2`));
  const change = await decide("approved", ["."]);
  await review.reopenTasks(workspace, ["b2"]);
  expect(await review.undoChange(change)).toEqual({ restored: ["a2"], kept: ["b2"] });
  expect([await note("a2"), await note("b2"), stored().length]).toEqual(["First.", undefined, 1]);
});

test("undoing a waiver keeps a later one, and a gold says how many it rests on", async () => {
  const { waive, verdict, stored } = await batch("a");
  const change = await waive("mutant-cut", ["a"]);
  await waive("mutant-garble", ["a"]);
  expect(await verdict("a")).toBe("gold with 2 waivers");
  expect(await review.undoChange(change)).toEqual({ restored: ["a"], kept: [] });
  expect(await verdict("a")).toBe("flagged");
  expect(JSON.parse(String(stored()[0]![1])).waivers).toMatchObject([{ rule: "mutant-garble" }]);
});

test("an action that fails halfway changes nothing", async () => {
  const { workspace, decide, waive, stored } = await batch("a", "z/b");
  await decide("rejected", ["a"], "First.");
  writeFiles(workspace.root, { "reviews/z": "A file, where a folder is needed." });
  const before = stored();
  await expect(decide("approved", ["."])).rejects.toThrow();
  await expect(waive("mutant-cut", ["."])).rejects.toThrow();
  expect(stored()).toEqual(before);
});

test("lowering a rule is undone too", async () => {
  const { workspace } = await batch("a");
  writeFiles(workspace.root, { "envwright.toml": "# Ours.\r\njobs = 2\r\n" });
  await review.undoChange(await review.lowerRule(workspace, "mutant-cut"));
  expect(fs.readFileSync(workspace.resolve("envwright.toml"), "utf8")).toBe(
    "# Ours.\r\njobs = 2\r\n",
  );
});

test("the reports say which golds rest on a waiver", async () => {
  const { workspace, waive } = await batch("a");
  await waive(RULES, ["a"]);
  const verification = (await readVerification(workspace, workspace.resolve("a")))!;
  expect(markdownReport([verification])).toMatch(
    /1 gold \(1 by waiver\)[^]*\| gold with 2 waivers \|/,
  );
});

test.each([true, false])(
  "an edit of an accepted proposal's files does not block undo (replaces: %s)",
  async (replaces) => {
    const { workspace, seed } = await workspaceWithSeed();
    const draft = await createProposal(workspace, {
      ...{
        proposer: "edit",
        title: "",
        reasons: [],
        tokens: 0,
        attempts: [],
        replaces: replaces || undefined,
      },
      author: { kind: "person" },
      parent: { folder: seed, hash: (await hashTask(seed)).hash },
      ...{ target: "tasks/child", files: seed, base: seed },
    });
    const before = await hashFolder(workspace.resolve("tasks"));
    writeFiles(draft.folder, { "instruction.md": "Accepted." });
    await passValidation(workspace, draft);
    await acceptProposal(workspace, draft.id);
    writeFiles(draft.folder, { "instruction.md": "Edited later." });
    expect((await undoDecision(workspace, draft.id)).status).toBe("stale");
    expect(await hashFolder(workspace.resolve("tasks"))).toBe(before);
    expect(fs.readFileSync(`${draft.folder}/instruction.md`, "utf8")).toBe("Edited later.");
  },
);
