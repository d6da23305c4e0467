// What `verify` catches and misses on a folder of labelled tasks. Its results are kept in that
// folder's workspace, so a second run repeats only what has changed.
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { table } from "../../extension/cli/format";
import { printable } from "../../extension/core/util/text";
import { openFindings, type Verification } from "../../extension/core/verify/results/verdict";
import { type Label, readLabels } from "./field-labels";
import {
  type LabelledResult,
  type OpenFinding,
  type Outcome,
  outcomeOf,
  scoreByKind,
} from "./field-score";
import type { Measurement } from "./measure";

/**
 * Only the built command line knows the versions of its checks. In this process, the cache would
 * answer for checks that have changed since.
 */
function verify(folder: string, tasks: string[]): Verification[] {
  const cli = path.join(path.dirname(process.argv[1] ?? ""), "cli.js");
  const { stdout } = spawnSync(process.execPath, [cli, "verify", "--json", "--", ...tasks], {
    cwd: folder,
    encoding: "utf8",
    maxBuffer: 1024 ** 3,
    stdio: ["ignore", "pipe", "inherit"],
  });
  // Its exit status is not 0 whenever a task fails, which is expected here.
  const { tasks: verifications } = JSON.parse(stdout || "{}") as { tasks?: Verification[] };
  if (verifications?.length !== tasks.length) throw new Error(`verify did not finish.\n${stdout}`);
  return verifications;
}

function printTask(label: Label, verification: Verification): LabelledResult {
  const findings = openFindings(verification);
  const errors = verification.checks.filter(({ failure }) => failure);
  const result = { label, findings, hasError: errors.length > 0 };
  const kindOf = ({ kind }: OpenFinding): string => kind ?? "any";
  const lines = [
    `Label: ${label.kind}. ${label.why ?? ""}`,
    ...findings.map(
      (one) => `${one.severity} ${kindOf(one)} [${one.check}: ${one.rule}] ${one.message}`,
    ),
    ...errors.map(({ name, failure }) => `error [${name}] ${failure?.message ?? ""}`),
  ];
  console.log(`\n${outcomeOf(result).toUpperCase()}  ${label.task}: ${verification.verdict}`);
  for (const line of lines) console.log(`  ${printable(line).trimEnd()}`);
  return result;
}

function printScores(results: LabelledResult[]): void {
  const rows = scoreByKind(results).map(({ kind, caught, missed, notJudged, falseAlarms }) =>
    [kind, caught, missed, notJudged, falseAlarms].map(String),
  );
  console.log(`\n${table(["Kind", "Caught", "Missed", "Not judged", "False alarms"], rows)}\n`);
}

export function run(): Promise<Measurement[]> {
  const folder = process.env.ENVWRIGHT_BENCH_FOLDER;
  if (!folder) {
    console.log("Left out: it needs a folder of tasks with an expected.json.");
    return Promise.resolve([]);
  }
  const labels = readLabels(folder);
  const tasks = labels.map(({ task }) => task);
  const missing = tasks.filter((task) => !fs.existsSync(path.join(folder, task, "task.toml")));
  if (missing.length)
    throw new Error(`These are labelled, but are no tasks: ${missing.join(", ")}`);
  if (!tasks.length) throw new Error("expected.json labels no task.");

  const start = performance.now();
  const verifications = verify(folder, tasks);
  const seconds = (performance.now() - start) / 1000;
  const results = labels.map((label, index) =>
    printTask(label, verifications[index] as Verification),
  );
  printScores(results);

  const outcomes = results.map(outcomeOf);
  const count = (name: string, outcome: Outcome, others: Outcome[]): Measurement => ({
    name,
    samples: [outcomes.filter((one) => one === outcome).length],
    unit: `of ${outcomes.filter((one) => one === outcome || others.includes(one)).length}`,
  });
  const cached = verifications.filter(({ isCached }) => isCached).length;
  return Promise.resolve([
    count("Defects caught", "caught", ["missed"]),
    count("Sound tasks with a false alarm", "false alarm", ["clean"]),
    count("Tasks that could not be judged", "not judged", [
      "caught",
      "missed",
      "false alarm",
      "clean",
    ]),
    { name: `${tasks.length} tasks, ${cached} of them cached`, samples: [seconds], unit: "s" },
  ]);
}
