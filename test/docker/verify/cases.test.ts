import fs from "node:fs";
import pLimit from "p-limit";
import { expect, test } from "vitest";
import type { Verification } from "../../../extension/core/verify/results/verdict";
import { flagging, LONG, readExpected, verifyCopyOf } from "../../support/cases";
import { runCli } from "../../support/cli";
import { complaints } from "../../support/verify";
import { copyFromRepository, tempFolder } from "../../support/workspace";

test("each defective case is flagged by a check that may flag it", { timeout: LONG }, async () => {
  const expected = readExpected("expected.json");
  const root = tempFolder();
  copyFromRepository("test/cases/defective", root);
  const names = fs.readdirSync(root);
  const missed = await pLimit(2).map(names, async (name) => {
    // The other checks could not flag it, and would take most of the time.
    const checks: string[] = expected[`defective/${name}`].flaggedBy;
    const flags = ["--json", "--strict", "--checks", checks.join()];
    const { status, json } = await runCli(root, ["verify", name, ...flags]);
    const [task] = json().tasks as [Verification];
    const isFlagged = status === 1 && flagging(task).some((check) => checks.includes(check));
    return isFlagged ? [] : [[name, status, complaints(task)]];
  });
  expect(missed.flat()).toEqual([]);
  expect(names).toHaveLength(16);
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
