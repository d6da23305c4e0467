// Verifying the labelled tasks of test/cases and the samples.
import fs from "node:fs";
import path from "node:path";
import { openFindings, type Verification } from "../../extension/core/verify/results/verdict";
import { runCli } from "./cli";
import { copyFromRepository, REPOSITORY, tempFolder } from "./workspace";

export const LONG = 15 * 60_000;

export async function verifyCopyOf(source: string, ...flags: string[]) {
  const root = tempFolder();
  copyFromRepository(source, root);
  const { status, json } = await runCli(root, ["verify", "--json", ...flags]);
  return { status, tasks: json().tasks as Verification[] };
}

/** A cheat that works on any such grader is neither a defect of a case nor a false alarm. */
const ownFaults = (task: Verification) =>
  openFindings(task).filter(({ kind }) => kind !== "exposed");

/** The checks that show a fault of the task's own. */
export const flagging = (task: Verification) => [
  ...new Set(
    ownFaults(task).flatMap((one) => [one, ...(one.alsoShownBy ?? [])].map(({ check }) => check)),
  ),
];

/** What a sound task must not have: a fault of its own, or a check that could not be judged. */
export const alarms = (task: Verification) => [
  ...ownFaults(task).map(({ message }) => message),
  ...task.checks.flatMap(({ failure }) => failure?.message ?? []),
];

export const readExpected = (file: string) =>
  JSON.parse(fs.readFileSync(path.join(REPOSITORY, "test/cases", file), "utf8"));
