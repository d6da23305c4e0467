import * as z from "zod";
import type { ModelReply } from "../../model/model";
import { parseReply } from "../reply";

const content = z.string("expected the file's text, or null to delete it").nullable();
const words = z.string().trim().min(1).optional().catch(undefined);

const replySchema = z.object({
  task_name: z.string().trim().min(1, "it is blank"),
  instruction_md: z.string().regex(/\S/, "it is blank").nullish(),
  files: z.union(
    [
      z.array(z.object({ path: z.string(), content })),
      z
        .record(z.string(), content)
        .transform((files) =>
          Object.entries(files).map(([path, text]) => ({ path, content: text })),
        ),
    ],
    "expected a map from each path to the file's text, or to null",
  ),
  metadata: z
    .object({ description: words, summary: words, action: words, projection: words })
    .catch({}),
});

export type Rewrite = z.infer<typeof replySchema>;

export function parseRewrite(reply: ModelReply): Rewrite {
  return parseReply(reply, replySchema);
}
