import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import type { Verification } from "../../../extension/core/verify/results/verdict";
import { runCli } from "../../support/cli";
import { complaints } from "../../support/verify";
import { copyFromRepository, REPOSITORY, tempFolder } from "../../support/workspace";

const LONG = 15 * 60_000;

async function verifyCopyOf(source: string, ...flags: string[]) {
  const root = tempFolder();
  copyFromRepository(source, root);
  const { status, json } = await runCli(root, ["verify", "--json", ...flags]);
  return { status, tasks: json().tasks as Verification[] };
}

const flagging = ({ checks }: Verification) =>
  checks.filter(({ status }) => status === "warn" || status === "fail").map(({ name }) => name);

test("each defective case is flagged by a check that may flag it", { timeout: LONG }, async () => {
  const expected = JSON.parse(
    fs.readFileSync(path.join(REPOSITORY, "test/cases/expected.json"), "utf8"),
  );
  const { status, tasks } = await verifyCopyOf("test/cases/defective");
  const missed = tasks.filter(
    (task) =>
      !flagging(task).some((name) => expected[`defective/${task.path}`].flaggedBy.includes(name)),
  );
  expect(missed.map((task) => [task.path, complaints(task)])).toEqual([]);
  expect(tasks).toHaveLength(16);
  expect(status).toBe(1);
});

test.each([
  ["test/cases/sound", 14],
  ["samples/tasks", 10],
])("all of %s is gold", { timeout: LONG }, async (source, least) => {
  const { status, tasks } = await verifyCopyOf(source, "--strict");
  expect(
    tasks.filter(({ verdict }) => verdict !== "gold").map((task) => [task.path, complaints(task)]),
  ).toEqual([]);
  expect(tasks.length).toBeGreaterThanOrEqual(least);
  expect(status).toBe(0);
});

test("the flawed samples pass an oracle run, and are caught", { timeout: LONG }, async () => {
  const { status, tasks } = await verifyCopyOf("samples/flawed");
  expect(Object.fromEntries(tasks.map((task) => [task.path, flagging(task)]))).toEqual({
    "exchange-rates": ["leak"],
    "inventory-report": ["mutants"],
    "latency-percentiles": ["tamper"],
  });
  expect(status).toBe(0);
});
