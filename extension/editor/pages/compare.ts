import * as z from "zod";
import { compareTrajectories } from "../../core/use-cases/trajectories";
import { execute } from "../ui/commands";
import { definePage, on } from "./kind";
import { filesOfRollout, followRollout, rolloutOf } from "./rollout";

const openSchema = z.object({ side: z.enum(["left", "right"]), step: z.int().optional() });

export const comparePage = definePage({
  name: "compare",
  address: z.object({ left: z.string(), right: z.string() }),
  follows: ({ left, right }) => ({ files: [left, right].flatMap(filesOfRollout) }),

  async read(address) {
    const now = {
      left: await followRollout(address.left),
      right: await followRollout(address.right),
    };
    const comparison = await compareTrajectories(now.left.target, now.right.target);
    const [left, right] = [await rolloutOf(comparison.left), await rolloutOf(comparison.right)];
    return {
      title: `${left.title} ↔ ${right.title}`,
      view: { ...comparison, left, right },
      isLive:
        left.isRunning ||
        right.isRunning ||
        [now.left, now.right].some(({ rerun }) => rerun?.isAwaited),
      calls: {
        /** Gives the two steps of the row at that index. */
        row: on(z.int(), (index) => {
          const row = comparison.rows[index];
          return {
            left: comparison.left.steps[(row?.left ?? 0) - 1],
            right: comparison.right.steps[(row?.right ?? 0) - 1],
          };
        }),
        open: on(openSchema, ({ side, step }) => execute("openTrajectory", now[side].target, step)),
      },
    };
  },
});
