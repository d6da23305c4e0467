import { typed } from "../../support/specs";
import { openDryShop } from "./no-containers";
import fs from "node:fs";
import { expect, it, vi } from "vitest";
import { forge, resumeForge } from "../../../extension/core/forge/batch/run";
import { planRewrites } from "../../../extension/core/use-cases/forge";
import type { PlanRequest } from "../../../extension/core/forge/plan/plan";
import { listProposals } from "../../../extension/core/review/proposals/store";
import { findTasks } from "../../../extension/core/task/discover";
import { verifyTask } from "../../../extension/core/verify/verify";
import { silentOperation } from "../../../extension/core/util/operation";
import { lineageFiles } from "../../support/lineage";
import { storedText } from "../../support/records";
import { rewriteNumber, type Script, TOKENS_PER_CALL } from "../../support/rewriting";
import { writeFiles } from "../../support/workspace";

const sound: Script["writer"] = (_, call) => rewriteNumber(call);

/** Tasks t0, t1 and so on, the most promising first. */
async function openBatch(tasks: number, writer: Script["writer"], jobs = 1) {
  const names = Array.from({ length: tasks }, (_, index) => `t${index}`);
  const rates = names.map((task, index) => ({ task, passRate: 0.75 + index / 100 }));
  const files = lineageFiles(Object.fromEntries(names.map((name) => [name, null])));
  const shop = await openDryShop(
    { ...files, "rates.json": JSON.stringify(rates) },
    { writer },
    jobs,
  );
  const folders = await findTasks(shop.workspace.root);
  return {
    ...shop,
    start: (plan: PlanRequest, signal?: AbortSignal) =>
      forge(shop.context, { folders, ratesFile: "rates.json", plan }, silentOperation(signal)),
    resume: (tokenBudget?: number) =>
      resumeForge(shop.context, { resume: { tokenBudget } }, silentOperation()),
  };
}

it("replaces a child that fails, and counts it in the funnel", async () => {
  const { start } = await openBatch(4, (prompt, call) => {
    const isRefused = prompt.includes("is t0") || (prompt.includes("is t1") && call === 7);
    return isRefused ? "No." : rewriteNumber(call);
  });
  const { proposals, funnel, stopped } = await start({ count: 2 });
  expect(proposals.map(({ title, status }) => `${title} ${status}`)).toEqual([
    "t0: increase-depth failed",
    "t1: increase-depth ready",
    "t2: increase-depth ready",
  ]);
  expect(stopped).toBeUndefined();
  expect(funnel).toMatchObject({
    attempted: 3,
    calls: 9,
    repairs: 5,
    ready: 2,
    readyAtOnce: 1,
    causes: [{ code: "not-json", count: 7 }],
    tokensPerReady: (9 * TOKENS_PER_CALL) / 2,
  });
});

const failsOnT3: Script["writer"] = (prompt, call) =>
  prompt.includes("is t3") ? "No." : rewriteNumber(call);
const outcomes = ({ proposals }: Awaited<ReturnType<typeof forge>>) =>
  proposals.map(({ title, status }) => `${title} ${status}`);
const PINNED: PlanRequest = { count: 1, pins: [{ task: "t3", action: "reduce-depth" }] };

it("rewrites no other task when a pinned one fails, unless replacements are asked for", async () => {
  const kept = await openBatch(4, failsOnT3);
  const result = await kept.start(PINNED);
  expect(outcomes(result)).toEqual(["t3: reduce-depth failed"]);
  expect(result.stopped?.cause).toBe("plan");
  await expect(kept.resume()).rejects.toThrow("No batch is left unfinished");

  const { start } = await openBatch(4, failsOnT3);
  expect(outcomes(await start({ ...PINNED, replace: true }))).toEqual([
    "t3: reduce-depth failed",
    "t0: increase-depth ready",
  ]);
});

it("runs the plan that was seen, though the rates change, a child fails and the batch is resumed", async () => {
  const { context, workspace, resume } = await openBatch(4, failsOnT3);
  const sources = { ratesFile: "rates.json", plan: { count: 2 } };
  const rate = (...best: string[]) =>
    writeFiles(workspace.root, {
      "rates.json": JSON.stringify(
        ["t0", "t1", "t2", "t3"].map((task) => ({
          task,
          passRate: [0.5, 0.26][best.indexOf(task)] ?? 1,
        })),
      ),
    });
  rate("t3", "t2");
  const paths = [workspace.resolve("tasks")];
  const { choices: seen } = await planRewrites(workspace, { ...sources, paths }, silentOperation());
  rate("t0", "t1");
  const folders = await findTasks(workspace.root);
  const plan = { count: 2, tokenBudget: 6 * TOKENS_PER_CALL };
  const first = await forge(context, { ...sources, plan, folders, seen }, silentOperation());
  expect(first.stopped?.cause).toBe("budget");
  fs.renameSync(workspace.resolve("tasks/t2"), workspace.resolve("tasks/new2"));
  expect(outcomes(await resume(100 * TOKENS_PER_CALL))).toEqual([
    "t3: diversify-breadth failed",
    "new2: reduce-depth ready",
  ]);
  await expect(
    forge(context, { ...sources, folders: folders.slice(0, 2), seen }, silentOperation()),
  ).rejects.toThrow("t3 is in the plan, but no longer in the workspace");
});

it("stores no key of the policy that is named beside a rates file", async () => {
  const { context, start, workspace } = await openBatch(1, sound);
  context.policy = typed("command:llm --api-key hunter2");
  await start({ count: 1 });
  expect(storedText(workspace.root)).toContain("command:llm --api-key [key]");
  expect(storedText(workspace.root)).not.toContain("hunter2");
});

it("writes children side by side", async () => {
  let release = () => {};
  const together = new Promise<void>((resolve) => (release = resolve));
  const writer: Script["writer"] = async (_, call) => {
    if (call === 3) release();
    await together;
    return rewriteNumber(call);
  };
  const { start } = await openBatch(3, writer, 3);
  expect((await start({})).funnel.ready).toBe(3);
});

it("takes further children from a task when there are too few tasks", async () => {
  const { start, calls } = await openBatch(1, sound);
  expect((await start({ count: 3 })).funnel.ready).toBe(3);
  expect(calls[2]!.prompt).toContain("already been rewritten as child-1, child-2");
});

it("stops at the budget, and resumes with a larger one", async () => {
  const { start, resume, calls } = await openBatch(4, sound);
  const first = await start({ count: 4, tokenBudget: 2 * TOKENS_PER_CALL });
  expect(first).toMatchObject({ stopped: { cause: "budget" }, funnel: { ready: 2 } });
  expect((await resume()).stopped?.cause).toBe("budget");
  const second = await resume(10 * TOKENS_PER_CALL);
  expect(second).toMatchObject({ batch: first.batch, stopped: undefined, funnel: { ready: 4 } });
  expect(calls).toHaveLength(4);
  await expect(resume()).rejects.toThrow("No batch is left unfinished");
});

it("keeps a child that was cancelled while it was verified, and does not pay for it again", async () => {
  const { start, resume, calls, workspace } = await openBatch(2, sound);
  const cancel = new AbortController();
  vi.mocked(verifyTask).mockImplementationOnce(async () => {
    cancel.abort();
    throw cancel.signal.reason;
  });
  await expect(start({ count: 2 }, cancel.signal)).rejects.toThrow();
  expect((await listProposals(workspace)).proposals).toMatchObject([{ status: "draft" }]);
  expect((await resume()).funnel).toMatchObject({ attempted: 2, ready: 2 });
  expect(calls).toHaveLength(2);
});

it("resumes with tasks that were renamed or moved, and keeps their rates and bans", async () => {
  const { start, resume, workspace } = await openBatch(4, sound);
  await start({ bans: [{ task: "t3" }], tokenBudget: TOKENS_PER_CALL });
  const move = (from: string, to: string) =>
    fs.renameSync(workspace.resolve(from), workspace.resolve(to));
  move("tasks", "moved");
  for (const number of [0, 1, 3]) move(`moved/t${number}`, `moved/new${number}`);
  const { proposals } = await resume(10 * TOKENS_PER_CALL);
  expect(proposals.map(({ title }) => title.split(":")[0])).toEqual(["t0", "new1", "t2"]);
});

it("resumes a batch as the first release stored it", async () => {
  const { resume, workspace } = await openBatch(2, sound);
  const batch = {
    version: 1,
    id: "0a1b2c3d",
    createdAt: "2026-01-01T00:00:00.000Z",
    folders: ["tasks/t0", "tasks/t1"],
    ratesFile: "rates.json",
    plan: { count: 2, cover: {}, tokenBudget: 2 * TOKENS_PER_CALL },
    spentTokens: TOKENS_PER_CALL,
    finished: false,
  };
  writeFiles(workspace.root, { ".envwright/batches/0a1b2c3d.json": JSON.stringify(batch) });
  expect(await resume()).toMatchObject({
    batch: batch.id,
    stopped: { cause: "budget" },
    funnel: { ready: 1 },
  });
});

it("gives up on a useless model", async () => {
  const { start } = await openBatch(8, () => "No.");
  expect(await start({ count: 8 })).toMatchObject({
    stopped: { cause: "failures" },
    funnel: { failed: 6, tokensPerReady: null },
  });
});

it("assumes no rate for an unprobed task, and says how to name a model", async () => {
  const { context, workspace, calls } = await openBatch(1, sound);
  const request = { folders: [workspace.resolve("tasks/t0")], plan: {} };
  await expect(forge(context, request, silentOperation())).rejects.toThrow("No task is eligible");
  await expect(forge({ ...context, model: undefined }, request, silentOperation())).rejects.toThrow(
    "needs a model",
  );
  expect(calls).toEqual([]);
});
