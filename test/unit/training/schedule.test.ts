import fs from "node:fs";
import path from "node:path";
import { describe, expect, test } from "vitest";
import type { Lineage } from "../../../extension/core/training/schedule/lineage";
import { schedule } from "../../../extension/core/use-cases/schedule";
import { silentOperation } from "../../../extension/core/util/operation";
import { renameTask } from "../../../extension/core/task/manage";
import {
  currentTask,
  START,
  withRewards,
} from "../../../extension/core/training/schedule/scheduler";
import { settingsSchema } from "../../../extension/core/workspace/settings";
import { Workspace } from "../../../extension/core/workspace/workspace";
import { runCli } from "../../support/cli";
import { lineageFiles } from "../../support/lineage";
import { copyFromRepository, tempFolder, writeFiles } from "../../support/workspace";

const PAPER = settingsSchema.parse({}).schedule;
const member = (name: string, generation: number) => ({ name, path: name, generation });

describe("the paper's scheduler", () => {
  const lineage: Lineage = [member("1,1", 1), member("1,2", 1), member("2,1", 2)];

  test("moves on 7 or 8 wins of 8, and never back", () => {
    let position = START;
    const visited = [6, 7, 0, 8, 7].map((total) => {
      position = withRewards(position, currentTask(lineage, position)!, { total, count: 8 }, PAPER);
      return currentTask(lineage, position)?.name ?? "finished";
    });
    expect(visited).toEqual(["1,1", "1,2", "1,2", "2,1", "finished"]);
  });

  test.each([
    [0.25, 0.0004, 0.0038],
    [0.5, 0.0352, 0.3009],
    [0.75, 0.3671, 0.9897],
    [0.9, 0.8131, 1.0],
  ])("at a true rate of %d advances with chance %d, and %d in ten updates", (rate, once, inTen) => {
    let chance = 0;
    for (let outcomes = 0; outcomes < 2 ** 8; outcomes++) {
      const rewards = Array.from({ length: 8 }, (_, bit) => (outcomes >> bit) & 1);
      const after = rewards.reduce(
        (position, total) => withRewards(position, lineage[0], { total, count: 1 }, PAPER),
        START,
      );
      if (after.cleared.length)
        chance += rewards.reduce((p, won) => p * (won ? rate : 1 - rate), 1);
    }
    expect(chance).toBeCloseTo(once, 4);
    expect(1 - (1 - chance) ** 10).toBeCloseTo(inTen, 4);
  });
});

async function scheduled(parents: Record<string, string | null>, settings = "") {
  const root = tempFolder({ ...lineageFiles(parents), "envwright.toml": settings });
  const workspace = await Workspace.open(root);
  const ask = (first: string, input = {}) =>
    schedule(workspace, { root: first, ...input }, silentOperation());
  const report = (total: number, count = 8, task?: string) =>
    ask("tasks/a", { report: { total, count }, task });
  const move = (from: string, to: string) =>
    fs.renameSync(path.join(root, from), path.join(root, to));
  return { root, workspace, ask, move, report, status: () => ask("tasks/a") };
}

describe("a position", () => {
  test("follows its tasks through renames and moves, by Envwright or not", async () => {
    const { root, workspace, ask, move, report } = await scheduled({ a: null, b: "a", c: "b" });
    await report(8);
    await report(3, 3);
    await renameTask(workspace, path.join(root, "tasks/a"), "first");
    expect(await ask("tasks/first")).toMatchObject({ task: "tasks/b", pending: 3 });
    move("tasks/b", "tasks/second");
    move("tasks", "batch");
    const late = await ask("batch/first", { report: { total: 1, count: 1 }, task: "b" });
    expect(late).toMatchObject({ task: "batch/second", pending: 4, counted: true });
    expect(late.tasks.map(({ state }) => state)).toEqual(["cleared", "current", "waiting"]);
    expect(late.history).toMatchObject([{ task: "batch/first" }]);
  });

  test("is not taken over by a new task at its root's old path", async () => {
    const { root, ask, move, report, status } = await scheduled({ a: null });
    await report(3, 3);
    move("tasks/a", "tasks/z");
    await ask("tasks/z");
    writeFiles(root, { ...lineageFiles({ a: null }), "tasks/a/instruction.md": "New." });
    expect(await report(1, 1)).toMatchObject({ pending: 1 });
    expect([(await status()).pending, (await ask("tasks/z")).pending]).toEqual([1, 3]);
  });

  test("that the last release stored opens, and follows a move from then on", async () => {
    const { root, ask, move } = await scheduled({});
    copyFromRepository("test/fixtures/workspace", root);
    expect(await ask("tasks/error-summary")).toMatchObject({ updates: 1 });
    move("tasks/error-summary", "moved");
    expect(await ask("moved")).toMatchObject({ task: "moved", updates: 1 });
  });
});

describe("a lineage's schedule", () => {
  test("takes batch size, threshold and confirmations from the settings", async () => {
    const { report } = await scheduled(
      { a: null, b: "a" },
      "[schedule]\nbatch_size = 4\nthreshold = 0.5\nconfirmations = 2\n",
    );
    expect(await report(3, 3)).toMatchObject({ name: "a", pending: 3, updates: 0 });
    expect(await report(0, 1)).toMatchObject({ name: "a", pending: 0, updates: 1 });
    expect((await report(2, 4)).name).toBe("a");
    expect((await report(3, 4)).name).toBe("a");
    expect((await report(3, 4)).name).toBe("b");
  });

  test("does not count a late report toward the next task", async () => {
    const { report } = await scheduled({ a: null, b: "a", c: "b" });
    expect(await report(8, 8, "tasks/a")).toMatchObject({ name: "b", counted: true });
    expect(await report(8, 8, "tasks/a")).toMatchObject({ name: "b", counted: false });
  });

  test("reports a stall, until the lineage moves", async () => {
    const { report } = await scheduled({ a: null, b: "a" }, "[schedule]\nstall_after = 2\n");
    expect((await report(0)).stall).toBeNull();
    expect((await report(0)).stall).toContain("No rollout scores");
    expect((await report(4)).stall).toContain("3 updates, lately at a mean reward of 0.25");
    expect((await report(8)).stall).toBeNull();
  });

  test("goes on when the lineage grows, but not back", async () => {
    const { root, report, status } = await scheduled({ a: null, b: "a", c: "b" });
    for (const total of [8, 8, 8]) await report(total);
    expect(await status()).toMatchObject({ finished: true, name: "c" });
    writeFiles(root, lineageFiles({ late: "a", d: "c" }));
    const { tasks, finished } = await status();
    expect(finished).toBe(false);
    expect(tasks.map(({ name, state }) => `${name} ${state}`)).toEqual([
      "a cleared",
      "b cleared",
      "late passed-over",
      "c cleared",
      "d current",
    ]);
  });
});

describe("envwright schedule", () => {
  test("loses none of many reports at once, each from a process of its own", async () => {
    const root = tempFolder(lineageFiles({ a: null, b: "a", other: null }));
    const schedule = async (...args: string[]) =>
      (await runCli(root, ["schedule", "tasks/a", "--json", ...args])).json();
    expect(await schedule()).toMatchObject({ task: "tasks/a", generation: 0, finished: false });
    await Promise.all(Array.from({ length: 5 }, () => schedule("--report", "2/2")));
    expect(await schedule()).toMatchObject({ task: "tasks/b", generation: 1, pending: 2 });
  });

  test("names a circle and a missing parent", async () => {
    const root = tempFolder(lineageFiles({ a: "b", b: "a", orphan: "gone" }));
    const circle = await runCli(root, ["schedule", "tasks/a"]);
    expect(circle).toMatchObject({ status: 2, stderr: expect.stringContaining("a → b → a") });
    const orphan = await runCli(root, ["schedule", "tasks/orphan"]);
    expect(orphan).toMatchObject({ status: 0, stderr: expect.stringContaining("missing parent") });
  });

  test("refuses a bad report and a broken position, and keeps that file", async () => {
    const root = tempFolder(lineageFiles({ a: null }));
    expect((await runCli(root, ["schedule", "tasks/a", "--report", "9/8"])).status).toBe(2);
    await runCli(root, ["schedule", "tasks/a", "--report", "1/8"]);
    const schedules = path.join(root, ".envwright/schedules");
    const file = path.join(schedules, fs.readdirSync(schedules)[0]!, "position.json");
    fs.writeFileSync(file, "{");
    const broken = await runCli(root, ["schedule", "tasks/a", "--report", "8/8"]);
    expect(broken).toMatchObject({ status: 2, stderr: expect.stringContaining("--reset") });
    expect(fs.readFileSync(file, "utf8")).toBe("{");
  });
});
