// What needs no container. test/docker/forge.test.ts plays a parent's cheats on its child.
import { openDryShop } from "./no-containers";
import path from "node:path";
import { expect, it, onTestFinished, vi } from "vitest";
import { PROPOSERS } from "../../../extension/core/proposers";
import { validateProposal } from "../../../extension/core/review/proposals/validate";
import { hardenFolder } from "../../../extension/core/task/harden/folder";
import { forgeTasks, openDrafts } from "../../../extension/core/use-cases/forge";
import { silentOperation } from "../../../extension/core/util/operation";
import { judgeReports, type Verification } from "../../../extension/core/verify/results/verdict";
import { verifyTask } from "../../../extension/core/verify/verify";
import { rewriteNumber } from "../../support/rewriting";
import { type Files, taskFiles, writeFiles } from "../../support/workspace";

async function openSeed(reply: unknown, files: Files = {}) {
  const shop = await openDryShop(taskFiles("tasks/seed", files), { writer: () => reply });
  const folder = shop.workspace.resolve("tasks/seed");
  await hardenFolder(folder);
  const request = { paths: [folder], plan: { action: "increase-depth" as const } };
  const forge = async () =>
    (await forgeTasks(shop.context, request, silentOperation())).proposals[0]!;
  return { ...shop, request, forge };
}

it.each([
  ["not root", '[agent]\nuser = "agent"\n', { "task.toml": "" }],
  ["not root", '[agent]\nuser = "agent"\n', { "task.toml": '[agent]\nuser = "0:0"\n' }],
  ["container of their own", '[verifier]\nenvironment_mode = "separate"\n', { "task.toml": "" }],
  ["is hardened", "", { "tests/test.sh": "#!/usr/bin/env python3\nprint(26)\n" }],
])("refuses a child that loses a defence: %s (%#)", async (words, toml, changes) => {
  const { forge } = await openSeed(rewriteNumber(1, changes), { "task.toml": toml });
  expect((await forge()).validation?.blockers).toMatchObject([
    { code: "less-hardened", message: expect.stringContaining(words) },
  ]);
});

it("refuses a person's child whose test.sh no longer uses the hardening", async () => {
  const { workspace, context, request } = await openSeed("");
  const { id, folder } = (await openDrafts(workspace, request, silentOperation()))[0]!;
  const { instruction_md, files } = rewriteNumber(1);
  writeFiles(folder, { ...files, "instruction.md": instruction_md });
  const validate = () => validateProposal(PROPOSERS, context, id, silentOperation());
  expect((await validate()).summary).toContain("The parent's grader is hardened");
  await hardenFolder(folder);
  expect((await validate()).status).toBe("ready");
});

it.each([
  { rule: "mutant-survives", parent: [], bars: "weaker" },
  { rule: "tamper-process", parent: ["mutant-survives"], bars: "weaker" },
  { rule: "unfair-form", parent: [], bars: "less fair" },
  { rule: "mutant-survives", parent: ["mutant-survives"] },
  { rule: "mutant-survives", parent: undefined },
  { rule: "unpinned-base", parent: [] },
])("a warning of $rule, where the parent has $parent", async ({ rule, parent, bars }) => {
  const usual = vi.mocked(verifyTask).getMockImplementation()!;
  onTestFinished(() => void vi.mocked(verifyTask).mockImplementation(usual));
  vi.mocked(verifyTask).mockImplementation(async (_, folder) => {
    const rules = path.basename(folder) === "seed" ? parent : [rule];
    const findings = (rules ?? []).map((each) => ({
      ...{ rule: each, severity: "warn" as const, message: "Found.", fix: "Mend it." },
    }));
    const report = { summary: "", findings, logs: [], tests: [], isSkipped: !rules };
    return judgeReports({ mutants: report }, { levels: {}, waivers: [] }) as Verification;
  });
  const { validation } = await (await openSeed(rewriteNumber(1))).forge();
  const message = expect.stringContaining(`is ${bars} than its parent's`);
  expect(validation).toMatchObject(
    bars
      ? { blockers: [{ code: rule, message }], cautions: [] }
      : { blockers: [], cautions: [{ code: rule }] },
  );
});
