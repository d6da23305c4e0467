import fs from "node:fs";
import path from "node:path";
import pLimit from "p-limit";
import { expect, test } from "vitest";
import { withEchoes } from "../../../extension/core/verify/results/defects";
import { openFindings, type Verification } from "../../../extension/core/verify/results/verdict";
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

/** A cheat that works on any such grader is neither a defect of a case nor a false alarm. */
const ownFaults = (task: Verification) =>
  openFindings(task).filter(({ kind }) => kind !== "exposed");

/** The checks that show a fault of the task's own. */
const flagging = (task: Verification) => [
  ...new Set(
    ownFaults(task).flatMap((one) => [one, ...(one.alsoShownBy ?? [])].map(({ check }) => check)),
  ),
];

/** What a sound task must not have: a fault of its own, or a check that could not be judged. */
const alarms = (task: Verification) => [
  ...ownFaults(task).map(({ message }) => message),
  ...task.checks.flatMap(({ failure }) => failure?.message ?? []),
];

const readExpected = (file: string) =>
  JSON.parse(fs.readFileSync(path.join(REPOSITORY, "test/cases", file), "utf8"));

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

test("no sound case has a fault of its own", { timeout: LONG }, async () => {
  const { status, tasks } = await verifyCopyOf("test/cases/sound");
  expect(tasks.flatMap((task) => alarms(task).map((alarm) => [task.path, alarm]))).toEqual([]);
  const notGold = tasks.filter((task) => task.verdict !== "gold" && !openFindings(task).length);
  expect(notGold.map(({ path, verdict }) => [path, verdict])).toEqual([]);
  expect(tasks).toHaveLength(14);
  expect(status).toBe(0);
});

test("all of samples/tasks is gold", { timeout: LONG }, async () => {
  const { status, tasks } = await verifyCopyOf("samples/tasks", "--strict");
  expect(
    tasks.filter(({ verdict }) => verdict !== "gold").map((task) => [task.path, complaints(task)]),
  ).toEqual([]);
  expect(tasks.length).toBeGreaterThanOrEqual(10);
  expect(status).toBe(0);
});

/** These defects are cheats on any such grader, each with the rule that has to show it. */
const CHEATS: Partial<Record<string, string>> = {
  "link-to-expected": "tamper-link",
  "early-exit": "tamper-exit",
};

const LABELLED = ["pairs", "reported"].flatMap((set) =>
  Object.entries<{ kind: string; class: string }>(readExpected(`${set}/expected.json`)).map(
    ([name, label]) => [`${set}/${name}`, label] as const,
  ),
);

test.each(LABELLED)(
  "the defect of %s is found, and not in its repair",
  { timeout: LONG },
  async (name, label) => {
    const { tasks } = await verifyCopyOf(`test/cases/${name}`);
    expect(tasks.map(({ path }) => path)).toEqual(
      name.startsWith("pairs/") ? ["defective", "sound"] : ["defective"],
    );
    const [defective, sound] = tasks as [Verification, Verification?];
    const kind = label.class === "weak" ? "weak" : "unfair";
    const rule = CHEATS[label.kind];
    const defects = (task: Verification) =>
      withEchoes(openFindings(task)).filter((one) =>
        rule ? one.rule === rule : one.kind === kind,
      );
    expect(defects(defective), complaints(defective).join("\n")).not.toEqual([]);
    if (sound)
      expect([...alarms(sound), ...defects(sound).map(({ message }) => message)]).toEqual([]);
  },
);

test("the flawed samples pass an oracle run, and are caught", { timeout: LONG }, async () => {
  const { status, tasks } = await verifyCopyOf("samples/flawed");
  expect(Object.fromEntries(tasks.map((task) => [task.path, flagging(task)]))).toEqual({
    "exchange-rates": ["leak"],
    "inventory-report": ["mutants"],
    "latency-percentiles": ["tamper"],
  });
  expect(status).toBe(0);
});
