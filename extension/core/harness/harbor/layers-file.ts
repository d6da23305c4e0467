// The file in a task that tells the hook runner under Harbor which layers there are.
import * as z from "zod";
import type { StackLayer } from "../layers/stack";

export const LAYERS_FILE = "envwright-hooks.json";

/** All that the runner knows of a task. Harbor brings the instructions. */
export interface Outline {
  steps: number;
}

const outlineSchema = z.object({ steps: z.int().positive() });

const layersSchema: z.ZodType<StackLayer<Outline>[]> = z.lazy(() =>
  z.array(
    z.discriminatedUnion("kind", [
      // Its work is in the image. It keeps its place, since a layer's place seeds its random numbers.
      z.object({ kind: z.literal("stage"), actions: z.tuple([]) }),
      z.object({
        kind: z.literal("contract"),
        hooks: z.object({ file: z.string(), source: z.string(), code: z.string() }),
      }),
      z.object({
        kind: z.literal("chain"),
        task: outlineSchema,
        harness: z.object({ layers: layersSchema }).optional(),
      }),
    ]),
  ),
);

export const layersFileSchema = z.object({
  version: z.literal(1),
  maxSteps: z.int().positive().optional(),
  task: outlineSchema,
  layers: layersSchema,
});

export type LayersFile = z.infer<typeof layersFileSchema>;
