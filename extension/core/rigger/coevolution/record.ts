import * as z from "zod";
import { policyIdentitySchema } from "../../policy/policy";
import { JournalFolder } from "../../propose/journal";
import { TaskTracker } from "../../task/tracker";
import { compareText } from "../../util/text";
import type { Workspace } from "../../workspace/workspace";
import { heldOutResultSchema } from "../skills/compare";

/** Each field is set when that part of the round is done. Round 0 only measures. */
const roundSchema = z.object({
  number: z.number(),
  /** The IDs of the Rigger's proposals. */
  proposals: z.array(z.string()).optional(),
  /** How many of them were accepted. */
  accepted: z.number().optional(),
  /** The files of the skills that it added. */
  learned: z.array(z.string()).optional(),
  /** On the held-out tasks, with the `skills` that the policy held by then. */
  result: heldOutResultSchema.extend({ skills: z.number(), job: z.string() }).optional(),
  /** Why tasks gave no proposal or no skill. */
  notes: z.array(z.string()),
});

const coevolutionSchema = z.object({
  version: z.literal(1),
  id: z.string(),
  /** A hash of the request without its paths. Records of the first release have only `id`. */
  key: z.string().optional(),
  startedAt: z.string(),
  policy: policyIdentitySchema,
  /** Paths are relative to the workspace. */
  tasks: z.array(z.string()),
  heldOut: z.array(z.string()),
  /** `review` waits for decisions on the last round's proposals. `budget` is spent. */
  status: z.enum(["unfinished", "review", "budget", "finished"]),
  rounds: z.array(roundSchema),
});

export type Coevolution = z.infer<typeof coevolutionSchema>;
export type CoevolutionRound = z.infer<typeof roundSchema>;

export function coevolutionsIn(workspace: Workspace): JournalFolder<Coevolution> {
  return new JournalFolder(workspace, workspace.stateFolder("coevolution"), coevolutionSchema);
}

/** Where the run's tasks are now. */
export function currentPaths(
  run: Coevolution,
  tracker: TaskTracker,
): Pick<Coevolution, "tasks" | "heldOut"> {
  const follow = (path: string): string => tracker.trace({ path })?.path ?? path;
  return { tasks: run.tasks.map(follow), heldOut: run.heldOut.map(follow) };
}

/** Newest first. */
export async function listCoevolutions(workspace: Workspace): Promise<Coevolution[]> {
  const journals = await coevolutionsIn(workspace).list();
  if (!journals.length) return [];
  const tracker = await TaskTracker.read(workspace);
  return journals
    .map(({ entry }) => ({ ...entry, ...currentPaths(entry, tracker) }))
    .sort((a, b) => compareText(b.startedAt, a.startedAt));
}
