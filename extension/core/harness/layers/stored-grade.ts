import * as z from "zod";
import { remarksSchema, testResultSchema } from "../../environment/grade";
import { findingSchema } from "../../task/finding";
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
  z.object({
    task: z.string(),
    stepName: z.string().optional(),
    failure: failureSchema.optional(),
    rewards: rewardsSchema.optional(),
    ...remarksSchema.shape,
    exitCode: z.number().nullable(),
    output: z.string(),
    tests: z.array(testResultSchema),
    agentTimedOut: z.boolean(),
    flags: z.array(findingSchema),
    verifierFiles: z.array(fileSchema),
    artifacts: z.array(fileSchema),
    changes: z
      .array(z.object({ path: z.string(), kind: z.enum(["added", "modified", "deleted"]) }))
      .optional(),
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
