import * as z from "zod";
import type { Task } from "../../task/task";
import { describeIssues, EnvwrightError } from "../../errors/errors";
import { readNumber } from "../../util/read-number";
import { stageActionSchema } from "../spec";

/** What a gallery entry or a designer adds to a harness. */
export const pieceSchema = z.discriminatedUnion("kind", [
  z.object({
    kind: z.literal("stage"),
    commands: z.array(stageActionSchema),
    /** The indexes of the commands that may fail. */
    mayFail: z.array(z.int()).optional(),
    /** Where they come from. */
    comment: z.string().optional(),
  }),
  /** `name` is that of the hook file, without its ending. */
  z.object({ kind: z.literal("contract"), name: z.string().regex(/^[\w-]+$/), source: z.string() }),
  /** The path is relative to the workspace. */
  z.object({ kind: z.literal("chain"), task: z.string() }),
  z.object({ kind: z.literal("budget"), maxSteps: z.number() }),
]);

export type Piece = z.infer<typeof pieceSchema>;

export interface GalleryParameter {
  name: string;
  /** As text, a list has commas between its items. */
  type: "text" | "list" | "number";
  description: string;
  /** As a person would type it. Unset where a value is required. */
  default?: string;
}

/** Plain data, for a list to choose from and a form to fill in. */
export interface GalleryItem {
  id: string;
  kind: Piece["kind"];
  description: string;
  parameters: GalleryParameter[];
}

export interface GalleryEntry extends GalleryItem {
  build(values: Record<string, unknown>, task?: Task): Promise<Piece>;
}

/** Takes its value typed, or as the text of a command line or an input box. */
interface Parameter<T> extends Omit<GalleryParameter, "name"> {
  schema: z.ZodType<T>;
}

export function text(description: string, fallback?: string): Parameter<string> {
  return { type: "text", description, default: fallback, schema: z.string("give a value") };
}

export function list(description: string, fallback?: string): Parameter<string[]> {
  const split = (value: unknown): unknown =>
    typeof value === "string" ? value.split(",").flatMap((item) => item.trim() || []) : value;
  const items = z.array(z.string(), "give a value").min(fallback === "" ? 0 : 1, "give a value");
  return { type: "list", description, default: fallback, schema: z.preprocess(split, items) };
}

export function number(
  description: string,
  range: z.ZodNumber,
  fallback?: number,
): Parameter<number> {
  const read = (value: unknown): unknown =>
    typeof value === "string" ? (readNumber(value, "decimal") ?? value) : value;
  const schema = z.preprocess(read, z.number("give a number").pipe(range));
  return { type: "number", description, default: fallback?.toString(), schema };
}

export function defineEntry<Values>(
  item: Omit<GalleryItem, "parameters">,
  parameters: { [Name in keyof Values]: Parameter<Values[Name]> },
  build: (values: Values, task?: Task) => Piece | Promise<Piece>,
): GalleryEntry {
  const all = Object.entries<Parameter<unknown>>(parameters);
  const shape = z.strictObject(Object.fromEntries(all.map(([name, { schema }]) => [name, schema])));
  const defaults = Object.fromEntries(all.map(([name, parameter]) => [name, parameter.default]));
  return {
    ...item,
    parameters: all.map(([name, { schema: _, ...rest }]) => ({ name, ...rest })),
    async build(values, task) {
      const parsed = shape.safeParse({ ...defaults, ...values });
      if (parsed.success) return build(parsed.data as Values, task);
      throw new EnvwrightError(
        "invalid-parameter",
        `${item.id}: ${describeIssues(parsed.error)}.`,
        `It takes ${all.map(([name]) => `${name}=…`).join(" ")}.`,
        { action: { kind: "list-layers" } },
      );
    },
  };
}
