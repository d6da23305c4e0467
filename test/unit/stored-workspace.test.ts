// test/fixtures/workspace was written by version 0.1. Never edit it: every release must open it.
import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { runCli } from "../support/cli";
import { copyFromRepository, tempFolder } from "../support/workspace";

async function resultOf(...args: string[]) {
  const root = tempFolder();
  copyFromRepository("test/fixtures/workspace", root);
  const { status, stderr, json } = await runCli(root, [...args, "--json"]);
  expect(status, stderr).toBe(0);
  return json();
}

test("its decisions hold, and its verdicts are stale", async () => {
  expect(await resultOf("review")).toMatchObject({
    tasks: [
      { path: "tasks/error-summary", verdict: null, decision: "approved", note: "Read it." },
      { path: "tasks/worker-config-repair", verdict: null, decision: null },
    ],
    groups: [],
  });
});

test("its rollouts count, with their harness", async () => {
  expect((await resultOf("rates", "tasks/error-summary")).rates).toMatchObject([
    { policy: "nop", count: 1, passRate: 0 },
    { policy: "oracle", count: 1, passRate: 1, harness: expect.stringContaining("no-sed") },
  ]);
});

test("its trajectories open", async () => {
  const trial = ".envwright/jobs/2026-12-25__10-36-07__7iKn/error-summary__mmnSNaN";
  expect(JSON.stringify((await resultOf("trace", trial)).steps)).toContain("errors.json");
});

test("its proposal still waits", async () => {
  expect((await resultOf("proposals", "list")).proposals).toMatchObject([
    { id: "b999548e", status: "draft" },
  ]);
});

test("its schedule goes on from where it stood", async () => {
  expect(await resultOf("schedule", "tasks/error-summary")).toMatchObject({
    generation: 0,
    updates: 1,
  });
});

test("its approval, rates and waivers follow a rename and a move", async () => {
  const root = tempFolder();
  copyFromRepository("test/fixtures/workspace", root);
  const json = async (...args: string[]) => (await runCli(root, [...args, "--json"])).json();
  await json("rename", "tasks/error-summary", "errors");
  fs.renameSync(path.join(root, "tasks"), path.join(root, "moved"));
  expect((await json("review")).tasks[0]).toMatchObject({
    path: "moved/errors",
    decision: "approved",
  });
  expect((await json("rates", "moved/errors")).rates).toMatchObject([{ count: 1 }, { count: 1 }]);
  const [{ rule }] = JSON.parse(
    fs.readFileSync(path.join(root, "reviews/tasks/worker-config-repair.waivers.json"), "utf8"),
  ).waivers;
  expect((await json("review", "unwaive", rule, "moved/worker-config-repair")).removed).toBe(1);
});

test("its decisions and its schedule follow a batch that moved before this release saw it", async () => {
  const root = tempFolder();
  const at = (file: string) => path.join(root, file);
  copyFromRepository("test/fixtures/workspace", root);
  fs.cpSync(at("tasks/error-summary"), at("tasks/twin"), { recursive: true });
  const approval = fs.readFileSync(at("reviews/tasks/error-summary.decision.json"), "utf8");
  fs.writeFileSync(
    at("reviews/tasks/twin.decision.json"),
    approval.replace("approved", "rejected"),
  );
  fs.renameSync(at("tasks"), at("moved"));
  const json = async (...args: string[]) => (await runCli(root, [...args, "--json"])).json();
  expect((await json("review")).tasks).toMatchObject([
    { path: "moved/error-summary", decision: "approved" },
    { path: "moved/twin", decision: "rejected" },
    { decision: null },
  ]);
  expect(await json("schedule", "moved/error-summary")).toMatchObject({ updates: 1 });
});

test("its rejection of a task that was edited since follows the batch's move", async () => {
  const root = tempFolder();
  const at = (file: string) => path.join(root, file);
  copyFromRepository("test/fixtures/workspace", root);
  const decision = at("reviews/tasks/error-summary.decision.json");
  fs.writeFileSync(decision, fs.readFileSync(decision, "utf8").replace("approved", "rejected"));
  fs.appendFileSync(at("tasks/error-summary/task.toml"), "# Renamed.\n");
  fs.renameSync(at("tasks"), at("moved"));
  const { tasks } = (await runCli(root, ["review", "--json"])).json();
  expect(tasks).toMatchObject([{ isBarred: true }, { isBarred: false }]);
});
