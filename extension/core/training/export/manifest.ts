// What a dataset says of itself.
import path from "node:path";
import * as z from "zod";
import { DECISIONS } from "../../review/decisions";
import { readJson } from "../../workspace/files";

export const MANIFEST_FILE = "manifest.json";
export const SPLITS = ["train", "held-out"] as const;

export type Split = (typeof SPLITS)[number];

const entrySchema = z.object({
  /** Relative to the dataset. */
  folder: z.string(),
  /** Of the files in the dataset. It differs from the source's only for a staged task. */
  hash: z.string(),
  source: z.object({ path: z.string(), hash: z.string() }),
  split: z.enum(SPLITS).optional(),
  verdict: z.enum(["gold", "flagged"]),
  checkedAt: z.string(),
  decision: z
    .object({
      decision: z.enum(DECISIONS),
      by: z.string(),
      at: z.string(),
      note: z.string().optional(),
    })
    .nullable(),
  /** The parent first. */
  ancestors: z.array(z.string()),
  family: z.string(),
  rates: z.array(
    z.object({
      policy: z.string(),
      kind: z.string(),
      passRate: z.number().nullable(),
      interval: z.tuple([z.number(), z.number()]).nullable(),
      wins: z.number(),
      count: z.number(),
    }),
  ),
  warnings: z.array(z.string()),
});

const manifestSchema = z.object({
  version: z.literal(1),
  envwright: z.string(),
  createdAt: z.string(),
  harness: z.object({ name: z.string(), hash: z.string() }).optional(),
  holdOut: z.number().optional(),
  tasks: z.array(entrySchema),
  skipped: z.array(z.object({ path: z.string(), reason: z.string() })),
});

export type Entry = z.infer<typeof entrySchema>;
export type Manifest = z.infer<typeof manifestSchema>;
export type Skipped = Manifest["skipped"][number];

/** Undefined unless the folder is a dataset that Envwright wrote. */
export function readManifest(folder: string): Promise<Manifest | undefined> {
  return readJson(path.join(folder, MANIFEST_FILE), manifestSchema).catch(() => undefined);
}
