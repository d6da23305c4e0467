import { createInterface } from "node:readline";
import * as z from "zod";

const messageSchema = z.object({
  id: z.string().optional(),
  status: z.string().optional(),
  error: z.string().optional(),
  aux: z.unknown().optional(),
});

/** The engine answers a pull or a build with one JSON object on each line, failures included. */
export async function* engineMessages(
  input: NodeJS.ReadableStream,
): AsyncGenerator<z.infer<typeof messageSchema>> {
  for await (const line of createInterface({ input })) {
    if (line.trim()) yield messageSchema.parse(JSON.parse(line));
  }
}
