// The lineage scheduler of Environment Evolution, as pure functions of a position.
import * as z from "zod";
import type { Settings } from "../../workspace/settings";
import type { LineageTask } from "./lineage";

const KEPT_UPDATES = 200;

export type ScheduleRule = Settings["schedule"];

const tallySchema = z.object({ total: z.number(), count: z.int().nonnegative() });

const updateSchema = z.object({
  task: z.string(),
  mean: z.number(),
  count: z.int(),
  advanced: z.boolean(),
  at: z.string(),
});

/** Tasks are known by their paths, so that a lineage can grow while it is trained on. */
export const positionSchema = z.object({
  version: z.literal(1),
  /** Earlier generations stay behind, even when they gain a task. */
  generation: z.int().nonnegative(),
  cleared: z.array(z.string()),
  /** The work on the current task. `streak` counts the latest updates that were above the threshold. */
  current: z
    .object({ task: z.string(), pending: tallySchema, updates: z.int(), streak: z.int() })
    .optional(),
  history: z.array(updateSchema),
});

/** The sum of some rewards, and how many they are. */
export type Tally = z.infer<typeof tallySchema>;
export type Update = z.infer<typeof updateSchema>;
export type Position = z.infer<typeof positionSchema>;

export const START: Position = { version: 1, generation: 0, cleared: [], history: [] };
const NOTHING: Tally = { total: 0, count: 0 };

/** Undefined once the lineage is finished. */
export function currentTask(lineage: LineageTask[], position: Position): LineageTask | undefined {
  const open = lineage.filter(
    ({ path, generation }) => generation >= position.generation && !position.cleared.includes(path),
  );
  return open.find(({ path }) => path === position.current?.task) ?? open[0];
}

export function workOn(task: LineageTask, position: Position): NonNullable<Position["current"]> {
  return position.current?.task === task.path
    ? position.current
    : { task: task.path, pending: NOTHING, updates: 0, streak: 0 };
}

/** Rewards gather until they fill a batch. All that have gathered by then make one update. */
export function withRewards(
  position: Position,
  task: LineageTask,
  rewards: Tally,
  rule: ScheduleRule,
): Position {
  const work = workOn(task, position);
  const total = work.pending.total + rewards.total;
  const count = work.pending.count + rewards.count;
  const here = { ...position, generation: task.generation };
  if (count < rule.batch_size) return { ...here, current: { ...work, pending: { total, count } } };

  const mean = total / count;
  const streak = mean > rule.threshold ? work.streak + 1 : 0;
  const advanced = streak >= rule.confirmations;
  const update = { task: task.path, mean, count, advanced, at: new Date().toISOString() };
  const history = [...position.history, update].slice(-KEPT_UPDATES);
  return advanced
    ? { ...here, history, cleared: [...position.cleared, task.path], current: undefined }
    : {
        ...here,
        history,
        current: { ...work, pending: NOTHING, updates: work.updates + 1, streak },
      };
}
