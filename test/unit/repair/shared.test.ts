// Choosing, sharing, resuming and accepting repairs. The containers' word is stood in for: a proof
// fails where a file holds "BAD". test/docker/repair.test.ts has the real proof.
import fs from "node:fs";
import path from "node:path";
import { afterEach, expect, it, vi } from "vitest";
import { formatProof } from "../../../extension/cli/repair/proof-text";
import { Runtime } from "../../../extension/core/environment/runtime";
import { parseModel } from "../../../extension/core/model/spec";
import { PROPOSERS } from "../../../extension/core/proposers";
import type { Fix, Fixer } from "../../../extension/core/repair/fixer";
import { repair, type RepairRequest } from "../../../extension/core/repair/repair";
import { acceptProposal, undoDecision } from "../../../extension/core/review/proposals/decide";
import { listProposals, readProposal } from "../../../extension/core/review/proposals/store";
import { validateProposal } from "../../../extension/core/review/proposals/validate";
import { findWorkspace } from "../../../extension/core/use-cases/workspace";
import { silentOperation } from "../../../extension/core/util/operation";
import { listReviewFiles } from "../../../extension/core/workspace/review-file";
import { Workspace } from "../../../extension/core/workspace/workspace";
import { refusedAs } from "../../support/proposals";
import {
  type Files,
  taskFiles,
  tempFolder,
  textOfFolder,
  writeFiles,
} from "../../support/workspace";

const disk = vi.hoisted(() => ({ before: undefined as undefined | (() => void) }));

vi.mock("node:fs/promises", async (original) => {
  const real: Record<string, unknown> = await original();
  const watched = ["rename", "rm", "cp", "writeFile"].map((name) => [
    name,
    async (...args: unknown[]) => {
      disk.before?.();
      return (real[name] as (...args: unknown[]) => unknown)(...args);
    },
  ]);
  return { ...real, ...Object.fromEntries(watched) };
});

vi.mock("../../../extension/core/repair/proof/proof", async (original) => {
  const finding = {
    id: "f1",
    rule: "tamper-x",
    kind: "weak",
    severity: "warn",
    message: "A cheat works.",
    fix: "",
    script: "cheat",
  };
  const verification = (findings: object[]) => ({
    hash: "",
    checks: [{ name: "tamper", findings }],
  });
  return {
    ...(await original<object>()),
    verifyOrThrow: async () => verification([finding]),
    prove: async (_: unknown, { folder }: { folder: string }) => ({
      judgement: {
        checks: [],
        cautions: [],
        blockers: textOfFolder(folder).includes("BAD")
          ? [{ code: "bad", message: "It is bad." }]
          : [],
        proof: {
          runs: [{ title: "The oracle", before: "1", after: "1", status: "pass" }],
          rollouts: [],
          notes: [],
        },
      },
      verification: verification([]),
      revealed: [],
    }),
  };
});

afterEach(() => void (disk.before = undefined));

const fixer = (name: string, fix: Fix): Fixer => ({ name, load: async () => ({ fix }) });

const append = (name: string, line: (task: string) => string, file = "tests/test.sh") =>
  fixer(name, async ({ copy, task, findings }) => {
    fs.appendFileSync(path.join(copy, file), line(task.name));
    return { kind: "changed", summary: `Did ${name}.`, closes: { findings } };
  });

const GUARD = append("guard", (task) => `own=${task}\n# one\n# two\n`);

async function setUp(names: string[], more: Files = {}) {
  const root = tempFolder(Object.assign({}, ...names.map((name) => taskFiles(name)), more));
  const workspace = await Workspace.open(root);
  const context = { runtime: new Runtime(workspace, { jobs: 1 }) };
  const folders = names.map((name) => path.join(root, name));
  return {
    root,
    workspace,
    context,
    run: (fixers = [GUARD], request: Partial<RepairRequest> = {}, operation = silentOperation()) =>
      repair(context, { folders, ...request }, operation, fixers),
    validate: (id: string) => validateProposal(PROPOSERS, context, id, silentOperation()),
    script: (name: string) => fs.readFileSync(path.join(root, name, "tests/test.sh"), "utf8"),
    probes: () => listReviewFiles(root).map(({ folder }) => path.basename(folder)),
  };
}

it("gives tasks of one template one proposal, and leaves out the one whose proof fails", async () => {
  const { workspace, run, script, probes } = await setUp(["a", "b", "c", "other"], {
    "a/environment/data": "BAD",
    "other/tests/test.sh": "#!/bin/bash\npytest\n",
  });
  const { proposals, tasks } = await run();
  const shared = proposals.find(({ members }) => members)!;
  expect(proposals.map(({ status }) => status)).toEqual(["ready", "ready"]);
  expect(shared.members!.map((one) => [one.path, one.leftOut])).toEqual([
    ["b", undefined],
    ["c", undefined],
    ["a", "It is bad."],
  ]);
  expect(tasks.map(({ result }) => result)).toEqual([
    "unrepaired",
    "repaired",
    "repaired",
    "repaired",
  ]);
  expect(formatProof(shared)).toMatch(
    /tests\/test.sh: \+ own=c[^]*left out {2}a: It is bad[^]*The oracle +1 +1 +2/,
  );

  const before = script("a");
  await acceptProposal(workspace, shared.id);
  expect([script("a"), script("c"), probes()]).toEqual([
    before,
    `${before}own=c\n# one\n# two\n`,
    ["b", "c"],
  ]);
  expect(await undoDecision(workspace, shared.id)).toMatchObject({ status: "ready" });
  expect([script("b"), script("c"), probes()]).toEqual([before, before, []]);
});

it("applies an edit of the diff to every task that it fits", async () => {
  const { workspace, run, validate, script } = await setUp(["a", "b"]);
  const { id, folder } = (await run()).proposals[0]!;
  const file = path.join(folder, "tests/test.sh");
  const proposed = fs.readFileSync(file, "utf8");
  fs.writeFileSync(file, proposed.replace("own=a", "own=edited"));
  await refusedAs(acceptProposal(workspace, id), "proposal-stale");
  expect((await validate(id)).members![1]!.leftOut).toContain("does not fit its tests/test.sh");
  fs.writeFileSync(file, proposed.replace("two", "BAD"));
  expect(await validate(id)).toMatchObject({ status: "failed" });
  fs.writeFileSync(file, proposed.replace("two", "three"));
  await acceptProposal(workspace, (await validate(id)).id);
  expect(script("b")).toMatch(/own=b\n# one\n# three\n$/);
});

it("overwrites no member that was edited since, and follows one that was moved", async () => {
  const { root, workspace, run, validate, script, probes } = await setUp(["a", "b", "c"], {
    "c/instruction.md": "Another.\n",
  });
  const { id } = (await run()).proposals[0]!;
  writeFiles(root, { "a/README.md": "mine" });
  fs.renameSync(path.join(root, "c"), path.join(root, "moved"));
  expect(await readProposal(workspace, id)).toMatchObject({
    status: "stale",
    summary: expect.stringMatching(/^a has changed/),
  });
  await refusedAs(acceptProposal(workspace, id), "proposal-stale");
  await acceptProposal(workspace, (await validate(id)).id);
  const repaired = () => ["a", "b", "moved"].filter((name) => script(name).includes("own="));
  expect(repaired()).toEqual(["b", "moved"]);

  writeFiles(root, { "b/README.md": "mine" });
  await refusedAs(undoDecision(workspace, id), "edited-since-accepted");
  expect([repaired(), probes()]).toEqual([
    ["b", "moved"],
    ["b", "moved"],
  ]);
  await undoDecision(workspace, id, { force: true });
  expect(repaired()).toEqual(["b"]);
});

it.each(["accept", "undo"])(
  "%s covers all tasks or none, at whichever write a kill comes",
  async (verb) => {
    const { root, workspace, run, script, probes } = await setUp(["a", "b"]);
    const { id } = (await run()).proposals[0]!;
    const [decide, takeBack] =
      verb === "accept" ? [acceptProposal, undoDecision] : [undoDecision, acceptProposal];
    if (verb === "undo") await acceptProposal(workspace, id);
    let resumed = 0;
    const state = () =>
      ["a", "b"].map(
        (name) => fs.existsSync(path.join(root, name)) && script(name).includes("own="),
      );
    for (let failAt = 1, writes = Infinity; failAt <= writes + 1; failAt += 2) {
      writes = 0;
      disk.before = () => {
        if (++writes >= failAt) throw new Error("Killed.");
      };
      await decide(workspace, id).catch(() => undefined);
      disk.before = undefined;
      const isHalf = new Set(state()).size > 1;
      const isAccepted = (await readProposal(await findWorkspace(root), id)).status === "accepted";
      expect([state(), probes()]).toEqual([[isAccepted, isAccepted], isAccepted ? ["a", "b"] : []]);
      const isDone = isAccepted === (verb === "accept");
      if (isHalf && isDone) resumed++;
      if (isDone) await takeBack(workspace, id);
    }
    expect(resumed).toBeGreaterThan(0);
  },
  120_000,
);

it("takes an interrupted acceptance back if a task was edited meanwhile", async () => {
  const { root, workspace, run, script } = await setUp(["a", "b"]);
  const { id } = (await run()).proposals[0]!;
  disk.before = () => {
    if (fs.existsSync(path.join(root, "reviews"))) throw new Error("Killed.");
  };
  await expect(acceptProposal(workspace, id)).rejects.toThrow("Killed.");
  disk.before = undefined;
  expect(script("a")).toContain("own=");
  writeFiles(root, { "b/README.md": "mine" });
  expect(await readProposal(await findWorkspace(root), id)).toMatchObject({ status: "stale" });
  expect(script("a") + script("b")).not.toContain("own=");
});

it("goes on after a cancel, and gives the same proposal when asked again", async () => {
  const { workspace, run } = await setUp(["a", "b", "c"]);
  const cancel = new AbortController();
  const fixed: string[] = [];
  const counting = append("guard", (task) => {
    if (fixed.push(task) === 2) cancel.abort();
    return "# more\n";
  });
  await expect(run([counting], {}, silentOperation(cancel.signal))).rejects.toThrow();
  const { proposals } = await run([counting]);
  expect(proposals[0]!.members).toHaveLength(3);
  expect((await run([counting])).proposals.map(({ id }) => id)).toEqual([proposals[0]!.id]);
  expect(fixed).toEqual(["a", "b", "b", "c"]);
  expect((await listProposals(workspace)).proposals).toHaveLength(1);
});

it("keeps the sound changes where another fails its proof, throws or declines", async () => {
  const { run } = await setUp(["a"]);
  const { proposals, tasks } = await run([
    append("spoil", () => "BAD\n", "instruction.md"),
    fixer("crash", ({ copy }) => {
      writeFiles(copy, { half: "written" });
      throw new Error("Oh.");
    }),
    GUARD,
    fixer("decline", async () => ({ kind: "declined", reason: "No win." })),
  ]);
  expect(proposals).toMatchObject([{ status: "ready", reasons: ["Guard: Did guard."] }]);
  expect(textOfFolder(proposals[0]!.folder)).not.toMatch(/BAD|written/);
  expect(tasks[0]!.unrepaired).toMatchObject([
    { about: "spoil", reason: "Its change failed the proof. It is bad." },
    { about: "crash", reason: expect.stringContaining("Oh.") },
    { about: "decline", reason: "No win." },
  ]);
});

it("lets the user choose repairs, findings and what a repair offers", async () => {
  const { run } = await setUp(["a"]);
  const offering = fixer("offering", async ({ copy }) => {
    writeFiles(copy, { "tests/base": "" });
    const apply = async (folder: string) => writeFiles(folder, { "tests/extra": "" });
    const alternatives = [{ name: "extra", summary: "More.", closes: {}, apply }];
    return { kind: "changed", summary: "Some.", closes: {}, alternatives };
  });
  const both = [GUARD, offering];
  const titleOf = async (request: Partial<RepairRequest>) =>
    (await run(both, request)).proposals[0]?.title;
  expect((await run(both)).tasks[0]!.offers).toEqual([{ name: "extra", summary: "More." }]);
  expect(await titleOf({ only: ["offering"], alternatives: ["extra"] })).toBe(
    "Repair of a: offering, extra",
  );
  expect(await titleOf({ findings: ["tamper-x"] })).toBe("Repair of a: guard");
  expect((await run(both, { findings: ["f2"] })).tasks).toMatchObject([
    { result: "unrepaired", unrepaired: [{ reason: expect.stringContaining("no finding") }] },
  ]);
  await refusedAs(run(both, { only: ["nothing"] }), "unknown-repair");
});

it("asks a model again that could not finish, though the rules' proposal waits", async () => {
  const { root, context } = await setUp(["a"]);
  const fix = vi.fn<Fix>(async () => ({ kind: "declined", reason: "The budget is spent." }));
  const fixers = [GUARD, { ...fixer("model", fix), needsModel: true }];
  const withModel = { ...context, model: parseModel("command:true", "user") };
  const request = { folders: [path.join(root, "a")], findings: ["f1"] };
  for (const calls of [1, 2]) {
    const { proposals } = await repair(withModel, request, silentOperation(), fixers);
    expect(proposals).toMatchObject([{ status: "ready", author: { kind: "rules" } }]);
    expect(fix).toHaveBeenCalledTimes(calls);
  }
});
