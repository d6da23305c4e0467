import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { Runtime } from "../../../extension/core/environment/runtime";
import { parseModel } from "../../../extension/core/model/spec";
import { hardenFolder } from "../../../extension/core/task/harden/folder";
import { repairTasks } from "../../../extension/core/use-cases/repair";
import {
  reviseProposal,
  validateProposal,
} from "../../../extension/core/use-cases/validate-proposals";
import { silentOperation } from "../../../extension/core/util/operation";
import { Workspace } from "../../../extension/core/workspace/workspace";
import {
  ATTACK,
  COMMA,
  INSTRUCTION,
  OPINIONS,
  pairTask,
  pairTests,
  readingFor,
  rewriting,
  scriptedModel,
  TURNED,
  TWICE,
} from "../../support/audit";
import { tempFolder, writeFiles } from "../../support/workspace";

const LONG = { timeout: 600_000 };
const STRONGER = { "tests/check.py": pairTests("assert a != b") };
const ONE_SPACE = "Put one space between them.";
const SETTINGS = "[forge]\nrepairs = 0\n[verify]\nrepeats = 2\nmax_mutants = 1\n";

async function pairWorkspace(settings: string, changes = {}) {
  const root = tempFolder({ ...pairTask("task", changes), "envwright.toml": settings });
  await hardenFolder(path.join(root, "task"));
  const runtime = new Runtime(await Workspace.open(root), { jobs: 3 });
  return (replies: Parameters<typeof scriptedModel>[0]) => {
    const { access, asked } = scriptedModel(replies);
    const context = { runtime, access, model: parseModel("scripted:one", "user") };
    const paths = [path.join(root, "task")];
    const repair = (findings?: string[], only = ["model"]) =>
      repairTasks(context, { paths, only, findings }, silentOperation());
    return { context, asked, repair };
  };
}

/** Once the instruction has the sentence, the comma breaks it. */
function attentiveReader(prompt: string): object {
  const broken = { verdict: "wrong", why: "It has a comma.", quote: ONE_SPACE };
  return readingFor(
    prompt,
    prompt.includes(ONE_SPACE) ? { ...OPINIONS, [COMMA]: broken } : OPINIONS,
  );
}

test("only a sound repair gets to ready, whoever writes it", LONG, async () => {
  const using = await pairWorkspace(SETTINGS);
  const bad = {
    "tests-deleted": rewriting({ "tests/check.py": null }),
    "answer-stated": rewriting(STRONGER, `${INSTRUCTION}\nThey are 37 and 63.`),
    "requirement-deleted": rewriting({}, INSTRUCTION.replace("different ", "")),
    "not-closed": rewriting({ "tests/check.py": pairTests("# The numbers now have to differ.") }),
  };
  for (const [code, reply] of Object.entries(bad)) {
    const { proposals } = await using({ rewriter: () => reply }).repair();
    expect(proposals, code).toMatchObject([{ status: "failed" }]);
    expect(proposals[0]!.validation?.blockers[0]?.code).toBe(code);
  }
  const idle = await using({ rewriter: () => rewriting({}) }).repair();
  expect(idle).toMatchObject({ proposals: [], tasks: [{ result: "unrepaired" }] });

  // A repair of one finding does not wash the other away.
  const partial = await using({ rewriter: () => rewriting(STRONGER) }).repair([
    "audit-wrong-passes",
  ]);
  expect(partial.proposals).toMatchObject([{ status: "ready" }]);
  expect(partial.proposals[0]!.validation?.checks.at(-1)).toMatchObject({
    name: "audit",
    findings: [{ rule: "audit-right-fails", severity: "warn" }],
  });

  const rewriter = () => rewriting(STRONGER, `${INSTRUCTION}\n${ONE_SPACE}`);
  const good = using({ rewriter, reader: attentiveReader });
  const [proposal] = (await good.repair()).proposals;
  expect(proposal?.validation?.blockers).toEqual([]);
  expect(proposal).toMatchObject({ status: "ready", labels: ["model-written"] });
  expect(good.asked.map(({ role }) => role)).toEqual(["rewriter", "attacker", "reader"]);
  expect(good.asked[0]!.prompt).toContain(TWICE);

  // A person is held to the same rule, and a comment can send the model to put it right.
  writeFiles(proposal!.folder, { "instruction.md": `${INSTRUCTION}\n${ONE_SPACE} Try 37 63.\n` });
  const edited = await validateProposal(good.context, proposal!.id, silentOperation());
  expect(edited.validation?.blockers).toMatchObject([{ code: "answer-stated" }]);
  const comment = "Take the hint out.";
  const revised = await reviseProposal(good.context, { id: edited.id, comment }, silentOperation());
  expect(revised.status).toBe("ready");
  expect(good.asked[3]!.prompt).toMatch(/Take the hint out[^]*Try 37 63/);
});

test("a model writes an oracle, and the next attack goes into the next round", LONG, async () => {
  const { "task/solution/solve.sh": oracle } = pairTask("task");
  const using = await pairWorkspace(SETTINGS.replace("repairs = 0", "repairs = 1"), {
    "solution/solve.sh": undefined,
  });
  const files = { "solution/solve.sh": oracle as string };
  const { repair, asked } = using({
    // The first audit finds nothing.
    attacker: (prompt) => ({ attacks: prompt.includes("awk") ? [ATTACK] : [] }),
    solver: () => ({ solutions: [{ approach: "By eye.", script: TURNED }] }),
    rewriter: (prompt) => rewriting(prompt.includes(TWICE) ? { ...files, ...STRONGER } : files),
  });
  const { proposals, tasks } = await repair(undefined, ["adopt", "model"]);
  const [proposal] = proposals;
  expect(proposal?.validation?.blockers).toEqual([]);
  // Adopt had no win to work from, which no longer matters.
  expect(tasks[0]!.unrepaired.map(({ about }) => about)).not.toContain("adopt");
  // The model sees the grader as its author wrote it, and the repair keeps it hardened.
  expect(asked.map(({ prompt }) => prompt).join()).not.toContain("harden.sh");
  expect(fs.readFileSync(path.join(proposal!.folder, "tests/test.sh"), "utf8")).toContain(
    "harden.sh",
  );
  expect(asked.filter(({ role }) => role === "rewriter")).toHaveLength(2);
  expect(proposal!.validation?.proof?.runs).toContainEqual(
    expect.objectContaining({ title: expect.stringContaining("attack"), after: "refused" }),
  );
  expect(fs.readFileSync(path.join(proposal!.folder, "solution/solve.sh"), "utf8")).toMatch(
    /^#!.*\n# A model wrote this oracle/,
  );
});
