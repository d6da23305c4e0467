// What is known of the tasks in a folder, from its expected.json.
import fs from "node:fs";
import path from "node:path";
import * as z from "zod";

export const DEFECT_KINDS = ["broken", "flaky", "weak", "unfair"] as const;

export type DefectKind = (typeof DEFECT_KINDS)[number];

export interface Label {
  /** Relative to the folder. */
  task: string;
  /** `any`: a defect whose kind is not given. `none`: it is sound. `unscored`: it is only shown. */
  kind: DefectKind | "any" | "none" | "unscored";
  /** If set, only a finding of one of these checks catches the defect. */
  checks?: string[];
  why?: string;
}

const plainKind = z.enum([...DEFECT_KINDS, "none", "unscored"]);

const labelsSchema = z.record(
  z.string(),
  z.union([
    // The acceptance cases, which name checks and not kinds.
    z.object({ flaggedBy: z.array(z.string()), why: z.string().optional() }),
    // A folder that holds the task as `defective/`, and perhaps repaired as `sound/`.
    z.object({ class: z.enum([...DEFECT_KINDS, "unstated"]), defect: z.string() }),
    // The plain form: "weak", or { "kind": "weak", "why": "Zeros pass." }.
    z.object({ kind: plainKind, why: z.string().optional() }),
    plainKind,
  ]),
);

export function readLabels(folder: string): Label[] {
  const file = path.join(folder, "expected.json");
  const parsed = labelsSchema.safeParse(JSON.parse(fs.readFileSync(file, "utf8")));
  if (!parsed.success) throw new Error(`${file} has bad labels:\n${z.prettifyError(parsed.error)}`);
  return Object.entries(parsed.data).flatMap(([task, entry]): Label[] => {
    if (typeof entry === "string") return [{ task, kind: entry }];
    if ("kind" in entry) return [{ task, ...entry }];
    if ("flaggedBy" in entry) {
      const { flaggedBy: checks, why } = entry;
      return [checks.length ? { task, kind: "any", checks, why } : { task, kind: "none", why }];
    }
    const kind = entry.class === "unstated" ? "unfair" : entry.class;
    const defective: Label = { task: `${task}/defective`, kind, why: entry.defect };
    const hasTwin = fs.existsSync(path.join(folder, task, "sound"));
    return hasTwin ? [defective, { task: `${task}/sound`, kind: "none" }] : [defective];
  });
}
