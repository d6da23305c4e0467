import { isNode, parseDocument } from "yaml";
import * as z from "zod";
import { EnvwrightError, messageOf } from "../errors/errors";
import { likelyMeant } from "../util/spelling";
import { lineAt } from "../util/text";

export const HARNESS_FILE = "harness.json";

/** A command, or any action of a remote environment. */
export const stageActionSchema = z.union(
  [z.string(), z.record(z.string(), z.json())],
  "expected a command in quotes",
);

const stageSchema = z.strictObject({
  stage: z
    .union([z.string().min(1), z.array(stageActionSchema)], "expected a file or a list of commands")
    .describe(
      "A shell file in this folder, or a list of commands, to run before the agent starts. They cost no turn, and must succeed.",
    ),
});

const contractSchema = z.strictObject({
  contract: z.string().min(1).describe("A TypeScript or JavaScript hook file in this folder."),
});

const chainSchema = z.strictObject({
  chain: z.string().min(1).describe("The folder of the task that follows. Both must pass."),
  harness: z.string().min(1).optional().describe("The folder of a harness for that task alone."),
});

const LAYER_SCHEMAS = { stage: stageSchema, contract: contractSchema, chain: chainSchema };

export const harnessSchema = z.strictObject({
  $schema: z.string().optional(),
  version: z.literal(1).describe("The version of this file format."),
  description: z.string().optional().describe("What the harness is meant to teach."),
  task: z.string().min(1).optional().describe("The folder of the task that it was made for."),
  maxSteps: z.int().positive().optional().describe("Turns for the whole episode."),
  layers: z
    .array(z.union(Object.values(LAYER_SCHEMAS), 'expected one of "stage", "contract" or "chain"'))
    .describe("Innermost first. Paths are relative to this file."),
});

export type HarnessSpec = z.infer<typeof harnessSchema>;
export type LayerSpec = HarnessSpec["layers"][number];

export function parseSpec(text: string, file: string): HarnessSpec {
  const parsed = harnessSchema.safeParse(parseJsonWithLine(text, file), { reportInput: true });
  if (parsed.success) return parsed.data;
  const { path, message } = closestIssue(parsed.error.issues);
  throw new EnvwrightError(
    "invalid-harness",
    `${path.length ? `${path.join(".")}: ` : ""}${message}.`,
    remedyFor(String(path[0] ?? "")),
    { file, line: lineFinder(text)(path) },
  );
}

function remedyFor(key: string): string {
  if (key === "version")
    return 'Set "version": 1. If a newer Envwright wrote this file, update Envwright.';
  if (key === "layers")
    return 'Correct it. A layer is {"stage": FILE}, {"stage": [COMMAND…]}, {"contract": FILE} or {"chain": TASK}.';
  const keys = Object.keys(harnessSchema.shape).filter((each) => each !== "$schema");
  const meant = likelyMeant(key, keys);
  if (meant && meant !== key) return `Did you mean "${meant}"?`;
  return `Correct it. The file is one object, whose keys are ${keys.join(", ")}.`;
}

/** A union reports only that no choice fits. The layer's own key says which one was meant. */
function closestIssue([issue]: z.core.$ZodIssue[]): { path: PropertyKey[]; message: string } {
  if (!issue) return { path: [], message: "invalid value" };
  if (issue.code === "unrecognized_keys") {
    return { path: [...issue.path, ...issue.keys.slice(0, 1)], message: issue.message };
  }
  if (issue.code !== "invalid_union") return issue;
  const keys = Object.keys(issue.input ?? {});
  const isList = Array.isArray(issue.input) && issue.path.at(-1) === "stage";
  const meant = isList
    ? issue.errors.at(-1)
    : issue.errors[Object.keys(LAYER_SCHEMAS).findIndex((key) => keys.includes(key))];
  if (!meant) return issue;
  const inner = closestIssue(meant);
  return { path: [...issue.path, ...inner.path], message: inner.message };
}

function parseJsonWithLine(text: string, file: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    // V8 gives no position for an unexpected token. Most often it is one of these slips.
    const given = /at position (\d+)/.exec(messageOf(error))?.[1];
    const slip = text.replace(/"(?:[^"\\\n]|\\.)*"/g, (quoted) => "0".repeat(quoted.length));
    const offset = given ? Number(given) : slip.search(/,\s*[\]},]|['/“]/);
    throw new EnvwrightError(
      "invalid-harness",
      `This is not valid JSON: ${messageOf(error).replace(/\s+/g, " ")}.`,
      "Correct the file. JSON takes double quotes, and no comments or trailing commas.",
      { file, line: offset < 0 ? undefined : lineAt(text, offset) },
    );
  }
}

/** Finds the line of a value, or of the nearest one around it. JSON is YAML, which keeps places. */
export function lineFinder(text: string): (path: PropertyKey[]) => number {
  const document = parseDocument(text);
  return function lineOf(path): number {
    if (!path.length) return 1;
    const node = document.getIn(path, true);
    return isNode(node) && node.range ? lineAt(text, node.range[0]) : lineOf(path.slice(0, -1));
  };
}
