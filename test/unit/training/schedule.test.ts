import fs from "node:fs";
import path from "node:path";
import { describe, expect, test } from "vitest";
import { Genealogy, type Lineage } from "../../../extension/core/training/lineage";
import { readStanding, reportRewards } from "../../../extension/core/training/schedule";
import { currentTask, START, withRewards } from "../../../extension/core/training/scheduler";
import { settingsSchema } from "../../../extension/core/workspace/settings";
import { Workspace } from "../../../extension/core/workspace/workspace";
import { runCli } from "../../support/cli";
import { lineageFiles } from "../../support/lineage";
import { tempFolder, writeFiles } from "../../support/workspace";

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
  const lineage = async () =>
    (await Genealogy.read(workspace)).lineageOf(path.join(root, "tasks/a"));
  const report = async (total: number, count = 8, task?: string) =>
    reportRewards(workspace, await lineage(), { total, count, task });
  return { root, report, standing: async () => readStanding(workspace, await lineage()) };
}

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
    const { root, report, standing } = await scheduled({ a: null, b: "a", c: "b" });
    for (const total of [8, 8, 8]) await report(total);
    expect(await standing()).toMatchObject({ finished: true, name: "c" });
    writeFiles(root, lineageFiles({ late: "a", d: "c" }));
    const { tasks, finished } = await standing();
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
