import * as z from "zod";
import { remarksSchema, stepResultSchema } from "../../environment/grade";
import { failureSchema } from "../../errors/errors";

const bytesSchema = z.codec(
  z.base64(),
  z.custom<Buffer>((value) => Buffer.isBuffer(value)),
  { decode: (text) => Buffer.from(text, "base64"), encode: (bytes) => bytes.toString("base64") },
);

const fileSchema = z.object({
  path: z.string(),
  kind: z.enum(["file", "folder", "link"]),
  mode: z.number(),
  size: z.number(),
  uid: z.number().optional(),
  gid: z.number().optional(),
  linkTarget: z.string().optional(),
  content: bytesSchema.optional(),
});

const rewardsSchema = z.record(z.string(), z.number());

const stepGradesSchema = z.array(
  stepResultSchema.extend({
    stepName: z.string().optional(),
    verifierFiles: z.array(fileSchema),
    artifacts: z.array(fileSchema),
  }),
);

/** Turns a Grade, whose files are bytes, into plain JSON and back. */
export const storedGradeSchema = z.union([
  z.object({
    stepGrades: stepGradesSchema,
    reward: z.number(),
    rewards: rewardsSchema,
    ...remarksSchema.shape,
  }),
  z.object({ stepGrades: stepGradesSchema, reward: z.null(), failure: failureSchema }),
]);
