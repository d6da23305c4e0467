import fs from "node:fs";
import path from "node:path";
import { describe, expect, it } from "vitest";
import { Runtime } from "../../../extension/core/environment/runtime";
import {
  acceptProposal,
  rejectProposal,
  undoDecision,
} from "../../../extension/core/review/proposals/decide";
import type { Judgement } from "../../../extension/core/review/proposals/proposal";
import {
  createProposal,
  listProposals,
  readProposal,
} from "../../../extension/core/review/proposals/store";
import {
  type Proposer,
  reviseProposal,
  validateProposal,
} from "../../../extension/core/review/proposals/validate";
import { silentOperation } from "../../../extension/core/util/operation";
import { hashFolder } from "../../../extension/core/files/tree";
import { hashTask } from "../../../extension/core/task/hash";
import { Workspace } from "../../../extension/core/workspace/workspace";
import { runCli } from "../../support/cli";
import { refusedAs } from "../../support/proposals";
import { taskFiles, tempFolder, writeFiles } from "../../support/workspace";

const PASSED: Judgement = { checks: [], blockers: [], cautions: [] };
const objection = [{ code: "test", message: "It misses the band." }];

async function setUp(target = "tasks/child") {
  const root = tempFolder(taskFiles("tasks/seed"));
  const workspace = await Workspace.open(root);
  const seed = path.join(root, "tasks/seed");
  const context = { runtime: new Runtime(workspace) };
  const propose = async () =>
    createProposal(workspace, {
      proposer: "test",
      title: "A child",
      reasons: ["The seed is too easy."],
      parent: { folder: seed, hash: (await hashTask(seed)).hash },
      target,
      author: { kind: "model", name: "mock", recorded: true },
      tokens: 12,
      attempts: [],
      files: tempFolder(taskFiles(".", { "instruction.md": "Something new.\n" })),
      base: seed,
    });
  const { id, folder } = await propose();
  const validateWith = (validate: Proposer["validate"], which = id) =>
    validateProposal(new Map([["test", { validate }]]), context, which, silentOperation());
  const validate = (judgement: Partial<Judgement> = {}, which = id) =>
    validateWith(async () => ({ ...PASSED, ...judgement }), which);
  const status = async () => (await readProposal(workspace, id)).status;
  const child = path.join(root, "tasks/child");
  return {
    root,
    workspace,
    context,
    seed,
    child,
    id,
    folder,
    propose,
    validate,
    validateWith,
    status,
  };
}

describe("a proposal", () => {
  it("touches the workspace only when accepted, and undoing restores it", async () => {
    const { root, workspace, child, id, folder, validate } = await setUp();
    const before = await hashFolder(root);
    await refusedAs(acceptProposal(workspace, id), "proposal-draft");
    expect(await validate()).toMatchObject({
      status: "ready",
      labels: ["model-written", "recorded replies"],
    });
    expect(fs.readdirSync(path.join(root, "tasks"))).toEqual(["seed"]);

    expect(await acceptProposal(workspace, id.slice(0, 3))).toMatchObject({
      status: "accepted",
      path: "tasks/child",
      decision: { by: expect.stringMatching(/./), at: expect.stringMatching(/^\d{4}-/) },
    });
    expect(await hashFolder(child)).toBe(await hashFolder(folder));
    await refusedAs(rejectProposal(workspace, id), "proposal-accepted");

    const undone = await undoDecision(workspace, id);
    expect(undone.status).toBe("ready");
    expect(undone.history.map(({ action }) => action)).toEqual(["accepted", "undone"]);
    expect(await hashFolder(root)).toBe(before);
  });

  it("is stale after an edit, even one made while it is validated", async () => {
    const { workspace, id, folder, validate, validateWith, status } = await setUp();
    await validate();
    writeFiles(folder, { "instruction.md": "Edited.\n" });
    expect(await status()).toBe("stale");
    await refusedAs(acceptProposal(workspace, id, { force: true }), "proposal-stale");
    await validateWith(async () => (writeFiles(folder, { "late.txt": "x" }), PASSED));
    expect(await status()).toBe("stale");
    expect((await validate()).status).toBe("ready");
  });

  it("says that its parent changed, and keeps saying so after validation", async () => {
    const { workspace, seed, id, validate } = await setUp();
    await validate();
    writeFiles(seed, { "instruction.md": "Changed.\n" });
    await expect(acceptProposal(workspace, id)).rejects.toThrow("parent tasks/seed has changed");
    await validate();
    await refusedAs(acceptProposal(workspace, id), "proposal-has-cautions");
    fs.rmSync(seed, { recursive: true });
    await refusedAs(validate(), "no-parent");
  });

  it("can be forced past a caution, but not past a blocker", async () => {
    const { workspace, id, validate } = await setUp();
    await validate({ blockers: objection });
    await refusedAs(acceptProposal(workspace, id, { force: true }), "proposal-failed");
    await validate({ cautions: objection });
    await expect(acceptProposal(workspace, id)).rejects.toThrow("It misses the band.");
    expect((await acceptProposal(workspace, id, { force: true })).decision?.forced).toBe(true);
  });

  it("keeps its last validation when the next cannot be judged", async () => {
    const { validate, validateWith, status } = await setUp();
    await validate();
    await expect(validateWith(() => Promise.reject(new Error("no engine")))).rejects.toThrow();
    expect(await status()).toBe("ready");
  });

  it("never overwrites, and never undoes someone's work", async () => {
    const { root, workspace, child, id, validate } = await setUp();
    await validate();
    writeFiles(child, { "mine.txt": "mine" });
    await refusedAs(acceptProposal(workspace, id), "already-exists");
    expect(fs.readdirSync(child)).toEqual(["mine.txt"]);
    await acceptProposal(workspace, id, { target: "tasks/other" });
    writeFiles(root, { "tasks/other/notes.txt": "mine" });
    await refusedAs(undoDecision(workspace, id), "edited-since-accepted");
    expect(fs.existsSync(path.join(root, "tasks/other/notes.txt"))).toBe(true);
  });

  it("finishes an accept that was killed between the copy and the record", async () => {
    const { workspace, child, id, folder, validate } = await setUp();
    await validate();
    fs.cpSync(folder, child, { recursive: true });
    expect(await acceptProposal(workspace, id)).toMatchObject({ status: "accepted" });
  });

  it.each(["../outside", ".git/hooks", "tasks/seed/inner", "link/child", "."])(
    "refuses the target %s",
    async (target) => {
      const { root, workspace, id, validate } = await setUp();
      fs.symlinkSync(tempFolder(), path.join(root, "link"));
      await validate();
      await refusedAs(acceptProposal(workspace, id, { target }), "bad-target");
    },
  );

  it("takes one of two decisions that come at once", async () => {
    const { workspace, child, id, validate, status } = await setUp();
    await validate();
    const results = await Promise.allSettled([
      acceptProposal(workspace, id),
      rejectProposal(workspace, id),
    ]);
    expect(results.map((result) => result.status).sort()).toEqual(["fulfilled", "rejected"]);
    expect(fs.existsSync(child)).toBe((await status()) === "accepted");
  });

  it("gets a target that no waiting proposal has", async () => {
    const { propose } = await setUp();
    const targets = (await Promise.all([propose(), propose()])).map(({ target }) => target);
    expect(targets.sort()).toEqual(["tasks/child-2", "tasks/child-3"]);
  });

  it("is replaced by its revision only when that is ready", async () => {
    const { context, id, propose, validate, status } = await setUp();
    const comments: string[] = [];
    const revise = (judgement: Partial<Judgement>) => {
      const proposer: Proposer = {
        validate: async () => PASSED,
        revise: async (_context, _proposal, comment) => {
          comments.push(comment);
          return validate(judgement, (await propose()).id);
        },
      };
      return reviseProposal(
        new Map([["test", proposer]]),
        context,
        { id, comment: "Shorter." },
        silentOperation(),
      );
    };
    await revise({ blockers: objection });
    expect(await status()).toBe("draft");
    await revise({});
    expect(await status()).toBe("rejected");
    expect(comments).toEqual(["Shorter.", "Shorter."]);
  });

  it.each(["{", '{"version": 2}', undefined])(
    "hides no other when its record is %s",
    async (text) => {
      const { workspace, id, folder, propose } = await setUp();
      const other = await propose();
      fs.rmSync(path.join(folder, "../proposal.json"));
      writeFiles(path.dirname(folder), { "proposal.json": text });
      expect(await listProposals(workspace)).toMatchObject({
        proposals: [{ id: other.id }],
        damaged: [{ id }],
      });
    },
  );
});

it("the proposals commands list, diff, reject, undo and accept", async () => {
  const { root, id, folder, validate } = await setUp();
  await validate();
  const first = async (...args: string[]) =>
    (await runCli(root, ["proposals", ...args, "--json"])).json().proposals[0];
  expect(await first("list")).toMatchObject({ id, folder, status: "ready" });
  expect((await runCli(root, ["proposals", "diff", id])).stdout).toContain("\n+Something new.");
  expect(await first("reject", id, "--reason", "Too vague.")).toMatchObject({ status: "rejected" });
  expect((await runCli(root, ["proposals", "show", id])).stdout).toMatch(
    /Too vague[^]*modified +instruction.md/,
  );
  expect(await first("undo", id)).toMatchObject({ status: "ready" });
  expect(await first("accept", id)).toMatchObject({ status: "accepted", path: "tasks/child" });
  expect(await runCli(root, ["proposals", "accept", "../x"])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("There is no proposal"),
  });
});
