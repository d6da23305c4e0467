import { openDryShop } from "../forge/no-containers";
import fs from "node:fs";
import { expect, it } from "vitest";
import type { Model } from "../../../extension/core/model/model";
import { Worklog } from "../../../extension/core/propose/ask";
import { Budget } from "../../../extension/core/propose/budget";
import { verifyChild } from "../../../extension/core/propose/judge/judge";
import { Rewriter, withScratch } from "../../../extension/core/propose/rewrite/rewrite";
import { openWriter, Writer } from "../../../extension/core/propose/writer";
import { loadTask } from "../../../extension/core/task/task";
import { silentOperation } from "../../../extension/core/util/operation";
import { lineageFiles } from "../../support/lineage";
import { rewriteNumber } from "../../support/rewriting";

it("charges a model that reports no tokens, and stops its repairs at the budget", async () => {
  const model: Model = {
    name: "silent",
    kind: "command",
    complete: async () => ({ text: "x".repeat(350), toolCalls: [], cutOff: false }),
  };
  const budget = new Budget({ maxTokens: 450 });
  const log = new Worklog(new Writer(model, {}, budget), silentOperation());
  const asking = log.ask({
    title: String,
    messages: () => [{ role: "user", content: "y".repeat(350) }],
    read: ({ text }) => text,
    judge: async () => [{ code: "wrong", message: "No." }],
    repairs: 10,
  });
  await expect(asking).rejects.toThrow("The token budget is spent.");
  expect(log.attempts.map(({ estimatedTokens }) => estimatedTokens)).toEqual([200, 200]);
  expect(budget.tokens).toBe(400);
});

it("rewrites a task under its own name and metadata where there is no stamp", async () => {
  const writer = (_: string, call: number) => (call === 1 ? "No." : rewriteNumber(call));
  const { workspace, context, read } = await openDryShop(lineageFiles({ task: "root" }), {
    writer,
  });
  const operation = silentOperation();
  const log = new Worklog(await openWriter(context, undefined), operation);
  await withScratch(async (scratch) => {
    const rewriter = new Rewriter(log, scratch, await loadTask(workspace.resolve("tasks/task")));
    const objections = await rewriter.rewrite({
      brief: ["Make its tests stricter."],
      samples: 1,
      repairs: 1,
      judge: ({ child }) => verifyChild(context.runtime, child, operation),
    });
    expect(objections).toEqual([]);
    const { name, folder } = rewriter.best!.task;
    expect(name).toBe("task");
    expect(read(folder, "task.toml")).toBe(read("tasks/task", "task.toml"));
    expect(fs.readFileSync(`${folder}/instruction.md`, "utf8")).toContain("crate_c");
  });
});
