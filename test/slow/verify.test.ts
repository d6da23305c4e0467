import { expect, test } from "vitest";
import { withEchoes } from "../../extension/core/verify/results/defects";
import { openFindings, type Verification } from "../../extension/core/verify/results/verdict";
import { alarms, LONG, readExpected, verifyCopyOf } from "../support/cases";
import { complaints } from "../support/verify";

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
