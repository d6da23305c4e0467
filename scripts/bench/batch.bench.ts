import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { TEMPLATES } from "../../extension/core/task/templates/templates";
import {
  type Batch,
  type BatchQuery,
  type BatchRow,
  queryBatch,
  readBatch,
} from "../../extension/core/use-cases/batch";
import { Workspace } from "../../extension/core/workspace/workspace";
import { type Measurement, time } from "./measure";

const TASKS = 10_000;
const ROWS_ON_A_PAGE = 200;
const RULES = ["mutant-cut", "mutant-garble", "leak-answer", "tamper-input", "program-stub"];

/** The rows of the templates' tasks, repeated with the variety of a real delivery. */
async function largeBatch(root: string): Promise<Batch> {
  for (const [name, { files }] of Object.entries(TEMPLATES)) {
    for (const [file, text] of Object.entries(files)) {
      fs.mkdirSync(path.dirname(path.join(root, name, file)), { recursive: true });
      fs.writeFileSync(path.join(root, name, file), text);
    }
  }
  const batch = await readBatch(await Workspace.open(root), { paths: [] });
  const rows = Array.from({ length: TASKS }, (_, index): BatchRow | [] => {
    const row = batch.rows[index % batch.rows.length];
    const name = `task-${(index * 7919) % TASKS}`;
    const findings = RULES.slice(0, index % 6).map((rule) => {
      return { rule, check: "mutants", severity: "warn", kind: "weak", message: name } as const;
    });
    const labels = {
      tags: [`tag-${index % 7}`, `tag-${index % 53}`, `tag-${index % 499}`],
      template: `template-${index % 200}`,
      baseImage: `image-${index % 30}`,
    };
    const verdict = findings.length ? "flagged" : "gold";
    const qualities = [findings.length ? ("weak" as const) : ("gold" as const)];
    return row ? { ...row, ...labels, name, path: name, findings, verdict, qualities } : [];
  });
  return { ...batch, rows: rows.flat() };
}

const QUERIES: Record<string, BatchQuery> = {
  "Sum up 10,000 tasks": {},
  "Filter them by finding and tag": { filter: { rule: ["leak-answer"], tag: ["tag-3"] } },
  "Search them, and sort by name": { filter: { text: "task tag" }, sort: "name" },
};

export async function run(): Promise<Measurement[]> {
  const root = fs.mkdtempSync(path.join(os.tmpdir(), "envwright-bench-"));
  try {
    const batch = await largeBatch(root);
    const measurements: Measurement[] = [];
    for (const [name, query] of Object.entries(QUERIES)) {
      const seconds = await time(9, () => {
        const answer = queryBatch(batch, { ...query, limit: ROWS_ON_A_PAGE });
        if (answer.rows.length !== ROWS_ON_A_PAGE) throw new Error(`${name}: too few rows.`);
        // A page gets its answer as text.
        return Promise.resolve(JSON.stringify(answer));
      });
      measurements.push({ name, samples: seconds.map((s) => 1000 * s), unit: "ms", target: 100 });
    }
    return measurements;
  } finally {
    fs.rmSync(root, { recursive: true, force: true });
  }
}
